/* A ticker is a timerfd that the helper watches. */
#include "transports/ticker.h"

#include "core/base/clock.h"
#include "core/base/descriptors.h"
#include "core/base/lock.h"
#include "core/base/settings.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    CHECKS_PER_TIMEOUT = 4
};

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

struct ticker ticker_for_links(void (*check)(void))
{
    return (struct ticker){.period = settings.network_timeout * SECOND / CHECKS_PER_TIMEOUT,
                           .tick = check};
}

bool ticker_set_up(struct ticker *ticker)
{
    int fd = NEW_DESCRIPTOR(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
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

void ticker_run_once(struct ticker *ticker)
{
    struct itimerspec once = {.it_value = clock_interval(ticker->period)};
    timerfd_settime(ticker->watch.fd, 0, &once, NULL);
}

void ticker_tear_down(struct ticker *ticker)
{
    if (ticker->watch.ready) {
        helper_unwatch(&ticker->watch);
        close(ticker->watch.fd);
    }
    ticker->watch = (struct watch){0};
}
