/* The helper thread's event loop. */
#include "core/base/helper.h"

#include "core/base/clock.h"
#include "core/base/lock.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/thread.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/single_threaded.h>
#include <unistd.h>

struct garbage {
    struct garbage *next;
    void *block;
};

static int epoll_fd = -1;
static struct watch wake_up = {.fd = -1};
static pthread_t thread;
static atomic_bool stopping;
static struct garbage *_Atomic garbage;

/* The helper's own. */
static int64_t (*tick)(void);
static int64_t next_tick; /* 0 while parked */

static void on_wake_up(struct watch *watch, UNUSED uint32_t events)
{
    eventfd_t count;
    eventfd_read(watch->fd, &count);
    next_tick = 1;
}

static void set_events(struct watch *watch, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.ptr = watch};
    if (epoll_ctl(epoll_fd, EPOLL_CTL_MOD, watch->fd, &event) != 0 &&
        (errno != ENOENT || epoll_ctl(epoll_fd, EPOLL_CTL_ADD, watch->fd, &event) != 0))
        log_fatal("cannot watch descriptor %d: %m", watch->fd);
}

/* The first call comes from the thread that starts the library, before the helper exists. */
static void create_descriptors(void)
{
    if (epoll_fd >= 0)
        return;
    epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    wake_up = (struct watch){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), on_wake_up};
    if (epoll_fd < 0 || wake_up.fd < 0)
        log_fatal("cannot create the helper thread's descriptors: %m (see ulimit -n)");
    set_events(&wake_up, EPOLLIN);
}

void helper_watch(struct watch *watch, uint32_t events)
{
    create_descriptors();
    set_events(watch, events);
}

void helper_unwatch(struct watch *watch)
{
    if (epoll_fd >= 0)
        epoll_ctl(epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
}

void helper_free_later(void *block)
{
    if (epoll_fd < 0) {
        free(block);
        return;
    }
    struct garbage *entry = memory_allocate(sizeof *entry);
    *entry = (struct garbage){garbage, block};
    while (!atomic_compare_exchange_weak(&garbage, &entry->next, entry))
        continue;
}

static void collect_garbage(void)
{
    struct garbage *next;
    for (struct garbage *entry = atomic_exchange(&garbage, NULL); entry; entry = next) {
        next = entry->next;
        free(entry->block);
        free(entry);
    }
}

void helper_wake(void)
{
    if (this_thread.is_helper)
        next_tick = 1;
    else if (wake_up.fd >= 0)
        eventfd_write(wake_up.fd, 1);
}

static int milliseconds_to_next_tick(void)
{
    if (!next_tick)
        return -1;
    return (int)((max64(next_tick - clock_nanoseconds(), 0) + MILLISECOND - 1) / MILLISECOND);
}

static void *run(UNUSED void *argument)
{
    this_thread.is_helper = true;
    pthread_setname_np(pthread_self(), "tern-helper");
    lock_enable_bias();
    while (!stopping) {
        struct epoll_event events[16];
        int count = epoll_wait(epoll_fd, events, ARRAY_LENGTH(events), milliseconds_to_next_tick());
        for (int i = 0; i < count; i++) {
            struct watch *watch = events[i].data.ptr;
            watch->ready(watch, events[i].events);
        }
        collect_garbage();
        if (next_tick && next_tick <= clock_nanoseconds() && !stopping) {
            next_tick = 0;
            int64_t delay = tick();
            if (delay && !next_tick)
                next_tick = clock_nanoseconds() + delay;
        }
    }
    return NULL;
}

void helper_start(int64_t (*tick_function)(void))
{
    /* With other threads running this is slow, and is left to the helper. */
    if (__libc_single_threaded)
        lock_enable_bias();
    create_descriptors();
    tick = tick_function;
    stopping = false;

    int error = thread_start(&thread, run);
    if (error)
        log_fatal("cannot start the helper thread: %s (see ulimit -u)", strerror(error));
}

void helper_stop(void)
{
    stopping = true;
    helper_wake();
    pthread_join(thread, NULL);
    collect_garbage();
    close(wake_up.fd);
    close(epoll_fd);
    wake_up.fd = -1;
    epoll_fd = -1;
    next_tick = 0;
}
