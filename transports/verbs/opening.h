/* Opening a connection: the caller requests, the other end accepts, and the caller says HELLO over
 * the new queue pair. handshake.h carries the first two. Guarded by the library lock. */
#pragma once

#include "transports/verbs/connection.h"

/* For a connection that has just got its slot: the first if it has no request, else the second. */
void opening_call(struct connection *connection);
void opening_accept(struct connection *connection);

/* Takes a peer's request, and fills in the answer. Returns false for a stranger's. */
bool opening_on_request(const struct handshake *request, struct handshake *answer);
void opening_on_answer(const struct handshake *answer);
void opening_on_hello(struct connection *connection, const struct verbs_address *address);
