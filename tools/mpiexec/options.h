/* mpiexec's command line. */
#pragma once

#include "tools/mpiexec/hosts.h"
#include "tools/mpiexec/plan.h"

/* What only the root needs. The rest goes straight into the plan. */
extern struct options {
    /* By program. One with an empty list goes on with the list of the program before it. */
    struct host_list *hosts;
    int ranks_per_host; /* 0: as many as it has slots */
    bool deals_by_host;
    bool tags_output;
    int timeout_seconds; /* 0: none */

    bool is_spawned;
    struct host_list universe; /* the hosts of the job that the user started */
    int slots_taken;           /* of those, by the jobs that this one descends from */
} options;

/* Sets the defaults, and makes room for this many programs. */
void options_preset(int programs);

/* Bad usage ends mpiexec with a message. A program whose count was left out has 0 ranks. */
void options_parse(int argc, char **argv);

/* After parsing, since -genv and -x may give settings that mpiexec itself reads. */
void options_load_settings(void);

void options_set_initial_handler(struct program *program, const char *name);
