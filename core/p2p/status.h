/* The hidden fields of MPI_Status: a count of bytes, and whether the operation was cancelled. */
#pragma once

#include "core/base/compiler.h"

#include <tern/abi.h>

/* The low half of the count, then its high half above the flag, as in the MPICH ABI. */
static inline void status_set_hidden(MPI_Status *status, int64_t bytes, bool cancelled)
{
    status->MPI_internal[0] = (int)(uint32_t)bytes;
    status->MPI_internal[1] = (int)((uint32_t)(bytes >> 32) << 1 | cancelled);
}

static inline int64_t status_bytes(const MPI_Status *status)
{
    uint64_t high = (uint32_t)status->MPI_internal[1] >> 1;
    return (int64_t)(high << 32 | (uint32_t)status->MPI_internal[0]);
}

static inline bool status_is_cancelled(const MPI_Status *status)
{
    return status->MPI_internal[1] & 1;
}
