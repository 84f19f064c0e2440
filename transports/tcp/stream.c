/* Sends and receives frames. */
#include "transports/tcp/stream.h"

#include "core/base/log.h"
#include "core/base/memory.h"
#include "transports/tcp/exposed.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    INBOX_BYTES = 256 * 1024,
    /* While bulk bytes are expected, little is taken into the inbox, since it is copied again. */
    SMALL_BITE = 1024,
};

struct access {
    uint64_t address;
    uint64_t bytes;
    struct region_key key;
};

int streams_unfinished;

/* Shared by all streams: each is empty between calls. */
static struct {
    struct frame frame;
    uint64_t body[TCP_PACKET_BYTES / 8];
} outbox;
static uint64_t inbox[INBOX_BYTES / 8];

static struct stream *stream_of(struct endpoint *endpoint)
{
    return CONTAINER_OF(endpoint, struct stream, endpoint);
}

static void begin_something(void)
{
    streams_unfinished++;
    progress_expect_work();
}

/* libc's wrappers are cancellation points: they cost atomics, and could end a thread that holds the
 * library lock. Returns whether both parts are gone. */
static bool send_parts(struct stream *stream, struct iovec parts[2])
{
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    ssize_t sent = parts[1].iov_len ? syscall(SYS_sendmsg, stream->fd, &message, MSG_NOSIGNAL)
                                    : syscall(SYS_sendto, stream->fd, parts[0].iov_base,
                                              parts[0].iov_len, MSG_NOSIGNAL, NULL, 0);
    if (sent < 0 && errno != EAGAIN)
        stream_end(stream, errno);
    for (int i = 0; i < 2 && sent > 0; i++) {
        ssize_t share = min64(sent, (int64_t)parts[i].iov_len);
        parts[i] = (struct iovec){(char *)parts[i].iov_base + share, parts[i].iov_len - share};
        sent -= share;
    }
    return !parts[0].iov_len && !parts[1].iov_len;
}

/* Sends the outbox, and then `bulk`, which must last until the peer has answered. */
static void send_frame(struct stream *stream, unsigned kind, size_t bytes, struct iovec bulk)
{
    outbox.frame = (struct frame){kind, bytes};
    struct iovec parts[2] = {{&outbox, sizeof outbox.frame + round_up(bytes, 8)}, bulk};
    bool is_first = STAILQ_EMPTY(&stream->unsent);
    if (likely(is_first && stream->fd >= 0) && (send_parts(stream, parts) || stream->ended))
        return;
    stream_want(stream);
    struct unsent *unsent = memory_allocate(sizeof *unsent + parts[0].iov_len);
    memcpy(unsent->copy, parts[0].iov_base, parts[0].iov_len);
    unsent->parts[0] = (struct iovec){unsent->copy, parts[0].iov_len};
    unsent->parts[1] = parts[1];
    STAILQ_INSERT_TAIL(&stream->unsent, unsent, link);
    begin_something();
    stream_watch_room(stream, true);
}

static void drop_first_unsent(struct stream *stream)
{
    struct unsent *first = STAILQ_FIRST(&stream->unsent);
    STAILQ_REMOVE_HEAD(&stream->unsent, link);
    free(first);
    streams_unfinished--;
}

bool stream_flush(struct stream *stream)
{
    while (!STAILQ_EMPTY(&stream->unsent) && stream->fd >= 0) {
        struct iovec *parts = STAILQ_FIRST(&stream->unsent)->parts;
        size_t before = parts[0].iov_len + parts[1].iov_len;
        if (!send_parts(stream, parts))
            return parts[0].iov_len + parts[1].iov_len < before;
        drop_first_unsent(stream);
    }
    stream_watch_room(stream, false);
    return true;
}

void *stream_reserve(struct endpoint *endpoint, UNUSED size_t bytes)
{
    struct stream *stream = stream_of(endpoint);
    if (likely(stream->fd >= 0 && STAILQ_EMPTY(&stream->unsent)))
        return outbox.body;
    stream_want(stream);
    return NULL;
}

void stream_commit(struct endpoint *endpoint, unsigned kind, size_t bytes)
{
    send_frame(stream_of(endpoint), kind, bytes, (struct iovec){0});
}

void stream_say_goodbye(struct stream *stream)
{
    send_frame(stream, FRAME_GOODBYE, 0, (struct iovec){0});
}

static void start_transfer(struct stream *stream, struct transfer *transfer, enum frame_kind kind)
{
    transfer->next = NULL;
    if (stream->first_transfer)
        stream->last_transfer->next = transfer;
    else
        stream->first_transfer = transfer;
    stream->last_transfer = transfer;
    begin_something();
    peer_await_answer(stream->endpoint.peer);
    /* No packet is counted for this, so the core would take an earlier nudge as enough. */
    peer_allow_nudge(stream->endpoint.peer);
    struct access access = {transfer->remote, transfer->bytes, transfer->key};
    memcpy(outbox.body, &access, sizeof access);
    send_frame(stream, kind, sizeof access,
               (struct iovec){transfer->local, kind == FRAME_WRITE ? transfer->bytes : 0});
}

void stream_read(struct endpoint *endpoint, struct transfer *transfer)
{
    start_transfer(stream_of(endpoint), transfer, FRAME_READ);
}

void stream_write(struct endpoint *endpoint, struct transfer *transfer)
{
    start_transfer(stream_of(endpoint), transfer, FRAME_WRITE);
}

static void finish_transfer(struct stream *stream)
{
    struct transfer *transfer = stream->first_transfer;
    stream->first_transfer = transfer->next;
    streams_unfinished--;
    peer_answered(stream->endpoint.peer);
    transfer->done(transfer);
}

static struct iovec accessed_memory(const struct stream *stream, const void *body, unsigned how)
{
    struct access access;
    memcpy(&access, body, sizeof access);
    char *memory = exposed_find(access.key, access.address, access.bytes, how);
    if (!memory)
        log_fatal("%s asks over TCP for memory that is not exposed to it",
                  peer_name(stream->endpoint.peer));
    return (struct iovec){memory, access.bytes};
}

static void expect_bytes(struct stream *stream, struct iovec place)
{
    stream->sink = place.iov_base;
    stream->sink_bytes = place.iov_len;
    begin_something();
}

static void take_frame(struct stream *stream, const void *body)
{
    const struct transfer *transfer = stream->first_transfer;
    unsigned kind = stream->frame.kind;
    if (likely(kind < FRAME_READ))
        packet_deliver(stream->endpoint.peer, kind, body, stream->frame.bytes);
    else if (kind == FRAME_READ)
        send_frame(stream, FRAME_READ_DATA, 0, accessed_memory(stream, body, REGION_READ));
    else if (kind == FRAME_WRITE)
        expect_bytes(stream, accessed_memory(stream, body, REGION_WRITE));
    else if (kind == FRAME_READ_DATA && transfer)
        expect_bytes(stream, (struct iovec){transfer->local, transfer->bytes});
    else if (kind == FRAME_WRITTEN && transfer)
        finish_transfer(stream);
    else
        stream_end(stream, kind == FRAME_GOODBYE ? 0 : EPROTO);
}

static void advance_sink(struct stream *stream, size_t bytes)
{
    stream->sink += bytes;
    stream->sink_bytes -= bytes;
    if (stream->sink_bytes)
        return;
    streams_unfinished--;
    char *body = stream->body;
    stream->body = NULL;
    if (body)
        take_frame(stream, body);
    else if (stream->frame.kind == FRAME_READ_DATA)
        finish_transfer(stream);
    else
        send_frame(stream, FRAME_WRITTEN, 0, (struct iovec){0});
    free(body);
}

/* Returns how many of the bytes it used. A body that is cut off, or that bulk bytes have pushed out
 * of alignment, gets a place of its own. */
static size_t take_bytes(struct stream *stream, const char *bytes, size_t count)
{
    if (stream->sink_bytes) {
        size_t share = min64((int64_t)count, (int64_t)stream->sink_bytes);
        memcpy(stream->sink, bytes, share);
        advance_sink(stream, share);
        return share;
    }
    size_t share = min64((int64_t)count, (int64_t)(sizeof stream->frame - stream->frame_received));
    memcpy((char *)&stream->frame + stream->frame_received, bytes, share);
    stream->frame_received = (stream->frame_received + share) % sizeof stream->frame;
    if (stream->frame_received)
        return share;
    size_t padded = round_up(stream->frame.bytes, 8);
    if (padded > TCP_PACKET_BYTES) {
        stream_end(stream, EPROTO);
    } else if (!padded || (padded <= count - share && (uintptr_t)(bytes + share) % 8 == 0)) {
        take_frame(stream, bytes + share);
        share += padded;
    } else {
        stream->body = memory_allocate(padded);
        expect_bytes(stream, (struct iovec){stream->body, padded});
    }
    return share;
}

bool stream_receive(struct stream *stream)
{
    size_t direct = stream->sink_bytes;
    bool bulk_is_near = stream->first_transfer || (direct && !stream->body);
    struct iovec parts[2] = {{stream->sink, direct},
                             {inbox, bulk_is_near ? SMALL_BITE : INBOX_BYTES}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    ssize_t received =
        direct ? syscall(SYS_recvmsg, stream->fd, &message, 0)
               : syscall(SYS_recvfrom, stream->fd, inbox, parts[1].iov_len, 0, NULL, NULL);
    if (received < 0 && errno == EAGAIN)
        return false;
    if (received <= 0) {
        stream_end(stream, received ? errno : ECONNRESET);
        return true;
    }
    direct = min64(received, (int64_t)direct);
    if (direct)
        advance_sink(stream, direct);
    size_t count = received - direct;
    for (size_t used = 0; used < count && !stream->ended;)
        used += take_bytes(stream, (char *)inbox + used, count - used);
    return true;
}

void stream_discard(struct stream *stream)
{
    while (!STAILQ_EMPTY(&stream->unsent))
        drop_first_unsent(stream);
    free(stream->body);
}
