/* A signal between ranks that does not go through MPI: the removal of a file. */
#pragma once

#include "harness.h"

#include <unistd.h>

static char flag_path[32];

/* Collective. Returns whether all ranks can see it. */
static inline bool flag_create(void)
{
    strcpy(flag_path, "/tmp/tern-flag-XXXXXX");
    if (rank == 0)
        close(mkstemp(flag_path));
    MPI_Bcast(flag_path, sizeof flag_path, MPI_CHAR, 0, MPI_COMM_WORLD);
    int is_shared = access(flag_path, W_OK) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &is_shared, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (rank == 0 && !is_shared)
        unlink(flag_path);
    return is_shared;
}

#define NEED_FLAG() SKIP_IF(!flag_create(), "needs all ranks to share /tmp")

static inline void flag_raise(void)
{
    unlink(flag_path);
}

static inline void flag_await(void)
{
    while (access(flag_path, F_OK) == 0)
        usleep(100);
}
