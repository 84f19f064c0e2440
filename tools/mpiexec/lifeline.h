/* The socket from a spawned job's mpiexec to the process that called MPI_Comm_spawn. In a job that
 * the user started there is none, and these do nothing. */
#pragma once

#include "core/base/compiler.h"

/* Returns false if there is no such socket. Until lifeline_restore_errors, what is written to
 * standard error becomes the cause of the caller's error. */
bool lifeline_take(void);
void lifeline_restore_errors(void);

/* Calls `orphaned` if the spawning process dies. */
void lifeline_watch(void (*orphaned)(void));

/* Passes on why the job cannot start. Returns false if there is no spawning process to take it. */
bool lifeline_explain(const char *text, size_t bytes);

void lifeline_report(int status, bool was_ended);
