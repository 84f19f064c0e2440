/* The data path: sending packets, and polling for them. Guarded by the library lock. */
#pragma once

#include "transports/verbs/buffers.h"
#include "transports/verbs/chores.h"

void *packets_reserve(struct endpoint *endpoint, size_t bytes);
void packets_commit(struct endpoint *endpoint, unsigned kind, size_t bytes);
int packets_poll(void);

/* Returns false if there is no room now. */
bool packets_send_control(struct connection *connection, enum control control);

/* Counts a packet whose buffer or ring slot may now be used again. */
ALWAYS_INLINE void packets_consumed(struct connection *connection)
{
    connection->link.received++;
    if (unlikely(++connection->link.credits_owed == WINDOW / 2))
        chores_send_control(connection, CONTROL_CREDITS);
}
