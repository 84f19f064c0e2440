/* The system calls behind the doorbell. */
#include "core/base/doorbell.h"

#include "core/base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct doorbell private_doorbell;
struct doorbell *_Atomic own_doorbell = &private_doorbell;

void doorbell_place(struct doorbell *doorbell)
{
    own_doorbell = doorbell ? doorbell : &private_doorbell;
}

unsigned doorbell_arm(struct doorbell *doorbell)
{
    return atomic_fetch_or(&doorbell->word, 1) | 1;
}

void doorbell_sleep(struct doorbell *doorbell, unsigned ticket, int64_t nanoseconds)
{
    struct timespec timeout = clock_interval(nanoseconds);
    syscall(SYS_futex, &doorbell->word, FUTEX_WAIT, ticket, &timeout, NULL, 0);
}

bool doorbell_wake(struct doorbell *doorbell)
{
    unsigned word = atomic_load(&doorbell->word);
    if (!(word & 1) || !atomic_compare_exchange_strong(&doorbell->word, &word, word + 1))
        return false;
    syscall(SYS_futex, &doorbell->word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    return true;
}
