/* Starts new jobs, and connects a job that was started so to its parents. */
#pragma once

#include "services/communicators.h"

int comm_spawn(const char *command, char **argv, int maxprocs, MPI_Info hints, int root,
               struct comm *comm, struct comm **children, int *codes);
int comm_spawn_multiple(int count, char **commands, char ***argvs, const int *maxprocs,
                        const MPI_Info *hints, int root, struct comm *comm, struct comm **children,
                        int *codes);

/* Part of MPI_Init. A failure is fatal. */
void spawn_meet_parents(struct comm *world);

int comm_get_parent(struct comm **parent);
