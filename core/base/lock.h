/* The library's one lock. It is biased to one thread, which enters with a plain store and load.
 * Any other thread takes a mutex and revokes the bias with membarrier(2), which supplies the fence
 * that the biased thread left out. The lock is not recursive, and user callbacks run without it. */
#pragma once

#include "core/base/compiler.h"

#include <stdatomic.h>

struct thread {
    atomic_bool inside; /* entering or inside by the bias; written by this thread alone */
    atomic_bool biased; /* written by holders of the mutex */
    bool holds_mutex;
    bool is_helper;
    const char *call;   /* the MPI function that may block here, for reports */
    const void *caller; /* and its return address */
};

extern HIDDEN _Thread_local struct thread this_thread __attribute__((tls_model("initial-exec")));
extern HIDDEN atomic_int lock_waiters;

/* Makes the bias available. It takes microseconds before the first thread starts, and
 * milliseconds afterwards. */
void lock_enable_bias(void);

/* Makes every thread that has a bias, in any process of this node, execute a memory fence. */
bool lock_can_fence_node(void);
void lock_fence_node(void);

void lock_acquire_mutex(void);
void lock_release_mutex(void);

/* If this fails, lock_acquire must follow. */
ALWAYS_INLINE bool lock_try_bias(void)
{
    atomic_store_explicit(&this_thread.inside, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return atomic_load_explicit(&this_thread.biased, memory_order_acquire);
}

ALWAYS_INLINE void lock_release_bias(void)
{
    atomic_store_explicit(&this_thread.inside, false, memory_order_release);
}

ALWAYS_INLINE void lock_acquire(void)
{
    if (unlikely(!lock_try_bias()))
        lock_acquire_mutex();
}

ALWAYS_INLINE void lock_release(void)
{
    if (unlikely(this_thread.holds_mutex))
        lock_release_mutex();
    else
        lock_release_bias();
}

/* Whether another thread asks for the lock. A holder that waits must then call lock_give_way. */
ALWAYS_INLINE bool lock_is_wanted(void)
{
    return atomic_load_explicit(&lock_waiters, memory_order_relaxed) > 0;
}

/* Releases the lock, lets a waiting thread have it, and takes it again. */
void lock_give_way(void);
