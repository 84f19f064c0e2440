/* Handshakes through an unreliable datagram queue pair. One that cannot be sent counts as lost. */
#include "transports/verbs/opening.h"

#include <errno.h>

enum {
    QUEUE_KEY = 0x7465726e,
    INBOXES = 256,
    OUTBOXES = 64
};

struct inbox {
    struct ibv_grh routing;
    struct handshake message;
};

struct boxes {
    struct inbox in[INBOXES];
    struct handshake out[OUTBOXES];
};

static struct {
    struct ibv_mr *memory;
    struct ibv_comp_channel *channel;
    struct ibv_cq *arrivals;
    struct ibv_cq *departures;
    struct ibv_qp *qp;
    struct ibv_ah *paths[OUTBOXES]; /* of sends in flight */
    struct watch watch;
} post;

static int post_inbox(uint64_t index)
{
    struct boxes *boxes = post.memory->addr;
    struct ibv_sge piece = {(uintptr_t)&boxes->in[index], sizeof *boxes->in, post.memory->lkey};
    struct ibv_recv_wr request = {.wr_id = index, .sg_list = &piece, .num_sge = 1};
    struct ibv_recv_wr *refused;
    return ibv_post_recv(post.qp, &request, &refused);
}

static void free_outbox(uint64_t index)
{
    if (post.paths[index])
        ibv_destroy_ah(post.paths[index]);
    post.paths[index] = NULL;
}

static bool send_message(const struct handshake *message, struct ibv_ah_attr path, uint32_t qp)
{
    struct ibv_wc completion;
    while (ibv_poll_cq(post.departures, 1, &completion) > 0)
        free_outbox(completion.wr_id);
    int index = 0;
    while (index < OUTBOXES && post.paths[index])
        index++;
    if (index == OUTBOXES)
        return true;
    post.paths[index] = ibv_create_ah(rails[0].pd, &path);
    if (!post.paths[index])
        return false;

    struct boxes *boxes = post.memory->addr;
    boxes->out[index] = *message;
    struct ibv_sge piece = {(uintptr_t)&boxes->out[index], sizeof *message, post.memory->lkey};
    struct ibv_send_wr request = {.wr_id = index,
                                  .sg_list = &piece,
                                  .num_sge = 1,
                                  .opcode = IBV_WR_SEND,
                                  .send_flags = IBV_SEND_SIGNALED,
                                  .wr.ud = {post.paths[index], qp, QUEUE_KEY}};
    struct ibv_send_wr *refused;
    if (ibv_post_send(post.qp, &request, &refused) != 0)
        free_outbox(index);
    return true;
}

void datagram_send_request(struct call *call)
{
    const struct verbs_address *to = call->address;
    const struct gid *gid = &to->gids[call->request.gid_choice];
    if (!send_message(&call->request, rail_path(rails, call->own_gid_choice, &gid->value, to->lid),
                      to->datagram_qp))
        call->trouble = "there is no route to it";
}

static void take_message(const struct handshake *message, uint32_t sender_qp)
{
    struct handshake answer;
    const struct lane_address *sender = &message->lane;
    if (message->kind != HANDSHAKE_REQUEST)
        opening_on_answer(message);
    else if (opening_on_request(message, &answer))
        send_message(&answer, rail_path(rails, message->gid_choice, &sender->gid, sender->lid),
                     sender_qp);
}

static int make_ready(void)
{
    static const int changes[] = {[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
                                  [IBV_QPS_RTS] = IBV_QP_SQ_PSN};
    struct ibv_qp_attr attributes = {.pkey_index = rails[0].port.pkey_index,
                                     .port_num = rails[0].port.number,
                                     .qkey = QUEUE_KEY};
    int error = 0;
    for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS && !error; state++) {
        attributes.qp_state = state;
        error = ibv_modify_qp(post.qp, &attributes, IBV_QP_STATE | changes[state]);
    }
    for (int i = 0; i < INBOXES && !error; i++)
        error = post_inbox(i);
    return error;
}

/* A stranger's oversized datagram stops the queue pair, and flushes every inbox. */
static int restart(void)
{
    struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_RESET};
    int error = ibv_modify_qp(post.qp, &attributes, IBV_QP_STATE);
    struct ibv_wc completion;
    while (ibv_poll_cq(post.arrivals, 1, &completion) > 0 ||
           ibv_poll_cq(post.departures, 1, &completion) > 0)
        continue;
    for (int i = 0; i < OUTBOXES; i++)
        free_outbox(i);
    return error ? error : make_ready();
}

static void on_arrival(UNUSED struct watch *watch, UNUSED uint32_t events)
{
    rails_rearm(post.channel, false);
    lock_acquire();
    const struct boxes *boxes = post.memory->addr;
    struct ibv_wc completion;
    while (ibv_poll_cq(post.arrivals, 1, &completion) > 0) {
        bool intact = completion.status == IBV_WC_SUCCESS;
        if (intact && completion.byte_len == sizeof(struct inbox))
            take_message(&boxes->in[completion.wr_id].message, completion.src_qp);
        int error = intact ? post_inbox(completion.wr_id) : restart();
        if (error)
            rail_failed(rails, "listen for requests to connect", error);
    }
    lock_release();
}

const char *datagram_listen(void)
{
    struct ibv_context *context = rails[0].context;
    post.memory = pinned_create(sizeof(struct boxes), 0);
    post.channel = post.memory ? ibv_create_comp_channel(context) : NULL;
    post.arrivals = post.channel ? ibv_create_cq(context, INBOXES, rails, post.channel, 0) : NULL;
    post.departures = post.arrivals ? ibv_create_cq(context, OUTBOXES, rails, NULL, 0) : NULL;
    struct ibv_qp_init_attr wanted = {
        .qp_type = IBV_QPT_UD,
        .send_cq = post.departures,
        .recv_cq = post.arrivals,
        .cap = {OUTBOXES, INBOXES, .max_send_sge = 1, .max_recv_sge = 1},
    };
    post.qp = post.departures ? ibv_create_qp(rails[0].pd, &wanted) : NULL;
    if (!post.qp)
        return "create the datagram queue pair (see ulimit -l)";
    own_address.datagram_qp = post.qp->qp_num;
    errno = make_ready();
    if (!errno)
        errno = ibv_req_notify_cq(post.arrivals, false);
    return errno ? "start the datagram queue pair" : NULL;
}

void datagram_start_watching(void)
{
    rails_watch(&post.watch, post.channel->fd, on_arrival);
}

void datagram_tear_down(void)
{
    if (post.watch.ready)
        helper_unwatch(&post.watch);
    if (post.qp)
        ibv_destroy_qp(post.qp);
    for (int i = 0; i < OUTBOXES; i++)
        free_outbox(i);
    if (post.departures)
        ibv_destroy_cq(post.departures);
    if (post.arrivals)
        ibv_destroy_cq(post.arrivals);
    if (post.channel)
        ibv_destroy_comp_channel(post.channel);
    pinned_destroy(post.memory);
    post = (typeof(post)){0};
}
