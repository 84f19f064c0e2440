/* The mpiexec that MPI_Comm_spawn runs (core/job/family.h), and what any job hands down to it. */
#pragma once

#include "core/base/compiler.h"

/* Fills in the plan from the words after SPAWNED_OPTION, in place of options_parse. */
void spawned_parse(int count, char **words);

/* After layout_job: tells the ranks where and how the jobs that they spawn can run. */
void spawned_hand_down(void);
