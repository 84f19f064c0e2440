/* The bodies of the calls that read and write a status. */
#pragma once

#include "core/datatype/datatype.h"
#include "core/p2p/status.h"

static inline int status_get_count(const MPI_Status *status, const struct datatype *type,
                                   int64_t *count)
{
    int64_t bytes = status_bytes(status);
    if (type->size == 0)
        *count = bytes ? MPI_UNDEFINED : 0;
    else
        *count = bytes % type->size ? MPI_UNDEFINED : bytes / type->size;
    return MPI_SUCCESS;
}

static inline int status_test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = status_is_cancelled(status);
    return MPI_SUCCESS;
}

static inline int status_set_cancelled(MPI_Status *status, int flag)
{
    status_set_hidden(status, status_bytes(status), flag);
    return MPI_SUCCESS;
}

enum status_field {
    STATUS_SOURCE = offsetof(MPI_Status, MPI_SOURCE),
    STATUS_TAG = offsetof(MPI_Status, MPI_TAG),
    STATUS_ERROR = offsetof(MPI_Status, MPI_ERROR),
};

static inline int status_get_field(enum status_field field, const MPI_Status *status, int *value)
{
    *value = *(const int *)((const char *)status + field);
    return MPI_SUCCESS;
}

static inline int status_set_field(enum status_field field, MPI_Status *status, int value)
{
    *(int *)((char *)status + field) = value;
    return MPI_SUCCESS;
}
