/* Memory that the user asks MPI for. */
#pragma once

#include "core/objects/info.h"

int user_memory_allocate(int64_t size, struct info *hints, void **base);
int user_memory_free(void *base);

/* Blocks that were not freed stay usable, and a leak checker sees them as the program's. */
void user_memory_tear_down(void);
