/* What a caller does when a poll finds nothing: it spins, then yields, then sleeps. */
#include "core/base/clock.h"
#include "core/base/settings.h"
#include "core/p2p/pacing.h"
#include "core/p2p/peer.h"

#include <sched.h>

enum {
    EAGER_POLLS = 2048,   /* before the first yield, if each rank has a CPU */
    POLLS_PER_YIELD = 64, /* afterwards */
    NUDGE_AFTER = 200 * MICROSECOND,
    CROWDED_NUDGE_AFTER = 5 * MILLISECOND, /* a peer may just be waiting for a CPU */
    FIRST_SLEEP = 100 * MICROSECOND,
    LONGEST_SLEEP = 250 * MILLISECOND,
};

struct sleeper_list progress_sleepers;

static void yield(void)
{
    lock_release();
    sched_yield();
    lock_acquire();
}

static void sleep_once(struct waiter *waiter)
{
    struct doorbell *doorbell = own_doorbell;
    unsigned ticket = doorbell_arm(doorbell);
    progress_arm_transports();
    if (progress_poll()) {
        waiter->idle_polls = 0;
        return;
    }
    /* Only the first sleep after arming can miss a ring. Room in a full queue rings nobody, so
     * timeouts grow slowly enough to add little to the time already waited. */
    bool is_first = ticket != waiter->ticket;
    waiter->ticket = ticket;
    waiter->timeout = is_first ? FIRST_SLEEP : (int)min64(waiter->timeout / 4 * 5, LONGEST_SLEEP);

    static unsigned serials;
    if (waiter->sleeps++ == 0)
        waiter->serial = ++serials;
    struct sleeper sleeper = {.thread = &this_thread, .waiter = waiter};
    LIST_INSERT_HEAD(&progress_sleepers, &sleeper, link);
    progress.sleepers++;
    lock_release();
    doorbell_sleep(doorbell, ticket, waiter->timeout);
    lock_acquire();
    progress.sleepers--;
    LIST_REMOVE(&sleeper, link);
}

/* Counts an idle poll. Returns how long the wait has lasted if it is time to give up the CPU, and
 * otherwise -1. The clock is read only then. */
static int64_t time_to_rest(struct waiter *waiter)
{
    unsigned spins = job.lacks_cpu ? 0 : EAGER_POLLS;
    unsigned polls = waiter->idle_polls++;
    if (polls < spins || (!job.lacks_cpu && polls % POLLS_PER_YIELD))
        return -1;
    int64_t now = clock_nanoseconds();
    if (polls == spins)
        waiter->idle_since = now;
    int64_t waited = now - waiter->idle_since;
    if (waited > (job.lacks_cpu ? CROWDED_NUDGE_AFTER : NUDGE_AFTER))
        peers_nudge_awaited();
    return waited;
}

static void note_stall(struct waiter *waiter, int seconds)
{
    if (seconds > waiter->seconds && progress.on_stall)
        progress.on_stall(waiter, seconds);
    waiter->seconds = seconds;
}

bool progress_idle(struct waiter *waiter)
{
    pacing_note_miss();
    int64_t waited = time_to_rest(waiter);
    if (waited >= settings.spin_microseconds * MICROSECOND) {
        /* No spinning between sleeps, unless something arrives. */
        waiter->idle_polls = EAGER_POLLS + POLLS_PER_YIELD;
        note_stall(waiter, (int)(waited / SECOND));
        if (!lock_is_wanted()) {
            sleep_once(waiter);
            return true;
        }
    }
    if (lock_is_wanted())
        lock_give_way();
    else if (waited >= 0)
        yield();
    else
        return false;
    return true;
}

void progress_test(void)
{
    static struct waiter tester;
    if (progress_poll())
        tester.idle_polls = 0;
    else if (lock_is_wanted())
        lock_give_way();
    else if (time_to_rest(&tester) >= 0)
        yield();
}
