/* Opens, flushes and closes passive-target epochs. */
#include "services/rma/passive.h"

#include "services/rma/epoch_lock.h"
#include "services/rma/packets.h"
#include "services/rma/pending.h"

/* With LOCK_NONE the user has promised that no lock conflicts. */
static void lock_and_open(struct window *window, struct target *target, enum lock_mode mode)
{
    target->is_opening = true;
    window->locks_awaited++;
    if (mode != LOCK_NONE && target->control) {
        epoch_lock_take(window, target, mode);
    } else if (mode != LOCK_NONE) {
        packets_ask(window, target, NOTICE_LOCK, mode);
        pending_await(window, target);
    }
    window->locks_awaited--;
    target->is_opening = false;
    target->held = mode;
    epoch_open(window, target);
    progress_notify();
}

void passive_open_on_demand(struct window *window, struct target *target)
{
    if (target->is_opening) {
        struct window_wait wait = {.window = window, .what = "the lock", .target = target};
        while (target->is_opening)
            window_wait_step(&wait);
        window_wait_end(&wait);
    }
    if (!target->is_open)
        lock_and_open(window, target,
                      window->epoch == EPOCH_LOCK_ALL ? window->mode_for_all : LOCK_NONE);
}

/* The target's answer is left pending. An unlock that nobody awaited would not be nudged along. */
static void unlock_and_close(struct window *window, struct target *target)
{
    epoch_close(target);
    if (target->held != LOCK_NONE && target->control)
        epoch_lock_release(window, target, target->held);
    else if (target->held != LOCK_NONE)
        packets_ask(window, target, NOTICE_UNLOCK, target->held);
}

static int end_call(struct window *window)
{
    if (epoch_poll_is_due(window))
        epoch_poll(window);
    return window->refused_by ? pending_report(window) : MPI_SUCCESS;
}

int passive_lock(int type, int rank, int assertion, struct window *window)
{
    if (type != MPI_LOCK_EXCLUSIVE && type != MPI_LOCK_SHARED)
        return error_raise(MPI_ERR_LOCKTYPE,
                           "lock_type is %d, not MPI_LOCK_EXCLUSIVE or MPI_LOCK_SHARED", type);
    TRY(epoch_check_assertion(assertion));
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct target *target;
    TRY(window_find_target(window, rank, &target));
    if (window->epoch != EPOCH_LOCK)
        TRY(epoch_check_ended(window));
    if (target->is_open || target->is_opening)
        return error_raise(MPI_ERR_RMA_SYNC, "this process has already locked rank %d", rank);
    window->epoch = EPOCH_LOCK;
    enum lock_mode mode = type == MPI_LOCK_SHARED ? LOCK_SHARED : LOCK_EXCLUSIVE;
    lock_and_open(window, target, assertion & MPI_MODE_NOCHECK ? LOCK_NONE : mode);
    return MPI_SUCCESS;
}

int passive_unlock(int rank, struct window *window)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct target *target;
    TRY(window_find_target(window, rank, &target));
    if (window->epoch != EPOCH_LOCK || !target->is_open)
        return error_raise(MPI_ERR_RMA_SYNC, "MPI_Win_lock has not been called for rank %d", rank);
    /* An unlock by notice follows the packets that wrote, and its answer confirms them. */
    if (target->held != LOCK_NONE && !target->control)
        pending_await(window, target);
    else
        epoch_complete(window, target);
    unlock_and_close(window, target);
    if (LIST_EMPTY(&window->open) && !window->locks_awaited)
        window->epoch = EPOCH_NONE;
    pending_await(window, target);
    return end_call(window);
}

/* Neighbours are locked now, since the program may load and store there. The others are locked at
 * their first use, so that this call costs no message and no connection. */
int passive_lock_all(int assertion, struct window *window)
{
    TRY(epoch_check_assertion(assertion));
    TRY(epoch_check_ended(window));
    window->epoch = EPOCH_LOCK_ALL;
    window->mode_for_all = assertion & MPI_MODE_NOCHECK ? LOCK_NONE : LOCK_SHARED_AT_ONCE;
    for (int place = 0; place < window->neighbour_count; place++)
        passive_open_on_demand(window, window_neighbour(window, place));
    return MPI_SUCCESS;
}

int passive_unlock_all(struct window *window)
{
    if (window->epoch != EPOCH_LOCK_ALL)
        return error_raise(MPI_ERR_RMA_SYNC, "MPI_Win_lock_all has not been called");
    epoch_complete(window, NULL);
    while (!LIST_EMPTY(&window->open))
        unlock_and_close(window, LIST_FIRST(&window->open));
    window->epoch = EPOCH_NONE;
    pending_await(window, NULL);
    return end_call(window);
}

static int flush(enum flush_depth depth, struct window *window, struct target *target)
{
    if (window->epoch < EPOCH_LOCK)
        return error_raise(MPI_ERR_RMA_SYNC, "a flush needs MPI_Win_lock or MPI_Win_lock_all");
    if (target && !target->is_open)
        TRY(epoch_check_access(window, target));
    if (depth == FLUSH_REMOTE)
        epoch_complete(window, target);
    else
        pending_await(window, target);
    return end_call(window);
}

int passive_flush(enum flush_depth depth, int rank, struct window *window)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct target *target;
    TRY(window_find_target(window, rank, &target));
    return flush(depth, window, target);
}

int passive_flush_all(enum flush_depth depth, struct window *window)
{
    return flush(depth, window, NULL);
}

int passive_sync(struct window *window)
{
    if (epoch_poll_is_due(window))
        epoch_poll(window);
    window->has_stored = true; /* the program may have */
    epoch_complete_mapped(window);
    return MPI_SUCCESS;
}
