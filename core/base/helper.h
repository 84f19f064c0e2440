/* The helper thread. It watches descriptors, and makes progress while the application computes.
 * It blocks all signals and never runs a user's callback. */
#pragma once

#include "core/base/compiler.h"

#include <stdatomic.h>

/* A descriptor that the helper waits on. `ready` runs on the helper WITHOUT the library lock, and
 * may take it. It can still run once just after helper_unwatch, so a watch stays allocated until
 * helper_stop, or is given to helper_free_later. */
struct watch {
    int fd;
    void (*ready)(struct watch *watch, uint32_t events);
};

/* `tick` is called after helper_wake, without the lock. It returns 0 to park the helper, or
 * the nanoseconds until its next call. */
void helper_start(int64_t (*tick)(void));

/* Joins the thread. Call it without the library lock. */
void helper_stop(void);

/* Adds or changes a watch, from any thread, even before helper_start. Takes epoll's flags. */
void helper_watch(struct watch *watch, uint32_t events);
void helper_unwatch(struct watch *watch);

/* Frees a block from malloc once the helper can no longer hold an event that points into it. */
void helper_free_later(void *block);

/* Makes the helper call `tick` now. */
void helper_wake(void);
