/* The root's judgement of a job: which failure came first, what the user is told, and the status.
 */
#pragma once

#include "tools/mpiexec/link.h"

/* Others only read this. */
extern struct verdict {
    int status;
    bool is_ending; /* the ranks have been told to end */
    bool any_joined;
} verdict;

/* Takes news of a rank (MESSAGE_JOINED, _ABORT, _EXIT) or a report (MESSAGE_NOTE, _FAILURE). */
void verdict_take(const struct message *message);

/* When no more output will come. */
void verdict_repeat_if_buried(void);

/* Sends all ranks the signal, and then SIGKILL. Only the first call counts. */
void verdict_end_job(int status, int signal);
