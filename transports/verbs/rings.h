/* Rings into which the busiest peers write small packets, which spares the receive queue and the
 * completion. Only for devices that promise to place a write's bytes in order.
 *
 * Packet n of a connection takes slot n % WINDOW, or goes as a send and leaves that slot empty.
 * So credits keep slots from being overrun, and an empty slot holds back later ones until its send
 * arrives. Guarded by the library lock. */
#pragma once

#include "transports/verbs/buffers.h"
#include "transports/verbs/connection.h"

/* A packet is written so that it ends at the trailer. */
struct rdma_ring_slot {
    char payload[MOST_INLINE - sizeof(struct header)];
    struct header trailer;
};

struct ring_offer {
    uint64_t address;
    uint64_t key;
};

extern HIDDEN int rings_in_use;
extern HIDDEN uint64_t ring_packets;

/* Called for a sample of arrivals. Offers a ring to a peer that turns up often. */
void ring_consider(struct connection *connection);
struct ring_offer ring_describe(const struct rdma_ring *ring);

/* Delivers what precedes a send that has just arrived. */
void ring_drain(struct connection *connection);
int rings_poll(void);

/* A write wakes nobody, so a sleeper asks for its rings back. Each peer's answer wakes it. */
void rings_recall(void);

void ring_release(struct connection *connection);
void rings_tear_down(void);
