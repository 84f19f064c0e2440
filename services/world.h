/* The world model: one hold on the library, from MPI_Init to MPI_Finalize. */
#pragma once

#include "core/objects/comm.h"

int world_init(int *argc, char ***argv);
int world_init_thread(int *argc, char ***argv, int required, int *provided);
int world_finalize(void);
int world_initialized(int *flag);
int world_finalized(int *flag);
int world_query_thread(int *provided);
int world_is_thread_main(int *flag);
int world_abort(struct comm *comm, int code);
