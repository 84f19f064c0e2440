/* A timer for what the helper does now and then, such as repeating unanswered calls.
 * Guarded by the library lock. */
#pragma once

#include "core/base/helper.h"

struct ticker {
    int64_t period;     /* in nanoseconds */
    void (*tick)(void); /* runs on the helper, under the library lock */

    struct watch watch;
    bool is_running;
};

/* The first two fields, for one that looks for dead links. */
struct ticker ticker_for_links(void (*check)(void));

/* Needs the first two fields. It starts out stopped. Returns false with errno set. */
bool ticker_set_up(struct ticker *ticker);
void ticker_run(struct ticker *ticker, bool run);

/* Ticks once, a period from now. For a ticker that never runs; any thread may call it, unlocked. */
void ticker_run_once(struct ticker *ticker);

/* Also for one that was never set up. */
void ticker_tear_down(struct ticker *ticker);
