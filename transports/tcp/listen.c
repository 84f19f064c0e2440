/* Accepts calls, on the helper thread. */
#include "transports/tcp/listen.h"

#include "core/base/descriptors.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "transports/tcp/stream.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    /* Past this, the longest silent is dropped. A real caller then dials again. */
    MOST_STRANGERS = 128
};

struct visitor {
    struct watch watch;
    TAILQ_ENTRY(visitor) link;
    size_t received;
    struct greeting greeting;
};

TAILQ_HEAD(visitor_list, visitor);

struct tcp_address tcp_own_address;

/* The helper's own. */
static struct watch listener = {.fd = -1};
static struct visitor_list strangers = TAILQ_HEAD_INITIALIZER(strangers);
static struct visitor_list bells = TAILQ_HEAD_INITIALIZER(bells);
static int stranger_count;

/* Returns its descriptor, which is no longer watched. */
static int dismiss(struct visitor_list *list, struct visitor *visitor)
{
    int fd = visitor->watch.fd;
    TAILQ_REMOVE(list, visitor, link);
    stranger_count -= list == &strangers;
    helper_unwatch(&visitor->watch);
    visitor->watch.fd = -1;
    helper_free_later(visitor);
    return fd;
}

static bool is_over(ssize_t received)
{
    return received == 0 || (received < 0 && errno != EAGAIN);
}

static void on_bell(struct watch *watch, UNUSED uint32_t events)
{
    char rings[256];
    if (is_over(recv(watch->fd, rings, sizeof rings, 0)))
        close(dismiss(&bells, CONTAINER_OF(watch, struct visitor, watch)));
    progress_request();
}

static void send_reply(int fd, bool accepted)
{
    struct reply reply = {tcp_own_address.proof, accepted};
    send(fd, &reply, sizeof reply, MSG_NOSIGNAL);
}

static void admit_bell(struct visitor *visitor)
{
    TAILQ_REMOVE(&strangers, visitor, link);
    stranger_count--;
    TAILQ_INSERT_TAIL(&bells, visitor, link);
    visitor->watch.ready = on_bell;
    send_reply(visitor->watch.fd, true);
}

static void admit_stream(int fd, const struct greeting *greeting)
{
    lock_acquire();
    struct stream *stream = stream_for_call(greeting);
    send_reply(fd, stream != NULL);
    if (stream)
        stream_adopt(stream, fd);
    else
        close(fd);
    lock_release();
}

static void on_greeting(struct watch *watch, UNUSED uint32_t events)
{
    if (watch->fd < 0)
        return;
    struct visitor *visitor = CONTAINER_OF(watch, struct visitor, watch);
    const struct greeting *greeting = &visitor->greeting;
    ssize_t received = recv(watch->fd, (char *)&visitor->greeting + visitor->received,
                            sizeof *greeting - visitor->received, 0);
    visitor->received += max64(received, 0);
    bool whole = visitor->received == sizeof *greeting;
    if (is_over(received) || (whole && greeting->token != tcp_own_address.token))
        close(dismiss(&strangers, visitor));
    else if (whole && greeting->purpose == CALL_BELL)
        admit_bell(visitor);
    else if (whole)
        admit_stream(dismiss(&strangers, visitor), greeting);
}

static void on_call(UNUSED struct watch *watch, UNUSED uint32_t events)
{
    int fd = NEW_DESCRIPTOR(accept4(listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
    bool exhausted = fd < 0 && (errno == EMFILE || errno == ENFILE);
    if (exhausted && !stranger_count)
        log_fatal("cannot accept a TCP connection: %m (see ulimit -n)");
    if (exhausted || stranger_count == MOST_STRANGERS)
        close(dismiss(&strangers, TAILQ_FIRST(&strangers)));
    if (fd < 0)
        return;
    struct visitor *visitor = memory_zeroed(1, sizeof *visitor);
    visitor->watch = (struct watch){fd, on_greeting};
    TAILQ_INSERT_TAIL(&strangers, visitor, link);
    stranger_count++;
    helper_watch(&visitor->watch, EPOLLIN);
}

bool tcp_listen(void)
{
    int fd = tcp_create_listener(&tcp_own_address);
    if (fd < 0)
        return false;
    listener = (struct watch){fd, on_call};
    helper_watch(&listener, EPOLLIN);
    return true;
}

void tcp_stop_listening(void)
{
    while (!TAILQ_EMPTY(&strangers))
        close(dismiss(&strangers, TAILQ_FIRST(&strangers)));
    while (!TAILQ_EMPTY(&bells))
        close(dismiss(&bells, TAILQ_FIRST(&bells)));
    helper_unwatch(&listener);
    close(listener.fd);
    listener.fd = -1;
}
