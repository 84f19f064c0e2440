/* MADV_GUARD_INSTALL and SHM_REMAP give no event, and the mapping can afterwards look just as
 * before. Only the call itself tells, or the page fault that fills the gap. */
#include "transports/verbs/unreported.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INTERPOSED __attribute__((weak, visibility("default")))

enum {
    GUARD_INSTALL = 102 /* MADV_GUARD_INSTALL, from Linux 6.13 */
};

/* Other libraries may follow these calls too. An allocator may make them before we have looked. */
static typeof(madvise) *next_madvise;
static typeof(shmat) *next_shmat;

/* Any fault in the process then costs each entry a registration, so it is done only where the
 * kernel has guard regions and the program's calls reach libc first, as in Python. */
static bool counts_faults;

static int follow_madvise(void *address, size_t bytes, int advice)
{
    int result = next_madvise ? next_madvise(address, bytes, advice)
                              : (int)syscall(SYS_madvise, address, bytes, advice);
    if (advice == GUARD_INSTALL)
        monitor_distrust_everything();
    return result;
}

INTERPOSED int madvise(void *address, size_t bytes, int advice)
    __attribute__((alias("follow_madvise")));

INTERPOSED void *shmat(int segment, const void *address, int flags)
{
    void *result = next_shmat ? next_shmat(segment, address, flags)
                              : (void *)syscall(SYS_shmat, segment, address, flags);
    if (flags & SHM_REMAP)
        monitor_distrust_everything();
    return result;
}

static __attribute__((constructor)) void find_definitions(void)
{
    next_madvise = dlsym(RTLD_NEXT, "madvise");
    next_shmat = dlsym(RTLD_NEXT, "shmat");
    counts_faults = dlsym(dlopen(NULL, RTLD_LAZY), "madvise") != follow_madvise &&
                    syscall(SYS_madvise, NULL, 0L, GUARD_INSTALL) == 0;
}

long unreported_stamp(void)
{
    struct rusage usage;
    if (!counts_faults)
        return 0;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* Populating turns a page that is still missing into a fault. */
bool unreported_may_have_replaced(struct range range, long stamp)
{
    if (!counts_faults)
        return false;
    uintptr_t first = range.start & -(uintptr_t)getpagesize();
    return syscall(SYS_madvise, first, range.end - first, MADV_POPULATE_READ) != 0 ||
           unreported_stamp() != stamp;
}
