/* Deferred tasks, and the helper thread's share of the progress. */
#include "core/p2p/progress.h"

#include "core/base/clock.h"
#include "core/base/helper.h"
#include "core/p2p/peer.h"

enum {
    FIRST_TICK = MILLISECOND,
    LONGEST_BUSY_TICK = 8 * MILLISECOND, /* while the application polls by itself */
    LONGEST_IDLE_TICK = 64 * MILLISECOND,
    HELPER_PATIENCE = 50 * MICROSECOND, /* the gap that it waits out within a transfer */
};

struct progress progress = {.tasks = STAILQ_HEAD_INITIALIZER(progress.tasks)};

static const struct transport *transports[PROGRESS_MAX_TRANSPORTS];
static int transport_count;
static int tasks_queued;

/* The helper's own. */
static bool poll_requested;
static unsigned rounds_seen;
static int64_t tick_delay;

void progress_add_transport(const struct transport *transport)
{
    progress.polls[transport_count] = transport->poll;
    transports[transport_count++] = transport;
}

void progress_arm_transports(void)
{
    for (int i = 0; i < transport_count; i++) {
        if (transports[i]->arm)
            transports[i]->arm();
    }
}

bool progress_is_quiet(void)
{
    for (int i = 0; i < transport_count; i++) {
        if (transports[i]->busy && transports[i]->busy())
            return false;
    }
    return tasks_queued == 0;
}

void progress_defer(struct task *task)
{
    if (task->queued)
        return;
    task->queued = true;
    tasks_queued++;
    STAILQ_INSERT_TAIL(&progress.tasks, task, link);
    progress_expect_work();
}

void progress_cancel(struct task *task)
{
    if (!task->queued)
        return;
    task->queued = false;
    tasks_queued--;
    STAILQ_REMOVE(&progress.tasks, task, task, link);
}

/* A task may release the lock, so the queue is read afresh for each. */
int progress_run_tasks(void)
{
    int events = 0;
    for (int turns = tasks_queued; turns > 0 && tasks_queued > 0; turns--) {
        struct task *task = STAILQ_FIRST(&progress.tasks);
        progress_cancel(task);
        if (task->calls_user && this_thread.is_helper) {
            progress_defer(task);
            progress_notify();
        } else {
            events += task->run(task);
        }
    }
    return events;
}

/* Polls for as long as things move, or until the application comes back. */
static bool poll_for_application(void)
{
    int64_t last_event = 0;
    do {
        if (progress_poll_transports() + progress_run_tasks()) {
            last_event = clock_nanoseconds();
            progress_notify();
        }
    } while (last_event && !lock_is_wanted() && clock_nanoseconds() - last_event < HELPER_PATIENCE);
    return last_event != 0;
}

static int64_t tick(void)
{
    unsigned rounds = atomic_load_explicit(&progress.rounds, memory_order_relaxed);
    bool application_polls = rounds != rounds_seen && !poll_requested;
    rounds_seen = rounds;
    poll_requested = false;
    if (application_polls)
        return tick_delay = min64(max64(2 * tick_delay, FIRST_TICK), LONGEST_BUSY_TICK);

    lock_acquire();
    bool moved = poll_for_application();
    bool interrupted = lock_is_wanted();
    peers_nudge_awaited();
    bool goes_on = interrupted || progress.unfinished || !progress_is_quiet();
    progress.helper_ticking = goes_on;
    lock_release();

    tick_delay = moved ? FIRST_TICK : min64(max64(2 * tick_delay, FIRST_TICK), LONGEST_IDLE_TICK);
    if (!goes_on)
        tick_delay = 0;
    return tick_delay;
}

void progress_start_ticking(void)
{
    progress.helper_ticking = true;
    if (this_thread.is_helper) {
        helper_wake();
        return;
    }
    /* The first tick comes at once, and must find the application active. */
    atomic_fetch_add_explicit(&progress.rounds, 1, memory_order_relaxed);
    helper_wake();
}

/* Even a woken caller may return before it has seen everything, so a later tick follows. */
void progress_request(void)
{
    if (doorbell_wake(own_doorbell))
        rounds_seen = atomic_load_explicit(&progress.rounds, memory_order_relaxed) - 1;
    else
        poll_requested = true;
    helper_wake();
}

void progress_set_up(void)
{
    helper_start(tick);
}

void progress_drain(void)
{
    struct waiter waiter = {0};
    while (progress_poll() || !progress_is_quiet()) {
        /* Nothing rings when a transport stops being busy, so look again before each idle step. */
        if (!progress_is_quiet())
            progress_idle(&waiter);
    }
}

void progress_tear_down(void)
{
    lock_release();
    helper_stop();
    lock_acquire();
    transport_count = 0;
    tasks_queued = 0;
    progress = (struct progress){.tasks = STAILQ_HEAD_INITIALIZER(progress.tasks)};
}
