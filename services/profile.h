/* TERN_PROFILE: where a job's time goes. While it is on, the lock is never biased and no message
 * takes a short way, so the fast paths need no test for it. */
#pragma once

#include "core/base/compiler.h"

/* These bracket an MPI call, under the lock. `name` is a literal. */
void profile_enter(const char *name);
void profile_leave(void);

void profile_set_up(void);

/* Collective over the job. Rank 0 prints the report. */
struct comm;
void profile_finish(struct comm *everyone);
