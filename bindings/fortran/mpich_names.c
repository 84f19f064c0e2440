/* Programs built with MPICH's mpi module know MPI_Sizeof and the comparisons of handles by these
 * names. Ours has them in mpi_f08_types. */
#include "bindings/fortran/wrappers.h"

#define SIZE_OF(type, bytes)                                                                       \
    static void size_of_##type(UNUSED void *x, int *size, int *error)                              \
    {                                                                                              \
        *size = (bytes);                                                                           \
        *error = MPI_SUCCESS;                                                                      \
    }                                                                                              \
    EXPORT(size_of_##type, "__mpi_sizeofs_MOD_mpi_sizeof_" #type);                                 \
    EXPORT(size_of_##type, "__mpi_sizeofs_MOD_mpi_sizeof_" #type "v")

SIZE_OF(ch1, 1);
SIZE_OF(l4, 4);
SIZE_OF(i1, 1);
SIZE_OF(i2, 2);
SIZE_OF(i4, 4);
SIZE_OF(i8, 8);
SIZE_OF(r4, 4);
SIZE_OF(r8, 8);
SIZE_OF(cx8, 8);
SIZE_OF(cx16, 16);

static int equal(const int *a, const int *b)
{
    return *a == *b;
}

static int unequal(const int *a, const int *b)
{
    return *a != *b;
}

#define COMPARE(handle)                                                                            \
    EXPORT(equal, "__mpi_constants_MOD_" handle "eq");                                             \
    EXPORT(unequal, "__mpi_constants_MOD_" handle "neq")

COMPARE("comm");
COMPARE("datatype");
COMPARE("errhandler");
COMPARE("file");
COMPARE("group");
COMPARE("info");
COMPARE("message");
COMPARE("op");
COMPARE("request");
COMPARE("session");
COMPARE("win");
