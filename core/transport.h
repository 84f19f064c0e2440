/* The one interface that a transport implements. A transport moves bytes and knows no MPI.
 *
 * Packets to one peer arrive exactly once and in order. Every operation is called under the library
 * lock, from any thread, and none waits for a peer. A broken connection is fatal: the transport
 * names both ends with log_fatal. What a transport may call is in core/p2p/peer.h (identity,
 * packet_deliver) and core/p2p/progress.h (tasks, progress_request). */
#pragma once

#include "core/base/compiler.h"

#include <stdio.h>

struct peer;

enum {
    TRANSPORT_ADDRESS_BYTES = 168,
    TRANSPORT_MIN_PACKET = 8192,
};

/* The way to one peer. A transport embeds this in its own record. */
struct endpoint {
    /* Returns room for one packet, aligned to 8 bytes, or NULL to say "try again after a poll"
     * (while connecting, or out of room or credits). The commit follows, after no other call
     * than fill, prefers_read and region_acquire. */
    void *(*reserve)(struct endpoint *endpoint, size_t bytes);
    /* Sends the reserved packet, with the same size. `kind` is below 256 and arrives with it. */
    void (*commit)(struct endpoint *endpoint, unsigned kind, size_t bytes);

    const struct transport *transport;
    struct peer *peer;
    uint32_t max_packet; /* a multiple of 64, at least TRANSPORT_MIN_PACKET */
    /* If not 0, payloads are cut into parts as small as this, so that both ends copy at once. */
    uint32_t min_part;
    bool is_local; /* it is shared memory, so data is copied twice whatever the protocol */
    /* Copies a block of over MEMORY_STRING_BYTES into reserved room, better than memcpy would.
     * Optional. */
    void (*fill)(struct endpoint *endpoint, void *room, const void *data, size_t bytes);
    /* Set if reserve and commit just write to a ring (core/ring.h): then core may skip them. */
    struct ring_writer *writer;
    struct bulletin *bulletin; /* the peer's (core/bulletin.h), if each can read the other's */
};

/* Memory that peers may reach. Each transport defines its own record behind this pointer. */
struct region;

/* What a peer needs, beside an address, to reach a region. */
struct region_key {
    uint32_t words[4];
};

enum region_access {
    REGION_READ = 1,   /* peers read it */
    REGION_WRITE = 2,  /* peers write it */
    REGION_SOURCE = 4, /* our writes come from it */
    REGION_SINK = 8,   /* our reads land in it */
};

/* A one-sided copy of one byte or more. The caller keeps it alive until `done`. */
struct transfer {
    void *local;
    struct region *region; /* covers `local` */
    uint64_t remote;
    struct region_key key;
    size_t bytes;
    /* Runs from a poll, or before read or write returns. A write has then reached the target. */
    void (*done)(struct transfer *transfer);

    /* For the transport's use. */
    struct transfer *next;
    size_t issued;
    size_t finished;
};

struct transport {
    const char *name;

    /* Starts listening and writes this process's address. Returns its length, or -1 if the
     * transport cannot work here; `why` then says why, or is empty if there is just no device. */
    int (*open)(void *address, char *why, size_t why_capacity);

    /* Called when all peers have stopped sending and the helper thread has ended. */
    void (*close)(void);

    /* Returns an endpoint at once; the connection may follow. For a connection that the peer
     * starts, the transport finds it with peer_by_id and, if it has no endpoint, peer_attach. */
    struct endpoint *(*connect)(struct peer *peer, const void *address, size_t address_bytes);

    /* The peer has disconnected and may exit: frees what would outlast it. The endpoint must still
     * work, should the two meet again. Optional. */
    void (*rest)(struct endpoint *endpoint);

    /* Gives arrived packets to packet_deliver and finishes transfers. Returns how many things
     * happened. Handlers may send and start transfers, but never poll. */
    int (*poll)(void);

    /* Before a sleep: arranges for the next arrival or completion to ring the doorbell
     * (progress_request does, from the helper). One more poll follows. Optional. */
    void (*arm)(void);

    /* Wakes the peer's helper thread, so that it polls though the application computes. It must
     * work when there is no room for a packet. Ordinary packets wake no helper. */
    void (*nudge)(struct endpoint *endpoint);

    /* Whether committed packets or transfers still need this process to poll. Optional. A transport
     * that becomes busy calls progress_expect_work. */
    bool (*busy)(void);

    /* One-sided access, optional as a whole. Registering returns NULL if this memory cannot be
     * reached that way, and the caller then sends packets. */
    struct region *(*region_acquire)(void *address, size_t bytes, unsigned access,
                                     struct region_key *key);
    void (*region_release)(struct region *region);
    void (*read)(struct endpoint *endpoint, struct transfer *transfer);
    /* Never to the process itself, which reaches its own windows directly. */
    void (*write)(struct endpoint *endpoint, struct transfer *transfer);
    /* Whether a rendezvous of this size with this peer is better read than sent in packets. */
    bool (*prefers_read)(struct endpoint *endpoint, size_t bytes);

    /* For TERN_REPORT: appends details such as the device and cache hits, on one line. Optional. */
    void (*report)(FILE *line);
};
