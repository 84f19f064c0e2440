/* A timer that has the helper repeat calls that go unanswered. Guarded by the library lock. */
#pragma once

#include "core/base/helper.h"

struct ticker {
    int64_t period;     /* in nanoseconds */
    void (*tick)(void); /* runs on the helper, under the library lock */

    struct watch watch;
    bool is_running;
};

/* Needs the first two fields. It starts out stopped. Returns false with errno set. */
bool ticker_set_up(struct ticker *ticker);
void ticker_run(struct ticker *ticker, bool run);

/* Also for one that was never set up. */
void ticker_tear_down(struct ticker *ticker);
