/* Every collective, in the form that the options ask for. */
#include "bench.h"

#include <stdlib.h>

static struct {
    int root;
    MPI_Request persistent[2]; /* one for each root */
    MPI_Comm ring;
    int *counts; /* of the v and w forms, with `words` for reductions */
    int *words;
    int *offsets;
    MPI_Aint *wide_offsets;
    MPI_Datatype *types;
} state;

#if MPI_VERSION >= 4
#define INITIALIZE(Name, ...) MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, persistent)
#else
#define INITIALIZE(Name, ...) refuse("this library has no persistent collectives")
#endif

/* Defines a benchmark's `run`. The root alternates between the first rank and the last, so that it
 * cannot run ahead of the others. */
#define COLLECTIVE(Name, name, ...)                                                                \
    static int name(struct trial *trial)                                                           \
    {                                                                                              \
        state.root = state.root ? 0 : trial->ranks - 1;                                            \
        MPI_Request *persistent = &state.persistent[state.root > 0];                               \
        if (trial->form == FORM_BLOCKING) {                                                        \
            MPI_##Name(__VA_ARGS__);                                                               \
        } else if (trial->form == FORM_NONBLOCKING) {                                              \
            MPI_I##name(__VA_ARGS__, trial->requests);                                             \
            MPI_Wait(trial->requests, MPI_STATUS_IGNORE);                                          \
        } else {                                                                                   \
            if (*persistent == MPI_REQUEST_NULL)                                                   \
                INITIALIZE(Name, __VA_ARGS__);                                                     \
            MPI_Start(persistent);                                                                 \
            MPI_Wait(persistent, MPI_STATUS_IGNORE);                                               \
        }                                                                                          \
        return 1;                                                                                  \
    }

#define WORLD MPI_COMM_WORLD
#define PLAIN(buffer) trial->buffer, trial->bytes, MPI_BYTE
#define LISTED(buffer) trial->buffer, state.counts, state.offsets, MPI_BYTE
#define TYPED(buffer, offsets) trial->buffer, state.counts, state.offsets, state.types
#define SUM(count) trial->out, trial->in, count, MPI_UNSIGNED, MPI_SUM

COLLECTIVE(Barrier, barrier, WORLD)
COLLECTIVE(Bcast, bcast, trial->rank == state.root ? trial->out : trial->in, trial->bytes, MPI_BYTE,
           state.root, WORLD)
COLLECTIVE(Gather, gather, PLAIN(out), PLAIN(in), state.root, WORLD)
COLLECTIVE(Gatherv, gatherv, PLAIN(out), LISTED(in), state.root, WORLD)
COLLECTIVE(Scatter, scatter, PLAIN(out), PLAIN(in), state.root, WORLD)
COLLECTIVE(Scatterv, scatterv, LISTED(out), PLAIN(in), state.root, WORLD)
COLLECTIVE(Allgather, allgather, PLAIN(out), PLAIN(in), WORLD)
COLLECTIVE(Allgatherv, allgatherv, PLAIN(out), LISTED(in), WORLD)
COLLECTIVE(Alltoall, alltoall, PLAIN(out), PLAIN(in), WORLD)
COLLECTIVE(Alltoallv, alltoallv, LISTED(out), LISTED(in), WORLD)
COLLECTIVE(Alltoallw, alltoallw, TYPED(out, offsets), TYPED(in, offsets), WORLD)
COLLECTIVE(Reduce, reduce, SUM(*state.words), state.root, WORLD)
COLLECTIVE(Allreduce, allreduce, SUM(*state.words), WORLD)
COLLECTIVE(Reduce_scatter, reduce_scatter, SUM(state.words), WORLD)
COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, SUM(*state.words), WORLD)
COLLECTIVE(Scan, scan, SUM(*state.words), WORLD)
COLLECTIVE(Exscan, exscan, SUM(*state.words), WORLD)
COLLECTIVE(Neighbor_allgather, neighbor_allgather, PLAIN(out), PLAIN(in), state.ring)
COLLECTIVE(Neighbor_allgatherv, neighbor_allgatherv, PLAIN(out), LISTED(in), state.ring)
COLLECTIVE(Neighbor_alltoall, neighbor_alltoall, PLAIN(out), PLAIN(in), state.ring)
COLLECTIVE(Neighbor_alltoallv, neighbor_alltoallv, LISTED(out), LISTED(in), state.ring)
COLLECTIVE(Neighbor_alltoallw, neighbor_alltoallw, TYPED(out, wide_offsets),
           TYPED(in, wide_offsets), state.ring)

static void begin(struct trial *trial)
{
    int count = trial->ranks + 1;
    state.counts = calloc(count, sizeof(int));
    state.words = calloc(count, sizeof(int));
    state.offsets = calloc(count, sizeof(int));
    state.wide_offsets = calloc(count, sizeof(MPI_Aint));
    state.types = calloc(count, sizeof(MPI_Datatype));
    for (int i = 0; i < count; i++) {
        state.counts[i] = trial->bytes;
        state.words[i] = trial->bytes / (int)sizeof(unsigned);
        state.wide_offsets[i] = (MPI_Aint)i * trial->bytes;
        state.offsets[i] = (int)state.wide_offsets[i];
        state.types[i] = MPI_BYTE;
    }
    state.persistent[0] = state.persistent[1] = MPI_REQUEST_NULL;
    MPI_Cart_create(WORLD, 1, &trial->ranks, &(int){true}, false, &state.ring);
}

static void end(struct trial *trial)
{
    for (int i = 0; trial->form == FORM_PERSISTENT && i < 2; i++) {
        if (state.persistent[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&state.persistent[i]);
    }
    MPI_Comm_free(&state.ring);
    free(state.counts);
    free(state.words);
    free(state.offsets);
    free(state.wide_offsets);
    free(state.types);
}

static size_t block(const struct trial *trial, int index)
{
    return (size_t)index * trial->bytes;
}

static bool has_blocks(const struct trial *trial, size_t from)
{
    for (int rank = 0; rank < trial->ranks; rank++) {
        if (!data_is_from(trial, block(trial, rank), rank, from, trial->bytes))
            return false;
    }
    return true;
}

static bool has_broadcast(struct trial *trial)
{
    return trial->rank == state.root || data_is_from(trial, 0, state.root, 0, trial->bytes);
}

static bool root_has_all(struct trial *trial)
{
    return trial->rank != state.root || has_blocks(trial, 0);
}

static bool has_share(struct trial *trial)
{
    return data_is_from(trial, 0, state.root, block(trial, trial->rank), trial->bytes);
}

static bool has_all(struct trial *trial)
{
    return has_blocks(trial, 0);
}

static bool has_column(struct trial *trial)
{
    return has_blocks(trial, block(trial, trial->rank));
}

static bool root_has_sum(struct trial *trial)
{
    return trial->rank != state.root || data_is_sum(trial, trial->ranks, 0);
}

static bool has_sum(struct trial *trial)
{
    return data_is_sum(trial, trial->ranks, 0);
}

static bool has_share_of_sum(struct trial *trial)
{
    return data_is_sum(trial, trial->ranks, block(trial, trial->rank));
}

static bool has_prefix(struct trial *trial)
{
    return data_is_sum(trial, trial->rank + 1, 0);
}

static bool has_prefix_before(struct trial *trial)
{
    return data_is_sum(trial, trial->rank, 0);
}

static bool has_from_neighbors(const struct trial *trial, size_t from_below)
{
    int below = (trial->rank + trial->ranks - 1) % trial->ranks;
    int above = (trial->rank + 1) % trial->ranks;
    return data_is_from(trial, 0, below, from_below, trial->bytes) &&
           data_is_from(trial, trial->bytes, above, 0, trial->bytes);
}

static bool has_neighbors(struct trial *trial)
{
    return has_from_neighbors(trial, 0);
}

static bool has_halo(struct trial *trial)
{
    return has_from_neighbors(trial, trial->bytes);
}

#define ENTRY(name, room, is_right, unit)                                                          \
    {                                                                                              \
#name, "Collective Latency", LATENCY, room, name, is_right, unit, 1 << 20, begin, end      \
    }

const struct benchmark collective_benchmarks[] = {
    ENTRY(barrier, ROOM_ONE, NULL, 0),
    ENTRY(bcast, ROOM_ONE, has_broadcast, 1),
    ENTRY(gather, ROOM_RANKS, root_has_all, 1),
    ENTRY(gatherv, ROOM_RANKS, root_has_all, 1),
    ENTRY(scatter, ROOM_RANKS, has_share, 1),
    ENTRY(scatterv, ROOM_RANKS, has_share, 1),
    ENTRY(allgather, ROOM_RANKS, has_all, 1),
    ENTRY(allgatherv, ROOM_RANKS, has_all, 1),
    ENTRY(alltoall, ROOM_RANKS, has_column, 1),
    ENTRY(alltoallv, ROOM_RANKS, has_column, 1),
    ENTRY(alltoallw, ROOM_RANKS, has_column, 1),
    ENTRY(reduce, ROOM_ONE, root_has_sum, 4),
    ENTRY(allreduce, ROOM_ONE, has_sum, 4),
    ENTRY(reduce_scatter, ROOM_RANKS, has_share_of_sum, 4),
    ENTRY(reduce_scatter_block, ROOM_RANKS, has_share_of_sum, 4),
    ENTRY(scan, ROOM_ONE, has_prefix, 4),
    ENTRY(exscan, ROOM_ONE, has_prefix_before, 4),
    ENTRY(neighbor_allgather, ROOM_RANKS, has_neighbors, 1),
    ENTRY(neighbor_allgatherv, ROOM_RANKS, has_neighbors, 1),
    ENTRY(neighbor_alltoall, ROOM_RANKS, has_halo, 1),
    ENTRY(neighbor_alltoallv, ROOM_RANKS, has_halo, 1),
    ENTRY(neighbor_alltoallw, ROOM_RANKS, has_halo, 1),
    {0},
};
