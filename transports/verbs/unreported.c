/* Stands in front of the two libc calls that take pages from a watched address with no userfaultfd
 * event. The mapping can afterwards look just as before, so no question to the kernel tells. */
#include "transports/verbs/monitor.h"

#include <dlfcn.h>
#include <sys/mman.h>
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

static __attribute__((constructor)) void find_next_definitions(void)
{
    next_madvise = dlsym(RTLD_NEXT, "madvise");
    next_shmat = dlsym(RTLD_NEXT, "shmat");
}

INTERPOSED int madvise(void *address, size_t bytes, int advice)
{
    int result = next_madvise ? next_madvise(address, bytes, advice)
                              : (int)syscall(SYS_madvise, address, bytes, advice);
    if (advice == GUARD_INSTALL)
        monitor_distrust_everything();
    return result;
}

INTERPOSED void *shmat(int segment, const void *address, int flags)
{
    void *result = next_shmat ? next_shmat(segment, address, flags)
                              : (void *)syscall(SYS_shmat, segment, address, flags);
    if (flags & SHM_REMAP)
        monitor_distrust_everything();
    return result;
}
