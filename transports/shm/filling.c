/* Times some of the ordinary copies, and after two slow ones bypasses the cache for a spell. */
#include "transports/shm/filling.h"

#include "core/base/clock.h"
#include "core/base/memory.h"
#include "core/ring.h"

enum {
    LEAST_BYPASSING = 8192, /* its fence costs a trip to memory */
    SPELL_BYTES = 64 * RING_DATA_BYTES,
    COPIES_PER_TIMING = 8,
    COPIES_PER_TRIAL = 256,
};

#if defined(__x86_64__)
#include <emmintrin.h>

static void copy_past_cache(char *room, const char *data, size_t bytes)
{
    size_t lines = bytes & -CACHE_LINE;
    for (size_t at = 0; at < lines; at += CACHE_LINE) {
#pragma GCC unroll 4
        for (size_t part = 0; part < CACHE_LINE; part += sizeof(__m128i))
            _mm_stream_si128((void *)(room + at + part),
                             _mm_loadu_si128((void *)(data + at + part)));
    }
    memory_copy(room + lines, data + lines, bytes - lines);
    _mm_sfence();
}
#else
static void copy_past_cache(char *room, const char *data, size_t bytes)
{
    memcpy(room, data, bytes);
}
#endif

static int64_t cost_since(int64_t start, size_t bytes)
{
    return (clock_nanoseconds() - start) * 65536 / (int64_t)bytes;
}

/* An interruption only ever slows a copy, so a rise is believed by degrees. */
static void time_bypass(struct filling *filling, void *room, const void *data, size_t bytes)
{
    int64_t start = clock_nanoseconds();
    copy_past_cache(room, data, bytes);
    int64_t cost = cost_since(start, bytes);
    int64_t old = filling->bypass_cost;
    filling->bypass_cost = old ? min64(cost, old + old / 8) : cost;
}

/* A bypass makes the reader fetch from memory, so it must win by a margin. */
static void time_ordinary(struct filling *filling, void *room, const void *data, size_t bytes)
{
    int64_t start = clock_nanoseconds();
    memory_copy_many(room, data, bytes);
    bool is_slow = cost_since(start, bytes) > filling->bypass_cost / 4 * 7;
    if (is_slow && filling->was_slow)
        filling->bypass_left = SPELL_BYTES;
    filling->was_slow = is_slow && !filling->was_slow;
}

void filling_copy(struct filling *filling, void *room, const void *data, size_t bytes)
{
    if (bytes < LEAST_BYPASSING || (uintptr_t)room % CACHE_LINE) {
        memory_copy_many(room, data, bytes);
        return;
    }
    filling->bypass_left -= (int64_t)bytes;
    /* In the first lap, at the start or after a spell, the ring is in nobody's cache. */
    bool is_warm = filling->bypass_left < -RING_DATA_BYTES;
    filling->copies += is_warm;
    if (filling->bypass_left > 0)
        copy_past_cache(room, data, bytes);
    else if (is_warm && filling->copies % COPIES_PER_TRIAL == 1)
        time_bypass(filling, room, data, bytes);
    else if (is_warm && filling->copies % COPIES_PER_TIMING == 0)
        time_ordinary(filling, room, data, bytes);
    else
        memory_copy_many(room, data, bytes);
}
