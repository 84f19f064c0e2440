/* The job that this process belongs to, and the launcher's key-value store: singleton, PMI-1 or
 * PMIx. Calls are made under the library lock. A launcher that fails is fatal. */
#pragma once

#include "core/base/compiler.h"

#include <string.h>

/* Names a process among all jobs. */
struct process_id {
    uint64_t job;
    int32_t rank;
    int32_t padding; /* zero, so that ids can be sent and compared as bytes */
};

/* An order on which any two processes agree. */
static inline bool process_id_precedes(struct process_id first, struct process_id second)
{
    return memcmp(&first, &second, sizeof first) < 0;
}

enum {
    JOB_SECRET_BYTES = 16
};

enum job_starter {
    STARTED_ALONE,
    STARTED_BY_MPIEXEC,
    STARTED_BY_OTHER_LAUNCHER
};

/* Constant after job_set_up, but for `lacks_cpu`. */
extern HIDDEN struct job {
    uint64_t id;                      /* random, and the same on all ranks */
    uint8_t secret[JOB_SECRET_BYTES]; /* likewise; never in a name or on a command line */
    int rank;
    int size;
    int appnum;        /* -1 if the launcher gives none */
    int universe_size; /* -1 likewise */
    int node_count;
    int local_rank;
    int local_size;
    bool crowded;   /* this node's ranks outnumber their CPUs or quota; they all agree on it */
    bool lacks_cpu; /* so, or with the ranks of connected jobs; it steers only how this one waits */
    enum job_starter starter;
    char host[256];
    int control_fd; /* to our own mpiexec (control.h), or -1 */
} job;

/* Finds the launcher, fills in `job`, binds the process if nobody has, and calls log_identify.
 * Later calls do nothing. */
void job_set_up(void);

/* The node of a rank of this job, from 0 to node_count - 1. */
int job_node_of(int rank);

enum {
    JOB_CARD_BYTES = 384
};

/* Publishes this process's card (its addresses) and waits until all ranks have. Called once. */
void job_publish_card(const void *card, size_t bytes);

/* Fetches another rank's card, of at most JOB_CARD_BYTES, and returns its length. */
size_t job_fetch_card(int rank, void *card);

/* Tells the launcher that this process ends in good order. */
void job_tear_down(void);

/* Ends every process of the job, which exits with this status. Needs no lock, nor job_set_up. */
_Noreturn void job_abort(int status);
