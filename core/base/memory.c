/* Allocation that succeeds or ends the job. */
#include "core/base/memory.h"

#include "core/base/log.h"

static void *checked(void *block, size_t count, size_t size)
{
    if (!block)
        log_fatal("out of memory: cannot allocate %zu x %zu bytes", count, size);
    return block;
}

void *memory_allocate(size_t bytes)
{
    return checked(malloc(bytes ? bytes : 1), 1, bytes);
}

void *memory_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size), count, size);
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, count ? count : 1, size), count, size);
}

void *memory_duplicate(const void *block, size_t bytes)
{
    void *copy = memory_allocate(bytes);
    memory_copy(copy, block, bytes);
    return copy;
}

char *memory_string(const char *text)
{
    return memory_duplicate(text, strlen(text) + 1);
}
