/* MPI_Alloc_mem and MPI_Free_mem. */
#include "services/user_memory.h"

#include "core/base/error.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20
};

static void *allocations; /* a search tree of what MPI_Alloc_mem has given out */

static int compare_addresses(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

/* Large blocks ask for huge pages, which the kernel pins and copies between processes faster. */
int user_memory_allocate(int64_t size, struct info *hints, void **base)
{
    if (size < 0)
        return error_raise(MPI_ERR_ARG, "size is negative (%" PRId64 ")", size);
    const char *wish = info_lookup(hints, "mpi_minimum_memory_alignment");
    int64_t wished = wish ? strtoll(wish, NULL, 10) : 1;
    if (wished < 1 || (wished & (wished - 1)))
        return error_raise(MPI_ERR_INFO_VALUE,
                           "mpi_minimum_memory_alignment is \"%s\", not a power of two", wish);
    int64_t alignment = max64(wished, size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE);
    void *block = NULL;
    if (posix_memalign(&block, alignment, max64(size, 1)) != 0 ||
        !tsearch(block, &allocations, compare_addresses)) {
        free(block);
        return error_raise(MPI_ERR_NO_MEM, "cannot allocate %" PRId64 " bytes", size);
    }
    if (size >= HUGE_PAGE)
        madvise(block, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    *base = block;
    return MPI_SUCCESS;
}

int user_memory_free(void *base)
{
    if (base && !tdelete(base, &allocations, compare_addresses))
        return error_raise(MPI_ERR_BASE, "%p is not from MPI_Alloc_mem, or is already free", base);
    free(base);
    return MPI_SUCCESS;
}

static void forget(UNUSED void *block)
{
}

void user_memory_tear_down(void)
{
    tdestroy(allocations, forget);
    allocations = NULL;
}
