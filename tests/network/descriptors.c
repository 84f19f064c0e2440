/* Rank 0 or rank 1 runs out of descriptors before the first calls the second. Three ranks. */
#include "tests/network/pattern.h"

#include <sys/resource.h>
#include <unistd.h>

/* Rank 2 connects with both before the limit falls, and tells them when it has. */
static void meet_at_rank_2(void)
{
    for (int other = 0; other < 2 && rank == 2; other++)
        MPI_Recv(NULL, 0, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int other = 0; other < 2 && rank == 2; other++)
        MPI_Send(NULL, 0, MPI_BYTE, other, 0, MPI_COMM_WORLD);
    if (rank != 2)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, 2, 0, NULL, 0, MPI_BYTE, 2, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

static int lowest_free_descriptor(void)
{
    usleep(50000); /* the helper may still hold one, from answering rank 2 */
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

static void lower_limit(int left, bool is_hard)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = left ? lowest_free_descriptor() + left : STDERR_FILENO + 1;
    limit.rlim_max = is_hard ? limit.rlim_cur : limit.rlim_max;
    CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

static void call_with_few_left(int who, int left, bool is_hard)
{
    char buffer[64];
    meet_at_rank_2();
    if (rank == who)
        lower_limit(left, is_hard);
    meet_at_rank_2();
    pattern_transfer(buffer, sizeof buffer);
}

static void the_caller_meets_the_soft_limit(void)
{
    call_with_few_left(0, 0, false);
}

static void the_listener_meets_the_soft_limit(void)
{
    call_with_few_left(1, 0, false);
}

/* Enough for the socket, but not for the memory that comes through it. */
static void the_caller_has_one_left(void)
{
    call_with_few_left(0, 1, false);
}

/* The limit falls at this rank, before the port is opened or after. */
static void join_with_few_left(int who, int left, bool before_opening)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm joined;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == who && before_opening)
        lower_limit(left, false);
    if (rank == 1)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2)
        return;
    if (rank == who && !before_opening)
        lower_limit(left, false);
    if (rank == 1) {
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &joined);
    } else {
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &joined);
    }
    CHECK_EQUAL(MPI_Comm_disconnect(&joined), MPI_SUCCESS);
    if (rank == 1)
        MPI_Close_port(port);
}

static void ports_meet_the_soft_limit(void)
{
    for (int left = 0; left < 3; left++) {
        join_with_few_left(1, left, true);
        join_with_few_left(1, left, false);
        join_with_few_left(0, left, false);
    }
}

static void the_cache_meets_the_soft_limit(void)
{
    const size_t bytes = 128 << 10;
    char *large = malloc(bytes);
    MPI_Barrier(MPI_COMM_WORLD);
    lower_limit(0, false);
    for (int i = 0; i < 10; i++)
        pattern_transfer(large, bytes);
    free(large);
}

static void the_caller_meets_the_hard_limit(void)
{
    call_with_few_left(0, 0, true);
}

static void the_listener_meets_the_hard_limit(void)
{
    call_with_few_left(1, 0, true);
}

RUN_TESTS(TEST(the_caller_meets_the_soft_limit), TEST(the_listener_meets_the_soft_limit),
          TEST(the_caller_has_one_left), TEST(ports_meet_the_soft_limit),
          TEST(the_cache_meets_the_soft_limit), TEST(the_caller_meets_the_hard_limit),
          TEST(the_listener_meets_the_hard_limit))
