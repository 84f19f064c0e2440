/* Calls MPI in the order that the letters of its argument give. */
#include <mpi.h>

int main(int argc, char **argv)
{
    for (const char *step = argc > 1 ? argv[1] : ""; *step; step++) {
        if (*step == 'i')
            MPI_Init(&argc, &argv);
        if (*step == 'f')
            MPI_Finalize();
        if (*step == 'b')
            MPI_Barrier(MPI_COMM_WORLD);
        if (*step == 'q')
            MPI_Query_thread(&(int){0});
        if (*step == 's')
            MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &(MPI_Session){0});
    }
}
