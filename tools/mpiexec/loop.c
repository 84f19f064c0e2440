/* The event loop, on poll and signalfd. */
#include "tools/mpiexec/loop.h"

#include "core/base/memory.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct wish {
    const int *fd;
    void (*ready)(void *context);
    void *context;
};

static struct pollfd *polled;
static struct wish *wishes;
static size_t count;
static size_t capacity;
static int64_t wake_time = INT64_MAX;
static int signal_fd = -1;
static void (*handle_signal)(int signal);

void loop_set_up(void (*handle)(int signal))
{
    static const int handled[] = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP, SIGQUIT,
                                  SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT};
    signal(SIGCHLD, SIG_DFL);
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_LENGTH(handled); i++) {
        struct sigaction action;
        if (sigaction(handled[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, handled[i]);
    }
    descriptor_close(&signal_fd);
    signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signal_fd < 0)
        err(1, "cannot watch signals");
    sigaddset(&set, SIGPIPE);
    sigprocmask(SIG_SETMASK, &set, NULL);
    handle_signal = handle;
}

void loop_restore_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void loop_want(const int *fd, short events, void (*ready)(void *context), void *context)
{
    if (*fd < 0)
        return;
    if (count == capacity) {
        capacity = 2 * capacity + 16;
        polled = memory_resize(polled, capacity, sizeof *polled);
        wishes = memory_resize(wishes, capacity, sizeof *wishes);
    }
    polled[count] = (struct pollfd){.fd = *fd, .events = events};
    wishes[count++] = (struct wish){fd, ready, context};
}

bool loop_is_due(int64_t time)
{
    if (time == 0)
        return false;
    /* What the caller does when the time has come may change what others want. */
    wake_time = min64(wake_time, time);
    return time <= clock_nanoseconds();
}

static void take_signals(UNUSED void *context)
{
    struct signalfd_siginfo info;
    while (read(signal_fd, &info, sizeof info) == sizeof info)
        handle_signal((int)info.ssi_signo);
}

void loop_turn(void)
{
    loop_want(&signal_fd, POLLIN, take_signals, NULL);
    struct timespec limit = clock_interval(max64(wake_time - clock_nanoseconds(), 0));
    if (ppoll(polled, count, wake_time == INT64_MAX ? NULL : &limit, NULL) < 0 && errno != EINTR)
        err(1, "cannot wait for events");
    for (size_t i = 0; i < count; i++) {
        if (polled[i].revents && *wishes[i].fd == polled[i].fd)
            wishes[i].ready(wishes[i].context);
    }
    count = 0;
    wake_time = INT64_MAX;
}

void descriptor_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void descriptor_unblock(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}
