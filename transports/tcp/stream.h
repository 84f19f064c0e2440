/* The frames that two processes exchange on their one socket. Reads and writes are served by the
 * target's polls, and their bytes pass straight between the socket and the users' buffers.
 * Guarded by the library lock. */
#pragma once

#include "core/p2p/peer.h"
#include "transports/tcp/dial.h"

enum {
    /* The largest eager message fits in one. */
    TCP_PACKET_BYTES = 64 * 1024 + 64
};

/* Kinds below 256 are the core's packets. */
enum frame_kind {
    FRAME_READ = 256,
    FRAME_READ_DATA, /* the bytes follow */
    FRAME_WRITE,     /* likewise */
    FRAME_WRITTEN,
    FRAME_GOODBYE,
};

/* Its body follows, padded to 8 bytes. */
struct frame {
    uint32_t kind;
    uint32_t bytes;
};

/* Bytes that the socket had no room for. */
struct unsent {
    STAILQ_ENTRY(unsent) link;
    struct iovec parts[2]; /* what is left of `copy`, and of bytes that stay in a user's buffer */
    char copy[];
};

struct stream {
    struct endpoint endpoint;
    int fd; /* -1 before it is connected, and after it has ended */
    bool ended;
    STAILQ_HEAD(, unsent) unsent;

    /* The peer answers transfers in order. */
    struct transfer *first_transfer;
    struct transfer *last_transfer;

    /* What is incomplete: a frame's header, or else the bytes that go to `sink`. */
    struct frame frame;
    size_t frame_received;
    char *sink;
    size_t sink_bytes;
    char *body; /* if set, `sink` points into this frame's body; otherwise into a user's buffer */

    bool watches_room;
    struct dial dial;
    struct dial bell_dial;
    int bell_fd;
    struct tcp_address address;
    SLIST_ENTRY(stream) link;
};

/* The stream that a peer's call should serve, or NULL if ours is to be used. */
struct stream *stream_for_call(const struct greeting *greeting);
void stream_adopt(struct stream *stream, int fd);

/* Between stream.c, which frames, and tcp.c, which keeps the sockets. */

extern HIDDEN int streams_unfinished; /* transfers, unsent bytes, and half-received frames */

void *stream_reserve(struct endpoint *endpoint, size_t bytes);
void stream_commit(struct endpoint *endpoint, unsigned kind, size_t bytes);
void stream_read(struct endpoint *endpoint, struct transfer *transfer);
void stream_write(struct endpoint *endpoint, struct transfer *transfer);
void stream_say_goodbye(struct stream *stream);
void stream_discard(struct stream *stream);

/* Both return whether they got anywhere. */
bool stream_flush(struct stream *stream);
bool stream_receive(struct stream *stream);

void stream_want(struct stream *stream);
void stream_watch_room(struct stream *stream, bool watch);

/* With no error, the peer has said goodbye. Any other end is fatal until we finish. */
void stream_end(struct stream *stream, int error);
