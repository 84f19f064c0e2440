/* What the generated boundary is made of: argument checks, and the ways out of a call. */
#pragma once

#include "core/base/counts.h"
#include "core/base/lock.h"
#include "core/datatype/datatype.h"
#include "core/objects/comm.h"

#include <inttypes.h>
#include <limits.h>
#include <mpi.h>

#define RECORD_CALL(name)                                                                          \
    (this_thread.call = (name), this_thread.caller = __builtin_return_address(0))

#define REQUIRE(check)                                                                             \
    do {                                                                                           \
        if (unlikely(error_ = (check)))                                                            \
            goto failed;                                                                           \
    } while (0)

#define REQUIRE_HANDLE(found, kind, handle, name)                                                  \
    do {                                                                                           \
        if (unlikely(!(found))) {                                                                  \
            error_ = handle_error(kind, HANDLE_BITS(handle), name);                                \
            goto failed;                                                                           \
        }                                                                                          \
    } while (0)

/* Every record that has a handle starts with it. */
#define HANDLE_OF(type, record, null) ((record) ? HANDLE_AS(type, *(uint32_t *)(record)) : (null))

/* The body of each conversion between a handle and an integer. */
#define same_handle(value) ((uintptr_t)HANDLE_BITS(value))

void boundary_enter_unbiased(const char *name);
void boundary_leave_unbiased(void);

ALWAYS_INLINE void boundary_enter(const char *name)
{
    if (unlikely(!lock_try_bias()))
        boundary_enter_unbiased(name);
}

ALWAYS_INLINE int boundary_leave(int code)
{
    if (unlikely(this_thread.holds_mutex))
        boundary_leave_unbiased();
    else
        lock_release_bias();
    return code;
}

/* Runs the error handler of the object with this handle, and leaves. */
int boundary_fail(enum object_kind kind, uint32_t handle, const char *function, int error) COLD;

/* The same for a call that takes the error handler of an object that it has failed to make. */
int boundary_fail_unmade(enum object_kind kind, uint32_t handler, const char *function,
                         int error) COLD;

void refuse_rank(const struct comm *comm, int rank, const char *name) COLD;

/* Programs written for MPICH describe an empty buffer with the null datatype. */
ALWAYS_INLINE struct datatype *type_or_empty(struct datatype *type, MPI_Datatype handle,
                                             int64_t count)
{
    return unlikely(!type) && handle == MPI_DATATYPE_NULL && count == 0 ? datatype_byte : type;
}

ALWAYS_INLINE int check_pointer(const void *pointer, const char *name)
{
    return likely(pointer) ? MPI_SUCCESS : error_raise(MPI_ERR_ARG, "%s is a null pointer", name);
}

ALWAYS_INLINE int check_array(const void *array, int64_t length, const char *name)
{
    return length > 0 ? check_pointer(array, name) : MPI_SUCCESS;
}

ALWAYS_INLINE int check_natural(int value, const char *name)
{
    if (unlikely(value < 0))
        return error_raise(MPI_ERR_ARG, "%s is %d; it must not be negative", name, value);
    return MPI_SUCCESS;
}

ALWAYS_INLINE int check_count(int64_t count, const char *name)
{
    if (unlikely(count < 0))
        return error_raise(MPI_ERR_COUNT, "%s is %" PRId64 "; it must not be negative", name,
                           count);
    return MPI_SUCCESS;
}

ALWAYS_INLINE int narrow_or_undefined(int64_t value)
{
    return value < INT_MIN || value > INT_MAX ? MPI_UNDEFINED : (int)value;
}

ALWAYS_INLINE int check_destination(const struct comm *comm, int rank, const char *name)
{
    if (likely((unsigned)rank < (unsigned)comm->remote_size) || rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    refuse_rank(comm, rank, name);
    return MPI_ERR_RANK;
}

ALWAYS_INLINE int check_source(const struct comm *comm, int rank, const char *name)
{
    return rank == MPI_ANY_SOURCE ? MPI_SUCCESS : check_destination(comm, rank, name);
}

ALWAYS_INLINE int check_tag(int tag, const char *name)
{
    if (unlikely(tag < 0))
        return error_raise(MPI_ERR_TAG, "%s is %d; tags run from 0 to %d", name, tag, INT_MAX);
    return MPI_SUCCESS;
}

ALWAYS_INLINE int check_receive_tag(int tag, const char *name)
{
    return likely(tag >= 0) || tag == MPI_ANY_TAG ? MPI_SUCCESS : check_tag(tag, name);
}

ALWAYS_INLINE int check_status(const MPI_Status *status, const char *name)
{
    return status == MPI_STATUS_IGNORE ? MPI_SUCCESS : check_pointer(status, name);
}

ALWAYS_INLINE int check_real_status(const MPI_Status *status, const char *name)
{
    if (unlikely(status == MPI_STATUS_IGNORE))
        return error_raise(MPI_ERR_ARG, "%s is MPI_STATUS_IGNORE, but a status is needed", name);
    return check_pointer(status, name);
}

ALWAYS_INLINE int check_committed(const struct datatype *type, const char *name)
{
    if (unlikely(!type->committed))
        return error_raise(MPI_ERR_TYPE, "%s is not committed; call MPI_Type_commit", name);
    return MPI_SUCCESS;
}

ALWAYS_INLINE int check_intracomm(const struct comm *comm, const char *name)
{
    if (unlikely(comm_is_inter(comm)))
        return error_raise(MPI_ERR_COMM, "%s must not be an intercommunicator", name);
    return MPI_SUCCESS;
}

ALWAYS_INLINE int check_intercomm(const struct comm *comm, const char *name)
{
    if (unlikely(!comm_is_inter(comm)))
        return error_raise(MPI_ERR_COMM, "%s must be an intercommunicator", name);
    return MPI_SUCCESS;
}
