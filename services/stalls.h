/* Tells mpiexec, or the user, what this rank is waiting for. */
#pragma once

void stalls_set_up(void);

/* From now on, a thread that is outside MPI may end a wait. */
void stalls_allow_threads(void);
