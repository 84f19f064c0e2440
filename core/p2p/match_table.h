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

/* Empty when zeroed. */
struct match_table {
    struct match_entry **buckets;
    int bits;
    size_t rings;
};

void match_table_add(struct match_table *table, struct match_entry *entry);
void match_table_remove(struct match_table *table, struct match_entry *entry);
struct match_entry *match_table_oldest(const struct match_table *table, struct envelope envelope);

/* Forgets the entries and frees the buckets. */
void match_table_clear(struct match_table *table);
