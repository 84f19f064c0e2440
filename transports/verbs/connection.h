/* The life of a connection. It is made on first use, may be closed to make room for another, and
 * is made again when needed; its endpoint lasts throughout. Guarded by the library lock.
 *
 *     IDLE -> QUEUED -> CALLING  -> OPEN -> CLOSING -> IDLE
 *                   `-> ACCEPTED -^
 */
#pragma once

#include "core/p2p/peer.h"
#include "transports/verbs/handshake.h"

enum {
    /* Packets that a peer may send before it hears that they were consumed. */
    WINDOW = 64,
    /* One to call from, and one to be called on. */
    FEWEST_SLOTS = 2,
};

enum connection_state {
    CONNECTION_IDLE,
    CONNECTION_QUEUED,   /* for one of the limited slots */
    CONNECTION_CALLING,  /* our request is out */
    CONNECTION_ACCEPTED, /* we wait for the caller's first packet, which shows that it is ready */
    CONNECTION_OPEN,
    CONNECTION_CLOSING,
};

/* The transport's own packets. They take no credit, and those that are due go in this order. */
enum control {
    CONTROL_HELLO = 1,
    CONTROL_RING_OFFER,
    CONTROL_RING_RECALL,
    CONTROL_RING_RETURN,
    CONTROL_LANES,
    CONTROL_NUDGE,
    CONTROL_CREDITS,
    CONTROL_CLOSE,
};

/* What starts from zero with each queue pair. */
struct link {
    uint32_t quick_bytes; /* the largest inline packet */
    int quick;            /* inline packets that may go with no further check */
    uint32_t sent;        /* packets of the core */
    uint32_t send_limit;
    uint32_t received;
    uint16_t remote_slot;
    uint8_t credits_owed;
    uint64_t remote_ring;   /* the peer's ring that we write, or 0 */
    struct rdma_ring *ring; /* our ring that the peer writes */
    struct lane lanes[MAX_RAILS];

    uint32_t remote_ring_key;
    int heat;          /* how often it was seen sending, toward a ring */
    unsigned controls; /* due, by bit */
    bool lanes_offered;
    bool close_sent;
    bool close_received;
    uint16_t slot;
    uint32_t traffic_seen; /* by the last search for a connection to close */
    int64_t opened_at;
};

struct connection {
    struct endpoint endpoint;
    struct link link;
    enum connection_state state;

    struct transfer *first_transfer; /* those not yet wholly posted */
    struct transfer *last_transfer;
    bool has_chores;
    TAILQ_ENTRY(connection) chore_link;

    TAILQ_ENTRY(connection) state_link;
    SLIST_ENTRY(connection) all_link;
    uint32_t epoch; /* how many queue pairs have been connected; both ends count alike */
    bool wanted;    /* something waits to be sent */
    bool has_request;
    struct handshake request; /* the peer's, while it waits for a slot */
    struct call call;
    struct verbs_address address; /* the peer's, from its card or its first packet */
};

TAILQ_HEAD(connection_queue, connection);

extern HIDDEN struct connections {
    struct connection **slots;
    int slot_count;
    struct connection_queue calling;
    struct connection_queue opened; /* the next to be closed first */
    struct connection_queue chores; /* those that the next poll must look at */
    int closing;
    bool finishing;
    uint64_t made;
    uint64_t evicted;
    int most_at_once;
} connections;

/* Returns the step that failed, with errno set, or NULL. */
const char *connections_set_up(void);
void connections_tear_down(void);

struct connection *connection_create(struct peer *peer);

/* Starts connecting, unless that is under way. */
void connection_want(struct connection *connection);

/* Whether this connection may take new packets and transfers. If not, it is wanted. */
static inline bool connection_is_usable(struct connection *connection)
{
    if (connection->state != CONNECTION_OPEN)
        connection_want(connection);
    return connection->state == CONNECTION_OPEN;
}

/* For opening.c and closing.c. */
void connection_set_state(struct connection *connection, enum connection_state state);
void connection_release_slot(struct connection *connection);

/* Hands out free slots to the queued connections, and evicts others to make more. */
void connections_admit(void);

/* Likewise, after queueing this one if it is idle and something waits for it. */
void connection_reconsider(struct connection *connection);

/* The lane with this queue pair, or NULL. */
struct lane *connections_find_lane(const struct rail *rail, uint32_t number);

_Noreturn void connection_failed(const struct lane *lane, const char *cause) COLD;
