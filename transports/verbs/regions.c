/* The registration cache. Entries may overlap: merging them would pin pages outside the live
 * buffer, which another thread may be discarding at that moment. */
#include "transports/verbs/regions.h"

#include "core/base/memory.h"
#include "core/base/settings.h"
#include "transports/verbs/allowance.h"
#include "transports/verbs/unreported.h"

#include <errno.h>
#include <unistd.h>

_Static_assert(sizeof(struct region_key) == (MAX_RAILS + 1) * sizeof(uint32_t), "one key a rail");

struct region_counts region_counts;

static struct region **entries; /* by start address */
static int entry_count;
static uintptr_t longest;                                        /* no entry is longer */
static TAILQ_HEAD(, region) idle = TAILQ_HEAD_INITIALIZER(idle); /* least recently used first */
static int64_t idle_bytes;
static int64_t room_in_use; /* bytes that may yet be in use, and leave room for the queue pairs */
static bool may_cache;

static int64_t size_of(const struct region *region)
{
    return (int64_t)(region->range.end - region->range.start);
}

static int64_t pinned_bytes(struct range range)
{
    uintptr_t page = getpagesize();
    return (int64_t)(round_up(range.end, page) - (range.start & -page));
}

/* The number of entries that start at or below this address. */
static int count_up_to(uintptr_t address)
{
    int low = 0;
    int high = entry_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (entries[middle]->range.start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void destroy(struct region *region)
{
    for (int i = 0; i < region->rail_count; i++)
        ibv_dereg_mr(region->keys[i]);
    free(region);
}

static void leave_idle(struct region *region)
{
    TAILQ_REMOVE(&idle, region, idle_link);
    idle_bytes -= size_of(region);
}

/* One that is in use lives on outside the cache, until its release. */
static void remove_entry(int index)
{
    struct region *region = entries[index];
    entry_count--;
    memmove(entries + index, entries + index + 1, (entry_count - index) * sizeof(struct region *));
    region->cached = false;
    if (!region->users) {
        leave_idle(region);
        destroy(region);
    }
}

bool regions_evict_oldest(void)
{
    const struct region *oldest = TAILQ_FIRST(&idle);
    if (!oldest)
        return false;
    int index = count_up_to(oldest->range.start) - 1;
    while (entries[index] != oldest)
        index--;
    remove_entry(index);
    region_counts.evictions++;
    return true;
}

static void forget(struct range changed)
{
    for (int i = count_up_to(changed.end - 1) - 1; i >= 0; i--) {
        if (entries[i]->range.start + longest <= changed.start)
            break;
        if (entries[i]->range.end > changed.start)
            remove_entry(i);
    }
}

/* Where libibverbs protects pinned pages from fork, a child would lack those of idle entries. */
void regions_set_up(void)
{
    room_in_use = allowance_for(SHARE_REGIONS_IN_USE) / rail_count;
    may_cache = settings.verbs_cache_entries && ibv_is_fork_initialized() == IBV_FORK_UNNEEDED;
    monitor_set_up(forget);
    unreported_set_up();
}

static struct region *find(struct range range, unsigned flags)
{
    for (int i = count_up_to(range.start) - 1; i >= 0; i--) {
        struct region *region = entries[i];
        if (region->range.start + longest < range.end)
            break;
        if (region->range.end >= range.end && (region->flags & flags) == flags)
            return region;
    }
    return NULL;
}

/* Confirming may remove entries, so it looks twice. */
static struct region *find_current(struct range range, unsigned flags)
{
    if (!find(range, flags))
        return NULL;
    bool is_settled = monitor_confirm(range);
    struct region *region = find(range, flags);
    bool is_doubted = is_settled && region && unreported_may_have_replaced(range, region->stamp);
    if (is_settled && !is_doubted)
        return region;
    region_counts.doubts += is_doubted;
    forget(range);
    return NULL;
}

static void insert(struct region *region)
{
    for (int i = count_up_to(region->range.end - 1) - 1; i >= 0; i--) {
        if (entries[i]->range.start < region->range.start)
            break;
        bool covered = entries[i]->range.end <= region->range.end;
        if (covered && !(entries[i]->flags & ~region->flags))
            remove_entry(i);
    }
    if (entry_count == settings.verbs_cache_entries && !regions_evict_oldest())
        return;
    if (!entries)
        entries = memory_zeroed(settings.verbs_cache_entries, sizeof(struct region *));
    int index = count_up_to(region->range.start);
    memmove(entries + index + 1, entries + index, (entry_count - index) * sizeof(struct region *));
    entries[index] = region;
    entry_count++;
    longest = max64((int64_t)longest, size_of(region));
    region->cached = true;
    region->stamp = unreported_stamp();
}

/* Peers may poll memory that others write, so only the rest gets relaxed ordering. */
static struct ibv_mr *pin(struct rail *rail, void *address, size_t bytes, unsigned flags)
{
    if (!(flags & IBV_ACCESS_REMOTE_WRITE))
        flags |= IBV_ACCESS_RELAXED_ORDERING;
    return ibv_reg_mr(rail->pd, address, bytes, flags);
}

static struct region *create(void *address, size_t bytes, unsigned flags)
{
    struct ibv_mr *first;
    do
        first = pin(rails, address, bytes, flags);
    while (!first && errno == ENOMEM && regions_evict_oldest());
    if (!first)
        return NULL;
    struct region *region = memory_allocate(sizeof *region);
    *region = (struct region){.range = {(uintptr_t)address, (uintptr_t)address + bytes},
                              .flags = flags,
                              .rail_count = 1,
                              .keys = {first}};
    for (int i = 1; i < rail_count && bytes >= STRIPE_FROM_BYTES; i++) {
        region->keys[i] = pin(&rails[i], address, bytes, flags);
        if (!region->keys[i])
            break;
        region->rail_count++;
    }
    return region;
}

static unsigned flags_for(unsigned access)
{
    return (access & REGION_READ ? IBV_ACCESS_REMOTE_READ : 0) |
           (access & REGION_WRITE ? IBV_ACCESS_REMOTE_WRITE : 0) |
           (access & (REGION_WRITE | REGION_SINK) ? IBV_ACCESS_LOCAL_WRITE : 0);
}

/* Only a pin for writing is cached, since any other may hold a page that a later store replaces. */
static struct region *register_anew(void *address, size_t bytes, unsigned flags)
{
    struct range range = {(uintptr_t)address, (uintptr_t)address + bytes};
    bool watched = may_cache && monitor_watch(range);
    struct region *region =
        create(address, bytes, watched ? flags | IBV_ACCESS_LOCAL_WRITE : flags);
    if (region && watched)
        insert(region);
    else if (!region && watched && errno != ENOMEM && !(flags & IBV_ACCESS_LOCAL_WRITE))
        region = create(address, bytes, flags);
    return region;
}

struct region *regions_acquire(void *address, size_t bytes, unsigned access, struct region_key *key)
{
    if (!bytes)
        return NULL;
    struct range range = {(uintptr_t)address, (uintptr_t)address + bytes};
    unsigned flags = flags_for(access);
    struct region *region = find_current(range, flags);
    bool adds_use = !region || !region->users;
    if (adds_use && pinned_bytes(region ? region->range : range) > room_in_use) {
        region = NULL;
    } else if (region) {
        region_counts.hits++;
        if (!region->users)
            leave_idle(region);
    } else {
        region_counts.misses++;
        region = register_anew(address, bytes, flags);
    }
    if (!region) {
        region_counts.refusals++;
        return NULL;
    }
    if (!region->users++)
        room_in_use -= pinned_bytes(region->range);
    *key = (struct region_key){.words[MAX_RAILS] = region->rail_count};
    for (int i = 0; i < region->rail_count; i++)
        key->words[i] = region->keys[i]->rkey;
    return region;
}

/* A window's memory stops taking writes when it is freed, so that access is never kept. */
void regions_release(struct region *region)
{
    if (--region->users)
        return;
    room_in_use += pinned_bytes(region->range);
    if (!region->cached) {
        destroy(region);
        return;
    }
    TAILQ_INSERT_TAIL(&idle, region, idle_link);
    idle_bytes += size_of(region);
    if (region->flags & IBV_ACCESS_REMOTE_WRITE)
        forget(region->range);
    while (idle_bytes > settings.verbs_cache_bytes)
        regions_evict_oldest();
}

void regions_tear_down(void)
{
    forget((struct range){0, UINTPTR_MAX});
    monitor_stop();
    free(entries);
    entries = NULL;
    longest = 0;
}
