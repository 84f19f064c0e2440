/* Neighbours take a target's lock themselves. Other origins ask the target to do it for them. */
#include "services/rma/epoch_lock.h"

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
        epoch_lock_grant_claims(window);
    } else if (atomic_load(&owner->control->has_claims)) {
        packets_notify(window, owner, NOTICE_WAKE);
        struct endpoint *endpoint = window_peer(window, owner)->endpoint;
        endpoint->transport->nudge(endpoint);
    }
    wake_neighbours(window, &owner->control->lock);
}

void epoch_lock_release(struct window *window, struct target *neighbour, enum lock_mode mode)
{
    atomic_fetch_sub(&neighbour->control->lock.holders, mode == LOCK_EXCLUSIVE ? WRITER : READER);
    wake_claimants(window, neighbour);
}

void epoch_lock_grant_claims(struct window *window)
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

void epoch_lock_claim_for(struct window *window, struct peer *origin, uint64_t token,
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
    epoch_lock_grant_claims(window);
}

void epoch_lock_take(struct window *window, struct target *target, enum lock_mode mode)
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
