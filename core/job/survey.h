/* Finds out, under another launcher, what our own mpiexec would have said. */
#pragma once

#include "core/job/launcher.h"

/* Collective. Fills in each rank's node by comparing host names. */
void survey_nodes(const struct launcher *launcher, int *node_of);

/* Collective, once the nodes are known. Spreads rank 0's id and secret, settles `crowded`, and
 * binds the ranks of a node if they all have the same CPUs. */
void survey_job(const struct launcher *launcher);
