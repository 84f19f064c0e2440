/* Blocking messages for the library's own protocols. Tags are any non-negative int. */
#pragma once

#include "core/datatype/datatype.h"
#include "core/p2p/envelope.h"

/* `envelope.source` is whatever the receiver expects: by custom, the sender's rank. */
void exchange_send(int peer_index, struct envelope envelope, struct buffer buffer);

/* Returns the length of the message. What does not fit in the buffer is dropped. */
int64_t exchange_receive(struct envelope envelope, struct buffer buffer);

/* Receives a message of any length into a block from malloc, which the caller frees. */
void *exchange_receive_block(struct envelope envelope, int64_t *bytes);
