/* Finds the limit on locked memory that holds for this process. */
#include "transports/verbs/allowance.h"

#include <sys/mman.h>
#include <sys/resource.h>

static int64_t whole;

/* CAP_IPC_LOCK lifts the limit, but not from inside a user namespace, so the kernel is asked. A
 * mapping that cannot be accessed gets no pages. */
static bool may_exceed(size_t limit)
{
    void *trial = mmap(NULL, limit + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    if (trial != MAP_FAILED)
        munmap(trial, limit + 1);
    return trial != MAP_FAILED;
}

void allowance_measure(void)
{
    struct rlimit limit;
    bool holds = getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur < INT64_MAX &&
                 !may_exceed(limit.rlim_cur);
    whole = holds ? (int64_t)limit.rlim_cur : INT64_MAX;
}

int64_t allowance_for(enum share share)
{
    return whole == INT64_MAX ? INT64_MAX : whole / SHARE_WHOLE * share;
}
