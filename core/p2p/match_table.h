/* A hash table of envelopes that finds the oldest entry with a given one in constant time. */
#pragma once

#include "core/base/compiler.h"
#include "core/p2p/envelope.h"

#include <tern/abi.h>

/* Which fields of a receive's envelope are wild. */
enum {
    WILD_SOURCE = 1,
    WILD_TAG = 2,
    WILD_PATTERNS = 4
};

static inline int envelope_pattern(struct envelope envelope)
{
    return (envelope.source == MPI_ANY_SOURCE) * WILD_SOURCE +
           (envelope.tag == MPI_ANY_TAG) * WILD_TAG;
}

/* The envelope of the receives with this pattern that match a message. */
static inline struct envelope envelope_widen(struct envelope envelope, int pattern)
{
    return (struct envelope){envelope.context,
                             pattern & WILD_SOURCE ? MPI_ANY_SOURCE : envelope.source,
                             pattern & WILD_TAG ? MPI_ANY_TAG : envelope.tag};
}

ALWAYS_INLINE bool envelope_equal(const struct envelope *a, const struct envelope *b)
{
    return __builtin_memcmp(a, b, sizeof *a) == 0;
}

ALWAYS_INLINE bool envelope_matches(struct envelope wanted, struct envelope message)
{
    return wanted.context == message.context &&
           (wanted.source == message.source || wanted.source == MPI_ANY_SOURCE) &&
           (wanted.tag == message.tag || wanted.tag == MPI_ANY_TAG);
}

/* Puts `entry` last in the ring that starts at `first`. */
ALWAYS_INLINE void match_ring_append(struct match_entry *first, struct match_entry *entry)
{
    struct match_entry *last = first->previous;
    entry->next = first;
    entry->previous = last;
    last->next = entry;
    first->previous = entry;
}

ALWAYS_INLINE void match_ring_remove(struct match_entry *entry)
{
    struct match_entry *next = entry->next;
    struct match_entry *previous = entry->previous;
    previous->next = next;
    next->previous = previous;
}

/* Chained hashing, in which a chain links only the oldest entry of each envelope. Empty when
 * zeroed.
 */
struct match_table {
    struct match_entry **buckets;
    size_t rings;
    size_t most_rings; /* half the buckets */
    int shift;         /* leaves of a hash the bits that choose its bucket */
};

ALWAYS_INLINE struct match_entry **match_table_bucket(const struct match_table *table,
                                                      const struct envelope *envelope)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t sender = (envelope->context * golden >> 16) + ((uint64_t)envelope->source << 32);
    return &table->buckets[(sender + (uint32_t)envelope->tag) * golden >> table->shift];
}

/* In a table that has buckets: the link to the envelope's ring, or the NULL that ends its chain. */
ALWAYS_INLINE struct match_entry **match_table_link(const struct match_table *table,
                                                    const struct envelope *envelope)
{
    struct match_entry **link = match_table_bucket(table, envelope);
    while (*link && unlikely(!envelope_equal(&(*link)->envelope, envelope)))
        link = &(*link)->chain;
    return link;
}

void match_table_grow(struct match_table *table);

ALWAYS_INLINE void match_table_add(struct match_table *table, struct match_entry *entry)
{
    if (unlikely(table->rings == table->most_rings))
        match_table_grow(table);
    struct match_entry **link = match_table_link(table, &entry->envelope);
    if (*link) {
        match_ring_append(*link, entry);
        return;
    }
    entry->next = entry;
    entry->previous = entry;
    entry->chain = NULL;
    *link = entry;
    table->rings++;
}

/* Removes an entry of the ring at `link`. */
ALWAYS_INLINE void match_table_unlink(struct match_table *table, struct match_entry **link,
                                      struct match_entry *entry)
{
    if (entry->next == entry) {
        *link = entry->chain;
        table->rings--;
        return;
    }
    if (*link == entry) {
        entry->next->chain = entry->chain;
        *link = entry->next;
    }
    match_ring_remove(entry);
}

void match_table_remove(struct match_table *table, struct match_entry *entry);
struct match_entry *match_table_oldest(const struct match_table *table, struct envelope envelope);

/* Forgets the entries and frees the buckets. */
void match_table_clear(struct match_table *table);
