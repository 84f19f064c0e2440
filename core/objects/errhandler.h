/* Error handlers, and the step from a failed call to its handler. */
#pragma once

#include "core/objects/object.h"

typedef void errhandler_function(void);

struct errhandler {
    struct object object;
    enum object_kind target;       /* what a user's handler may be set on */
    errhandler_function *function; /* a user's, to be cast to the type for `target` */
};

extern HIDDEN struct errhandler errors_are_fatal, errors_abort, errors_return;

/* The handler of MPI_FILE_NULL hangs on this. */
extern HIDDEN struct object errhandler_file_default;

/* A handler that the user holds. C and Fortran call theirs alike. */
int errhandler_create(enum object_kind target, errhandler_function *function,
                      struct errhandler **handler);
#define errhandler_create_in_c(target, function, handler)                                          \
    errhandler_create(target, (errhandler_function *)(function), handler)
int errhandler_free(struct errhandler **handler);

/* MPI_Comm_set_errhandler and its kin, for an object of any kind. */
int errhandler_set(struct object *object, struct errhandler *handler);
int errhandler_get(struct object *object, struct errhandler **handler);
int errhandler_call(struct object *object, int code);

/* The same for files, where MPI_FILE_NULL stands for the default. */
int errhandler_set_for_file(MPI_File file, struct errhandler *handler);
int errhandler_get_for_file(MPI_File file, struct errhandler **handler);
int errhandler_call_for_file(MPI_File file, int code);

/* MPI_ERR_ARG unless the handler suits objects of this kind. */
int errhandler_check(const struct errhandler *handler, enum object_kind target);

/* Gives a new object a handler, which may be NULL for the default. */
static inline void errhandler_inherit(struct object *object, struct errhandler *handler)
{
    object->errhandler = handler;
    if (handler)
        object_retain(&handler->object);
}

/* Chooses whose handler takes the error that is being raised, where the call's arguments do not
 * tell: a request's communicator, say. The object is retained until then. */
void errhandler_blame(struct object *object);

/* The same for a call that takes a handler and fails to make its object. It may be NULL. */
void errhandler_blame_unmade(struct errhandler *handler, enum object_kind kind);

/* Called by the boundary, under the lock, when a call fails. It runs the handler of the blamed
 * object, else of `object`, else the default for `kind` (MPI_FILE_NULL's for files, otherwise
 * MPI_COMM_SELF's, or if that was never set MPI_COMM_WORLD's, as programs from before MPI 4
 * expect). Returns the code for the caller. */
int errhandler_invoke(struct object *object, enum object_kind kind, const char *function,
                      int error) COLD;
