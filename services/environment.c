/* What the library says about itself and its process, and memory for the user. */
#include "services/environment.h"

#include "config.h"
#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/job/initial_handler.h"
#include "core/job/job.h"

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20
};

static void *allocations; /* a search tree of what MPI_Alloc_mem has given out */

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

static void forget(UNUSED void *block)
{
}

void environment_finish(void)
{
    info_clear(&info_environment);
    tdestroy(allocations, forget);
    allocations = NULL;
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

static int compare_addresses(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

/* Large blocks ask for huge pages, which the kernel pins and copies between processes faster. */
int environment_allocate(int64_t size, struct info *hints, void **base)
{
    if (size < 0)
        return error_raise(MPI_ERR_ARG, "size is negative (%" PRId64 ")", size);
    const char *wish = info_lookup(hints, "mpi_minimum_memory_alignment");
    int64_t wished = wish ? strtoll(wish, NULL, 10) : 1;
    if (wished < 1 || (wished & (wished - 1)))
        return error_raise(MPI_ERR_INFO_VALUE,
                           "mpi_minimum_memory_alignment is \"%s\", not a power of two", wish);
    void *block;
    if (posix_memalign(&block, max64(wished, size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE),
                       max64(size, 1)) != 0)
        return error_raise(MPI_ERR_NO_MEM, "cannot allocate %" PRId64 " bytes", size);
    if (!tsearch(block, &allocations, compare_addresses)) {
        free(block);
        return error_raise(MPI_ERR_NO_MEM, "cannot allocate %" PRId64 " bytes", size);
    }
    if (size >= HUGE_PAGE)
        madvise(block, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    *base = block;
    return MPI_SUCCESS;
}

int environment_free(void *base)
{
    if (base && !tdelete(base, &allocations, compare_addresses))
        return error_raise(MPI_ERR_BASE, "%p is not from MPI_Alloc_mem, or is already free", base);
    free(base);
    return MPI_SUCCESS;
}
