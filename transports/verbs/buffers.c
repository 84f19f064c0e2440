/* Creates the packet buffers and keeps the shared receive queue filled. */
#include "transports/verbs/buffers.h"

#include "core/base/settings.h"
#include "transports/verbs/allowance.h"
#include "transports/verbs/rails.h"

#include <errno.h>

enum {
    FEWEST_RECEIVE_BUFFERS = 4 * REPOST_BATCH,
    RECEIVE_BUFFERS_PER_SEND_BUFFER = 4,
};

struct receive_queue receive_queue;
struct buffer *free_send_buffers;

static struct ibv_mr *memory;
static int alarm_level;

int buffers_receive_count(void)
{
    int64_t count = min64(settings.verbs_receive_buffers, rails[0].port.limits.max_srq_wr);
    count = min64(count, allowance_for(SHARE_RECEIVE_BUFFERS) / (int64_t)sizeof(struct buffer));
    return (int)max64(count, FEWEST_RECEIVE_BUFFERS);
}

/* Credits bound each sender but not their sum, so a queue that runs low wakes the helper. Senders
 * that find it empty meanwhile retry without limit. */
static int set_alarm(void)
{
    struct ibv_srq_attr attributes = {.srq_limit = alarm_level};
    return ibv_modify_srq(receive_queue.srq, &attributes, IBV_SRQ_LIMIT);
}

static int post_spent(void)
{
    struct ibv_recv_wr *refused;
    int error = ibv_post_srq_recv(receive_queue.srq, receive_queue.spent, &refused);
    receive_queue.spent = NULL;
    receive_queue.spent_count = 0;
    return error;
}

void buffers_repost(void)
{
    int error = post_spent();
    if (unlikely(receive_queue.alarm_spent) && !error) {
        receive_queue.alarm_spent = false;
        error = set_alarm();
    }
    if (error)
        rail_failed(rails, "refill the receive queue", error);
}

const char *buffers_create(void)
{
    int receive_count = buffers_receive_count();
    int count = receive_count + receive_count / RECEIVE_BUFFERS_PER_SEND_BUFFER;
    memory = pinned_create(count * sizeof(struct buffer), 0);
    if (!memory)
        return "register packet buffers (raise ulimit -l to 4 MiB or more)";
    struct ibv_srq_init_attr wanted = {.attr = {.max_wr = receive_count, .max_sge = 1}};
    receive_queue.srq = ibv_create_srq(rails[0].pd, &wanted);
    if (!receive_queue.srq)
        return "create the receive queue (see ulimit -l)";

    for (int i = 0; i < count; i++) {
        struct buffer *buffer = (struct buffer *)memory->addr + i;
        buffer->piece = (struct ibv_sge){(uintptr_t)&buffer->header,
                                         sizeof buffer->header + PACKET_BYTES, memory->lkey};
        if (i < receive_count) {
            buffer->request = (struct ibv_recv_wr){
                .wr_id = (uintptr_t)buffer, .sg_list = &buffer->piece, .num_sge = 1};
            buffer_spend(buffer);
        } else {
            buffer_free(buffer);
        }
    }
    alarm_level = receive_count / 4;
    errno = post_spent();
    if (!errno)
        errno = set_alarm();
    return errno ? "fill the receive queue" : NULL;
}

void buffers_destroy(void)
{
    if (receive_queue.srq)
        ibv_destroy_srq(receive_queue.srq);
    pinned_destroy(memory);
    memory = NULL;
    free_send_buffers = NULL;
    receive_queue = (struct receive_queue){0};
}
