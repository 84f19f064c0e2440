/* Closing a connection, which either end may start, without losing a packet. Guarded by the library
 * lock. */
#pragma once

#include "transports/verbs/connection.h"

void closing_start(struct connection *connection);
void closing_on_close(struct connection *connection);

/* A chore, until the connection is idle again. */
void closing_continue(struct connection *connection);

/* At the end: closes all that are open, and waits for that up to TERN_NETWORK_TIMEOUT. */
void closing_close_all(void);
