/* Ports: TCP listeners that admit only callers who know their name, which holds a secret. */
#pragma once

#include "core/objects/info.h"

int port_open(struct info *hints, char *name);
int port_close(const char *name);

/* Waits for a caller, and gives the socket to it. Gives up if the socket `alarm`, which may be -1,
 * hangs up. */
int port_accept(const char *name, int alarm, int *fd);

/* Waits until the port's owner accepts, for this many seconds unless they are 0. */
int port_call(const char *name, int64_t seconds, int *fd);
