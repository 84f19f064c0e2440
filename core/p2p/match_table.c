/* Chained hashing, in which a chain links only the oldest entry of each envelope. */
#include "core/p2p/match_table.h"

#include "core/base/memory.h"

static struct match_entry **bucket_of(const struct match_table *table, struct envelope envelope)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t sender = (envelope.context * golden >> 16) + ((uint64_t)envelope.source << 32);
    return &table->buckets[(sender + (uint32_t)envelope.tag) * golden >> (64 - table->bits)];
}

/* The link that points at the envelope's ring, or the NULL at the end of its chain. */
static struct match_entry **link_to(const struct match_table *table, struct envelope envelope)
{
    struct match_entry **link = bucket_of(table, envelope);
    while (*link && !envelope_equal(&(*link)->envelope, &envelope))
        link = &(*link)->chain;
    return link;
}

static NOINLINE void grow(struct match_table *table)
{
    struct match_table old = *table;
    table->bits = old.buckets ? old.bits + 1 : 8;
    table->buckets = memory_zeroed((size_t)1 << table->bits, sizeof(void *));
    for (size_t i = 0; old.buckets && i < (size_t)1 << old.bits; i++) {
        struct match_entry *next;
        for (struct match_entry *entry = old.buckets[i]; entry; entry = next) {
            struct match_entry **bucket = bucket_of(table, entry->envelope);
            next = entry->chain;
            entry->chain = *bucket;
            *bucket = entry;
        }
    }
    free(old.buckets);
}

void match_table_add(struct match_table *table, struct match_entry *entry)
{
    if (table->rings >= ((size_t)1 << table->bits) / 2)
        grow(table);
    struct match_entry **link = link_to(table, entry->envelope);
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

void match_table_remove(struct match_table *table, struct match_entry *entry)
{
    struct match_entry **link = link_to(table, entry->envelope);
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

struct match_entry *match_table_oldest(const struct match_table *table, struct envelope envelope)
{
    return table->rings ? *link_to(table, envelope) : NULL;
}

void match_table_clear(struct match_table *table)
{
    free(table->buckets);
    *table = (struct match_table){0};
}
