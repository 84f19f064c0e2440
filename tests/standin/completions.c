/* Completion queues, their channels, and asynchronous events. */
#include "tests/standin/standin.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct channel {
    struct ibv_comp_channel verbs;
    int writer;
};

struct entry {
    struct ibv_wc completion;
    struct queue_pair *sender;
    uint32_t frees;
};

struct completion_queue {
    struct ibv_cq verbs;
    enum {
        UNARMED,
        ARMED_FOR_SOLICITED,
        ARMED_FOR_ALL
    } armed;
    uint64_t added;
    uint64_t polled;
    unsigned unacknowledged;
    struct entry entries[];
};

static int unacknowledged_events;

EXPORT struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
    LOCKED;
    int ends[2];
    if (strikes(__func__) || pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    struct channel *channel = object_create(context, sizeof *channel);
    *channel = (struct channel){{.context = context, .fd = ends[0]}, ends[1]};
    return &channel->verbs;
}

EXPORT int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
    LOCKED;
    require(!channel->refcnt, "a channel outlives its completion queues");
    close(channel->fd);
    close(((struct channel *)channel)->writer);
    return object_destroy(channel->context, channel);
}

EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *context, int depth, void *owner,
                                    struct ibv_comp_channel *channel, int vector)
{
    LOCKED;
    require(depth > 0 && vector == 0, "a completion queue has room, and an existing vector");
    if (strikes(__func__))
        return NULL;
    struct completion_queue *cq = object_create(context, sizeof *cq + depth * sizeof *cq->entries);
    cq->verbs =
        (struct ibv_cq){.context = context, .channel = channel, .cq_context = owner, .cqe = depth};
    if (channel)
        channel->refcnt++;
    return &cq->verbs;
}

EXPORT int ibv_destroy_cq(struct ibv_cq *cq)
{
    LOCKED;
    require(!((struct completion_queue *)cq)->unacknowledged && !unacknowledged_events,
            "events are acknowledged before their queue is destroyed");
    struct queue_pair *qp;
    LIST_FOREACH (qp, &queue_pairs, link)
        require(qp->verbs.send_cq != cq && qp->verbs.recv_cq != cq,
                "a completion queue outlives its queue pairs");
    if (cq->channel)
        cq->channel->refcnt--;
    return object_destroy(cq->context, cq);
}

static struct entry *entry_at(struct completion_queue *cq, uint64_t position)
{
    return &cq->entries[position % cq->verbs.cqe];
}

void completion_add(struct ibv_cq *queue, struct ibv_wc completion, struct queue_pair *sender,
                    bool solicited)
{
    struct completion_queue *cq = (struct completion_queue *)queue;
    require(cq->added - cq->polled < (uint64_t)queue->cqe, "a completion queue never overflows");
    bool failed = completion.status != IBV_WC_SUCCESS;
    if (failed) {
        /* These are undefined after a failure, so they mislead. */
        completion.opcode = sender ? IBV_WC_RECV : IBV_WC_SEND;
        completion.byte_len = UINT32_MAX;
    }
    *entry_at(cq, cq->added++) = (struct entry){completion, sender, sender ? sender->finished : 0};
    if (cq->armed == ARMED_FOR_ALL || (cq->armed == ARMED_FOR_SOLICITED && (solicited || failed))) {
        cq->armed = UNARMED;
        require(write(((struct channel *)queue->channel)->writer, &queue, sizeof(void *)) > 0,
                "an armed queue has a channel");
    }
}

void completions_discard(struct ibv_cq *queue, uint32_t qp_number)
{
    struct completion_queue *cq = (struct completion_queue *)queue;
    uint64_t kept = cq->polled;
    for (uint64_t position = cq->polled; position < cq->added; position++) {
        if (entry_at(cq, position)->completion.qp_num != qp_number)
            *entry_at(cq, kept++) = *entry_at(cq, position);
    }
    cq->added = kept;
}

int completions_poll(struct ibv_cq *queue, int most, struct ibv_wc *completions)
{
    LOCKED;
    struct completion_queue *cq = (struct completion_queue *)queue;
    if (strikes("ibv_poll_cq"))
        return -1;
    engine_poll();
    int count = 0;
    for (; count < most && cq->polled < cq->added; count++) {
        const struct entry *entry = entry_at(cq, cq->polled++);
        completions[count] = entry->completion;
        if (entry->sender)
            entry->sender->freed = entry->frees;
    }
    return count;
}

int completions_arm(struct ibv_cq *queue, int solicited_only)
{
    LOCKED;
    if (strikes("ibv_req_notify_cq"))
        return errno;
    ((struct completion_queue *)queue)->armed =
        solicited_only ? ARMED_FOR_SOLICITED : ARMED_FOR_ALL;
    return 0;
}

static bool is_interrupted(void)
{
    LOCKED;
    return strikes("interruption");
}

EXPORT int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **owner)
{
    if (is_interrupted() || read(channel->fd, cq, sizeof(void *)) < 0)
        return -1;
    LOCKED;
    ((struct completion_queue *)*cq)->unacknowledged++;
    *owner = (*cq)->cq_context;
    return 0;
}

EXPORT void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count)
{
    LOCKED;
    ((struct completion_queue *)cq)->unacknowledged -= count;
}

void event_raise(struct ibv_context *context, struct ibv_async_event event)
{
    require(write(((struct context *)context)->event_writer, &event, sizeof event) > 0,
            "an event can be queued");
}

EXPORT int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
    if (is_interrupted() || read(context->async_fd, event, sizeof *event) < 0)
        return -1;
    LOCKED;
    unacknowledged_events++;
    return 0;
}

EXPORT void ibv_ack_async_event(struct ibv_async_event *event)
{
    LOCKED;
    require(event && unacknowledged_events--, "an event is acknowledged once");
}
