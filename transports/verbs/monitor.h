/* Learns from userfaultfd when pages leave their addresses: by munmap, mremap, brk, madvise or a
 * fixed mapping, whoever calls them and however. Called under the library lock. */
#pragma once

#include "core/base/compiler.h"

struct range {
    uintptr_t start;
    uintptr_t end;
};

/* The listener gets the reports: in the calls below, or soon after a change on the helper. */
void monitor_set_up(void (*listener)(struct range range));

/* Starts watching, before the range is pinned. Returns false for memory that can change unseen:
 * all but private anonymous mappings, or anything where userfaultfd is denied. */
bool monitor_watch(struct range range);

/* Reports every change so far. Returns false if the range may have changed all the same. */
bool monitor_confirm(struct range range);

/* Has the next report cover all memory. Any thread may call this, with no lock. */
void monitor_distrust_everything(void);

/* Whether a store may copy a pinned page, with no event, as after mprotect before Linux 5.19. */
bool monitor_misses_copies(void);

bool monitor_is_denied(void);
void monitor_stop(void);
