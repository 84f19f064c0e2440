/* Prints which library answers. Built with MPICH's header, it uses each kind of name that prebuilt
 * programs import, and the GPU functions must fail. */
#include <mpi.h>
#include <stdio.h>

int MPIX_Isend_enqueue(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                       MPI_Comm comm, MPI_Request *request);
int MPIX_Irecv_enqueue(void *buf, int count, MPI_Datatype datatype, int source, int tag,
                       MPI_Comm comm, MPI_Request *request);
int MPIX_Waitall_enqueue(int count, MPI_Request *requests, MPI_Status *statuses);

int main(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, major, minor, rank, sum, size;
    MPI_Abi_get_version(&major, &minor);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(version, &length);
#ifdef WITH_EXTENSIONS
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int codes[] = {MPIX_Isend_enqueue(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, NULL),
                   MPIX_Irecv_enqueue(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, NULL),
                   MPIX_Waitall_enqueue(0, NULL, NULL)};
    for (int i = 0, class; i < 3; i++) {
        MPI_Error_class(codes[i], &class);
        if (class != MPI_ERR_UNSUPPORTED_OPERATION || MPI_UNWEIGHTED == MPI_WEIGHTS_EMPTY)
            return 1;
    }
#endif
    if (rank == 0)
        printf("%.4s %d %d\n", version, major, minor);
    MPI_Finalize();
    return sum != size * (size - 1) / 2;
}
