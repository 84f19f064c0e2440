/* Error handlers, and the step from a failed call to its handler. */
#pragma once

#include "core/objects/object.h"

/* Chooses whose handler takes the error that is being raised, where the call's arguments do not
 * tell: a request's communicator, say. The object is retained until then. */
void errhandler_blame(struct object *object);

/* Called by the boundary, under the lock, when a call fails. It runs the handler of the blamed
 * object, else of `object`, else the default for `kind` (MPI_FILE_NULL's for files, otherwise
 * MPI_COMM_SELF's or the initial one). Returns the code for the caller. */
int errhandler_invoke(struct object *object, enum object_kind kind, const char *function,
                      int error) COLD;
