/* Allocation that succeeds or ends the job, and copying. */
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

void *memory_require(void *result)
{
    if (!result)
        log_fatal("out of memory");
    return result;
}

enum {
    PAGE_BYTES = 4096,
    CLOSE_BYTES = 32,
    MOST_STRING_COPY = 1024 * 1024
};

static NOINLINE void copy_by_lines(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, CACHE_LINE);
    for (size_t at = -(uintptr_t)to % CACHE_LINE; at + CACHE_LINE < bytes; at += CACHE_LINE) {
        char line[CACHE_LINE];
        memcpy(line, from + at, CACHE_LINE);
        memcpy(to + at, line, CACHE_LINE);
        __asm__ volatile(""); /* or the compiler may make this loop a memcpy again */
    }
    memcpy(to + bytes - CACHE_LINE, from + bytes - CACHE_LINE, CACHE_LINE);
}

/* For mid-sized blocks memcpy uses a string instruction, which on AMD's Zen 3 is 17 times
 * slower if the target lies a few bytes further into its page than the source. Two arrays from
 * malloc often do. */
void memory_copy_many(void *to, const void *from, size_t bytes)
{
    size_t distance = (uintptr_t)to - (uintptr_t)from;
    size_t lead = distance % PAGE_BYTES;
    if (unlikely(lead > 0 && lead < CLOSE_BYTES) && bytes > MEMORY_STRING_BYTES &&
        bytes < MOST_STRING_COPY && distance >= bytes)
        copy_by_lines(to, from, bytes);
    else
        memcpy(to, from, bytes);
}
