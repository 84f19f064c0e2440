/* The registered packet buffers: one receive queue and one pool of send buffers for all peers, so
 * that their size does not depend on the job's. Guarded by the library lock. */
#pragma once

#include "core/base/compiler.h"

#include <infiniband/verbs.h>
#include <stdatomic.h>

enum {
    /* 8 KiB of a message, and room for the core's header. */
    PACKET_BYTES = 8192 + 64,
    REPOST_BATCH = 16,
};

/* Leads a packet that is sent, and trails one that is written into a ring. */
struct header {
    uint16_t slot;   /* the receiver's number for this connection */
    uint8_t credits; /* packets consumed since the last header */
    uint8_t kind;
    uint16_t bytes;  /* in a ring only */
    uint8_t control; /* enum control, or 0 for a packet of the core */
    uint8_t present; /* in a ring only: the byte that is placed last */
};

struct buffer {
    union {
        struct ibv_recv_wr request;
        struct buffer *next_free;
    };
    struct ibv_sge piece;
    _Alignas(CACHE_LINE) struct header header;
    char payload[PACKET_BYTES];
};

extern HIDDEN struct receive_queue {
    struct ibv_recv_wr *spent; /* a chain, ready to be posted again */
    int spent_count;
    atomic_bool alarm_spent; /* the helper has heard that the queue ran low */
    struct ibv_srq *srq;
} receive_queue;

extern HIDDEN struct buffer *free_send_buffers;

/* How many receive buffers there will be, given the first rail's limits and ulimit -l. */
int buffers_receive_count(void);

/* Returns the step that failed, with errno set, or NULL. */
const char *buffers_create(void);
void buffers_destroy(void);

void buffers_repost(void);

/* Returns whether a batch is ready for buffers_repost. */
ALWAYS_INLINE bool buffer_spend(struct buffer *buffer)
{
    buffer->request.next = receive_queue.spent;
    receive_queue.spent = &buffer->request;
    return ++receive_queue.spent_count == REPOST_BATCH;
}

static inline void buffer_free(struct buffer *buffer)
{
    buffer->next_free = free_send_buffers;
    free_send_buffers = buffer;
}
