/* Queue pairs, receive queues and address handles, and posting to them. */
#include "tests/standin/standin.h"

#include <errno.h>
#include <stdlib.h>

struct queue_pair_list queue_pairs;

/* A number is used again as soon as it is free. */
static struct queue_pair *by_number[MAX_QUEUE_PAIRS];

static void receives_create(struct receive_queue *queue, struct ibv_pd *pd, uint32_t depth)
{
    require(depth <= MAX_DEPTH, "a receive queue is within the device's limit");
    *queue = (struct receive_queue){.verbs = {.context = pd->context, .pd = pd},
                                    .slots = calloc(depth + 1, sizeof *queue->slots),
                                    .depth = depth};
}

EXPORT struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *wanted)
{
    LOCKED;
    if (strikes(__func__))
        return NULL;
    struct receive_queue *queue = object_create(pd->context, sizeof *queue);
    receives_create(queue, pd, wanted->attr.max_wr);
    return &queue->verbs;
}

EXPORT int ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attributes, int mask)
{
    LOCKED;
    require(mask == IBV_SRQ_LIMIT, "a shared receive queue is never resized");
    ((struct receive_queue *)srq)->limit = attributes->srq_limit;
    return strikes(__func__) ? errno : 0;
}

EXPORT int ibv_destroy_srq(struct ibv_srq *srq)
{
    LOCKED;
    struct queue_pair *qp;
    LIST_FOREACH (qp, &queue_pairs, link)
        require(qp->verbs.srq != srq, "a shared receive queue outlives its queue pairs");
    free(((struct receive_queue *)srq)->slots);
    return object_destroy(srq->context, srq);
}

static int post_receives(struct receive_queue *queue, struct ibv_recv_wr *request,
                         struct ibv_recv_wr **refused)
{
    for (; request; request = request->next) {
        require(request->num_sge == 1, "a receive has one piece");
        *refused = request;
        if (queue->posted - queue->taken == queue->depth)
            return ENOMEM;
        queue->slots[queue->posted++ % queue->depth] =
            (struct receive){request->wr_id, *request->sg_list};
    }
    wire_wake();
    return 0;
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *request,
                         struct ibv_recv_wr **refused)
{
    LOCKED;
    return strikes("ibv_post_srq_recv")
               ? errno
               : post_receives((struct receive_queue *)srq, request, refused);
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **refused)
{
    LOCKED;
    require(qp->state != IBV_QPS_RESET, "receives are posted from INIT on");
    return strikes("ibv_post_recv")
               ? errno
               : post_receives(&((struct queue_pair *)qp)->own_receives, request, refused);
}

bool queue_pair_take_receive(struct queue_pair *qp)
{
    struct ibv_srq *srq = qp->verbs.srq;
    struct receive_queue *queue = srq ? (struct receive_queue *)srq : &qp->own_receives;
    if (queue->taken == queue->posted)
        return false;
    qp->receive = queue->slots[queue->taken++ % queue->depth];
    if (queue->posted - queue->taken < queue->limit) {
        queue->limit = 0;
        event_raise(qp->verbs.context,
                    (struct ibv_async_event){{.srq = srq}, IBV_EVENT_SRQ_LIMIT_REACHED});
    }
    return true;
}

static void require_allowed_path(const struct ibv_context *context, const struct ibv_ah_attr *path)
{
    require(subnet_of(path->dlid) == subnet_of(lid_of(context)), "a path stays in its subnet");
    require(path->sl == options.service_level, "a path has the fabric's service level");
    require(options.traffic_class < 0 ||
                (path->is_global && path->grh.traffic_class == options.traffic_class),
            "a path has the fabric's traffic class");
}

EXPORT struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *path)
{
    LOCKED;
    require(path->dlid && path->port_num == 1, "a path names a LID and a port");
    require_allowed_path(pd->context, path);
    if (strikes(__func__))
        return NULL;
    struct ibv_ah *handle = object_create(pd->context, sizeof *handle);
    *handle = (struct ibv_ah){pd->context, pd, path->dlid};
    return handle;
}

EXPORT int ibv_destroy_ah(struct ibv_ah *handle)
{
    LOCKED;
    return object_destroy(handle->context, handle);
}

/* As on mlx5: a send slot is 48 bytes of headers and the inline data, in units of 64. */
static size_t pinned_bytes_for(const struct ibv_qp_cap *capacity)
{
    size_t slot = ((size_t)capacity->max_inline_data + 48 + 63) / 64 * 64;
    return capacity->max_send_wr * slot + capacity->max_recv_wr * sizeof(struct ibv_sge);
}

EXPORT struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted)
{
    LOCKED;
    uint32_t index = 0;
    while (index < MAX_QUEUE_PAIRS && by_number[index])
        index++;
    errno = EINVAL;
    if (index == MAX_QUEUE_PAIRS || wanted->cap.max_send_wr > MAX_DEPTH ||
        wanted->cap.max_inline_data > (uint32_t)options.most_inline || strikes(__func__) ||
        !memory_charge(pinned_bytes_for(&wanted->cap)))
        return NULL;
    struct queue_pair *qp = by_number[index] = object_create(pd->context, sizeof *qp);
    qp->verbs = (struct ibv_qp){.context = pd->context,
                                .pd = pd,
                                .send_cq = wanted->send_cq,
                                .recv_cq = wanted->recv_cq,
                                .srq = wanted->srq,
                                .qp_num = FIRST_QP_NUMBER + index,
                                .qp_type = wanted->qp_type};
    qp->pinned_bytes = pinned_bytes_for(&wanted->cap);
    qp->depth = wanted->cap.max_send_wr;
    qp->most_inline = wanted->cap.max_inline_data;
    qp->requests = malloc(qp->depth * sizeof *qp->requests);
    receives_create(&qp->own_receives, pd, wanted->cap.max_recv_wr);
    STAILQ_INIT(&qp->arrived);
    LIST_INSERT_HEAD(&queue_pairs, qp, link);
    return &qp->verbs;
}

struct queue_pair *queue_pair_find(uint16_t lid, uint32_t number)
{
    uint32_t index = number - FIRST_QP_NUMBER;
    struct queue_pair *qp = index < MAX_QUEUE_PAIRS ? by_number[index] : NULL;
    return qp && lid_of(qp->verbs.context) == lid ? qp : NULL;
}

/* Its completions stay in their queues, as not every provider removes them. */
static void reset(struct queue_pair *qp)
{
    qp->issued = qp->finished = qp->freed = qp->posted;
    qp->own_receives.taken = qp->own_receives.posted;
    engine_refuse_arrived(qp);
}

EXPORT int ibv_destroy_qp(struct ibv_qp *verbs)
{
    LOCKED;
    struct queue_pair *qp = (struct queue_pair *)verbs;
    completions_discard(qp->verbs.send_cq, qp->verbs.qp_num);
    completions_discard(qp->verbs.recv_cq, qp->verbs.qp_num);
    reset(qp);
    LIST_REMOVE(qp, link);
    by_number[verbs->qp_num - FIRST_QP_NUMBER] = NULL;
    memory_refund(qp->pinned_bytes);
    free(qp->requests);
    free(qp->own_receives.slots);
    return object_destroy(verbs->context, qp);
}

static int mask_for(enum ibv_qp_type type, enum ibv_qp_state state)
{
    static const int reliable[] = {
        [IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
        [IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                        IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
        [IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                        IBV_QP_MAX_QP_RD_ATOMIC};
    static const int datagram[] = {[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
                                   [IBV_QPS_RTS] = IBV_QP_SQ_PSN};
    return IBV_QP_STATE | (type == IBV_QPT_RC ? reliable : datagram)[state];
}

EXPORT int ibv_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *given, int mask)
{
    LOCKED;
    struct queue_pair *qp = (struct queue_pair *)verbs;
    struct ibv_qp_attr *kept = &qp->attributes;
    enum ibv_qp_state state = given->qp_state;
    require(state == IBV_QPS_RESET || (state <= IBV_QPS_RTS && state == verbs->state + 1),
            "a queue pair goes through INIT and RTR to RTS");
    require(mask == mask_for(verbs->qp_type, state), "each step sets just its own attributes");
    if (strikes(__func__))
        return errno;
    if (mask & IBV_QP_AV && qp->arp_timeouts++ < options.arp_timeouts)
        return ETIMEDOUT;
    if (state == IBV_QPS_RESET) {
        reset(qp);
    } else if (state == IBV_QPS_INIT) {
        require(given->pkey_index == options.partition, "a path lies in the job's partition");
        kept->qp_access_flags = given->qp_access_flags;
        kept->qkey = given->qkey;
    } else if (mask & IBV_QP_AV) {
        require(given->ah_attr.dlid && given->path_mtu <= active_mtu() &&
                    given->max_dest_rd_atomic <= MAX_READS,
                "a path has a LID, and is within the port's limits");
        require_allowed_path(verbs->context, &given->ah_attr);
        kept->ah_attr = given->ah_attr;
        kept->path_mtu = given->path_mtu;
        kept->dest_qp_num = given->dest_qp_num;
        kept->rq_psn = given->rq_psn;
        kept->max_dest_rd_atomic = given->max_dest_rd_atomic;
    } else if (mask & IBV_QP_TIMEOUT) {
        require(given->rnr_retry == 7, "a sender waits for a slow receiver without limit");
        kept->sq_psn = given->sq_psn;
        kept->timeout = given->timeout;
        kept->retry_cnt = given->retry_cnt;
        kept->max_rd_atomic = given->max_rd_atomic;
    }
    verbs->state = state;
    wire_wake();
    return 0;
}

EXPORT int ibv_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode opcode, uint32_t flags)
{
    return options.in_order && qp->state == IBV_QPS_RTS && opcode == IBV_WR_RDMA_WRITE && !flags;
}

static void complete_oldest(struct queue_pair *qp, enum ibv_wc_status status)
{
    static const enum ibv_wc_opcode opcodes[] = {[IBV_WR_SEND] = IBV_WC_SEND,
                                                 [IBV_WR_RDMA_WRITE] = IBV_WC_RDMA_WRITE,
                                                 [IBV_WR_RDMA_READ] = IBV_WC_RDMA_READ};
    const struct ibv_send_wr *request = &qp->requests[qp->finished++ % qp->depth].verbs;
    struct ibv_wc completion = {.wr_id = request->wr_id,
                                .status = status,
                                .opcode = opcodes[request->opcode],
                                .qp_num = qp->verbs.qp_num};
    qp->reads -= request->opcode == IBV_WR_RDMA_READ;
    if (status != IBV_WC_SUCCESS || request->send_flags & IBV_SEND_SIGNALED)
        completion_add(qp->verbs.send_cq, completion, qp, false);
}

void queue_pair_fail(struct queue_pair *qp)
{
    qp->verbs.state = IBV_QPS_ERR;
    qp->issued = qp->posted;
    while (qp->finished != qp->posted)
        complete_oldest(qp, IBV_WC_WR_FLUSH_ERR);
    struct ibv_wc flushed = {.status = IBV_WC_WR_FLUSH_ERR, .qp_num = qp->verbs.qp_num};
    while (!qp->verbs.srq && queue_pair_take_receive(qp)) {
        flushed.wr_id = qp->receive.id;
        completion_add(qp->verbs.recv_cq, flushed, NULL, false);
    }
}

void queue_pair_finish(struct queue_pair *qp, enum ibv_wc_status status)
{
    complete_oldest(qp, status);
    if (status != IBV_WC_SUCCESS)
        queue_pair_fail(qp);
}

/* Only inline data is read now. Anything else is read after this call has returned. */
static int post_send(struct ibv_qp *verbs, struct ibv_send_wr *given, struct ibv_send_wr **refused)
{
    LOCKED;
    struct queue_pair *qp = (struct queue_pair *)verbs;
    require(verbs->state >= IBV_QPS_RTS, "requests are posted from RTS on");
    require(!given->next && given->num_sge <= 1, "requests come singly, with one piece at most");
    require(given->opcode == IBV_WR_SEND || given->opcode == IBV_WR_RDMA_WRITE ||
                given->opcode == IBV_WR_RDMA_READ,
            "a request is a send, a write or a read");
    *refused = given;
    if (qp->posted - qp->freed == qp->depth || strikes("ibv_post_send"))
        return ENOMEM;
    if (strikes("device"))
        event_raise(verbs->context, (struct ibv_async_event){.event_type = IBV_EVENT_DEVICE_FATAL});
    struct request *request = &qp->requests[qp->posted++ % qp->depth];
    request->verbs = *given;
    request->range = given->num_sge ? *given->sg_list : (struct ibv_sge){0};
    request->datagram_lid = verbs->qp_type == IBV_QPT_UD ? given->wr.ud.ah->handle : 0;
    request->moved = 0;
    require(request->range.length <= MAX_MESSAGE, "a request is within max_msg_sz");
    if (given->send_flags & IBV_SEND_INLINE && given->num_sge) {
        require(request->range.length <= qp->most_inline && given->opcode != IBV_WR_RDMA_READ,
                "inline data fits its queue pair");
        memcpy(request->inline_data, (void *)(uintptr_t)given->sg_list->addr,
               request->range.length);
    }
    if (verbs->state == IBV_QPS_ERR)
        queue_pair_fail(qp);
    wire_wake();
    return 0;
}

const struct ibv_context_ops operations = {
    .poll_cq = completions_poll,
    .req_notify_cq = completions_arm,
    .post_send = post_send,
    .post_recv = post_recv,
    .post_srq_recv = post_srq_recv,
};
