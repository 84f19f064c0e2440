/* An rdma_cm that gets no request through: a call fails at the step that STANDIN_FAIL names, or
 * else goes unanswered. One that works is tested on soft-RoCE. */
#include "tests/standin/standin.h"

#include <rdma/rdma_cma.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct caller {
    struct rdma_cm_id id;
    struct rdma_cm_event event; /* waiting, if it names the id */
    LIST_ENTRY(caller) link;
};

static LIST_HEAD(, caller) callers;
static struct rdma_event_channel the_channel;

EXPORT struct rdma_event_channel *rdma_create_event_channel(void)
{
    the_channel.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return &the_channel;
}

EXPORT void rdma_destroy_event_channel(struct rdma_event_channel *channel)
{
    LOCKED;
    require(LIST_EMPTY(&callers), "an event channel outlives its ids");
    close(channel->fd);
}

EXPORT int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *context,
                          enum rdma_port_space space)
{
    LOCKED;
    struct caller *caller = calloc(1, sizeof *caller);
    require(caller, "memory suffices");
    caller->id = (struct rdma_cm_id){.channel = channel, .context = context, .ps = space};
    LIST_INSERT_HEAD(&callers, caller, link);
    *id = &caller->id;
    return 0;
}

EXPORT int rdma_destroy_id(struct rdma_cm_id *id)
{
    LOCKED;
    require(!id->event, "an id's event is acknowledged before the id is destroyed");
    LIST_REMOVE((struct caller *)id, link);
    free(id);
    return 0;
}

EXPORT int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address)
{
    id->route.addr.src_addr.sa_family = address->sa_family;
    return 0;
}

EXPORT int rdma_listen(struct rdma_cm_id *id, int backlog)
{
    require(id->route.addr.src_addr.sa_family && backlog > 0, "a listener is bound");
    return 0;
}

EXPORT __be16 rdma_get_src_port(struct rdma_cm_id *id)
{
    return id->route.addr.src_addr.sa_family ? htons(1) : 0;
}

static int take_step(const char *name, struct rdma_cm_id *id, enum rdma_cm_event_type outcome)
{
    LOCKED;
    if (strikes(name))
        return -1;
    ((struct caller *)id)->event = (struct rdma_cm_event){.id = id, .event = outcome};
    return eventfd_write(id->channel->fd, 1);
}

EXPORT int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *from, struct sockaddr *to,
                             int milliseconds)
{
    require(from->sa_family == to->sa_family && milliseconds > 0, "a call stays in one family");
    return take_step(__func__, id, RDMA_CM_EVENT_ADDR_RESOLVED);
}

EXPORT int rdma_resolve_route(struct rdma_cm_id *id, int milliseconds)
{
    require(milliseconds > 0, "finding a route takes time");
    return take_step(__func__, id, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

EXPORT int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *parameters)
{
    require(parameters->private_data_len <= 180, "a request fits rdma_cm's datagram");
    return take_step(__func__, id, RDMA_CM_EVENT_UNREACHABLE);
}

EXPORT int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event)
{
    LOCKED;
    struct caller *caller;
    LIST_FOREACH (caller, &callers, link) {
        if (caller->event.id) {
            *event = caller->id.event = &caller->event;
            return 0;
        }
    }
    eventfd_read(channel->fd, &(eventfd_t){0});
    return -1;
}

EXPORT int rdma_ack_cm_event(struct rdma_cm_event *event)
{
    LOCKED;
    event->id->event = NULL;
    event->id = NULL;
    return 0;
}
