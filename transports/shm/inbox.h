/* What the files of the shared-memory transport share. Each process has an inbox that its
 * neighbours map. They start out taking turns at one common ring in it, and the busy ones move to a
 * ring of their own. So the cost of memory and of polling stays bounded however many ranks a node
 * has. */
#pragma once

#include "core/bulletin.h"
#include "core/p2p/peer.h"
#include "core/ring.h"
#include "transports/shm/filling.h"

enum {
    PRIVATE_RINGS = 32,
    MAX_PACKET = 32 * 1024,
    CELLS_PER_RING = 4,
    KIND_IN_CELL = 254,
    KIND_MOVED = 255,
};

struct inbox {
    _Alignas(2 * CACHE_LINE) struct doorbell doorbell;
    _Alignas(2 * CACHE_LINE) atomic_bool common_is_taken;
    struct ring_position common_writer; /* guarded by that flag */
    atomic_int rings_claimed;
    struct ring common;
    struct bulletin bulletin;
    struct ring rings[PRIVATE_RINGS];
    _Alignas(CACHE_LINE) char cells[PRIVATE_RINGS][CELLS_PER_RING][MAX_PACKET];
};

/* A packet of more than a few lines travels in a cell if its sender holds one, and the cell is then
 * the receiver's, to send back. Its lines are still in that processor's cache, so filling it asks
 * nothing of the other's. Traffic that goes one way soon runs out of cells, and uses the ring. */
struct cell_notice {
    uint32_t kind;
    uint32_t bytes;
    uint32_t offset;       /* in the inbox of the receiver, */
    uint32_t is_at_sender; /* or of the sender */
};

struct neighbour {
    struct endpoint endpoint;
    struct ring_writer writer;       /* unused until it leaves the common ring */
    struct inbox *inbox;             /* NULL while it rests */
    int ring_index;                  /* of the writer's ring */
    char *cells[2 * CELLS_PER_RING]; /* those that we hold, the warmest last */
    int cell_count;
    int packets_until_busy;
    uint32_t common_freed; /* when the common ring last had no room */
    struct filling filling;
    SLIST_ENTRY(neighbour) link;
};

extern HIDDEN struct inbox *own_inbox;

/* In writing.c: sets the endpoint's operations, for a neighbour whose inbox was just mapped. */
void writing_begin(struct neighbour *neighbour);

/* In reading.c. */
int reading_poll(void);
void reading_tear_down(void);
