/* Registered user memory, and the cache that keeps it registered between uses. An entry is served
 * only while the monitor vouches for its pages; other memory is registered for each use.
 * Guarded by the library lock. */
#pragma once

#include "core/transport.h"
#include "transports/verbs/monitor.h"
#include "transports/verbs/rails.h"

#include <sys/queue.h>

enum {
    /* Smaller regions are registered on the first rail alone. */
    STRIPE_FROM_BYTES = 128 * 1024
};

/* Its region_key holds the remote key for each rail, and then their number. */
struct region {
    struct range range; /* the user's bytes, never widened */
    unsigned flags;     /* enum ibv_access_flags */
    int users;
    bool cached;
    long stamp; /* from unreported_stamp, if cached */
    int rail_count;
    struct ibv_mr *keys[MAX_RAILS];
    TAILQ_ENTRY(region) idle_link;
};

extern HIDDEN struct region_counts {
    uint64_t hits;
    uint64_t misses;
    uint64_t doubts; /* misses that only a page fault caused */
    uint64_t evictions;
    uint64_t refusals;
} region_counts;

void regions_set_up(void);
struct region *regions_acquire(void *address, size_t bytes, unsigned access,
                               struct region_key *key);
void regions_release(struct region *region);

/* Unpins the entry that has been idle longest. Returns whether there was one. */
bool regions_evict_oldest(void);
void regions_tear_down(void);
