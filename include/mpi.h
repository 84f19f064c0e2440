/* Tern's MPI 5.0 interface: the MPICH ABI, or the standard ABI where MPI_ABI is defined. */
#ifndef MPI_INCLUDED
#define MPI_INCLUDED

#include <tern/abi.h>
#include <tern/prototypes.h>

#endif
