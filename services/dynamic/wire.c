/* Waits for sockets, and swaps blocks over one. */
#include "services/dynamic/wire.h"

#include "core/base/clock.h"
#include "core/base/descriptors.h"
#include "core/base/helper.h"
#include "core/base/memory.h"
#include "core/p2p/progress.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

static void wake_waiter(UNUSED struct watch *watch, UNUSED uint32_t events)
{
    progress_request();
}

static void describe_wait(UNUSED const void *subject, FILE *line)
{
    fputs("another job", line);
}

/* Several threads may wait for one socket, so the helper watches a set that is this wait's own. */
bool wire_await(struct pollfd *waits, int count, int64_t deadline)
{
    if (poll(waits, count, 0) > 0)
        return true;
    int set = NEW_DESCRIPTOR(epoll_create1(EPOLL_CLOEXEC));
    if (set < 0)
        return false;
    struct watch *watch = memory_allocate(sizeof *watch);
    *watch = (struct watch){set, wake_waiter};
    for (int i = 0; i < count; i++)
        epoll_ctl(set, EPOLL_CTL_ADD, waits[i].fd,
                  &(struct epoll_event){.events = (uint32_t)waits[i].events});
    helper_watch(watch, EPOLLIN | EPOLLONESHOT);
    struct waiter waiter = {.describe = describe_wait, .external = true};
    bool is_ready;
    while (!(is_ready = poll(waits, count, 0) > 0) && clock_nanoseconds() < deadline)
        progress_wait(&waiter);
    helper_unwatch(watch);
    close(set);
    helper_free_later(watch);
    errno = ETIMEDOUT;
    return is_ready;
}

static bool advance(struct block *rest, ssize_t moved)
{
    if (moved == 0)
        errno = ECONNRESET;
    if (moved <= 0)
        return errno == EAGAIN || errno == EINTR;
    *rest = (struct block){(char *)rest->data + moved, rest->bytes - moved};
    return true;
}

bool wire_exchange(int fd, struct block out, struct block in, int64_t deadline)
{
    for (;;) {
        if (out.bytes && !advance(&out, send(fd, out.data, out.bytes, MSG_DONTWAIT | MSG_NOSIGNAL)))
            return false;
        if (in.bytes && !advance(&in, recv(fd, in.data, in.bytes, MSG_DONTWAIT)))
            return false;
        short events = (short)((out.bytes ? POLLOUT : 0) | (in.bytes ? POLLIN : 0));
        if (!events)
            return true;
        if (!wire_await(&(struct pollfd){.fd = fd, .events = events}, 1, deadline))
            return false;
    }
}

static int swap(struct liaison *liaison, struct block own, struct block *other)
{
    const struct wire *wire = CONTAINER_OF(liaison, struct wire, liaison);
    struct header {
        char protocol[8];
        int64_t bytes;
    } ours = {"tern 1", own.bytes}, theirs;
    if (wire_exchange(wire->fd, (struct block){&ours, sizeof ours},
                      (struct block){&theirs, sizeof theirs}, INT64_MAX)) {
        if (memcmp(ours.protocol, theirs.protocol, sizeof ours.protocol) != 0 || theirs.bytes < 0)
            return error_raise(wire->error_class, "the other end is not this version of Tern, or "
                                                  "the socket held data that was not read");
        *other = (struct block){memory_allocate(theirs.bytes + 1), theirs.bytes};
        if (wire_exchange(wire->fd, own, *other, INT64_MAX))
            return MPI_SUCCESS;
        free(other->data);
    }
    return error_raise(wire->error_class, "cannot talk to the other job: %m");
}

struct wire wire_over(int fd, int error_class)
{
    return (struct wire){{swap}, fd, error_class};
}
