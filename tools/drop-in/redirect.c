/* Makes the loader give a program Tern's libraries in place of MPICH's or Intel MPI's.
 *
 * This is an auditor (rtld-audit(7)) because nothing else covers every case: DT_RPATH and a full
 * path in dlopen beat LD_LIBRARY_PATH, and LD_PRELOAD would bypass a profiler that the program is
 * linked with, and would have to guess the ABI. */
#include "core/base/compiler.h"

#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *pattern;
    const char *ours;
} libraries[] = {
    {"libmpi.so", LIBDIR "/libmpi.so.12"},
    {"libmpi.so.12*", LIBDIR "/libmpi.so.12"},
    {"libmpich.so", LIBDIR "/libmpi.so.12"},
    {"libmpich.so.12*", LIBDIR "/libmpi.so.12"},
    {"libmpicxx.so.12*", LIBDIR "/libmpi.so.12"},
    {"libmpichcxx.so.12*", LIBDIR "/libmpi.so.12"},
    {"libmpifort.so", LIBDIR "/libmpifort.so.12"},
    {"libmpifort.so.12*", LIBDIR "/libmpifort.so.12"},
    {"libmpichfort.so.12*", LIBDIR "/libmpifort.so.12"},
    {"libmpi_abi.so", LIBDIR "/libmpi_abi.so.1"},
    {"libmpi_abi.so.1*", LIBDIR "/libmpi_abi.so.1"},
};

static const char *const open_mpi[] = {"libmpi.so.[0-9]*", "libmpi_mpifh.so*", "libmpi_usempi*",
                                       "libmpi_cxx.so*"};

static _Noreturn void refuse(const char *library, const char *reason)
{
    dprintf(STDERR_FILENO, "tern: --drop-in cannot run this program: it needs %s, %s\n", library,
            reason);
    _exit(126);
}

__attribute__((visibility("default"))) unsigned int la_version(unsigned int version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

__attribute__((visibility("default"))) char *
la_objsearch(const char *path, UNUSED uintptr_t *cookie, unsigned int stage)
{
    if (stage != LA_SER_ORIG)
        return (char *)path;
    const char *name = basename(path);
    for (size_t i = 0; i < ARRAY_LENGTH(libraries); i++) {
        if (fnmatch(libraries[i].pattern, name, 0) != 0)
            continue;
        if (access(libraries[i].ours, R_OK) != 0)
            refuse(name, "which this Tern was configured without");
        return (char *)libraries[i].ours;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(open_mpi); i++) {
        if (fnmatch(open_mpi[i], name, 0) == 0)
            refuse(name, "which is Open MPI's. Rebuild it with Tern's mpicc or mpifort");
    }
    return (char *)path;
}
