/* What the tests of the collectives share: a sweep over communicators, forms and lengths, and
 * arrays of ints that are dense on some ranks and strided on others. */
#pragma once

#include "harness.h"

enum form {
    BLOCKING,
    NONBLOCKING,
    PERSISTENT,
    FORMS
};

static struct {
    MPI_Comm comm;
    int rank;
    int size;
    int root;
    int count;
    enum form form;
    bool in_place;
    int stride;        /* between this rank's ints */
    MPI_Datatype type; /* one of them */
} now;

static inline void complete(MPI_Request *request)
{
    if (now.form == PERSISTENT)
        MPI_Start(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    if (now.form == PERSISTENT)
        MPI_Request_free(request);
}

#define IN_FORM(Name, name, ...)                                                                   \
    do {                                                                                           \
        MPI_Request request = MPI_REQUEST_NULL;                                                    \
        if (now.form == BLOCKING)                                                                  \
            MPI_##Name(__VA_ARGS__);                                                               \
        else if (now.form == NONBLOCKING)                                                          \
            MPI_I##name(__VA_ARGS__, &request);                                                    \
        else                                                                                       \
            MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &request);                               \
        complete(&request);                                                                        \
    } while (0)

enum {
    UNTOUCHED = -7
};

static inline int value_of(int from, int to, int index)
{
    return from * 1000003 + to * 10007 + index;
}

static inline int *ints_new(int count)
{
    int *ints = malloc(sizeof *ints * (count * now.stride + 1));
    for (int i = 0; i <= count * now.stride; i++)
        ints[i] = UNTOUCHED;
    return ints;
}

static inline void ints_fill(int *ints, int at, int count, int from, int to)
{
    for (int i = 0; i < count; i++)
        ints[(at + i) * now.stride] = value_of(from, to, i);
}

/* Checks a block and wipes it, so that ints_free can see that nothing else was written. */
static inline void ints_take(int *ints, int at, int count, int from, int to)
{
    for (int i = 0; i < count; i++) {
        CHECK_EQUAL(ints[(at + i) * now.stride], value_of(from, to, i));
        ints[(at + i) * now.stride] = UNTOUCHED;
    }
}

static inline void ints_free(int *ints, int count)
{
    for (int i = 0; i <= count * now.stride; i++)
        CHECK_EQUAL(ints[i], UNTOUCHED);
    free(ints);
}

static inline void sweep_comm(void (*check)(void), MPI_Comm comm, MPI_Datatype strided)
{
    static const int counts[] = {0, 1, 13, 700, 17000};
    uint64_t seed = 1;
    now.comm = comm;
    MPI_Comm_rank(comm, &now.rank);
    MPI_Comm_size(comm, &now.size);
    for (size_t length = 0; length < sizeof counts / sizeof *counts; length++) {
        for (int variant = 0; variant < 2 * FORMS; variant++) {
            now.count = counts[length];
            now.form = variant % FORMS;
            now.in_place = variant % 2;
            now.root = random_below(&seed, now.size);
            now.stride = random_below(&seed, 1 << 16) >> now.rank % 16 & 1 ? 2 : 1;
            now.type = now.stride == 2 ? strided : MPI_INT;
            if (now.count < 1000 || random_below(&seed, 3) == 0)
                check();
        }
    }
}

/* Runs a check on a shuffled communicator of each size up to the job's. */
static inline void sweep(void (*check)(void))
{
    MPI_Datatype strided;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &strided);
    MPI_Type_commit(&strided);
    for (int members = size; members > size / 2; members--) {
        MPI_Comm comm;
        uint64_t seed = members * 100 + rank;
        MPI_Comm_split(MPI_COMM_WORLD, rank < members, random_below(&seed, 1000), &comm);
        sweep_comm(check, comm, strided);
        MPI_Comm_free(&comm);
    }
    MPI_Type_free(&strided);
}
