/* What ties jobs together until they disconnect or finalize. */
#pragma once

#include "core/objects/comm.h"

/* Records that these processes, of several jobs, have met: each now waits for all in MPI_Finalize.
 * Takes over the group, and the socket `tether` unless that is -1. Should the other end of the
 * tether close before the connection does, that job has failed, and this one ends. */
void connection_add(struct group *everyone, uint64_t context, int tether);

int comm_disconnect(struct comm **comm);
