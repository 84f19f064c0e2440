/* The stand-in's settings, seeded failures, devices and ports. */
#include "tests/standin/standin.h"

#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#undef ibv_query_port

struct options options;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ibv_device devices[MAX_DEVICES];
static int node = -1;
static const char *failing;
static int failing_percent;
static int spared;
static unsigned seed;

int device_lock(void)
{
    return pthread_mutex_lock(&mutex);
}

void device_unlock(const int *unused)
{
    (void)unused;
    pthread_mutex_unlock(&mutex);
}

void require(bool condition, const char *rule)
{
    if (condition)
        return;
    fprintf(stderr, "stand-in: broken rule: %s\n", rule);
    abort();
}

uint32_t random_number(void)
{
    return rand_r(&seed);
}

bool strikes(const char *name)
{
    if (!failing || fnmatch(failing, name, FNM_EXTMATCH) != 0 || spared-- > 0 ||
        (int)(random_number() % 100) >= failing_percent)
        return false;
    errno = ENOMEM;
    return true;
}

static int number_from(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 0) : otherwise;
}

static __attribute__((constructor)) void read_options(void)
{
    options = (struct options){
        .devices = number_from("STANDIN_DEVICES", 1),
        .most_inline = number_from("STANDIN_INLINE", MAX_INLINE),
        .cut_after = number_from("STANDIN_CUT_AFTER", 0),
        .isolated_device = number_from("STANDIN_ISOLATED_DEVICE", -1),
        .slow_device = number_from("STANDIN_SLOW_DEVICE", -1),
        .arp_timeouts = number_from("STANDIN_ARP_TIMEOUTS", 0),
        .subnets = number_from("STANDIN_SUBNETS", 1),
        .partition = number_from("STANDIN_PARTITION", 1),
        .service_level = number_from("STANDIN_SERVICE_LEVEL", 0),
        .traffic_class = number_from("STANDIN_TRAFFIC_CLASS", -1),
        .roce_gids = getenv("STANDIN_ROCE_GIDS"),
        .old_kernel = number_from("STANDIN_OLD_KERNEL", 0),
        .in_order = number_from("STANDIN_IN_ORDER", 0),
        .counts_memlock = number_from("STANDIN_MEMLOCK", 0),
    };
    require(options.devices <= MAX_DEVICES && options.most_inline <= MAX_INLINE,
            "STANDIN_DEVICES is at most 4, and STANDIN_INLINE 828");
}

static void start(void)
{
    failing = getenv("STANDIN_FAIL");
    failing_percent = number_from("STANDIN_FAIL_PERCENT", 100);
    spared = number_from("STANDIN_FAIL_AFTER", 0);
    seed = number_from("STANDIN_SEED", 1) * 65537U + number_from("PMI_RANK", 0);
    for (int i = 0; i < options.devices; i++) {
        devices[i].node_type = IBV_NODE_CA;
        devices[i].transport_type = strikes("iwarp") ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
        snprintf(devices[i].name, sizeof devices[i].name, "standin_%d", i);
        if (getenv("STANDIN_SYSFS"))
            snprintf(devices[i].ibdev_path, sizeof devices[i].ibdev_path, "%s/%d",
                     getenv("STANDIN_SYSFS"), i);
    }
    node = wire_join();
    engine_start();
}

static struct context *context_of(const struct ibv_context *context)
{
    return (struct context *)context;
}

uint16_t lid_of(const struct ibv_context *context)
{
    return (node + 1) * MAX_DEVICES + context_of(context)->device;
}

/* Neighbours are cabled differently, so that a device's name does not tell its subnet. */
int subnet_of(uint16_t lid)
{
    return (lid / MAX_DEVICES + lid % MAX_DEVICES) % options.subnets;
}

/* Neighbours differ, so that every job has to agree on the smaller. */
enum ibv_mtu active_mtu(void)
{
    return node % 2 ? IBV_MTU_2048 : IBV_MTU_4096;
}

void *object_create(struct ibv_context *context, size_t bytes)
{
    void *object = calloc(1, bytes);
    require(object, "memory suffices");
    context_of(context)->objects++;
    return object;
}

int object_destroy(struct ibv_context *context, void *object)
{
    context_of(context)->objects--;
    free(object);
    return 0;
}

EXPORT struct ibv_device **ibv_get_device_list(int *count)
{
    LOCKED;
    if (node < 0)
        start();
    if (strikes(__func__))
        return NULL;
    struct ibv_device **list = calloc(MAX_DEVICES + 1, sizeof(struct ibv_device *));
    for (int i = 0; list && i < options.devices; i++)
        list[i] = &devices[i];
    if (count)
        *count = options.devices;
    return list;
}

EXPORT void ibv_free_device_list(struct ibv_device **list)
{
    free(list);
}

EXPORT struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    LOCKED;
    int events[2];
    if (strikes(__func__) || pipe2(events, O_CLOEXEC) != 0)
        return NULL;
    struct context *context = malloc(sizeof *context);
    require(context, "memory suffices");
    *context = (struct context){
        .verbs = {.device = device, .ops = operations, .async_fd = events[0]},
        .device = (int)(device - devices),
        .event_writer = events[1],
    };
    return &context->verbs;
}

EXPORT int ibv_close_device(struct ibv_context *context)
{
    LOCKED;
    require(!context_of(context)->objects, "a device's objects are destroyed before it is closed");
    close(context->async_fd);
    close(context_of(context)->event_writer);
    free(context);
    return 0;
}

EXPORT int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *limits)
{
    LOCKED;
    *limits = (struct ibv_device_attr){
        .node_guid = htobe64(lid_of(context)),
        .max_qp = MAX_QUEUE_PAIRS,
        .max_qp_wr = MAX_DEPTH,
        .max_sge = 1,
        .max_cqe = 4194303,
        .max_qp_rd_atom = MAX_READS,
        .max_qp_init_rd_atom = MAX_READS,
        .max_srq = strikes("no_srq") ? 0 : 1 << 23,
        .max_srq_wr = MAX_DEPTH,
        .phys_port_cnt = 1,
    };
    return strikes(__func__) ? errno : 0;
}

EXPORT int ibv_query_port(struct ibv_context *context, uint8_t port,
                          struct _compat_ibv_port_attr *attributes)
{
    LOCKED;
    require(port == 1, "ports count from 1");
    *(struct ibv_port_attr *)attributes = (struct ibv_port_attr){
        .state = strikes("port") ? IBV_PORT_DOWN : IBV_PORT_ACTIVE,
        .active_mtu = active_mtu(),
        .gid_tbl_len = 8,
        .max_msg_sz = MAX_MESSAGE,
        .pkey_tbl_len = 4,
        .lid = lid_of(context),
        .active_width = 2,
        .active_speed = context_of(context)->device == options.slow_device ? 16 : 32,
        .link_layer = IBV_LINK_LAYER_INFINIBAND,
        .flags = options.traffic_class < 0 ? 0 : IBV_QPF_GRH_REQUIRED,
    };
    return strikes(__func__) ? errno : 0;
}

/* As on many fabrics, the first entry is a limited membership, over which nothing arrives. */
EXPORT int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey)
{
    LOCKED;
    require(context && port == 1, "ports count from 1");
    *pkey = htobe16(index == 0 ? 0x7fff : index <= 2 ? 0x8000 + index : 0);
    return strikes(__func__) ? -1 : 0;
}

/* STANDIN_ROCE_GIDS has IPv6 addresses with spaces between, and "v1:" before those of RoCE v1. */
static ssize_t read_roce_gids(const char *text, struct ibv_gid_entry *entries, size_t capacity)
{
    char word[INET6_ADDRSTRLEN];
    uint32_t count = 0;
    for (int used; count < capacity && sscanf(text, "%45s%n", word, &used) == 1; text += used) {
        bool is_v1 = strncmp(word, "v1:", 3) == 0;
        entries[count] =
            (struct ibv_gid_entry){.gid_index = count,
                                   .port_num = 1,
                                   .gid_type = is_v1 ? IBV_GID_TYPE_ROCE_V1 : IBV_GID_TYPE_ROCE_V2};
        require(inet_pton(AF_INET6, is_v1 ? word + 3 : word, &entries[count++].gid) == 1,
                "STANDIN_ROCE_GIDS has IPv6 addresses");
    }
    return count;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): libibverbs names it so. */
EXPORT ssize_t _ibv_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries,
                                    size_t capacity, uint32_t flags, size_t entry_size)
{
    LOCKED;
    require(capacity && !flags && entry_size == sizeof *entries, "the GID table fits");
    if (options.roce_gids && context_of(context)->device == 0)
        return read_roce_gids(options.roce_gids, entries, capacity);
    *entries = (struct ibv_gid_entry){
        .gid.global = {htobe64((0xfe80ULL << 48) + subnet_of(lid_of(context))),
                       htobe64(lid_of(context))},
        .port_num = 1,
        .gid_type = IBV_GID_TYPE_IB,
    };
    return strikes("ibv_query_gid_table") ? -errno : 1;
}
