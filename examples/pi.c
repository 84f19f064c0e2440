/* Computes pi as the integral of 4 / (1 + x^2) over [0, 1], with MPI_Bcast and MPI_Reduce.
 *
 *     mpicc pi.c -o pi && mpiexec -n 4 ./pi [intervals] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank;
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    long intervals = 0;
    if (rank == 0)
        intervals = argc > 1 ? strtol(argv[1], NULL, 10) : 1000000;
    MPI_Bcast(&intervals, 1, MPI_LONG, 0, MPI_COMM_WORLD);

    double part = 0;
    for (long i = rank; i < intervals; i += size) {
        double x = ((double)i + 0.5) / (double)intervals;
        part += 4 / (1 + x * x) / (double)intervals;
    }
    double pi;
    MPI_Reduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("pi is about %.10f\n", pi);
    return MPI_Finalize();
}
