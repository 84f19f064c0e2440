/* Buffered sends, and the buffers that users attach to a communicator, a session or the world.
 * Each of those has a slot that points at its buffer, or is NULL. */
#pragma once

#include "core/p2p/request.h"

extern HIDDEN struct send_buffer *world_send_buffer;

int buffered_send(struct buffer buffer, int dest, int tag, struct comm *comm);

int send_buffer_attach(struct send_buffer **slot, void *memory, int64_t size);

/* These wait until the messages in the buffer have left. */
int send_buffer_detach(struct send_buffer **slot, void **memory, int64_t *size);
int send_buffer_flush(struct send_buffer **slot);
void send_buffer_release(struct send_buffer **slot);

int send_buffer_start_flush(struct send_buffer **slot, struct object *owner,
                            struct request **request);

/* The forms for the world model and for a communicator. */
int world_attach_buffer(void *memory, int64_t size);
int world_detach_buffer(void **memory, int64_t *size);
int world_flush_buffer(void);
int world_start_buffer_flush(struct request **request);
int comm_attach_buffer(struct comm *comm, void *memory, int64_t size);
int comm_detach_buffer(struct comm *comm, void **memory, int64_t *size);
int comm_flush_buffer(struct comm *comm);
int comm_start_buffer_flush(struct comm *comm, struct request **request);
