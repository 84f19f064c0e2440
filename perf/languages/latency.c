/* One-way latency of 8 bytes between two ranks: the best of 20 rounds, in nanoseconds.
 * The files beside this one do the same in other languages. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    const int trips = 20000;
    int rank;
    double message = 0, best = 1e9;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 20; round++) {
        double start = MPI_Wtime();
        for (int trip = 0; trip < trips; trip++) {
            if (rank == 0)
                MPI_Send(&message, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
            MPI_Recv(&message, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (rank == 1)
                MPI_Send(&message, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        }
        double seconds = MPI_Wtime() - start;
        best = seconds < best ? seconds : best;
    }
    if (rank == 0)
        printf("%.1f\n", best / trips / 2 * 1e9);
    MPI_Finalize();
}
