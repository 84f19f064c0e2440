/* The TCP transport's table, and the life of its sockets: one to each peer, made on first use. */
#include "core/base/clock.h"
#include "core/base/descriptors.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "transports/tcp/exposed.h"
#include "transports/tcp/stream.h"
#include "transports/ticker.h"
#include "transports/transports.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(sizeof(struct tcp_address) <= TRANSPORT_ADDRESS_BYTES, "fits the card");

static SLIST_HEAD(, stream) streams;
static struct stream *only_stream; /* while one alone is connected */
static int connected;
static int ever_connected;
static bool finishing;
static struct ticker link_checker;

/* The streams' own epoll set. The helper watches it only for a sleeper, and then only once. */
static struct watch sockets = {.fd = -1};

static void watch_socket(struct stream *stream, int operation)
{
    struct epoll_event event = {EPOLLIN | (stream->watches_room ? EPOLLOUT : 0), {.ptr = stream}};
    if (epoll_ctl(sockets.fd, operation, stream->fd, &event) != 0)
        log_fatal("cannot watch a TCP socket: %m");
}

void stream_watch_room(struct stream *stream, bool watch)
{
    bool changed = stream->watches_room != watch;
    stream->watches_room = watch;
    if (changed && stream->fd >= 0)
        watch_socket(stream, EPOLL_CTL_MOD);
}

void stream_adopt(struct stream *stream, int fd)
{
    dial_stop(&stream->dial);
    tcp_tune_socket(fd);
    stream->fd = fd;
    watch_socket(stream, EPOLL_CTL_ADD);
    only_stream = connected++ ? NULL : stream;
    ever_connected++;
    ticker_run(&link_checker, true);
    progress_request();
}

static void close_bell(struct stream *stream)
{
    dial_stop(&stream->bell_dial);
    if (stream->bell_fd >= 0)
        close(stream->bell_fd);
    stream->bell_fd = -1;
}

static void close_socket(struct stream *stream)
{
    watch_socket(stream, EPOLL_CTL_DEL);
    close(stream->fd);
    stream->fd = -1;
    stream->ended = true;
    only_stream = NULL;
    connected--;
}

void stream_end(struct stream *stream, int error)
{
    union ip_socket_address own = {0};
    if (error && !finishing && !stream->endpoint.peer->has_parted) {
        getsockname(stream->fd, &own.any, &(socklen_t){sizeof own});
        struct in6_addr address = ip_from_socket_address(&own.any);
        /* If the peer has crashed, the launcher names that cause and ends this rank meanwhile. */
        usleep(SECOND / 2 / MICROSECOND);
        log_fatal("lost the TCP connection from %s to %s: %s; the process, its host or the link is "
                  "down",
                  ip_format(&address).text, transports_name_of(stream->endpoint.peer),
                  strerror(error));
    }
    close_bell(stream);
    close_socket(stream);
}

void stream_want(struct stream *stream)
{
    if (stream->ended)
        log_fatal("cannot send to %s, which has finalized", peer_name(stream->endpoint.peer));
    if (stream->fd < 0 && !stream->dial.active)
        dial_start(&stream->dial);
}

static void on_connected(struct dial *dial, int fd)
{
    stream_adopt(CONTAINER_OF(dial, struct stream, dial), fd);
}

/* Urgent data on the stream itself could not get past a full buffer, so bells have a socket. */
static void tcp_nudge(struct endpoint *endpoint)
{
    struct stream *stream = CONTAINER_OF(endpoint, struct stream, endpoint);
    if (stream->bell_fd >= 0)
        send(stream->bell_fd, "", 1, MSG_NOSIGNAL);
    else if (!stream->bell_dial.active && !stream->ended)
        dial_start(&stream->bell_dial);
}

static void on_bell_connected(struct dial *dial, int fd)
{
    struct stream *stream = CONTAINER_OF(dial, struct stream, bell_dial);
    tcp_tune_socket(fd);
    stream->bell_fd = fd;
    tcp_nudge(&stream->endpoint);
}

static struct endpoint *tcp_connect(struct peer *peer, const void *address, size_t bytes)
{
    if (bytes != sizeof(struct tcp_address))
        log_fatal("%s has a TCP address from another version of Tern", peer_name(peer));
    struct stream *stream = memory_allocate(sizeof *stream);
    *stream = (struct stream){
        .endpoint = {stream_reserve, stream_commit, &tcp_transport, peer,
                     .max_packet = TCP_PACKET_BYTES},
        .fd = -1,
        .bell_fd = -1,
        .dial = {peer, &stream->address, CALL_STREAM, .connected = on_connected},
        .bell_dial = {peer, &stream->address, CALL_BELL, .connected = on_bell_connected},
    };
    memcpy(&stream->address, address, bytes);
    STAILQ_INIT(&stream->unsent);
    SLIST_INSERT_HEAD(&streams, stream, link);
    return &stream->endpoint;
}

struct stream *stream_for_call(const struct greeting *greeting)
{
    struct peer *peer = peer_by_id(greeting->caller);
    if (!peer)
        return NULL;
    if (!peer->endpoint)
        peer_attach(peer, tcp_connect(peer, &greeting->address, sizeof greeting->address));
    transports_check_caller(peer, &tcp_transport);
    struct stream *stream = CONTAINER_OF(peer->endpoint, struct stream, endpoint);
    bool ours_wins = stream->dial.active && !transports_yield_to(peer);
    return stream->fd >= 0 || stream->ended || ours_wins ? NULL : stream;
}

/* Keepalive covers only idle sockets, and TCP_USER_TIMEOUT would also end a connection whose
 * receiver is merely slow. */
static void check_for_dead_links(void)
{
    struct stream *stream;
    SLIST_FOREACH (stream, &streams, link) {
        struct tcp_info info;
        if (stream->fd >= 0 &&
            getsockopt(stream->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0 &&
            (info.tcpi_retransmits > 1 || info.tcpi_probes > 1) &&
            info.tcpi_last_ack_recv > settings.network_timeout * 1000)
            stream_end(stream, ETIMEDOUT);
    }
}

static int tcp_poll(void)
{
    if (!connected)
        return 0;
    /* Each fruitless receive takes the socket's lock, which slows bulk data that is arriving. */
    if (only_stream && !only_stream->watches_room && !streams_unfinished)
        return stream_receive(only_stream);
    struct epoll_event events[32];
    long count = syscall(SYS_epoll_pwait, sockets.fd, events, ARRAY_LENGTH(events), 0, NULL, 0);
    int happened = 0;
    for (long i = 0; i < count; i++) {
        struct stream *stream = events[i].data.ptr;
        if (events[i].events & ~EPOLLOUT)
            happened += stream_receive(stream);
        if (events[i].events & EPOLLOUT)
            happened += stream_flush(stream);
    }
    return happened;
}

static void on_sockets(UNUSED struct watch *watch, UNUSED uint32_t events)
{
    progress_request();
}

static void tcp_arm(void)
{
    helper_watch(&sockets, EPOLLIN | EPOLLONESHOT);
}

static int tcp_open(void *address, char *why, size_t why_capacity)
{
    settings_require_range(&settings.network_timeout, 1, 3600);
    finishing = false;
    sockets = (struct watch){NEW_DESCRIPTOR(epoll_create1(EPOLL_CLOEXEC)), on_sockets};
    link_checker = ticker_for_links(check_for_dead_links);
    if (sockets.fd < 0 || !dials_set_up() || !ticker_set_up(&link_checker))
        log_fatal("cannot create descriptors for TCP: %m (see ulimit -n)");
    if (!tcp_listen()) {
        snprintf(why, why_capacity, "cannot listen: %m");
        dials_tear_down();
        ticker_tear_down(&link_checker);
        close(sockets.fd);
        return -1;
    }
    memcpy(address, &tcp_own_address, sizeof tcp_own_address);
    return sizeof tcp_own_address;
}

static bool has_undelivered_bytes(const struct stream *stream)
{
    int queued = 0;
    return stream->fd >= 0 && (!STAILQ_EMPTY(&stream->unsent) ||
                               (ioctl(stream->fd, SIOCOUTQ, &queued) == 0 && queued > 0));
}

/* Closing a socket with unread bytes resets it, and discards what has not yet left this host. */
static void tcp_close(void)
{
    finishing = true;
    struct stream *stream;
    SLIST_FOREACH (stream, &streams, link) {
        dial_stop(&stream->dial);
        if (stream->fd >= 0)
            stream_say_goodbye(stream);
    }
    int64_t deadline = clock_nanoseconds() + settings.network_timeout * SECOND;
    SLIST_FOREACH (stream, &streams, link) {
        while (has_undelivered_bytes(stream) && clock_nanoseconds() < deadline) {
            if (!tcp_poll())
                usleep(50);
        }
    }
    while ((stream = SLIST_FIRST(&streams))) {
        SLIST_REMOVE_HEAD(&streams, link);
        close_bell(stream);
        if (stream->fd >= 0)
            close_socket(stream);
        stream_discard(stream);
        free(stream);
    }
    tcp_stop_listening();
    dials_tear_down();
    ticker_tear_down(&link_checker);
    exposed_tear_down();
    helper_unwatch(&sockets);
    close(sockets.fd);
}

static bool tcp_busy(void)
{
    return streams_unfinished > 0;
}

/* A read costs the sender one more trip, and spares both ends a copy. */
static bool tcp_prefers_read(UNUSED struct endpoint *endpoint, size_t bytes)
{
    return bytes > TCP_PACKET_BYTES;
}

static void tcp_report(FILE *line)
{
    fprintf(line, "%d connections", ever_connected);
}

const struct transport tcp_transport = {
    .name = "tcp",
    .open = tcp_open,
    .close = tcp_close,
    .connect = tcp_connect,
    .poll = tcp_poll,
    .arm = tcp_arm,
    .nudge = tcp_nudge,
    .busy = tcp_busy,
    .region_acquire = exposed_acquire,
    .region_release = exposed_release,
    .read = stream_read,
    .write = stream_write,
    .prefers_read = tcp_prefers_read,
    .report = tcp_report,
};
