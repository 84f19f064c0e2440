/* The match table's rarer operations. */
#include "core/p2p/match_table.h"

#include "core/base/memory.h"

enum {
    FIRST_BUCKETS = 256
};

void match_table_grow(struct match_table *table)
{
    struct match_table old = *table;
    size_t count = old.buckets ? 4 * old.most_rings : FIRST_BUCKETS;
    table->buckets = memory_zeroed(count, sizeof(void *));
    table->most_rings = count / 2;
    table->shift = 64 - __builtin_ctzll(count);
    for (size_t i = 0; i < 2 * old.most_rings; i++) {
        struct match_entry *next;
        for (struct match_entry *entry = old.buckets[i]; entry; entry = next) {
            struct match_entry **bucket = match_table_bucket(table, &entry->envelope);
            next = entry->chain;
            entry->chain = *bucket;
            *bucket = entry;
        }
    }
    free(old.buckets);
}

void match_table_remove(struct match_table *table, struct match_entry *entry)
{
    match_table_unlink(table, match_table_link(table, &entry->envelope), entry);
}

struct match_entry *match_table_oldest(const struct match_table *table, struct envelope envelope)
{
    return table->rings ? *match_table_link(table, &envelope) : NULL;
}

void match_table_clear(struct match_table *table)
{
    free(table->buckets);
    *table = (struct match_table){0};
}
