/* Tern's MPI 5.0 interface in the standard ABI. Link with -lmpi_abi. */
#ifndef MPI_ABI
#define MPI_ABI 1
#endif

#include <mpi.h>
