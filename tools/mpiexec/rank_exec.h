/* Turns a fresh child of the proxy into a rank. */
#pragma once

#include "tools/mpiexec/plan.h"

struct rank_fds {
    int in; /* -1 for /dev/null */
    int out;
    int error;
    int pmi;
    int control;
};

struct rank_exec {
    const struct host *host;
    pid_t proxy;
    int rank;
    int local_rank;
    int local_size;
    const cpu_set_t *cpus; /* NULL: unbound */
    struct rank_fds fds;
};

/* mpiexec needs three descriptors for each rank. The ranks get the original limit back. */
void rank_exec_raise_file_limit(void);

/* A failure is reported to the proxy on the PMI socket. */
_Noreturn void rank_exec(const struct rank_exec *exec);
