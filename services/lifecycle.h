/* Starts and ends the library. The world model and each session hold it open in turn. */
#pragma once

#include "core/objects/comm.h"

/* The first holder starts the job, the transports and the helper thread. A process meets its
 * launcher only once, so this fails after the library has ended. */
int runtime_acquire(void);

/* The last holder ends the library, unless runtime_linger was called. */
void runtime_release(void);

/* Keeps the library up until the process exits, for a program that may open another session. */
void runtime_linger(void);

/* Registers a function that runs, newest first, while the library can still communicate, just
 * before the barrier that ends it. */
void runtime_at_end(void (*function)(void));

/* "MPI_THREAD_SINGLE" and so on, or NULL. */
const char *thread_level_name(int level);

int world_init(int *argc, char ***argv);
int world_init_thread(int *argc, char ***argv, int required, int *provided);
int world_finalize(void);
int world_initialized(int *flag);
int world_finalized(int *flag);
int world_query_thread(int *provided);
int world_is_thread_main(int *flag);
int world_abort(struct comm *comm, int code);
