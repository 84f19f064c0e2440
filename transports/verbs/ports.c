/* Finds, judges and ranks RDMA ports. */
#include "transports/verbs/ports.h"

#include "core/base/memory.h"
#include "core/base/name_list.h"
#include "core/base/settings.h"
#include "transports/ip.h"
#include "transports/verbs/allowance.h"

#include <endian.h>
#include <errno.h>
#include <hwloc.h>
#include <hwloc/linux.h>
#include <sched.h>
#include <stdarg.h>

enum {
    PKEY_FULL_MEMBER = 0x8000,
    PKEY_PARTITION = 0x7fff
};

static PRINTF(2, 3) void refuse(struct port *port, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*port->problem)
        vsnprintf(port->problem, sizeof port->problem, format, arguments);
    va_end(arguments);
}

static bool is_near(const struct ibv_device *device)
{
    char path[IBV_SYSFS_PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/device/local_cpus", device->ibdev_path);
    hwloc_bitmap_t local = hwloc_bitmap_alloc();
    bool near = local && hwloc_linux_read_path_as_cpumask(path, local) == 0 &&
                hwloc_bitmap_isset(local, sched_getcpu());
    hwloc_bitmap_free(local);
    return near;
}

/* Both attributes have one bit set, whose position indexes a table. */
static int megabits_of(const struct ibv_port_attr *attributes)
{
    static const int lanes[8] = {1, 4, 8, 12, 2};
    static const int speeds[8] = {2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000};
    if (!attributes->active_width || !attributes->active_speed)
        return 0;
    return lanes[__builtin_ctz(attributes->active_width)] *
           speeds[__builtin_ctz(attributes->active_speed)];
}

/* Two limited members cannot talk, so only full membership will do. */
static void choose_pkey(struct port *port, struct ibv_context *context)
{
    for (int i = 0; i < port->attributes.pkey_tbl_len; i++) {
        __be16 stored;
        /* The next one might not be the partition that the peers have chosen. */
        if (ibv_query_pkey(context, port->number, i, &stored) != 0) {
            refuse(port, "its partitions cannot be read: %m");
            return;
        }
        int pkey = be16toh(stored);
        bool wanted = settings.verbs_pkey < 0 ? pkey & PKEY_PARTITION
                                              : !((pkey ^ settings.verbs_pkey) & PKEY_PARTITION);
        if (wanted && (pkey & PKEY_FULL_MEMBER)) {
            port->pkey_index = i;
            return;
        }
    }
    refuse(port, "it is a full member of no partition%s",
           settings.verbs_pkey < 0 ? "" : " that TERN_VERBS_PKEY allows");
}

static struct gid classify(const struct ibv_gid_entry *entry)
{
    struct gid gid = {.kind = GID_IPV6, .prefix_bits = 64};
    memcpy(&gid.value, &entry->gid, sizeof gid.value);
    if (entry->gid_type == IBV_GID_TYPE_IB)
        gid.kind = GID_INFINIBAND;
    else if (entry->gid_type == IBV_GID_TYPE_ROCE_V1)
        gid.kind = GID_ROCE_V1;
    else if (IN6_IS_ADDR_V4MAPPED(&gid.value))
        gid.kind = GID_IPV4;
    else if (IN6_IS_ADDR_LINKLOCAL(&gid.value))
        gid.kind = GID_LINK_LOCAL;
    return gid;
}

static void insert_by_kind(struct port *port, struct gid gid, int index)
{
    int place = port->gid_count;
    for (; place > 0 && port->gids[place - 1].kind < gid.kind; place--) {
        if (place < PORT_MAX_GIDS) {
            port->gids[place] = port->gids[place - 1];
            port->gid_indices[place] = port->gid_indices[place - 1];
        }
    }
    if (place < PORT_MAX_GIDS) {
        port->gids[place] = gid;
        port->gid_indices[place] = index;
    }
    port->gid_count = (int)min64(port->gid_count + 1, PORT_MAX_GIDS);
}

static void choose_gids(struct port *port, struct ibv_context *context)
{
    size_t capacity = (size_t)port->attributes.gid_tbl_len * port->limits.phys_port_cnt;
    capacity =
        min64((int64_t)capacity, UINT16_MAX / sizeof(struct ibv_gid_entry)); /* one ioctl's limit */
    struct ibv_gid_entry *table = memory_zeroed(capacity, sizeof *table);
    ssize_t count = ibv_query_gid_table(context, table, capacity, 0);
    int interface_count;
    struct ip_interface *interfaces = ip_list_interfaces(&interface_count);
    for (ssize_t i = 0; i < count; i++) {
        if (table[i].port_num != port->number ||
            (settings.verbs_gid_index >= 0 && table[i].gid_index != settings.verbs_gid_index))
            continue;
        struct gid gid = classify(&table[i]);
        for (int j = 0; j < interface_count; j++) {
            if (IN6_ARE_ADDR_EQUAL(&interfaces[j].address, &gid.value))
                gid.prefix_bits = interfaces[j].prefix_bits;
        }
        insert_by_kind(port, gid, (int)table[i].gid_index);
    }
    free(interfaces);
    free(table);
    if (!port->gid_count)
        refuse(port, "it has no GID%s",
               settings.verbs_gid_index < 0 ? "" : " at TERN_VERBS_GID_INDEX");
}

static void examine(struct port *port, struct ibv_context *context)
{
    if (name_list_find(settings.verbs_ports, port->name) < 0 &&
        name_list_find(settings.verbs_ports, port->device->name) < 0)
        refuse(port, "TERN_VERBS_PORTS leaves it out");
    else if (port->device->transport_type != IBV_TRANSPORT_IB)
        refuse(port, "it is neither InfiniBand nor RoCE");
    else if (!port->limits.max_srq)
        refuse(port, "it has no shared receive queues");
    else if (ibv_query_port(context, port->number, &port->attributes) != 0)
        refuse(port, "it cannot be queried: %m");
    else if (port->attributes.state != IBV_PORT_ACTIVE)
        refuse(port, "its link is not active (%s)", ibv_port_state_str(port->attributes.state));
    if (*port->problem)
        return;
    port->megabits = megabits_of(&port->attributes);
    port->near = is_near(port->device);
    choose_pkey(port, context);
    choose_gids(port, context);
}

static void add_device(struct port_list *list, struct ibv_device *device)
{
    struct port blank = {.device = device};
    struct ibv_context *context = ibv_open_device(device);
    if (!context || ibv_query_device(context, &blank.limits) != 0) {
        refuse(&blank, "it cannot be opened: %m (see /dev/infiniband)");
        blank.limits.phys_port_cnt = 1;
    }
    for (int number = 1; number <= blank.limits.phys_port_cnt; number++) {
        list->ports = memory_resize(list->ports, list->count + 1, sizeof *list->ports);
        struct port *port = &list->ports[list->count++];
        *port = blank;
        port->number = number;
        snprintf(port->name, sizeof port->name, "%s:%d", device->name, port->number);
        if (!*port->problem)
            examine(port, context);
    }
    if (context)
        ibv_close_device(context);
}

/* Kind, speed and subnet come before nearness, so that all ranks pick the same fabric. */
static int best_first(const void *left, const void *right)
{
    const struct port *a = left;
    const struct port *b = right;
    if (!*a->problem != !*b->problem)
        return *a->problem ? 1 : -1;
    if (a->gids[0].kind != b->gids[0].kind)
        return b->gids[0].kind - a->gids[0].kind;
    if (a->megabits != b->megabits)
        return b->megabits - a->megabits;
    int subnets = memcmp(&a->gids[0].value, &b->gids[0].value, sizeof(uint64_t));
    if (subnets && a->attributes.link_layer == IBV_LINK_LAYER_INFINIBAND)
        return subnets;
    if (a->near != b->near)
        return b->near - a->near;
    return strverscmp(a->name, b->name);
}

struct port_list ports_find(void)
{
    struct port_list list = {.devices = ibv_get_device_list(NULL)};
    for (struct ibv_device **device = list.devices; device && *device; device++)
        add_device(&list, *device);
    if (list.count)
        qsort(list.ports, list.count, sizeof *list.ports, best_first);
    return list;
}

void ports_free(struct port_list *list)
{
    if (list->devices)
        ibv_free_device_list(list->devices);
    free(list->ports);
    *list = (struct port_list){0};
}

bool gids_choose_pair(const struct gid *ours, int our_count, const struct gid *theirs,
                      int their_count, int *our_choice, int *their_choice)
{
    int best = -1;
    for (int i = 0; i < our_count; i++) {
        for (int j = 0; j < their_count; j++) {
            if (ours[i].kind != theirs[j].kind)
                continue;
            /* All link-local addresses look like one subnet, whether or not they share a link. */
            bool shared = ours[i].kind > GID_LINK_LOCAL &&
                          ip_same_subnet(&ours[i].value, &theirs[j].value, ours[i].prefix_bits);
            int score = ours[i].kind + (shared ? GID_INFINIBAND : 0);
            if (score > best) {
                best = score;
                *our_choice = i;
                *their_choice = j;
            }
        }
    }
    return best >= 0;
}

static void describe(const struct port *port, FILE *out)
{
    static const char *const kinds[] = {"RoCE v1", "RoCE v2", "RoCE v2", "RoCE v2", "InfiniBand"};
    if (*port->problem) {
        fprintf(out, "  %s: not usable: %s\n", port->name, port->problem);
        return;
    }
    fprintf(out, "  %s: usable: %s, %g Gb/s, MTU %d", port->name, kinds[port->gids[0].kind],
            port->megabits / 1000.0, 128 << port->attributes.active_mtu);
    if (port->gids[0].kind == GID_INFINIBAND)
        fprintf(out, ", LID %d", port->attributes.lid);
    for (int i = 0; i < port->gid_count; i++)
        fprintf(out, ", GID %d %s", port->gid_indices[i], ip_format(&port->gids[i].value).text);
    fputc('\n', out);
}

void verbs_describe_ports(FILE *out)
{
    struct port_list list = ports_find();
    for (int i = 0; i < list.count; i++)
        describe(&list.ports[i], out);
    allowance_measure();
    int64_t allowance = allowance_for(SHARE_WHOLE);
    if (!list.count)
        fputs("  none: this host has no RDMA device\n", out);
    else if (allowance != INT64_MAX)
        fprintf(out,
                "  locked memory is limited to %ju KiB (ulimit -l); larger messages are copied\n",
                (uintmax_t)allowance / 1024);
    ports_free(&list);
}
