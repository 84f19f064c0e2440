/* One-sided benchmarks: each operation is flushed, under a passive-target lock. Both ranks of a
 * pair are origin and target at once. */
#include "bench.h"

#include <string.h>

static MPI_Win window;
static unsigned char *exposed;

static void begin(struct trial *trial)
{
    MPI_Win_allocate(trial->bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &window);
    MPI_Win_lock_all(0, window);
}

static void end(struct trial *trial)
{
    MPI_Win_flush(trial->rank, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static int put(struct trial *trial)
{
    MPI_Put(trial->out, trial->bytes, MPI_BYTE, trial->peer, 0, trial->bytes, MPI_BYTE, window);
    MPI_Win_flush(trial->peer, window);
    return 1;
}

static int get(struct trial *trial)
{
    MPI_Get(trial->in, trial->bytes, MPI_BYTE, trial->peer, 0, trial->bytes, MPI_BYTE, window);
    MPI_Win_flush(trial->peer, window);
    return 1;
}

static int accumulate(struct trial *trial)
{
    int count = trial->bytes / (int)sizeof(unsigned);
    MPI_Accumulate(trial->out, count, MPI_UNSIGNED, trial->peer, 0, count, MPI_UNSIGNED, MPI_SUM,
                   window);
    MPI_Win_flush(trial->peer, window);
    return 1;
}

static int fetch_and_op(struct trial *trial)
{
    MPI_Fetch_and_op(trial->out, trial->in, MPI_UINT64_T, trial->peer, 0, MPI_SUM, window);
    MPI_Win_flush(trial->peer, window);
    return 1;
}

static void meet_peer(const struct trial *trial)
{
    MPI_Win_sync(window);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, trial->peer, 0, NULL, 0, MPI_BYTE, trial->peer, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_sync(window);
}

/* Runs once more, on a window that starts as a copy of `initial`. */
static void run_on(struct trial *trial, const void *initial, int (*run)(struct trial *))
{
    meet_peer(trial);
    memcpy(exposed, initial, trial->bytes);
    meet_peer(trial);
    run(trial);
    meet_peer(trial);
}

static bool reaches_window(struct trial *trial, int (*run)(struct trial *))
{
    run_on(trial, trial->in, run);
    memcpy(trial->in, exposed, trial->bytes);
    meet_peer(trial); /* before it writes again */
    return data_is_from(trial, 0, trial->peer, 0, trial->bytes);
}

static bool fetches_window(struct trial *trial, int (*run)(struct trial *))
{
    run_on(trial, trial->out, run);
    return data_is_from(trial, 0, trial->peer, 0, trial->bytes);
}

static bool put_is_right(struct trial *trial)
{
    return reaches_window(trial, put);
}

static bool get_is_right(struct trial *trial)
{
    return fetches_window(trial, get);
}

static bool accumulate_is_right(struct trial *trial)
{
    return reaches_window(trial, accumulate);
}

static bool fetch_is_right(struct trial *trial)
{
    return fetches_window(trial, fetch_and_op);
}

const struct benchmark one_sided_benchmarks[] = {
    {"put", "Put Latency", LATENCY, ROOM_ONE, put, put_is_right, 1, 4 << 20, begin, end},
    {"get", "Get Latency", LATENCY, ROOM_ONE, get, get_is_right, 1, 4 << 20, begin, end},
    {"accumulate", "Accumulate Latency", LATENCY, ROOM_ONE, accumulate, accumulate_is_right, 4,
     4 << 20, begin, end},
    {"fetch_and_op", "Fetch-and-op Latency", LATENCY, ROOM_ONE, fetch_and_op, fetch_is_right, 8, 8,
     begin, end},
    {0},
};
