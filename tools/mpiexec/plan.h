/* Everything that a proxy has to know of the job. The root makes it, and every proxy gets a copy.
 */
#pragma once

#include "core/job/job.h"
#include "core/job/placement.h"
#include "tools/mpiexec/buffer.h"

enum {
    PLAN_MAX_RANKS = 1 << 22,
    PLAN_ROOT = -1 /* in place of a host's index: the mpiexec that the user started */
};

/* A list that also ends with NULL, unless it is empty. It does not own the strings. */
struct words {
    int count;
    char **items;
};

void words_add(struct words *words, const char *word);

enum launcher_kind {
    LAUNCHER_SSH,
    LAUNCHER_SLURM,
    LAUNCHER_LOCAL /* every host is pretended on this machine */
};

struct program {
    int ranks;
    char *directory;
    struct words arguments;
    struct words variables; /* NAME=VALUE */
};

struct host {
    char *name;
    int parent;    /* the host whose proxy starts this one's, or PLAN_ROOT */
    bool is_local; /* to the root */
};

struct plan {
    /* Up to `hosts`, plain values that are sent as they lie. */
    uint64_t id;
    uint8_t secret[JOB_SECRET_BYTES];
    int size;
    int universe_size;
    int other_ranks; /* roughly, on each host: those of the jobs that spawned this one */
    int host_count;
    int program_count;
    enum launcher_kind launcher;
    struct placement placement;
    bool binds;
    bool reports_bindings;
    bool drops_in;
    int64_t answer_nanoseconds;
    int64_t grace_nanoseconds;

    struct host *hosts; /* in the order of their first ranks */
    int *host_of;       /* by rank */
    struct program *programs;
    struct words environment; /* the root's */
    struct words variables;   /* NAME=VALUE, set by options for all programs */
    char *remote_shell;       /* a shell command, to which the host and its command are added */
    char *proxy_path;
};

extern struct plan plan;

/* The index of the program that a rank runs. */
int plan_program_of(int rank);

void plan_pack(struct buffer *buffer);
void plan_unpack(const char *data, size_t bytes);
