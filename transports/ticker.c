/* A ticker is a timerfd that the helper watches. */
#include "transports/ticker.h"

#include "core/base/clock.h"
#include "core/base/lock.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* The read fails if the ticker has been stopped since. */
static void on_expiry(struct watch *watch, UNUSED uint32_t events)
{
    uint64_t expiries;
    if (read(watch->fd, &expiries, sizeof expiries) > 0) {
        lock_acquire();
        CONTAINER_OF(watch, struct ticker, watch)->tick();
        lock_release();
    }
}

bool ticker_set_up(struct ticker *ticker)
{
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (fd < 0)
        return false;
    ticker->watch = (struct watch){fd, on_expiry};
    ticker->is_running = false;
    helper_watch(&ticker->watch, EPOLLIN);
    return true;
}

void ticker_run(struct ticker *ticker, bool run)
{
    struct timespec period = clock_interval(run ? ticker->period : 0);
    if (run != ticker->is_running)
        timerfd_settime(ticker->watch.fd, 0, &(struct itimerspec){period, period}, NULL);
    ticker->is_running = run;
}

void ticker_tear_down(struct ticker *ticker)
{
    if (ticker->watch.ready) {
        helper_unwatch(&ticker->watch);
        close(ticker->watch.fd);
    }
    ticker->watch = (struct watch){0};
}
