/* Two ranks on one CPU: each fruitless MPI_Test or MPI_Iprobe must offer it to the other. */
#include "tests/mpi/harness.h"

#include <sched.h>

static int yields;

/* The library's calls come here. */
int sched_yield(void)
{
    yields++;
    return 0;
}

static void fruitless_polls_yield(void)
{
    MPI_Request request;
    int flag;
    MPI_Irecv(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &request);
    yields = 0;
    for (int i = 0; i < 100; i++) {
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        MPI_Iprobe(rank, 1, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    }
    CHECK(yields > 150);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

RUN_TESTS(TEST(fruitless_polls_yield))
