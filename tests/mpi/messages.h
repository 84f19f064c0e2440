/* Messages whose every byte can be checked, and the ring of ranks that they travel around. */
#pragma once

#include "harness.h"

#define WORLD MPI_COMM_WORLD
#define NEXT ((rank + 1) % size)
#define PREVIOUS ((rank + size - 1) % size)

static inline unsigned char byte_of(int seed, size_t index)
{
    return (unsigned char)((size_t)seed * 31 + index + (index >> 8) * 7);
}

static inline unsigned char *message_new(int seed, size_t bytes)
{
    unsigned char *message = malloc(bytes + 1);
    for (size_t i = 0; i <= bytes; i++)
        message[i] = byte_of(seed, i);
    return message;
}

static inline void message_check(const unsigned char *message, int seed, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        CHECK_EQUAL(message[i], byte_of(seed, i));
}

static inline int bytes_in(const MPI_Status *status)
{
    int bytes;
    MPI_Get_count(status, MPI_BYTE, &bytes);
    return bytes;
}

/* Receives into a buffer with one byte to spare, which must stay as it is. */
static inline void receive_and_check(int source, int tag, int seed, int bytes)
{
    MPI_Status status;
    unsigned char *message = message_new(seed + 1, bytes);
    MPI_Recv(message, bytes + 1, MPI_BYTE, source, tag, WORLD, &status);
    CHECK_EQUAL(bytes_in(&status), bytes);
    message_check(message, seed, bytes);
    CHECK_EQUAL(message[bytes], byte_of(seed + 1, bytes));
    free(message);
}
