/* Loses one block, which a leak checker must still find beside the library. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static void *volatile block;
    MPI_Init(&argc, &argv);
    block = malloc(1234);
    block = block ? NULL : argv;
    return MPI_Finalize();
}
