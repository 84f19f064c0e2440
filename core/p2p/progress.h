/* The progress engine: polls the transports, runs deferred tasks, and waits by spinning, yielding
 * and then sleeping. All of it is called under the library lock unless it says otherwise. */
#pragma once

#include "core/base/doorbell.h"
#include "core/base/lock.h"
#include "core/transport.h"

#include <sys/queue.h>

/* Work for the next poll. `run` returns whether it got anywhere, and may defer itself again. */
struct task {
    STAILQ_ENTRY(task) link;
    bool (*run)(struct task *task);
    bool queued;
    bool calls_user; /* it may release the lock to call user code, so the helper leaves it alone */
};

enum {
    PROGRESS_MAX_TRANSPORTS = 4
};

struct waiter;

extern HIDDEN struct progress {
    int (*polls[PROGRESS_MAX_TRANSPORTS + 1])(void); /* ends with NULL */
    STAILQ_HEAD(, task) tasks;
    atomic_uint rounds;  /* polls by the application; while it moves, the helper stays out */
    int unfinished;      /* operations that need this process to poll */
    atomic_int sleepers; /* changed under the lock */
    bool helper_ticking;
    /* Runs in a thread whose wait has lasted another second. Optional. */
    void (*on_stall)(const struct waiter *waiter, int seconds);
} progress;

void progress_set_up(void);
void progress_add_transport(const struct transport *transport);

/* Waits until no task is left and no transport is busy. */
void progress_drain(void);

/* Stops the helper thread and forgets the transports. */
void progress_tear_down(void);

void progress_defer(struct task *task);
void progress_cancel(struct task *task);
int progress_run_tasks(void);
void progress_arm_transports(void);

ALWAYS_INLINE int progress_poll_transports(void)
{
    int events = 0;
    for (int (**poll)(void) = progress.polls; *poll; poll++)
        events += (*poll)();
    return events;
}

/* Returns how many things happened. It may release the lock to run a user's reduction. */
ALWAYS_INLINE int progress_poll(void)
{
    unsigned rounds = atomic_load_explicit(&progress.rounds, memory_order_relaxed);
    atomic_store_explicit(&progress.rounds, rounds + 1, memory_order_relaxed);
    int events = progress_poll_transports();
    if (unlikely(!STAILQ_EMPTY(&progress.tasks)))
        events += progress_run_tasks();
    return events;
}

/* One poll for MPI_Test and its kin. A loop of these gives way when ranks outnumber CPUs. */
void progress_test(void);

/* One blocking call's wait. Zero it, set what is known, and loop:
 *
 *     struct waiter waiter = {.describe = describe_epoch, .subject = window};
 *     while (!finished(window))
 *         progress_wait(&waiter);
 */
struct waiter {
    /* Says what is awaited, for the deadlock report. Optional. */
    void (*describe)(const void *subject, FILE *line);
    const void *subject;
    bool external; /* something outside the job can end this wait, so it proves no deadlock */
    unsigned idle_polls;
    int64_t idle_since;
    unsigned ticket;
    int timeout;
    unsigned serial; /* given at its first sleep */
    unsigned sleeps;
    int seconds; /* as last told to on_stall */
};

bool progress_idle(struct waiter *waiter);

/* Polls, and idles if nothing happened. Other threads may run in the library meanwhile. Returns
 * false only if nothing in this process can have changed. */
ALWAYS_INLINE bool progress_wait(struct waiter *waiter)
{
    if (!progress_poll() || unlikely(lock_is_wanted()))
        return progress_idle(waiter);
    waiter->idle_polls = 0;
    return true;
}

/* Call after changing, outside a poll, something that another thread may be waiting for. */
ALWAYS_INLINE void progress_notify(void)
{
    if (unlikely(atomic_load_explicit(&progress.sleepers, memory_order_relaxed)))
        doorbell_ring(own_doorbell);
}

void progress_start_ticking(void);

/* Has the helper poll, should the application leave MPI, until nothing is unfinished or busy. */
ALWAYS_INLINE void progress_expect_work(void)
{
    if (unlikely(!progress.helper_ticking))
        progress_start_ticking();
}

/* Brackets an operation that cannot finish unless this process polls. */
static inline void progress_begin_operation(void)
{
    progress.unfinished++;
    progress_expect_work();
}

static inline void progress_end_operation(void)
{
    progress.unfinished--;
}

/* From a watch on the helper thread, WITHOUT the lock: sees to it that somebody polls soon. It
 * wakes a sleeping caller, or has the helper poll if the application computes. */
void progress_request(void);

/* A thread that is asleep in progress_wait. */
struct sleeper {
    LIST_ENTRY(sleeper) link;
    const struct thread *thread;
    const struct waiter *waiter;
};

LIST_HEAD(sleeper_list, sleeper);
extern HIDDEN struct sleeper_list progress_sleepers;

/* Whether nothing here can move until a packet arrives: no task is queued and no transport busy. */
bool progress_is_quiet(void);
