/* Names that only programs built with MPICH's modules ask for, from version 4.0 to 5.0. */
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
SIZE_OF(ch, 1);
SIZE_OF(l, 4);
SIZE_OF(i, 4);
SIZE_OF(r, 4);
SIZE_OF(d, 8);
SIZE_OF(cx, 8);

static int equal(const int *a, const int *b)
{
    return *a == *b;
}

static int unequal(const int *a, const int *b)
{
    return *a != *b;
}

#define COMPARE(handle)                                                                            \
    EXPORT(equal, "__mpi_f08_types_MOD_mpi_" handle "_f08_eq_f");                                  \
    EXPORT(equal, "__mpi_f08_types_MOD_mpi_" handle "_f_eq_f08");                                  \
    EXPORT(unequal, "__mpi_f08_types_MOD_mpi_" handle "_f08_neq_f");                               \
    EXPORT(unequal, "__mpi_f08_types_MOD_mpi_" handle "_f_neq_f08");                               \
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

static void convert_status(const MPI_Fint *from, MPI_F08_status *to, int *error)
{
    int code = PMPI_Status_f2f08(from, to); /* every form has the same bytes */
    if (error)
        *error = code;
}
EXPORT(convert_status, "__mpi_f08_types_MOD_mpi_status_f2f08");
EXPORT(convert_status, "__mpi_f08_types_MOD_mpi_status_f082f");

/* C programs call this to make MPICH find its sentinels. The loader has found ours. */
static void find_sentinels(void)
{
}
EXPORT(find_sentinels, "mpirinitf_");
