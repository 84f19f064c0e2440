/* MADV_GUARD_INSTALL, SHM_REMAP and an old kernel's copy on write give no event, and the mapping
 * can afterwards look just as before. Only the call itself tells, or the fault that brings a new
 * page. */
#include "transports/verbs/unreported.h"

#include "core/base/settings.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    GUARD_INSTALL = 102, /* MADV_GUARD_INSTALL, from Linux 6.13 */
    PAGES_AT_ONCE = 4096
};

static bool expects_guards;

void unreported_set_up(void)
{
    expects_guards = settings.verbs_cache_counts_faults && madvise(NULL, 0, GUARD_INSTALL) == 0;
}

/* Any fault in the process costs each entry a registration. SHM_REMAP alone is not worth that. */
static bool counts_faults(void)
{
    return expects_guards || monitor_misses_copies();
}

long unreported_stamp(void)
{
    struct rusage usage;
    if (!counts_faults())
        return 0;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static bool is_resident(struct range range)
{
    unsigned char states[PAGES_AT_ONCE];
    uintptr_t page = getpagesize();
    for (uintptr_t at = range.start & -page; at < range.end; at += PAGES_AT_ONCE * page) {
        size_t pages = min64(PAGES_AT_ONCE, (int64_t)(round_up(range.end - at, page) / page));
        if (mincore((void *)at, pages * page, states) != 0 || memchr(states, 0, pages))
            return false;
    }
    return true;
}

/* A page that was taken is either still missing, or came back by a fault. */
bool unreported_may_have_replaced(struct range range, long stamp)
{
    return counts_faults() && (!is_resident(range) || unreported_stamp() != stamp);
}

/* Stands in front of libc's, and of any other library that follows this call. */
__attribute__((weak, visibility("default"))) void *shmat(int segment, const void *address,
                                                         int flags)
{
    typeof(shmat) *next = dlsym(RTLD_NEXT, "shmat");
    void *result =
        next ? next(segment, address, flags) : (void *)syscall(SYS_shmat, segment, address, flags);
    if (flags & SHM_REMAP)
        monitor_distrust_everything();
    return result;
}
