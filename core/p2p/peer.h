/* The table of processes that this one knows, and packets to and from them. A peer's index never
 * changes, and in this job it equals the rank. Guarded by the library lock. */
#pragma once

#include "core/base/memory.h"
#include "core/job/job.h"
#include "core/p2p/progress.h"
#include "core/transport.h"

#include <sys/queue.h>

/* Something that waits its turn to be sent. `push` sends what it can and returns true when all is
 * gone; the entry has then left its queue, and `sent` may free it. */
struct outgoing {
    TAILQ_ENTRY(outgoing) link;
    bool (*push)(struct outgoing *outgoing, struct peer *peer);
    void (*sent)(struct outgoing *outgoing);
};

TAILQ_HEAD(outgoing_queue, outgoing);

struct peer {
    struct endpoint *endpoint; /* NULL until first used */
    /* What eager sends may still cost before the next poll. It is 0 while they must not take the
     * short path: with no endpoint, behind a backlog, or when throttled. */
    int64_t allowance;
    uint64_t packets_sent;
    uint64_t bytes_sent;
    uint64_t bytes_offered;     /* for the peer to read, outside packets */
    struct ring_reader *reader; /* if its packets come by a ring that is its alone */

    struct process_id id;
    int index;

    struct outgoing_queue backlog; /* ordered: no packet overtakes these */
    struct outgoing_queue streams; /* rendezvous payloads, which yield to the backlog */
    struct task sender;
    bool is_sending; /* `sender` has not yet found both queues empty */

    /* The protocols' state, in eager.c and rendezvous.c. */
    uint64_t sent_at_renewal;       /* packets_sent when the allowance was last renewed, */
    uint64_t received_at_renewal;   /* and the packets from all peers */
    int64_t eager_remaining;        /* of a message in several packets */
    struct request *eager_receiver; /* takes that rest */
    struct message *eager_message;  /* or this does, while it is unexpected */
    struct request *first_stream;   /* receives that asked for their payload, in that order */
    struct request *last_stream;
    bool throttles_us; /* it holds too much that is unexpected */
    bool throttled;    /* we have told it that we do */

    int answers_awaited;
    uint64_t nudged_at; /* packets_sent at the last nudge, plus one */
    LIST_ENTRY(peer) awaited_link;

    char host[64]; /* empty until its card is read */
    void *card;    /* of a process in another job */
    size_t card_bytes;
    bool has_parted; /* its job has disconnected, so its failure is not ours */
};

extern HIDDEN struct peer_table {
    struct peer **slots; /* NULL until a peer is first used */
    int count;
    uint64_t packets_received;
    struct ring_reader *last_reader; /* of the ring that a packet last came by, if any has */
    struct bulletin *own_bulletin;   /* NULL without shared memory */
    /* Chooses a transport and attaches an endpoint. */
    void (*connect)(struct peer *peer);
} peers;

void peers_set_up(void (*connect)(struct peer *peer));
void peers_tear_down(void);

struct peer *peer_create(int index);

ALWAYS_INLINE struct peer *peer_at(int index)
{
    struct peer *peer = peers.slots[index];
    return likely(peer) ? peer : peer_create(index);
}

/* Finds a process, adding it if it belongs to another job. NULL for a rank that this job lacks. */
struct peer *peer_by_id(struct process_id id);

struct process_id peer_id_at(int index);
struct process_id peer_own_id(void);

/* What follows its rank in a message: nothing, or " of another job". */
const char *peer_which_job(const struct peer *peer);

/* "rank 5 (node2)", as far as it is known. The text lasts until the next call. */
const char *peer_name(const struct peer *peer);

void peer_attach(struct peer *peer, struct endpoint *endpoint);

static inline struct endpoint *peer_endpoint(struct peer *peer)
{
    if (unlikely(!peer->endpoint))
        peers.connect(peer);
    return peer->endpoint;
}

/* Brackets a wait for an answer that the peer gives from its progress engine alone. If the wait
 * grows long, the peer's helper thread is nudged. */
void peer_await_answer(struct peer *peer);
void peer_answered(struct peer *peer);
void peers_nudge_awaited(void);

/* For a transport whose wait for this peer the last nudge cannot end. */
static inline void peer_allow_nudge(struct peer *peer)
{
    peer->nudged_at = 0;
}

enum packet_kind {
    PACKET_EAGER,
    PACKET_EAGER_FIRST,
    PACKET_EAGER_MORE,
    PACKET_MULTICAST,
    PACKET_THROTTLE,
    PACKET_OFFER,
    PACKET_ACCEPT,
    PACKET_STREAM,
    PACKET_FINISHED,
    PACKET_REVOKE,
    PACKET_REVOKED,
    PACKET_FIRST_RMA = 32,
    PACKET_KINDS = 64,
};

/* A handler's advice on this peer's later packets. A transport may ignore it. */
enum read_advice {
    READ_LATER, /* a waiting caller probably has what it wanted */
    READ_ON
};

ALWAYS_INLINE enum read_advice read_on_if(bool is_more_awaited)
{
    return is_more_awaited ? READ_ON : READ_LATER;
}

/* The bytes last only as long as the call. */
typedef enum read_advice packet_handler(struct peer *peer, const void *packet, size_t bytes);

extern HIDDEN packet_handler *packet_handlers[PACKET_KINDS];

ALWAYS_INLINE enum read_advice packet_deliver(struct peer *peer, unsigned kind, const void *packet,
                                              size_t bytes)
{
    peers.packets_received++;
    return packet_handlers[kind % PACKET_KINDS](peer, packet, bytes);
}

/* For a `push`, or a caller that has seen an endpoint and an empty backlog. */
ALWAYS_INLINE void *packet_reserve(struct peer *peer, size_t bytes)
{
    return peer->endpoint->reserve(peer->endpoint, bytes);
}

/* Copies data into reserved room. */
ALWAYS_INLINE void packet_fill(struct peer *peer, void *room, const void *data, size_t bytes)
{
    if (likely(bytes <= MEMORY_FEW_BYTES))
        memory_copy_few(room, data, bytes);
    else if (bytes > MEMORY_STRING_BYTES && peer->endpoint->fill)
        peer->endpoint->fill(peer->endpoint, room, data, bytes);
    else
        memory_copy_many(room, data, bytes);
}

ALWAYS_INLINE void packet_count(struct peer *peer, size_t bytes)
{
    peer->packets_sent++;
    peer->bytes_sent += bytes;
}

ALWAYS_INLINE void packet_commit(struct peer *peer, enum packet_kind kind, size_t bytes)
{
    packet_count(peer, bytes);
    peer->endpoint->commit(peer->endpoint, kind, bytes);
}

/* Takes an entry out of the backlog before any of it is sent. */
void peer_dequeue(struct peer *peer, struct outgoing *outgoing);

/* Sends a packet of at most max_packet bytes now, or copies it into the backlog. */
void packet_send(struct peer *peer, enum packet_kind kind, const void *packet, size_t bytes);

/* How much of a payload of `length` bytes goes in one packet, beside a header. Where both ends can
 * copy at once, it aims at so many parts. */
static inline int64_t peer_part_bytes(const struct peer *peer, int64_t length, size_t header,
                                      int parts)
{
    const struct endpoint *endpoint = peer->endpoint;
    int64_t most = (int64_t)(endpoint->max_packet - header);
    int64_t part =
        endpoint->min_part ? min64(max64(length / parts, endpoint->min_part), most) : most;
    return length <= part ? length : part & -CACHE_LINE;
}

/* Pushes the entry now if nothing is ahead of it in `queue` (the peer's backlog or streams), and
 * from progress otherwise. */
void peer_enqueue(struct peer *peer, struct outgoing_queue *queue, struct outgoing *outgoing);
