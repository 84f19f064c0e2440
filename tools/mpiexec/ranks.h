/* The ranks of a proxy's host: their processes, their input and their output. */
#pragma once

#include "core/base/compiler.h"

#include <sys/types.h>

void ranks_start(int host);
void ranks_watch(bool may_read_output);

/* Queues bytes for rank 0's standard input. None means its end. */
void ranks_take_input(const char *data, size_t bytes);

/* Signals each rank's process group. */
void ranks_signal(int signal);

/* Likewise, and SIGKILL follows when the grace has run out. */
void ranks_end(int signal);

/* Tells this module what waitpid returned. */
void ranks_reaped(pid_t pid, int status);

/* Whether all ranks have exited, and all their output has been read. */
bool ranks_are_finished(void);
