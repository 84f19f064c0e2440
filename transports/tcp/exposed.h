/* The memory that peers may read or write over TCP. Guarded by the library lock. */
#pragma once

#include "core/transport.h"

struct region *exposed_acquire(void *address, size_t bytes, unsigned access,
                               struct region_key *key);
void exposed_release(struct region *region);

/* The memory at `address`, or NULL unless the key allows this access to all of it. */
char *exposed_find(struct region_key key, uint64_t address, uint64_t bytes, unsigned access);

void exposed_tear_down(void);
