/* What waiting costs: a blocked rank's share of a CPU, and how long it takes to wake.
 * Two ranks on one node, whose clocks agree. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    LONG_WAIT = 5, /* seconds */
    WAKE_UPS = 41,
};

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* On rank 0, returns the time from the send to the end of the receive. */
static double wake_after(int rank, unsigned microseconds)
{
    double sent = 0;
    if (rank == 1) {
        usleep(microseconds);
        sent = seconds_on(CLOCK_MONOTONIC);
        MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    } else if (rank == 0) {
        MPI_Recv(&sent, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return seconds_on(CLOCK_MONOTONIC) - sent;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double delays[WAKE_UPS];
    for (int i = 0; i < WAKE_UPS; i++)
        delays[i] = wake_after(rank, 50000);
    qsort(delays, WAKE_UPS, sizeof *delays, ascending);

    double before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    wake_after(rank, LONG_WAIT * 1000000);
    double used = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - before;
    if (rank == 0)
        printf("%.2f%% of a CPU over %d s; the median wake-up takes %.0f us\n",
               100 * used / LONG_WAIT, LONG_WAIT, delays[WAKE_UPS / 2] * 1e6);
    return MPI_Finalize();
}
