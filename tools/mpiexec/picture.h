/* The picture of who waits for whom. */
#pragma once

#include "core/job/control.h"
#include "tools/mpiexec/link.h"

struct answer {
    struct rank_state state;
    char *text; /* NULL if the rank is silent */
};

/* Sends it to `up` as notes. Ranks at the same place in the program form one group, so that it fits
 * a screen however many there are. */
void picture_print(const struct answer *answers, void (*up)(const struct message *message));
