/* The process that runs one host's ranks, and passes messages on for the hosts below it. */
#pragma once

#include "tools/mpiexec/link.h"

#define PROXY_OPTION "--proxy"

/* Serves the link on standard input and output until the job has ended. */
_Noreturn void proxy_run(void);

/* Sends a message towards the root. */
void proxy_send(const struct message *message);
