/* On the stand-in: rank 2's link dies once its message has arrived. For three ranks, of which 0 and
 * 2 share a node, so that the barrier in MPI_Finalize does not need that link. */
#include "tests/mpi/harness.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    current_test = "cut_at_the_end";
    void (*cut_link)(void) = dlsym(RTLD_DEFAULT, "standin_cut_link");
    CHECK(cut_link);
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_BYTE, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 2) {
        MPI_Ssend(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        cut_link();
    }
    return MPI_Finalize();
}
