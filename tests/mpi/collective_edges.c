/* Collectives on intercommunicators and topologies, many at once, and with bad arguments.
 * ranks: 2 5 */
#include "harness.h"

#include <unistd.h>

enum {
    MOST_RANKS = 64
};

/* Between rank 0 with every third rank after it, and the rest. */
static MPI_Comm new_intercomm(int *remote_ranks, int *remote_size)
{
    MPI_Comm side;
    MPI_Comm inter;
    bool is_first = rank % 3 == 0;
    MPI_Comm_split(MPI_COMM_WORLD, is_first, rank, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, is_first, 9, &inter);
    MPI_Comm_free(&side);
    *remote_size = 0;
    for (int other = 0; other < size; other++) {
        if ((other % 3 == 0) != is_first)
            remote_ranks[(*remote_size)++] = other;
    }
    return inter;
}

static void data_crosses_an_intercommunicator(void)
{
    int remote[MOST_RANKS];
    int count;
    MPI_Comm inter = new_intercomm(remote, &count);
    int got[MOST_RANKS];
    int sum = 0;
    MPI_Barrier(inter);
    MPI_Allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, inter);
    CHECK(memcmp(got, remote, count * sizeof *got) == 0);
    MPI_Alltoall(remote, 1, MPI_INT, got, 1, MPI_INT, inter);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, inter);
    for (int i = 0; i < count; i++) {
        CHECK_EQUAL(got[i], rank);
        sum -= remote[i];
    }
    CHECK_EQUAL(sum, 0);

    int total = count * (size - count);
    int ones[MOST_RANKS * MOST_RANKS / 4];
    for (int i = 0; i < total; i++)
        ones[i] = 1;
    MPI_Reduce_scatter_block(ones, got, count, MPI_INT, MPI_SUM, inter);
    CHECK_EQUAL(got[count - 1], count);
    MPI_Comm_free(&inter);
}

static void a_root_serves_the_other_side(void)
{
    int remote[MOST_RANKS];
    int count;
    MPI_Comm inter = new_intercomm(remote, &count);
    int root = rank % 3 ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    int value = rank == 0 ? 42 : -1;
    int got[MOST_RANKS];
    MPI_Bcast(&value, 1, MPI_INT, root, inter);
    CHECK_EQUAL(value, root == MPI_PROC_NULL ? -1 : 42);
    MPI_Scatter(remote, 1, MPI_INT, &value, 1, MPI_INT, root, inter);
    CHECK(root != 0 || value == rank);
    MPI_Gather(&rank, 1, MPI_INT, got, 1, MPI_INT, root, inter);
    CHECK(root != MPI_ROOT || memcmp(got, remote, count * sizeof *got) == 0);
    MPI_Reduce(&rank, &value, 1, MPI_INT, MPI_MAX, root, inter);
    CHECK(root != MPI_ROOT || value == remote[count - 1]);
    MPI_Comm_free(&inter);
}

/* The second dimension has one rank, which is both of its own neighbours. */
static void neighbours_on_a_torus_keep_their_directions(void)
{
    MPI_Comm torus;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){size, 1}, (int[]){true, true}, false, &torus);
    int below = (rank + size - 1) % size;
    int above = (rank + 1) % size;
    int out[4] = {4 * rank, 4 * rank + 1, 4 * rank + 2, 4 * rank + 3};
    int in[4];
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, torus);
    CHECK(memcmp(in, (int[]){4 * below + 1, 4 * above, out[3], out[2]}, sizeof in) == 0);
    MPI_Neighbor_allgatherv(&rank, 1, MPI_INT, in, (int[]){1, 1, 1, 1}, (int[]){3, 2, 1, 0},
                            MPI_INT, torus);
    CHECK(memcmp(in, (int[]){rank, rank, above, below}, sizeof in) == 0);
    MPI_Comm_free(&torus);
}

static void persistent_collectives_start_in_any_order_and_again(void)
{
    enum {
        COUNT = 10
    };
    int values[COUNT];
    MPI_Request requests[COUNT];
    for (int i = 0; i < COUNT; i++)
        MPI_Allreduce_init(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD,
                           MPI_INFO_NULL, &requests[i]);
    for (int round = 0; round < 20; round++) {
        for (int turn = 0; turn < COUNT; turn++) {
            int i = (turn + rank) % COUNT;
            values[i] = round * i;
            MPI_Start(&requests[i]);
        }
        MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < COUNT; i++)
            CHECK_EQUAL(values[i], size * round * i);
    }
    for (int i = 0; i < COUNT; i++)
        MPI_Request_free(&requests[i]);
}

static void a_finished_collective_can_be_freed(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = false; !is_done;)
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL);
}

static void add_ints(void *left, void *right, int *count, MPI_Datatype *type)
{
    int bytes;
    MPI_Type_size(*type, &bytes);
    for (int i = 0; i < *count * bytes / (int)sizeof(int); i++)
        ((int *)right)[i] += ((int *)left)[i];
}

static void a_pending_collective_outlives_its_objects(void)
{
    MPI_Comm comm;
    MPI_Datatype pair;
    MPI_Op op;
    MPI_Request request;
    int values[2] = {1, rank};
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Op_create(add_ints, true, &op);
    MPI_Iallreduce(MPI_IN_PLACE, values, 1, pair, op, comm, &request);
    MPI_Op_free(&op);
    MPI_Type_free(&pair);
    MPI_Comm_free(&comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(values[0], size);
    CHECK_EQUAL(values[1], size * (size - 1) / 2);
}

/* The odd ranks watch the result's last item from outside MPI. */
__attribute__((no_sanitize("thread"))) static void a_collective_progresses_outside_mpi(void)
{
    enum {
        COUNT = 100000
    };
    int *in = calloc(2 * (size_t)COUNT, sizeof *in);
    int *out = in + COUNT;
    MPI_Request request;
    in[COUNT - 1] = 1;
    MPI_Iallreduce(in, out, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    while (rank % 2 && ((volatile int *)out)[COUNT - 1] != size)
        usleep(1000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(out[COUNT - 1], size);
    free(in);
}

static void sizes_that_disagree_are_an_error_and_write_nothing_more(void)
{
    expect_errors();
    int values[3] = {rank, rank, rank};
    int error = MPI_Bcast(values, rank == 0 ? 3 : 2, MPI_INT, 0, MPI_COMM_WORLD);
    CHECK(rank != 1 || error_class_of(error) == MPI_ERR_TRUNCATE);
    CHECK_EQUAL(values[2], rank);

    int all[MOST_RANKS + 1] = {0};
    MPI_Request request;
    MPI_Igather(values, rank == size - 1 ? 3 : 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD,
                &request);
    error = MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(rank != 0 || error_class_of(error) == MPI_ERR_TRUNCATE);
    CHECK_EQUAL(all[size], 0);
}

static void a_rank_may_disagree_with_itself_or_across_an_intercommunicator(void)
{
    expect_errors();
    int values[2] = {7, 8};
    int got[MOST_RANKS + 1] = {0};
    CHECK_ERROR(MPI_Gather(values, 2, MPI_INT, got, 1, MPI_INT, 0, MPI_COMM_SELF),
                MPI_ERR_TRUNCATE);
    CHECK_EQUAL(got[1], 0);

    int remote[MOST_RANKS];
    int count;
    MPI_Comm inter = new_intercomm(remote, &count);
    int root = rank % 3 ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL;
    int error = MPI_Gather(values, rank == 1 ? 2 : 1, MPI_INT, got, 1, MPI_INT, root, inter);
    if (root == MPI_ROOT) {
        char text[MPI_MAX_ERROR_STRING];
        MPI_Error_string(error, text, &(int){0});
        CHECK(strstr(text, "rank 0 sent 8 bytes where 4 were expected"));
    }
    MPI_Comm_free(&inter);
}

/* Both buffers are MPI_BOTTOM, and so look like one. */
static void blocks_may_lie_at_absolute_addresses(void)
{
    int out[MOST_RANKS];
    int in[MOST_RANKS];
    MPI_Count ones[MOST_RANKS];
    MPI_Aint from[MOST_RANKS];
    MPI_Aint to[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
    for (int i = 0; i < MOST_RANKS; i++) {
        out[i] = rank * size + i;
        ones[i] = 1;
        types[i] = MPI_INT;
        MPI_Get_address(&out[i], &from[i]);
        MPI_Get_address(&in[i], &to[i]);
    }
    MPI_Alltoallw_c(MPI_BOTTOM, ones, from, types, MPI_BOTTOM, ones, to, types, MPI_COMM_WORLD);
    for (int i = 0; i < size; i++)
        CHECK_EQUAL(in[i], i * size + rank);

    expect_errors();
    CHECK_ERROR(
        MPI_Alltoallw_c(MPI_BOTTOM, ones, to, types, MPI_BOTTOM, ones, to, types, MPI_COMM_WORLD),
        MPI_ERR_BUFFER);
    types[0] = MPI_DATATYPE_NULL;
    CHECK_ERROR(
        MPI_Alltoallw_c(MPI_BOTTOM, ones, from, types, MPI_BOTTOM, ones, to, types, MPI_COMM_WORLD),
        MPI_ERR_TYPE);
}

static void bad_arguments_have_their_classes(void)
{
    expect_errors();
    MPI_Comm world = MPI_COMM_WORLD;
    int in[MOST_RANKS] = {0};
    int out[MOST_RANKS] = {0};
    double real = 0;
    MPI_Datatype uncommitted;
    MPI_Type_contiguous(1, MPI_INT, &uncommitted);
    CHECK_ERROR(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Bcast(in, 1, MPI_INT, size, world), MPI_ERR_ROOT);
    CHECK_ERROR(MPI_Bcast(in, 1, MPI_INT, MPI_ROOT, world), MPI_ERR_ROOT);
    CHECK_ERROR(MPI_Bcast(in, -1, MPI_INT, 0, world), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Bcast(in, 1, uncommitted, 0, world), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Bcast(NULL, 1, MPI_INT, 0, world), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Allreduce(in, in, 1, MPI_INT, MPI_SUM, world), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Allreduce(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, world), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Allreduce(in, out, 1, MPI_INT, MPI_OP_NULL, world), MPI_ERR_OP);
    CHECK_ERROR(MPI_Allreduce(MPI_IN_PLACE, &real, 1, MPI_DOUBLE, MPI_BAND, world), MPI_ERR_OP);
    CHECK_ERROR(MPI_Allgatherv(in, 1, MPI_INT, out, NULL, NULL, MPI_INT, world), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Bcast_c(in, INT64_MAX / 2, MPI_INT, 0, world), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Reduce_scatter_block_c(in, out, INT64_MAX, MPI_BYTE, MPI_BOR, world),
                MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Reduce_scatter(in, out, NULL, MPI_INT, MPI_SUM, world), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Reduce_scatter(in, out, (int[MOST_RANKS]){1, -1}, MPI_INT, MPI_SUM, world),
                MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Neighbor_allgather(in, 1, MPI_INT, out, 1, MPI_INT, world), MPI_ERR_TOPOLOGY);
    MPI_Type_free(&uncommitted);
}

static void a_barrier_may_fall_on_either_side_of_a_nonblocking_call(void)
{
    int sum;
    MPI_Request request;
    if (rank % 2)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Iallreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    if (rank % 2 == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(sum, size);
}

RUN_TESTS(TEST(a_barrier_may_fall_on_either_side_of_a_nonblocking_call),
          TEST(data_crosses_an_intercommunicator), TEST(a_root_serves_the_other_side),
          TEST(neighbours_on_a_torus_keep_their_directions),
          TEST(persistent_collectives_start_in_any_order_and_again),
          TEST(a_finished_collective_can_be_freed), TEST(a_pending_collective_outlives_its_objects),
          TEST(a_collective_progresses_outside_mpi),
          TEST(sizes_that_disagree_are_an_error_and_write_nothing_more),
          TEST(a_rank_may_disagree_with_itself_or_across_an_intercommunicator),
          TEST(blocks_may_lie_at_absolute_addresses), TEST(bad_arguments_have_their_classes))
