/* What the library says about itself and its process. */
#include "services/environment.h"

#include "config.h"
#include "core/base/error.h"
#include "core/job/initial_handler.h"
#include "core/job/job.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* What is known, and the same, before, while and after MPI runs. */
static void describe_process(struct info *info)
{
    struct utsname system;
    char directory[MPI_MAX_INFO_VAL];
    info_put(info, "command", program_invocation_name);
    if (uname(&system) == 0) {
        info_put(info, "host", system.nodename);
        info_put(info, "arch", system.machine);
    }
    if (getcwd(directory, sizeof directory))
        info_put(info, "wdir", directory);
    info_put(info, "mpi_initial_errhandler", initial_handler_name(initial_handler_chosen()));
    info_put(info, "mpi_memory_alloc_kinds", INFO_MEMORY_KINDS);
}

void environment_describe(struct info *info)
{
    describe_process(info);
    info_put(info, "host", job.host);
    info_put_number(info, "maxprocs", job.size);
}

int environment_create_info(int argc, char **argv, struct info **info)
{
    *info = info_new();
    describe_process(*info);
    if (argc < 1 || !argv)
        return MPI_SUCCESS;
    info_put(*info, "command", argv[0]);
    char arguments[MPI_MAX_INFO_VAL];
    size_t length = 0;
    for (int i = 1; i < argc && length < sizeof arguments; i++)
        length += snprintf(arguments + length, sizeof arguments - length, "%s%s", i > 1 ? " " : "",
                           argv[i]);
    if (argc > 1)
        info_put(*info, "argv", arguments);
    return MPI_SUCCESS;
}

int environment_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

int environment_library_version(char *version, int *length)
{
#ifdef MPI_ABI
    const char *abi = "standard";
#else
    const char *abi = "MPICH";
#endif
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "Tern %s (MPI %d.%d, %s ABI)",
                       PACKAGE_VERSION, MPI_VERSION, MPI_SUBVERSION, abi);
    return MPI_SUCCESS;
}

int environment_processor_name(char *name, int *length)
{
    TRY(objects_check_available());
    string_return(job.host, &(int){MPI_MAX_PROCESSOR_NAME}, name);
    *length = (int)strlen(name);
    return MPI_SUCCESS;
}

double environment_tick(void)
{
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC, &resolution);
    return (double)resolution.tv_sec + (double)resolution.tv_nsec * 1e-9;
}

const char *thread_level_name(int level)
{
    switch (level) {
    case MPI_THREAD_SINGLE:
        return "MPI_THREAD_SINGLE";
    case MPI_THREAD_FUNNELED:
        return "MPI_THREAD_FUNNELED";
    case MPI_THREAD_SERIALIZED:
        return "MPI_THREAD_SERIALIZED";
    case MPI_THREAD_MULTIPLE:
        return "MPI_THREAD_MULTIPLE";
    default:
        return NULL;
    }
}
