/* The mpiexec that the user started: it sees the whole job, and decides how it ends. */
#pragma once

/* Runs the plan, and returns the job's exit status. */
int root_run(void);
