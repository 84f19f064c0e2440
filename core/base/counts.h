/* A caller's array of counts or displacements, which is 32 or 64 bits wide by form of the call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct counts {
    const void *values;
    bool wide;
};

static inline int64_t counts_at(struct counts counts, int64_t index)
{
    return counts.wide ? ((const int64_t *)counts.values)[index]
                       : ((const int *)counts.values)[index];
}
