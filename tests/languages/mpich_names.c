/* Calls what MPICH's Fortran modules make a program import. Those modules can only be read by the
 * gfortran that built them, so this is in C. */
#include "tests/mpi/harness.h"

#include <dlfcn.h>

static void *find(const char *format, const char *part)
{
    char name[100];
    snprintf(name, sizeof name, format, part);
    void *function = dlsym(RTLD_DEFAULT, name);
    CHECK(function);
    return function;
}

static void each_type_has_its_size(void)
{
    const struct {
        const char *type;
        int bytes;
    } sizes[] = {{"ch", 1}, {"ch1", 1}, {"l", 4},   {"l4", 4},   {"i", 4},  {"i1", 1},
                 {"i2", 2}, {"i4", 4},  {"i8", 8},  {"r", 4},    {"r4", 4}, {"r8", 8},
                 {"d", 8},  {"cx", 8},  {"cx8", 8}, {"cx16", 16}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        void (*size_of)(void *, int *, int *) =
            find("__mpi_sizeofs_MOD_mpi_sizeof_%sv", sizes[i].type);
        int bytes = -1;
        int error = -1;
        size_of(&rank, &bytes, &error);
        CHECK(bytes == sizes[i].bytes && error == MPI_SUCCESS);
    }
}

static void handles_compare(void)
{
    typedef int comparison(const MPI_Comm *, const MPI_Comm *);
    comparison *equal = find("__mpi_constants_MOD_%s", "commeq");
    comparison *unequal = find("__mpi_f08_types_MOD_mpi_%s", "comm_f08_neq_f");
    const MPI_Comm comms[] = {MPI_COMM_WORLD, MPI_COMM_WORLD, MPI_COMM_SELF};
    CHECK(equal(comms, comms + 1) && !equal(comms, comms + 2));
    CHECK(!unequal(comms, comms + 1) && unequal(comms, comms + 2));
}

static void a_status_converts(void)
{
    void (*convert)(MPI_Fint *, MPI_F08_status *, int *) =
        find("__mpi_f08_types_MOD_mpi_%s", "status_f2f08");
    MPI_Fint old[MPI_F_STATUS_SIZE] = {[MPI_F_TAG] = 7};
    MPI_F08_status status;
    int error = -1;
    convert(old, &status, &error);
    CHECK(status.MPI_TAG == 7 && error == MPI_SUCCESS);
}

static void c_sees_the_sentinels_of_fortran(void)
{
    void (*initialize)(void) = find("%s", "mpirinitf_");
    initialize();
    CHECK(MPI_F_STATUSES_IGNORE == find("%s", "mpipriv2_"));
}

RUN_TESTS(TEST(each_type_has_its_size), TEST(handles_compare), TEST(a_status_converts),
          TEST(c_sees_the_sentinels_of_fortran))
