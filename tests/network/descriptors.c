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

static void call_with_none_left(int who, bool is_hard)
{
    char buffer[64];
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = STDERR_FILENO + 1;
    limit.rlim_max = is_hard ? limit.rlim_cur : limit.rlim_max;
    meet_at_rank_2();
    CHECK(rank != who || setrlimit(RLIMIT_NOFILE, &limit) == 0);
    meet_at_rank_2();
    pattern_transfer(buffer, sizeof buffer);
}

static void the_caller_meets_the_soft_limit(void)
{
    call_with_none_left(0, false);
}

static void the_listener_meets_the_soft_limit(void)
{
    call_with_none_left(1, false);
}

static void the_caller_meets_the_hard_limit(void)
{
    call_with_none_left(0, true);
}

static void the_listener_meets_the_hard_limit(void)
{
    call_with_none_left(1, true);
}

RUN_TESTS(TEST(the_caller_meets_the_soft_limit), TEST(the_listener_meets_the_soft_limit),
          TEST(the_caller_meets_the_hard_limit), TEST(the_listener_meets_the_hard_limit))
