/* The collectives that only move data, against what each rank should end up with.
 * ranks: 2 9 */
#include "collective_cases.h"

#include <unistd.h>

enum {
    MOST_RANKS = 128
};

/* Blocks of uneven sizes, some empty, in reverse order with gaps. */
struct lists {
    int counts[MOST_RANKS];
    int displacements[MOST_RANKS];
    int total;
};

static struct lists lists_of(bool is_listed, int salt)
{
    struct lists lists = {.total = 0};
    for (int turn = 0; turn < now.size; turn++) {
        int member = is_listed ? now.size - 1 - turn : turn;
        lists.counts[member] = is_listed ? now.count * ((member + salt) % 3) / 2 : now.count;
        lists.displacements[member] = lists.total;
        lists.total += lists.counts[member] + is_listed;
    }
    return lists;
}

static void check_bcast(void)
{
    int *data = ints_new(now.count);
    if (now.rank == now.root)
        ints_fill(data, 0, now.count, now.root, 0);
    IN_FORM(Bcast, bcast, data, now.count, now.type, now.root, now.comm);
    ints_take(data, 0, now.count, now.root, 0);
    ints_free(data, now.count);
}

static void gather(bool is_listed, bool to_all)
{
    struct lists lists = lists_of(is_listed, 1);
    int count = lists.counts[now.rank];
    int *own = ints_new(count);
    int *all = ints_new(lists.total);
    bool receives = to_all || now.rank == now.root;
    bool in_place = now.in_place && receives;
    ints_fill(in_place ? all : own, in_place ? lists.displacements[now.rank] : 0, count, now.rank,
              0);
    const void *sent = in_place ? MPI_IN_PLACE : own;
    if (to_all && is_listed)
        IN_FORM(Allgatherv, allgatherv, sent, count, now.type, all, lists.counts,
                lists.displacements, now.type, now.comm);
    else if (to_all)
        IN_FORM(Allgather, allgather, sent, count, now.type, all, count, now.type, now.comm);
    else if (is_listed)
        IN_FORM(Gatherv, gatherv, sent, count, now.type, all, receives ? lists.counts : NULL,
                receives ? lists.displacements : NULL, now.type, now.root, now.comm);
    else
        IN_FORM(Gather, gather, sent, count, now.type, receives ? all : NULL, count,
                receives ? now.type : MPI_DATATYPE_NULL, now.root, now.comm);
    for (int member = 0; receives && member < now.size; member++)
        ints_take(all, lists.displacements[member], lists.counts[member], member, 0);
    ints_free(all, lists.total);
    free(own);
}

static void check_gather(void)
{
    gather(false, false);
    gather(true, false);
}

static void check_allgather(void)
{
    gather(false, true);
    gather(true, true);
}

static void scatter(bool is_listed)
{
    struct lists lists = lists_of(is_listed, 2);
    int count = lists.counts[now.rank];
    int *own = ints_new(count);
    int *all = ints_new(lists.total);
    bool in_place = now.in_place && now.rank == now.root;
    for (int member = 0; now.rank == now.root && member < now.size; member++)
        ints_fill(all, lists.displacements[member], lists.counts[member], now.root, member);
    void *received = in_place ? MPI_IN_PLACE : own;
    if (is_listed)
        IN_FORM(Scatterv, scatterv, all, lists.counts, lists.displacements, now.type, received,
                count, now.type, now.root, now.comm);
    else
        IN_FORM(Scatter, scatter, all, count, now.type, received, count, now.type, now.root,
                now.comm);
    ints_take(in_place ? all : own, in_place ? lists.displacements[now.rank] : 0, count, now.root,
              now.rank);
    ints_free(own, count);
    free(all);
}

static void check_scatter(void)
{
    scatter(false);
    scatter(true);
}

static void alltoall(char letter)
{
    struct lists lists = lists_of(letter != ' ', now.rank);
    int *out = ints_new(lists.total);
    int *in = ints_new(lists.total);
    int offsets[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    for (int member = 0; member < now.size; member++) {
        ints_fill(now.in_place ? in : out, lists.displacements[member], lists.counts[member],
                  now.rank, member);
        offsets[member] = lists.displacements[member] * now.stride * (int)sizeof(int);
        types[member] = lists.counts[member] ? now.type : MPI_DATATYPE_NULL;
    }
    const void *sent = now.in_place ? MPI_IN_PLACE : out;
    if (letter == 'w')
        IN_FORM(Alltoallw, alltoallw, sent, lists.counts, offsets, types, in, lists.counts, offsets,
                types, now.comm);
    else if (letter == 'v')
        IN_FORM(Alltoallv, alltoallv, sent, lists.counts, lists.displacements, now.type, in,
                lists.counts, lists.displacements, now.type, now.comm);
    else
        IN_FORM(Alltoall, alltoall, sent, now.count, now.type, in, now.count, now.type, now.comm);
    for (int member = 0; member < now.size; member++)
        ints_take(in, lists.displacements[member], lists.counts[member], member, now.rank);
    ints_free(in, lists.total);
    free(out);
}

static void check_alltoall(void)
{
    alltoall(' ');
    alltoall(now.root % 2 ? 'v' : 'w');
}

/* Each rank says when it has left, and the late one listens before it enters. */
static void check_barrier(void)
{
    int late = now.root;
    if (now.count != 1)
        return;
    for (int polls = 0; now.rank == late && polls < 10; polls++) {
        int has_left;
        usleep(10);
        MPI_Iprobe(MPI_ANY_SOURCE, 0, now.comm, &has_left, MPI_STATUS_IGNORE);
        CHECK(!has_left);
    }
    IN_FORM(Barrier, barrier, now.comm);
    if (now.rank != late)
        MPI_Send(NULL, 0, MPI_INT, late, 0, now.comm);
    for (int i = 1; now.rank == late && i < now.size; i++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, now.comm, MPI_STATUS_IGNORE);
}

static void nobody_leaves_a_barrier_early(void)
{
    sweep(check_barrier);
}

static void bcast_reaches_every_rank(void)
{
    sweep(check_bcast);
}

static void a_long_bcast_outruns_no_member(void)
{
    now.comm = MPI_COMM_WORLD;
    now.rank = rank;
    now.root = size / 2;
    now.count = 450001;
    now.stride = 1;
    now.type = MPI_INT;
    for (now.form = BLOCKING; now.form <= NONBLOCKING; now.form++)
        check_bcast();
}

static void gather_fills_each_block(void)
{
    sweep(check_gather);
}

static void scatter_deals_each_block(void)
{
    sweep(check_scatter);
}

static void allgather_fills_each_block(void)
{
    sweep(check_allgather);
}

static void alltoall_transposes(void)
{
    sweep(check_alltoall);
}

RUN_TESTS(TEST(nobody_leaves_a_barrier_early), TEST(bcast_reaches_every_rank),
          TEST(a_long_bcast_outruns_no_member), TEST(gather_fills_each_block),
          TEST(scatter_deals_each_block), TEST(allgather_fills_each_block),
          TEST(alltoall_transposes))
