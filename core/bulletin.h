/* Shared memory in which a process puts one copy of a message for several neighbours. Zeroed memory
 * is an empty bulletin. */
#pragma once

#include "core/base/compiler.h"

#include <stdatomic.h>

enum {
    BULLETIN_NOTICES = 16,
    NOTICE_BYTES = 64 * 1024,
};

struct bulletin {
    /* Each reader counts down, with release order, when it has its copy. */
    struct {
        _Alignas(2 * CACHE_LINE) atomic_int count;
    } readers[BULLETIN_NOTICES];
    char notices[BULLETIN_NOTICES][NOTICE_BYTES];
};
