/* A proxy's end of its ranks' control sockets (core/job/control.h). */
#pragma once

#include "tools/mpiexec/link.h"

/* Takes over the proxy's end of a rank's socket. */
void control_add(int rank, int fd);
void control_watch(void);

/* Passes a MESSAGE_QUESTION to each rank. */
void control_ask(const struct message *question);
