/* Opens ports, and turns their events into requests for progress. */
#include "transports/verbs/rails.h"

#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "core/p2p/progress.h"
#include "transports/ip.h"
#include "transports/verbs/buffers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>

enum {
    /* A failing queue pair completes its unsignalled requests too. */
    ROOM_FOR_FLUSHES = 1024,
    /* DSCP 26 with congestion notification, which lossless Ethernet is usually set up for. */
    ROCE_TRAFFIC_CLASS = 106,
};

struct rail rails[MAX_RAILS];
int rail_count;

void rail_failed(const struct rail *rail, const char *action, int error)
{
    log_fatal("cannot %s on %s: %s", action, rail->port.name, strerror(error));
}

void rails_watch(struct watch *watch, int fd, void (*ready)(struct watch *, uint32_t))
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
    *watch = (struct watch){fd, ready};
    helper_watch(watch, EPOLLIN);
}

static void arm(const struct rail *rail, struct ibv_cq *cq, bool solicited_only)
{
    int error = ibv_req_notify_cq(cq, solicited_only);
    if (error)
        rail_failed(rail, "arm a completion queue", error);
}

void rails_rearm(struct ibv_comp_channel *channel, bool solicited_only)
{
    struct ibv_cq *cq;
    void *rail;
    if (ibv_get_cq_event(channel, &cq, &rail) != 0)
        return;
    ibv_ack_cq_events(cq, 1);
    arm(rail, cq, solicited_only);
}

void rails_arm(void)
{
    for (struct rail *rail = rails; rail < rails + rail_count; rail++) {
        if (rail == rails || rail->awaited)
            arm(rail, rail->cq, false);
    }
}

/* If this undoes a sleeper's rails_arm, the request wakes it, and it arms again. */
static void on_completion(struct watch *watch, UNUSED uint32_t events)
{
    rails_rearm(CONTAINER_OF(watch, struct rail, completions)->channel, true);
    progress_request();
}

/* A link that goes down may return in time, so that is left to the queue pairs' retries. */
static void on_fault(struct watch *watch, UNUSED uint32_t events)
{
    struct rail *rail = CONTAINER_OF(watch, struct rail, faults);
    struct ibv_async_event event;
    if (ibv_get_async_event(rail->context, &event) != 0)
        return;
    enum ibv_event_type type = event.event_type;
    ibv_ack_async_event(&event);
    if (type == IBV_EVENT_SRQ_LIMIT_REACHED) {
        receive_queue.alarm_spent = true;
        progress_request();
    } else if (type == IBV_EVENT_DEVICE_FATAL || type == IBV_EVENT_CQ_ERR ||
               type == IBV_EVENT_SRQ_ERR || type == IBV_EVENT_QP_FATAL) {
        log_fatal("%s reports: %s; see dmesg", rail->port.name, ibv_event_type_str(type));
    }
}

static void close_rail(struct rail *rail)
{
    if (rail->faults.ready) {
        helper_unwatch(&rail->completions);
        helper_unwatch(&rail->faults);
    }
    if (rail->cq)
        ibv_destroy_cq(rail->cq);
    if (rail->channel)
        ibv_destroy_comp_channel(rail->channel);
    if (rail->pd)
        ibv_dealloc_pd(rail->pd);
    if (rail->context)
        ibv_close_device(rail->context);
    *rail = (struct rail){0};
}

/* Returns the step that failed, with errno set, or NULL. */
static const char *open_rail(struct rail *rail)
{
    rail->context = ibv_open_device(rail->port.device);
    if (!rail->context)
        return "open the device";
    rail->pd = ibv_alloc_pd(rail->context);
    if (!rail->pd)
        return "allocate a protection domain";
    rail->channel = ibv_create_comp_channel(rail->context);
    if (!rail->channel)
        return "create a completion channel";
    int entries = MAX_WORKS + ROOM_FOR_FLUSHES;
    if (rail == rails)
        entries += buffers_receive_count();
    rail->cq = ibv_create_cq(rail->context, entries, rail, rail->channel, 0);
    if (!rail->cq)
        return "create a completion queue (see ulimit -l)";
    errno = ibv_req_notify_cq(rail->cq, true);
    return errno ? "arm a completion queue" : NULL;
}

static bool is_equal_to_first(const struct port *port)
{
    const struct port *first = &rails[0].port;
    return port->gids[0].kind == first->gids[0].kind && port->megabits == first->megabits &&
           port->near == first->near;
}

bool rails_open(char *why, size_t why_capacity)
{
    /* Unless the kernel says that it copies pinned pages, fork may leave one to the child. */
    if (ibv_is_fork_initialized() == IBV_FORK_DISABLED)
        ibv_fork_init();
    struct port_list list = ports_find();
    *why = '\0';
    for (struct port *port = list.ports; port < list.ports + list.count; port++) {
        if (rail_count == settings.verbs_rails || (rail_count && !is_equal_to_first(port)))
            break;
        struct rail *rail = &rails[rail_count];
        rail->port = *port;
        const char *failed = *port->problem ? NULL : open_rail(rail);
        if (failed)
            snprintf(port->problem, sizeof port->problem, "cannot %s: %m", failed);
        if (!*port->problem) {
            rail_count++;
            continue;
        }
        close_rail(rail);
        size_t used = strlen(why);
        snprintf(why + used, why_capacity - used, "%s%s: %s", used ? "; " : "", port->name,
                 port->problem);
    }
    ports_free(&list);
    return rail_count > 0;
}

void rails_start_watching(void)
{
    for (struct rail *rail = rails; rail < rails + rail_count; rail++) {
        rails_watch(&rail->completions, rail->channel->fd, on_completion);
        rails_watch(&rail->faults, rail->context->async_fd, on_fault);
    }
}

void rails_close(void)
{
    while (rail_count)
        close_rail(&rails[--rail_count]);
}

struct ibv_mr *pinned_create(size_t bytes, unsigned access)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    /* On old kernels, copy-on-write after a fork would leave the device with the child's pages. */
    madvise(start, bytes, MADV_DONTFORK);
    struct ibv_mr *memory = ibv_reg_mr(rails[0].pd, start, bytes, access | IBV_ACCESS_LOCAL_WRITE);
    if (!memory)
        munmap(start, bytes);
    return memory;
}

void pinned_destroy(struct ibv_mr *memory)
{
    if (!memory)
        return;
    void *start = memory->addr;
    size_t bytes = memory->length;
    ibv_dereg_mr(memory);
    munmap(start, bytes);
}

struct ibv_ah_attr rail_path(const struct rail *rail, int gid_choice, const struct in6_addr *gid,
                             uint16_t lid)
{
    const struct port *port = &rail->port;
    const struct gid *own = &port->gids[gid_choice];
    bool infiniband = own->kind == GID_INFINIBAND;
    int usual_class = infiniband || own->kind == GID_ROCE_V1 ? 0 : ROCE_TRAFFIC_CLASS;
    struct ibv_ah_attr path = {
        .dlid = lid,
        .sl = settings.verbs_service_level,
        .port_num = port->number,
        .is_global = !infiniband || (port->attributes.flags & IBV_QPF_GRH_REQUIRED) ||
                     !ip_same_subnet(&own->value, gid, 64),
        .grh.sgid_index = port->gid_indices[gid_choice],
        .grh.hop_limit = UINT8_MAX,
        .grh.traffic_class =
            settings.verbs_traffic_class < 0 ? usual_class : settings.verbs_traffic_class,
    };
    memcpy(&path.grh.dgid, gid, sizeof *gid);
    return path;
}
