/* Handshakes through rdma_cm's datagram service: one request, one answer, and no state in the
 * kernel afterwards. Its connected service would take the path MTU from the caller alone, and would
 * refuse a queue pair number that is used again soon after an eviction. */
#include "transports/ip.h"
#include "transports/verbs/opening.h"

#include <rdma/rdma_cma.h>
#include <string.h>

enum {
    RESOLVE_MILLISECONDS = 4000,
    BACKLOG = 1024
};

static struct rdma_event_channel *channel;
static struct rdma_cm_id *listeners[PORT_MAX_GIDS];
static struct watch events;

static void listen_on(struct gid *gid, struct rdma_cm_id **listener)
{
    union ip_socket_address address;
    ip_to_socket_address(&gid->value, 0, &address);
    if (!channel)
        channel = rdma_create_event_channel();
    if (channel && rdma_create_id(channel, listener, NULL, RDMA_PS_UDP) == 0 &&
        rdma_bind_addr(*listener, &address.any) == 0 && rdma_listen(*listener, BACKLOG) == 0)
        gid->cm_port = rdma_get_src_port(*listener);
}

void cm_listen(void)
{
    for (int i = 0; i < own_address.gid_count; i++) {
        if (own_address.gids[i].kind == GID_IPV4 || own_address.gids[i].kind == GID_IPV6)
            listen_on(&own_address.gids[i], &listeners[i]);
    }
}

void cm_tear_down(void)
{
    for (int i = 0; i < PORT_MAX_GIDS; i++) {
        if (listeners[i])
            rdma_destroy_id(listeners[i]);
        listeners[i] = NULL;
    }
    if (channel && events.ready)
        helper_unwatch(&events);
    if (channel)
        rdma_destroy_event_channel(channel);
    channel = NULL;
}

void cm_hang_up(struct call *call)
{
    if (call->id)
        rdma_destroy_id(call->id);
    call->id = NULL;
}

static void give_up_this_try(struct call *call, const char *trouble)
{
    call->trouble = trouble;
    cm_hang_up(call);
}

void cm_send_request(struct call *call)
{
    const struct gid *remote = &call->address->gids[call->request.gid_choice];
    union ip_socket_address from;
    union ip_socket_address to;
    ip_to_socket_address(&own_address.gids[call->own_gid_choice].value, 0, &from);
    ip_to_socket_address(&remote->value, remote->cm_port, &to);
    if (rdma_create_id(channel, &call->id, call, RDMA_PS_UDP) != 0 ||
        rdma_resolve_addr(call->id, &from.any, &to.any, RESOLVE_MILLISECONDS) != 0)
        give_up_this_try(call, "rdma_cm cannot resolve its address");
}

static struct rdma_conn_param carrying(const struct handshake *message)
{
    return (struct rdma_conn_param){.private_data = message,
                                    .private_data_len = sizeof *message,
                                    .qp_num = own_address.datagram_qp};
}

static void answer_request(struct rdma_cm_id *id, const struct handshake *request)
{
    struct handshake answer = {0};
    struct rdma_conn_param parameters = carrying(&answer);
    if (opening_on_request(request, &answer))
        rdma_accept(id, &parameters);
    else
        rdma_reject(id, NULL, 0);
    rdma_destroy_id(id);
}

static void continue_call(struct call *call, enum rdma_cm_event_type type,
                          const struct handshake *answer)
{
    struct rdma_conn_param parameters = carrying(&call->request);
    if (type == RDMA_CM_EVENT_ADDR_RESOLVED) {
        if (rdma_resolve_route(call->id, RESOLVE_MILLISECONDS) != 0)
            give_up_this_try(call, "rdma_cm finds no route");
    } else if (type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
        if (rdma_connect(call->id, &parameters) != 0)
            give_up_this_try(call, "rdma_cm cannot send the request");
    } else if (type == RDMA_CM_EVENT_ESTABLISHED) {
        cm_hang_up(call);
        opening_on_answer(answer);
    } else {
        give_up_this_try(call, rdma_event_str(type));
    }
}

/* An event is acknowledged before it is handled, since destroying its id waits for that. */
static void on_events(UNUSED struct watch *watch, UNUSED uint32_t flags)
{
    lock_acquire();
    struct rdma_cm_event *event;
    for (int i = 0; i < BACKLOG && rdma_get_cm_event(channel, &event) == 0; i++) {
        struct rdma_cm_id *id = event->id;
        enum rdma_cm_event_type type = event->event;
        struct handshake message = {0};
        if (event->param.ud.private_data && event->param.ud.private_data_len >= sizeof message)
            memcpy(&message, event->param.ud.private_data, sizeof message);
        rdma_ack_cm_event(event);
        if (type == RDMA_CM_EVENT_CONNECT_REQUEST)
            answer_request(id, &message);
        else if (id->context)
            continue_call(id->context, type, &message);
    }
    lock_release();
}

void cm_start_watching(void)
{
    if (channel)
        rails_watch(&events, channel->fd, on_events);
}
