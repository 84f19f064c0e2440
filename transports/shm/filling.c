/* Times some of the ordinary copies, and after a few slow ones bypasses the cache for a spell. */
#include "transports/shm/filling.h"

#include "core/base/clock.h"
#include "core/base/memory.h"
#include "core/ring.h"

enum {
    SPELL_BYTES = 64 * RING_DATA_BYTES,
    BYTES_PER_TIMING = 128 * 1024,
    TIMINGS_PER_TRIAL = 64,
    SLOW_COPIES = 3,
};

#if defined(__x86_64__)
#include <emmintrin.h>

static void copy_past_cache(char *room, const char *data, size_t bytes)
{
    size_t at = -(uintptr_t)room % CACHE_LINE;
    memory_copy(room, data, at);
    for (; at + CACHE_LINE <= bytes; at += CACHE_LINE) {
#pragma GCC unroll 4
        for (size_t part = 0; part < CACHE_LINE; part += sizeof(__m128i))
            _mm_stream_si128((void *)(room + at + part),
                             _mm_loadu_si128((void *)(data + at + part)));
    }
    memory_copy(room + at, data + at, bytes - at);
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

static void time_bypass(struct filling *filling, void *room, const void *data, size_t bytes)
{
    int64_t start = clock_nanoseconds();
    copy_past_cache(room, data, bytes);
    filling->bypass_cost = cost_since(start, bytes);
    filling->timings_to_trial = TIMINGS_PER_TRIAL;
}

/* A bypass makes the reader fetch from memory, so it must win by a margin. The first slow copy has
 * it timed afresh, since costs depend on the size of the blocks. */
static void time_ordinary(struct filling *filling, void *room, const void *data, size_t bytes)
{
    int64_t start = clock_nanoseconds();
    memory_copy_many(room, data, bytes);
    bool is_slow = cost_since(start, bytes) > filling->bypass_cost / 4 * 5;
    filling->slow_copies = is_slow ? filling->slow_copies + 1 : 0;
    filling->timings_to_trial = filling->slow_copies == 1 ? 0 : filling->timings_to_trial - 1;
    if (filling->slow_copies == SLOW_COPIES) {
        filling->slow_copies = 0;
        filling->bypass_left = SPELL_BYTES;
    }
}

void filling_copy(struct filling *filling, void *room, const void *data, size_t bytes)
{
    filling->bypass_left -= (int64_t)bytes;
    /* In the first lap, at the start or after a spell, the ring is in nobody's cache. */
    int64_t warm_bytes = -filling->bypass_left - RING_DATA_BYTES;
    if (filling->bypass_left > 0)
        copy_past_cache(room, data, bytes);
    else if (warm_bytes < 0 || warm_bytes % BYTES_PER_TIMING >= (int64_t)bytes)
        memory_copy_many(room, data, bytes);
    else if (filling->timings_to_trial == 0)
        time_bypass(filling, room, data, bytes);
    else
        time_ordinary(filling, room, data, bytes);
}
