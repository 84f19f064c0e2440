/* Generalised requests: operations of the user's own, behind an MPI request. */
#pragma once

#include "core/p2p/request.h"

int generalized_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *release,
                      MPI_Grequest_cancel_function *cancel, void *state, struct request **request);
int generalized_complete(struct request *request);
