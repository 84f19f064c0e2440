/* Draws how many bytes each rank sent to each other, as SVG. */
#pragma once

#include "core/objects/comm.h"

/* Collective. `bytes_to` is this rank's row, and rank 0 writes the file. */
void traffic_map_write(const char *path, const uint64_t *bytes_to, struct comm *comm);
