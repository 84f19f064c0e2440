/* Learns from userfaultfd when pages leave their addresses: by munmap, mremap, brk, madvise or a
 * fixed mapping, whoever calls them and however. Called under the library lock. */
#pragma once

#include "core/base/compiler.h"

struct range {
    uintptr_t start;
    uintptr_t end;
};

typedef void monitor_listener(struct range changed);

/* Starts watching, before the range is pinned. Returns false for memory that can change unseen:
 * all but private anonymous mappings, or anything where userfaultfd is denied. */
bool monitor_watch(struct range range, monitor_listener *changed);

/* Reports every change so far. Returns false if the range may have changed all the same. */
bool monitor_confirm(struct range range, monitor_listener *changed);

/* Has the next report cover all memory. Any thread may call this, with no lock. */
void monitor_distrust_everything(void);

bool monitor_is_denied(void);
void monitor_stop(void);
