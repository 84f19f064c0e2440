/* Bytes that depend on a seed and on their position, so that stale or misplaced ones show. */
#pragma once

#include "tests/mpi/harness.h"

static inline unsigned char pattern_at(size_t position, unsigned seed)
{
    return (unsigned char)((position * 2654435761U >> 13) + seed * 37U + (seed >> 8));
}

static inline void pattern_fill(void *buffer, size_t bytes, unsigned seed)
{
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)buffer)[i] = pattern_at(i, seed);
}

static inline size_t pattern_count_wrong(const void *buffer, size_t bytes, unsigned seed)
{
    size_t wrong = 0;
    for (size_t i = 0; i < bytes; i++)
        wrong += ((const unsigned char *)buffer)[i] != pattern_at(i, seed);
    return wrong;
}

/* Sends new bytes from rank 0's buffer into rank 1's, and checks them there. */
static inline void pattern_transfer(void *buffer, size_t bytes)
{
    static unsigned seed;
    seed++;
    if (rank == 0) {
        pattern_fill(buffer, bytes, seed);
        MPI_Ssend(buffer, (int)bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(buffer, (int)bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(pattern_count_wrong(buffer, bytes, seed), 0);
    }
}
