/* Neighbours signal each other through their control words, and other members by notices. */
#include "services/rma/active.h"

#include "collectives/collectives.h"
#include "services/rma/packets.h"
#include "services/rma/pending.h"

int active_check_unexposed(const struct window *window)
{
    if (window->is_exposed)
        return error_raise(MPI_ERR_RMA_SYNC,
                           "the window is in an epoch that MPI_Win_wait has to end");
    return MPI_SUCCESS;
}

/* A dissemination barrier. A neighbour can be one fence ahead, and no more. */
static void meet_neighbours(struct window *window)
{
    unsigned previous = window->fences++;
    struct window_wait wait = {.window = window, .what = "the other ranks' fence"};
    for (int round = 0; 1 << round < window->size; round++) {
        struct target *next = &window->targets[(window->comm->rank + (1 << round)) % window->size];
        atomic_store_explicit(&next->control->fences[round], previous + 1, memory_order_release);
        window_wake(window, next);
        while (atomic_load(&window->control->fences[round]) == previous)
            window_wait_step(&wait);
    }
    window_wait_end(&wait);
}

int active_fence(int assertion, struct window *window)
{
    TRY(epoch_check_assertion(assertion));
    TRY(active_check_unexposed(window));
    if (window->epoch > EPOCH_FENCE)
        return epoch_refuse(window);
    window->has_stored = false; /* the barrier orders them */
    epoch_complete(window, NULL);
    while (!LIST_EMPTY(&window->open))
        epoch_close(LIST_FIRST(&window->open));
    if (window->neighbour_count == window->size)
        meet_neighbours(window);
    else
        TRY(coll_barrier(window->comm, COLL_BLOCKING));
    window->epoch = assertion & MPI_MODE_NOSUCCEED ? EPOCH_NONE : EPOCH_FENCE;
    return pending_report(window);
}

static int rank_in_window(struct window *window, const struct group *group, int member)
{
    return group_rank_of(window->comm->group, group_peer_index(group, member));
}

static int check_members(struct window *window, const struct group *group)
{
    for (int member = 0; member < group->size; member++) {
        if (rank_in_window(window, group, member) == MPI_UNDEFINED)
            return error_raise(MPI_ERR_GROUP, "rank %d of the group is not in the window", member);
    }
    return MPI_SUCCESS;
}

int active_post(struct group *group, int assertion, struct window *window)
{
    TRY(epoch_check_assertion(assertion));
    TRY(active_check_unexposed(window));
    TRY(check_members(window, group));
    if (window->epoch == EPOCH_FENCE) {
        TRY(epoch_check_ended(window));
        window->epoch = EPOCH_NONE;
    }
    window->is_exposed = true;
    window->origin_count = group->size;
    for (int member = 0; member < group->size && !(assertion & MPI_MODE_NOCHECK); member++) {
        struct target *origin = &window->targets[rank_in_window(window, group, member)];
        if (origin->control) {
            atomic_store_explicit(&origin->control->posted[window_self(window)->neighbour], true,
                                  memory_order_release);
            window_wake(window, origin);
        } else {
            packets_notify(window, origin, NOTICE_POST);
        }
    }
    return MPI_SUCCESS;
}

/* A target posts again only after our completion, so one flag is enough. */
static bool take_post(struct window *window, struct target *target)
{
    if (!target->control) {
        bool has_posted = target->has_posted;
        target->has_posted = false;
        return has_posted;
    }
    atomic_bool *posted = &window->control->posted[target->neighbour];
    if (!atomic_load(posted))
        return false;
    atomic_store_explicit(posted, false, memory_order_relaxed);
    return true;
}

int active_start(struct group *group, int assertion, struct window *window)
{
    TRY(epoch_check_assertion(assertion));
    TRY(epoch_check_ended(window));
    TRY(check_members(window, group));
    window->epoch = EPOCH_GROUP;
    struct window_wait wait = {.window = window, .what = "MPI_Win_post"};
    object_retain(&group->object);
    for (int member = 0; member < group->size; member++) {
        struct target *target = &window->targets[rank_in_window(window, group, member)];
        wait.target = target;
        while (!(assertion & MPI_MODE_NOCHECK) && !take_post(window, target))
            window_wait_step(&wait);
        epoch_open(window, target);
    }
    object_release(&group->object);
    window_wait_end(&wait);
    return MPI_SUCCESS;
}

/* A notice follows the packets that wrote, so they need no answer unless they can be refused. */
int active_complete(struct window *window)
{
    if (window->epoch != EPOCH_GROUP)
        return error_raise(MPI_ERR_RMA_SYNC, "MPI_Win_start has not been called");
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        epoch_complete(window, NULL);
    pending_await(window, NULL);
    for (struct target *target; (target = LIST_FIRST(&window->open));) {
        if (target->control && !target->is_dirty) {
            atomic_fetch_add(&target->control->completions, 1);
            window_wake(window, target);
        } else {
            packets_mark_clean(target);
            packets_notify(window, target, NOTICE_COMPLETE);
        }
        epoch_close(target);
    }
    window->epoch = EPOCH_NONE;
    return pending_report(window);
}

static int check_exposed(const struct window *window)
{
    if (!window->is_exposed)
        return error_raise(MPI_ERR_RMA_SYNC, "MPI_Win_post has not been called");
    return MPI_SUCCESS;
}

static bool try_to_end_exposure(struct window *window)
{
    if (atomic_load(&window->control->completions) < window->origin_count)
        return false;
    atomic_fetch_sub(&window->control->completions, window->origin_count);
    window->is_exposed = false;
    return true;
}

int active_wait(struct window *window)
{
    TRY(check_exposed(window));
    struct window_wait wait = {.window = window, .what = "MPI_Win_complete"};
    while (!try_to_end_exposure(window))
        window_wait_step(&wait);
    window_wait_end(&wait);
    return MPI_SUCCESS;
}

int active_test(struct window *window, int *flag)
{
    TRY(check_exposed(window));
    *flag = try_to_end_exposure(window);
    if (!*flag) {
        progress_test();
        *flag = try_to_end_exposure(window);
    }
    return MPI_SUCCESS;
}
