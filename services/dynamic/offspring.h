/* The jobs that this process has spawned. Each has an mpiexec of its own (core/job/family.h), which
 * shares this process's output. The process waits for them when it exits. */
#pragma once

#include "core/base/compiler.h"

struct offspring;

/* Runs mpiexec with the words of its programs, which end with NULL. */
int offspring_start(char *const *words, int ranks, const char *port, struct offspring **started);

/* A descriptor that hangs up when the job has ended. */
int offspring_lifeline(const struct offspring *offspring);

/* One of these two follows. The job has connected, and from now on its failure ends this one. */
void offspring_adopt(struct offspring *offspring);

/* Ends the job, and raises MPI_ERR_SPAWN with its own account of what went wrong. */
int offspring_abandon(struct offspring *offspring);

/* When the library has ended in good order: the jobs may now outlive this process. */
void offspring_release(void);

/* The same for all jobs that descend from one that the user started. */
uint64_t family_id(void);
