/* What a connection could not do at once, and each poll tries again: control packets, transfers and
 * closing. Guarded by the library lock. */
#pragma once

#include "transports/verbs/connection.h"

/* Sends a control packet now, or as soon as there is room. */
void chores_send_control(struct connection *connection, enum control control);

/* Has the next poll look at this connection. */
void chores_add(struct connection *connection);
void chores_do(void);
