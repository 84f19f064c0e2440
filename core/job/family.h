/* How a process starts another job: it runs `mpiexec --spawned`, whose ranks call back at a port.
 */
#pragma once

#include <stdint.h>

/* It is followed by the number of ranks that this process has spawned and that still run, and then
 * for each program by the words of `enum spawn_word` and the program's arguments. */
#define SPAWNED_OPTION "--spawned"

enum spawn_word {
    SPAWN_RANKS,
    SPAWN_DIRECTORY, /* this and the next four may be empty */
    SPAWN_PATH,
    SPAWN_HOSTS,
    SPAWN_HOSTFILE,
    SPAWN_INITIAL_HANDLER,
    SPAWN_ARGUMENT_COUNT, /* with the command */
    SPAWN_WORDS
};

/* The port holds a secret, so it is never on a command line. */
#define PARENT_PORT_VARIABLE "MPIEXEC_PARENT_PORT"

/* The id of the job that the user started, in a job that descends from it. */
#define FAMILY_VARIABLE "MPIEXEC_FAMILY"

/* A socket between the process and that mpiexec. The process sends one byte when it ends in good
 * order; if it hangs up without, the spawned job is ended. mpiexec writes why the job could not
 * start, if so, and last of all a verdict. */
enum {
    LIFELINE_FD = 3
};

struct spawn_verdict {
    uint8_t zero; /* ends the text */
    uint8_t status;
    uint8_t was_ended; /* the job failed before all its ranks had finalized */
};
