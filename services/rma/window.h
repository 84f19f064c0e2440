/* The window object, and what a process knows of each member as a target. Guarded by the library
 * lock, but for `struct control`, which the members on one node (the neighbours) share. */
#pragma once

#include "core/objects/info.h"
#include "core/p2p/request.h"

/* The lock of MPI_Win_lock: a reader-writer word behind a turnstile that keeps claims in order. */
struct epoch_lock {
    atomic_uint holders;
    atomic_uint next_ticket;
    atomic_uint turn;
    atomic_int waiting; /* claims that have not been granted */
};

/* How a neighbour's memory is being accumulated into; see update.h. */
enum updates {
    UPDATES_BY_ATOMICS, /* and only so, until now */
    UPDATES_MIXED,
    UPDATES_EXCLUSIVE, /* one process runs a loop */
};

/* One neighbour's words. Those with different writers lie on different pairs of cache lines. */
struct control {
    _Alignas(2 * CACHE_LINE) struct epoch_lock lock;
    _Alignas(2 * CACHE_LINE) atomic_uchar updates;   /* an enum updates */
    _Alignas(2 * CACHE_LINE) atomic_uint atomics_on; /* the rank, plus one, that it works on */
    _Alignas(2 * CACHE_LINE) atomic_int sleepers;    /* its threads that want a packet to wake */
    atomic_bool has_claims;                          /* it waits for its lock on others' behalf */
    int64_t padding;                                 /* before its memory, for alignment */
    _Alignas(2 * CACHE_LINE) atomic_uint fences[31]; /* the latest to reach each round */
    _Alignas(2 * CACHE_LINE) atomic_int completions; /* of its exposure epoch */
    atomic_bool posted[];                            /* by each neighbour, to this one */
};

enum epoch {
    EPOCH_NONE,
    EPOCH_FENCE,
    EPOCH_GROUP,
    EPOCH_LOCK,
    EPOCH_LOCK_ALL,
};

enum lock_mode {
    LOCK_NONE,
    LOCK_EXCLUSIVE,
    LOCK_SHARED,
    LOCK_SHARED_AT_ONCE, /* passes the turnstile, so that claims in any order cannot deadlock */
};

/* How a transport reaches a member's memory. */
struct remote_memory {
    uint64_t is_reachable;
    uint64_t base; /* what offsets count from */
    struct region_key key;
};

/* A range of this process's memory, and its registration with each transport that has asked. */
struct exposure {
    uintptr_t start;
    uintptr_t end;
    struct registration {
        const struct transport *transport;
        struct region *region;
        struct region_key key;
    } registrations[PROGRESS_MAX_TRANSPORTS];
};

TAILQ_HEAD(pending_list, pending);

struct target {
    /* The size plus one while the memory is mapped and open to access, and otherwise 0. So one
     * comparison checks all three. */
    uint64_t reach;
    uint64_t disp_unit;
    char *memory;
    struct control *control; /* of a neighbour, and only of one */
    bool flushes_directly;   /* it is mapped, and open in a passive epoch */
    bool is_mapped;
    bool is_open;
    bool is_opening;  /* a thread waits for its lock */
    bool is_dirty;    /* packets have written to it since the last request for an answer */
    bool has_posted;  /* if it is no neighbour */
    bool was_refused; /* as an origin: a write of its own missed our attached memory */
    bool knows_remote;
    enum lock_mode held;
    int rank;
    int neighbour;   /* its place among them */
    uint32_t handle; /* of the window, in that process */
    int64_t size;
    int64_t awaited_bytes;
    struct remote_memory remote;
    struct pending_list pending;
    LIST_ENTRY(target) open_link;
    LIST_ENTRY(target) dirty_link;
};

struct window {
    struct object object;
    struct target *targets;
    int size;
    int calls_until_poll;
    bool has_stored; /* to mapped memory, since the last memory fence */
    struct control *control;

    struct comm *comm;
    int flavor;
    bool is_shared; /* some memory here is mapped by more than its owner */
    struct info *hints;

    int *neighbours; /* their ranks, this process among them */
    int neighbour_count;
    void *segment;
    size_t segment_bytes;

    enum epoch epoch; /* of access */
    LIST_HEAD(, target) open;
    int locks_awaited;
    enum lock_mode mode_for_all; /* of MPI_Win_lock_all */
    unsigned fences;
    bool is_exposed;
    int origin_count;           /* of the exposure epoch */
    TAILQ_HEAD(, claim) claims; /* on our lock, by members on other nodes */

    LIST_HEAD(, target) dirty;
    struct pending_list pending;
    uint64_t operations;       /* that have ever been pending */
    struct target *refused_by; /* until a synchronization call reports it */

    struct exposure exposure;
    struct exposure *attachments; /* of a dynamic window, by address */
    int attachment_count;
};

static inline struct target *window_self(const struct window *window)
{
    return &window->targets[window->comm->rank];
}

static inline struct target *window_neighbour(const struct window *window, int place)
{
    return &window->targets[window->neighbours[place]];
}

static inline struct peer *window_peer(const struct window *window, const struct target *target)
{
    return peer_at(group_peer_index(window->comm->group, target->rank));
}

/* MPI_ERR_RANK unless it is a member's. */
int window_find_target(struct window *window, int rank, struct target **target);

/* Collective: fails on all members if `error` is set on any. */
int window_agree(struct window *window, int error);

int window_create(void *base, int64_t size, int64_t disp_unit, struct info *hints,
                  struct comm *comm, struct window **window);
int window_allocate(int flavor, int64_t size, int64_t disp_unit, struct info *hints,
                    struct comm *comm, void **base, struct window **window);
int window_create_dynamic(struct info *hints, struct comm *comm, struct window **window);
int window_free(struct window **window);

int window_get_group(struct window *window, struct group **group);
int window_set_info(struct window *window, struct info *hints);
int window_get_info(struct window *window, struct info **hints);
int window_shared_query(struct window *window, int rank, int64_t *size, int64_t *disp_unit,
                        void **base);
