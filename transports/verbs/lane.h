/* One reliable queue pair, and the account of its send slots. Hardware frees a slot only when a
 * completion for that request or a later one is polled. Guarded by the library lock. */
#pragma once

#include "transports/verbs/rails.h"

enum {
    LANE_DEPTH = 128,
    SIGNAL_INTERVAL = 32,
    /* With its headers, such a request fills a 256-byte slot on mlx5. */
    MOST_INLINE = 192,
    /* Those slots, and a page for the doorbell. */
    LANE_PINNED_BYTES = LANE_DEPTH * 256 + 4096,
};

/* What the other end needs to connect its queue pair to ours. */
struct lane_address {
    struct in6_addr gid;
    uint32_t number;
    uint32_t first_psn;
    uint16_t lid;
    uint8_t mtu;
    uint8_t reads; /* that it can serve at once */
};

enum lane_state {
    LANE_CREATED,
    LANE_CONNECTED,
    LANE_PROBING, /* nothing says that two further ports share a fabric, until a write arrives */
    LANE_READY,
    LANE_UNREACHABLE,
};

struct lane {
    struct ibv_qp *qp;
    /* Counts of requests, which may wrap. */
    uint32_t posted;
    uint32_t signalled; /* `posted` at the last signalled one */
    uint32_t retired;
    uint32_t inline_bytes;
    int pieces; /* of transfers, in flight */
    enum lane_state state;
    struct connection *connection;
    struct rail *rail;
    uint32_t first_psn;
    int gid_choice;
    struct lane_address remote;
};

/* A signalled request, and what its completion ends. */
struct work {
    struct lane *lane;
    uint32_t posted; /* the lane's count with this request */
    uint32_t bytes;
    struct buffer *buffer;
    struct transfer *transfer;
    struct work *next_free;
};

void lanes_set_up(void);

/* Both return an error number. */
int lane_create(struct lane *lane, struct rail *rail, struct connection *connection);
int lane_connect(struct lane *lane, const struct lane_address *remote);
void lane_destroy(struct lane *lane);

struct lane_address lane_address(const struct lane *lane);

/* Whether lane_post may be called. */
bool lane_has_room(const struct lane *lane);

/* How many requests may be posted directly, unsignalled, counting each in `posted`. */
int lane_quiet_room(const struct lane *lane);

/* Posts a request. Returns its record, or NULL if it needed and got no signal. */
struct work *lane_post(struct lane *lane, struct ibv_send_wr *request, bool signal);

/* The record that a completion names, if it names one. */
struct work *work_of(uint64_t id);

/* Frees a record and the slots that it covers, and returns what it held. */
struct work work_retire(struct work *work);
