/* Makes communicators of the union and the intersection of two groups. Needs four ranks. */
#include <mpi.h>
#include <stdio.h>

/* The group's first member prints the sum of the members' world ranks. */
static void sum_over(MPI_Group group, const char *name)
{
    MPI_Comm comm;
    MPI_Comm_create(MPI_COMM_WORLD, group, &comm);
    if (comm == MPI_COMM_NULL)
        return;
    int world_rank;
    int rank;
    int size;
    int sum;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Group_rank(group, &rank);
    MPI_Group_size(group, &size);
    MPI_Reduce(&world_rank, &sum, 1, MPI_INT, MPI_SUM, 0, comm);
    if (rank == 0)
        printf("the %s has %d ranks, which add up to %d\n", name, size, sum);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    MPI_Group world;
    MPI_Group low;
    MPI_Group high;
    MPI_Group either;
    MPI_Group both;
    MPI_Init(&argc, &argv);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 3, (int[]){0, 1, 2}, &low);
    MPI_Group_incl(world, 3, (int[]){1, 2, 3}, &high);
    MPI_Group_union(low, high, &either);
    MPI_Group_intersection(low, high, &both);

    sum_over(either, "union");
    sum_over(both, "intersection");

    MPI_Group_free(&both);
    MPI_Group_free(&either);
    MPI_Group_free(&high);
    MPI_Group_free(&low);
    MPI_Group_free(&world);
    return MPI_Finalize();
}
