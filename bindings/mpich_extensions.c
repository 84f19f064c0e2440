/* MPICH's functions for GPU streams. PETSc imports them, and a prebuilt program that binds at load
 * does not start if one is missing. They fail, because Tern has no GPU support. */
#include "bindings/boundary.h"

#pragma GCC visibility push(default)
int MPIX_Isend_enqueue(const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                       MPI_Comm comm, MPI_Request *request);
int MPIX_Irecv_enqueue(void *buffer, int count, MPI_Datatype type, int source, int tag,
                       MPI_Comm comm, MPI_Request *request);
int MPIX_Waitall_enqueue(int count, MPI_Request *requests, MPI_Status *statuses);
#pragma GCC visibility pop

static int refuse(const char *function, MPI_Comm comm)
{
    lock_acquire();
    int error = error_raise(MPI_ERR_UNSUPPORTED_OPERATION, "Tern has no GPU streams");
    return boundary_fail(OBJECT_COMM, HANDLE_BITS(comm), function, error);
}

int MPIX_Isend_enqueue(UNUSED const void *buffer, UNUSED int count, UNUSED MPI_Datatype type,
                       UNUSED int destination, UNUSED int tag, MPI_Comm comm,
                       UNUSED MPI_Request *request)
{
    return refuse(__func__, comm);
}

int MPIX_Irecv_enqueue(UNUSED void *buffer, UNUSED int count, UNUSED MPI_Datatype type,
                       UNUSED int source, UNUSED int tag, MPI_Comm comm,
                       UNUSED MPI_Request *request)
{
    return refuse(__func__, comm);
}

int MPIX_Waitall_enqueue(UNUSED int count, UNUSED MPI_Request *requests,
                         UNUSED MPI_Status *statuses)
{
    return refuse(__func__, MPI_COMM_NULL);
}
