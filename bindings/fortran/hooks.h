/* What libmpifort needs from libmpi and the C interface does not offer. `function` names the call
 * in messages. With `is_narrow`, values are default integers, as in MPI-1, and not addresses. */
#pragma once

#include "core/objects/object.h"

#pragma GCC visibility push(default)
int MPIR_Fortran_create_keyval(const char *function, enum object_kind kind, bool is_narrow,
                               void *copy, void *delete, int *key, MPI_Aint extra_state);
int MPIR_Fortran_set_attr(const char *function, enum object_kind kind, bool is_narrow, int handle,
                          int key, MPI_Aint value);
int MPIR_Fortran_get_attr(const char *function, enum object_kind kind, bool is_narrow, int handle,
                          int key, void *value, int *flag);

/* Unlike the C functions, this raises no error for an invalid handle. */
bool MPIR_Fortran_is_datatype(MPI_Datatype type);

/* Raises an error on an object, and returns the code if its handler does. */
int MPIR_Fortran_fail(const char *function, enum object_kind kind, int handle, int error,
                      const char *message);
#pragma GCC visibility pop
