/* Checks, opens and completes access epochs. */
#include "services/rma/epoch.h"

#include "services/rma/packets.h"
#include "services/rma/pending.h"

enum {
    CALLS_PER_POLL = 1024,
    CALLS_PER_NEEDED_POLL = 4, /* if others may be waiting for our answer or our CPU */
};

int epoch_check_assertion(int assertion)
{
    if (assertion & ~(MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE |
                      MPI_MODE_NOSUCCEED))
        return error_raise(MPI_ERR_ASSERT, "assert (%#x) has bits that are no assertion",
                           assertion);
    return MPI_SUCCESS;
}

int epoch_refuse(const struct window *window)
{
    static const char *const states[] = {
        [EPOCH_NONE] = "no access epoch is open",
        [EPOCH_FENCE] = "the window is in an epoch that MPI_Win_fence has to end",
        [EPOCH_GROUP] = "the window is in an epoch that MPI_Win_complete has to end",
        [EPOCH_LOCK] = "the window is in an epoch that MPI_Win_unlock has to end",
        [EPOCH_LOCK_ALL] = "the window is in an epoch that MPI_Win_unlock_all has to end",
    };
    return error_raise(MPI_ERR_RMA_SYNC, "%s", states[window->epoch]);
}

int epoch_check_ended(const struct window *window)
{
    if (window->epoch == EPOCH_NONE || (window->epoch == EPOCH_FENCE && LIST_EMPTY(&window->open)))
        return MPI_SUCCESS;
    return epoch_refuse(window);
}

int epoch_check_access(const struct window *window, const struct target *target)
{
    if (window->epoch == EPOCH_FENCE || window->epoch == EPOCH_LOCK_ALL)
        return MPI_SUCCESS;
    if (window->epoch == EPOCH_NONE)
        return error_raise(MPI_ERR_RMA_SYNC, "no access epoch is open; call MPI_Win_fence, "
                                             "MPI_Win_start or MPI_Win_lock first");
    return error_raise(MPI_ERR_RMA_SYNC, "rank %d is not %s", target->rank,
                       window->epoch == EPOCH_LOCK ? "locked" : "in the group of MPI_Win_start");
}

void epoch_open(struct window *window, struct target *target)
{
    target->is_open = true;
    target->reach = target->is_mapped ? target->size + 1 : 0;
    target->flushes_directly = target->is_mapped && window->epoch >= EPOCH_LOCK;
    LIST_INSERT_HEAD(&window->open, target, open_link);
}

void epoch_close(struct target *target)
{
    target->is_open = false;
    target->reach = 0;
    target->flushes_directly = false;
    LIST_REMOVE(target, open_link);
}

void epoch_complete(struct window *window, struct target *target)
{
    epoch_complete_mapped(window);
    if (target && target->is_dirty)
        packets_ask(window, target, NOTICE_FLUSH, LOCK_NONE);
    while (!target && !LIST_EMPTY(&window->dirty))
        packets_ask(window, LIST_FIRST(&window->dirty), NOTICE_FLUSH, LOCK_NONE);
    pending_await(window, target);
}

void epoch_poll(struct window *window)
{
    bool is_all_mapped = window->is_shared && window->neighbour_count == window->size;
    window->calls_until_poll =
        is_all_mapped && !job.crowded ? CALLS_PER_POLL : CALLS_PER_NEEDED_POLL;
    progress_test();
}
