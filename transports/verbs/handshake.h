/* Carries a request to connect, and its answer, to a peer that has no queue pair for us yet.
 * Between IP addresses rdma_cm carries them. Otherwise, or if it fails, our own datagram queue pair
 * does, which needs neither IPoIB nor the subnet administrator. Either may lose or repeat a
 * message. The helper receives them, and takes the library lock, which guards all of this. */
#pragma once

#include "core/job/job.h"
#include "transports/verbs/lane.h"

/* What a process publishes. */
struct verbs_address {
    uint64_t token; /* a caller must present it */
    uint32_t datagram_qp;
    uint16_t lid;
    uint16_t gid_count;
    struct gid gids[PORT_MAX_GIDS];
    char port[24];
};

extern HIDDEN struct verbs_address own_address;

enum handshake_kind {
    HANDSHAKE_REQUEST = 1,
    HANDSHAKE_ACCEPT,
    HANDSHAKE_WAIT, /* ask again */
};

struct handshake {
    uint64_t token; /* of the process that is called */
    struct process_id sender;
    struct lane_address lane;
    uint32_t epoch;
    uint16_t slot;
    uint8_t kind;
    uint8_t gid_choice; /* among the called process's GIDs */
    uint32_t padding;
};

/* A request that is repeated until it is hung up. */
struct call {
    struct handshake request;
    const struct verbs_address *address;
    int own_gid_choice;
    int64_t deadline;
    int64_t next_try;
    int tries;
    const char *trouble; /* the last that it met */
    struct rdma_cm_id *id;
};

/* Fills in own_address. Returns the step that failed, with errno set, or NULL. */
const char *handshake_listen(void);
void handshake_start_watching(void);
void handshake_tear_down(void);

void handshake_call(struct call *call, const struct verbs_address *address, int own_gid_choice,
                    const struct handshake *request);

/* Repeats the request if that is due. Returns false once the peer has been silent too long. */
bool handshake_persist(struct call *call);

/* The peer is alive but not ready. */
void handshake_postpone(struct call *call);
void handshake_hang_up(struct call *call);

/* The two carriers. */

/* Listens on those of own_address's GIDs that it can. */
void cm_listen(void);
void cm_start_watching(void);
void cm_tear_down(void);
void cm_send_request(struct call *call);
void cm_hang_up(struct call *call);

const char *datagram_listen(void);
void datagram_start_watching(void);
void datagram_tear_down(void);
void datagram_send_request(struct call *call);
