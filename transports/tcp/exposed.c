/* A table of exposed memory. A key holds an index and a serial number, so a stale one fails. */
#include "transports/tcp/exposed.h"

#include "core/base/memory.h"

struct exposure {
    char *start;
    size_t bytes;
    unsigned access;
    uint32_t index;
    uint32_t serial;
    struct exposure *next_free;
};

static struct exposure **table;
static uint32_t count;
static struct exposure *first_free;

static void grow(void)
{
    uint32_t larger = count ? 2 * count : 16;
    table = memory_resize(table, larger, sizeof(struct exposure *));
    for (; count < larger; count++) {
        table[count] = memory_allocate(sizeof **table);
        *table[count] = (struct exposure){.index = count, .next_free = first_free};
        first_free = table[count];
    }
}

struct region *exposed_acquire(void *address, size_t bytes, unsigned access, struct region_key *key)
{
    if (!first_free)
        grow();
    struct exposure *exposure = first_free;
    first_free = exposure->next_free;
    exposure->start = address;
    exposure->bytes = bytes;
    exposure->access = access;
    *key = (struct region_key){{exposure->index, ++exposure->serial}};
    return (struct region *)exposure;
}

void exposed_release(struct region *region)
{
    struct exposure *exposure = (struct exposure *)region;
    exposure->access = 0;
    exposure->next_free = first_free;
    first_free = exposure;
}

char *exposed_find(struct region_key key, uint64_t address, uint64_t bytes, unsigned access)
{
    const struct exposure *exposure = key.words[0] < count ? table[key.words[0]] : NULL;
    if (!exposure || exposure->serial != key.words[1] || !(exposure->access & access))
        return NULL;
    uint64_t offset = address - (uintptr_t)exposure->start;
    bool inside = offset <= exposure->bytes && bytes <= exposure->bytes - offset;
    return inside ? exposure->start + offset : NULL;
}

void exposed_tear_down(void)
{
    while (count)
        free(table[--count]);
    free(table);
    table = NULL;
    first_free = NULL;
}
