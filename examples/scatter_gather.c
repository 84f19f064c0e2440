/* Deals numbers out with MPI_Scatter, squares them, and collects them with MPI_Gather. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SHARE = 2
};

int main(int argc, char **argv)
{
    int rank;
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int *all = rank == 0 ? calloc(size, SHARE * sizeof *all) : NULL;
    for (int i = 0; all && i < SHARE * size; i++)
        all[i] = i + 1;

    int share[SHARE];
    MPI_Scatter(all, SHARE, MPI_INT, share, SHARE, MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; i < SHARE; i++)
        share[i] *= share[i];
    MPI_Gather(share, SHARE, MPI_INT, all, SHARE, MPI_INT, 0, MPI_COMM_WORLD);

    for (int i = 0; all && i < SHARE * size; i++)
        printf("%d%c", all[i], i + 1 < SHARE * size ? ' ' : '\n');
    free(all);
    return MPI_Finalize();
}
