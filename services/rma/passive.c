/* Neighbours take a target's lock themselves. Other origins ask the target to do it for them. */
#include "services/rma/passive.h"

#include "services/rma/packets.h"
#include "services/rma/pending.h"
#include "services/rma/serve.h"

/* In `holders`. A reader counts itself in and then waits for the writer to leave. */
enum {
    WRITER = 1,
    READER = 2
};

struct claim {
    enum lock_mode mode;
    unsigned ticket;
    bool is_counted; /* among the readers */
    struct peer *origin;
    uint64_t token;
    TAILQ_ENTRY(claim) link;
};

static bool try_lock(struct epoch_lock *lock, enum lock_mode mode)
{
    if (atomic_load(&lock->waiting))
        return false;
    unsigned holders = mode == LOCK_EXCLUSIVE ? 0 : atomic_load(&lock->holders) & ~WRITER;
    return atomic_compare_exchange_strong(&lock->holders, &holders,
                                          holders + (mode == LOCK_EXCLUSIVE ? WRITER : READER));
}

static void claim_begin(struct epoch_lock *lock, struct claim *claim)
{
    atomic_fetch_add(&lock->waiting, 1);
    if (claim->mode != LOCK_SHARED_AT_ONCE)
        claim->ticket = atomic_fetch_add(&lock->next_ticket, 1);
}

/* After success the next claim may be able to go on, so the caller wakes its owner. */
static bool claim_advance(struct epoch_lock *lock, struct claim *claim)
{
    bool has_ticket = claim->mode != LOCK_SHARED_AT_ONCE;
    if (has_ticket && atomic_load(&lock->turn) != claim->ticket)
        return false;
    if (claim->mode == LOCK_EXCLUSIVE) {
        unsigned nobody = 0;
        if (atomic_load(&lock->holders) ||
            !atomic_compare_exchange_strong(&lock->holders, &nobody, WRITER))
            return false;
    } else {
        if (!claim->is_counted)
            atomic_fetch_add(&lock->holders, READER);
        claim->is_counted = true;
        if (atomic_load(&lock->holders) & WRITER)
            return false;
    }
    if (has_ticket)
        atomic_fetch_add(&lock->turn, 1);
    atomic_fetch_sub(&lock->waiting, 1);
    return true;
}

static void wake_neighbours(struct window *window, const struct epoch_lock *lock)
{
    for (int place = 0; place < window->neighbour_count && atomic_load(&lock->waiting); place++)
        window_wake(window, window_neighbour(window, place));
}

/* The owner may be computing while it holds claims for others, hence the nudge. */
static void wake_claimants(struct window *window, struct target *owner)
{
    if (!atomic_load(&owner->control->lock.waiting))
        return;
    if (owner == window_self(window)) {
        passive_grant_claims(window);
    } else if (atomic_load(&owner->control->has_claims)) {
        packets_notify(window, owner, NOTICE_WAKE);
        struct endpoint *endpoint = window_peer(window, owner)->endpoint;
        endpoint->transport->nudge(endpoint);
    }
    wake_neighbours(window, &owner->control->lock);
}

void passive_release(struct window *window, struct target *neighbour, enum lock_mode mode)
{
    atomic_fetch_sub(&neighbour->control->lock.holders, mode == LOCK_EXCLUSIVE ? WRITER : READER);
    wake_claimants(window, neighbour);
}

void passive_grant_claims(struct window *window)
{
    if (TAILQ_EMPTY(&window->claims))
        return;
    struct epoch_lock *lock = &window->control->lock;
    bool granted = false;
    for (struct claim *claim = TAILQ_FIRST(&window->claims), *next; claim; claim = next) {
        next = TAILQ_NEXT(claim, link);
        if (claim_advance(lock, claim)) {
            serve_answer(claim->origin, claim->token, false);
            TAILQ_REMOVE(&window->claims, claim, link);
            free(claim);
            progress_end_operation();
            granted = true;
        }
    }
    if (granted) {
        atomic_store(&window->control->has_claims, !TAILQ_EMPTY(&window->claims));
        wake_neighbours(window, lock);
    }
}

void passive_claim_for(struct window *window, struct peer *origin, uint64_t token,
                       enum lock_mode mode)
{
    if (try_lock(&window->control->lock, mode)) {
        serve_answer(origin, token, false);
        return;
    }
    struct claim *claim = memory_allocate(sizeof *claim);
    *claim = (struct claim){.mode = mode, .origin = origin, .token = token};
    TAILQ_INSERT_TAIL(&window->claims, claim, link);
    atomic_store(&window->control->has_claims, true);
    progress_begin_operation(); /* a wake-up that had to wait for room comes after its nudge */
    claim_begin(&window->control->lock, claim);
    passive_grant_claims(window);
}

void passive_drop_claims(struct window *window)
{
    for (struct claim *claim = TAILQ_FIRST(&window->claims), *next; claim; claim = next) {
        next = TAILQ_NEXT(claim, link);
        free(claim);
        progress_end_operation();
    }
}

static void lock_neighbour(struct window *window, struct target *target, enum lock_mode mode)
{
    struct epoch_lock *lock = &target->control->lock;
    if (try_lock(lock, mode))
        return;
    struct claim claim = {.mode = mode};
    struct window_wait wait = {.window = window, .what = "the lock", .target = target};
    claim_begin(lock, &claim);
    while (!claim_advance(lock, &claim))
        window_wait_step(&wait);
    window_wait_end(&wait);
    wake_claimants(window, target);
}

/* With LOCK_NONE the user has promised that no lock conflicts. */
static void lock_and_open(struct window *window, struct target *target, enum lock_mode mode)
{
    target->is_opening = true;
    window->locks_awaited++;
    if (mode != LOCK_NONE && target->control) {
        lock_neighbour(window, target, mode);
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
        passive_release(window, target, target->held);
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
