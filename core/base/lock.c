/* The unbiased side of the library lock: the mutex, and granting and revoking the bias. */
#include "core/base/lock.h"

#include "core/base/log.h"
#include "core/base/settings.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A revocation costs about as much as this many uncontended rounds of the mutex save. */
enum {
    CALLS_TO_EARN_BIAS = 64,
    MOST_CALLS_TO_EARN_BIAS = 1 << 16
};

_Thread_local struct thread this_thread;
atomic_int lock_waiters;

static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static atomic_bool bias_available;
static atomic_uint acquisitions;
static pthread_key_t exit_key;

/* Guarded by the mutex. */
static struct thread *bias_owner;
static const struct thread *last_holder;
static int streak;
static int streak_needed = CALLS_TO_EARN_BIAS;

/* A revoker must not be left with a pointer into the storage of a thread that has ended. */
static void give_up_bias_at_exit(void *thread)
{
    pthread_mutex_lock(&mutex);
    if (bias_owner == thread) {
        atomic_store(&bias_owner->biased, false);
        bias_owner = NULL;
    }
    pthread_mutex_unlock(&mutex);
}

void lock_enable_bias(void)
{
    if (!bias_available && !settings.profile &&
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0 &&
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0) == 0 &&
        pthread_key_create(&exit_key, give_up_bias_at_exit) == 0)
        bias_available = true;
}

bool lock_can_fence_node(void)
{
    long commands = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    return commands > 0 && commands & MEMBARRIER_CMD_GLOBAL_EXPEDITED;
}

void lock_fence_node(void)
{
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0) != 0)
        log_fatal("the kernel offers membarrier, but it fails: %m");
}

/* After the barrier, either the owner sees that its bias is gone or we see that it is inside. */
static void revoke_bias(void)
{
    atomic_store(&bias_owner->biased, false);
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
        log_fatal("membarrier worked at start-up and now fails: %m");
    for (int spins = 0; atomic_load_explicit(&bias_owner->inside, memory_order_acquire); spins++) {
        if (spins < 100)
            cpu_relax();
        else
            sched_yield();
    }
    bias_owner = NULL;
    /* Threads that take turns would otherwise pay for a revocation at each turn. */
    if (!this_thread.is_helper && streak_needed < MOST_CALLS_TO_EARN_BIAS)
        streak_needed *= 2;
}

void lock_acquire_mutex(void)
{
    atomic_store_explicit(&this_thread.inside, false, memory_order_release);
    if (pthread_mutex_trylock(&mutex) != 0) {
        lock_waiters++;
        pthread_mutex_lock(&mutex);
        lock_waiters--;
    }
    if (bias_owner) {
        lock_waiters++;
        revoke_bias();
        lock_waiters--;
    }
    unsigned count = atomic_load_explicit(&acquisitions, memory_order_relaxed);
    atomic_store_explicit(&acquisitions, count + 1, memory_order_relaxed);
    this_thread.holds_mutex = true;
}

static void earn_bias(void)
{
    streak = last_holder == &this_thread ? (int)min64(streak + 1, streak_needed) : 0;
    last_holder = &this_thread;
    if (streak == streak_needed && bias_available && !lock_is_wanted() &&
        pthread_setspecific(exit_key, &this_thread) == 0) {
        bias_owner = &this_thread;
        atomic_store_explicit(&this_thread.biased, true, memory_order_relaxed);
    }
}

void lock_release_mutex(void)
{
    /* The helper's rare visits break no streak, so the bias returns with the next call. */
    if (!this_thread.is_helper)
        earn_bias();
    this_thread.holds_mutex = false;
    pthread_mutex_unlock(&mutex);
}

void lock_give_way(void)
{
    unsigned before = atomic_load_explicit(&acquisitions, memory_order_relaxed);
    lock_release();
    /* The mutex is not fair: taking it back at once would starve the thread that asked. */
    while (lock_is_wanted() && atomic_load_explicit(&acquisitions, memory_order_relaxed) == before)
        sched_yield();
    lock_acquire();
}
