/* The shared-memory transport. Each process has an inbox that its neighbours map. They start out
 * taking turns at one common ring in it, and the busy ones move to a ring of their own. So the cost
 * of memory and of polling stays bounded however many ranks a node has. */
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "core/bulletin.h"
#include "core/ring.h"
#include "transports/shm/segment.h"
#include "transports/transports.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PRIVATE_RINGS = 32,
    PACKETS_TO_BE_BUSY = 32, /* where there are more neighbours than private rings */
    MAX_PACKET = 32 * 1024,
    MIN_PART = 8192,
    LEAST_PREPARED = 256,
    MOST_PREPARED = RING_BLOCK_COPY_BYTES + CACHE_LINE, /* with a header */
    BATCH = 64, /* packets from one ring before the others have their turn */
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

/* A large packet travels in a cell if its sender holds one, and the cell is then the receiver's, to
 * send back. Its lines are still in that processor's cache, so filling it asks nothing of the
 * other's. Traffic that goes one way soon runs out of cells, and uses the ring. */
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
    SLIST_ENTRY(neighbour) link;
};

static struct inbox *inbox;
static struct segment_offer *offer;
static SLIST_HEAD(, neighbour) neighbours;
static uint32_t common_taken;
static struct ring_reader readers[PRIVATE_RINGS + 1]; /* up to the first with no ring */
static int reader_count;

static bool goes_in_cell(const struct neighbour *neighbour, size_t bytes)
{
    return bytes > MOST_PREPARED && neighbour->cell_count > 0;
}

static void commit_cell(struct neighbour *neighbour, unsigned kind, size_t bytes)
{
    struct ring_writer *writer = &neighbour->writer;
    uintptr_t cell = (uintptr_t)neighbour->cells[--neighbour->cell_count];
    bool is_here = cell - (uintptr_t)inbox < sizeof *inbox;
    uintptr_t offset = cell - (uintptr_t)(is_here ? inbox : neighbour->inbox);
    struct cell_notice *notice = ring_next_slot(writer->ring, &writer->position);
    *notice = (struct cell_notice){kind, (uint32_t)bytes, (uint32_t)offset, is_here};
    ring_commit(writer->ring, &writer->position, KIND_IN_CELL, sizeof *notice);
    doorbell_ring(writer->doorbell);
}

static NOINLINE bool deliver_cell(const struct ring_reader *reader,
                                  const struct cell_notice *notice)
{
    struct neighbour *neighbour = (struct neighbour *)peer_endpoint(reader->peer);
    char *cell = (char *)(notice->is_at_sender ? neighbour->inbox : inbox) + notice->offset;
    __builtin_prefetch(&reader->ring->slots[(reader->taken + 1) % RING_SLOTS]);
    bool wants_more = packet_deliver(reader->peer, notice->kind, cell, notice->bytes);
    neighbour->cells[neighbour->cell_count++] = cell;
    return wants_more;
}

static void *reserve_private(struct endpoint *endpoint, size_t bytes)
{
    struct neighbour *neighbour = (struct neighbour *)endpoint;
    if (goes_in_cell(neighbour, bytes))
        return ring_has_slot(neighbour->writer.ring, &neighbour->writer.position)
                   ? neighbour->cells[neighbour->cell_count - 1]
                   : NULL;
    return ring_reserve(endpoint->writer->ring, &endpoint->writer->position, bytes);
}

static void commit_private(struct endpoint *endpoint, unsigned kind, size_t bytes)
{
    if (goes_in_cell((struct neighbour *)endpoint, bytes)) {
        commit_cell((struct neighbour *)endpoint, kind, bytes);
        return;
    }
    ring_commit(endpoint->writer->ring, &endpoint->writer->position, kind, bytes);
    doorbell_ring(endpoint->writer->doorbell);
    if (bytes >= LEAST_PREPARED && bytes <= MOST_PREPARED)
        ring_prepare(endpoint->writer->ring, &endpoint->writer->position, bytes);
}

/* Holds the common ring until commit_common, unless it returns NULL. Each packet there starts with
 * its sender. */
static void *take_common(struct inbox *target, size_t bytes)
{
    if (atomic_load_explicit(&target->common_is_taken, memory_order_relaxed) ||
        atomic_exchange_explicit(&target->common_is_taken, true, memory_order_acquire))
        return NULL;
    struct process_id *sender =
        ring_reserve(&target->common, &target->common_writer, sizeof *sender + bytes);
    if (!sender) {
        atomic_store_explicit(&target->common_is_taken, false, memory_order_release);
        return NULL;
    }
    *sender = peer_own_id();
    return sender + 1;
}

static void commit_common(struct endpoint *endpoint, unsigned kind, size_t bytes)
{
    struct neighbour *neighbour = (struct neighbour *)endpoint;
    struct inbox *target = neighbour->inbox;
    ring_commit(&target->common, &target->common_writer, kind, sizeof(struct process_id) + bytes);
    atomic_store_explicit(&target->common_is_taken, false, memory_order_release);
    doorbell_ring(&target->doorbell);
    if (neighbour->packets_until_busy > 0)
        neighbour->packets_until_busy--;
}

static void use_private_ring(struct neighbour *neighbour)
{
    neighbour->writer.ring = &neighbour->inbox->rings[neighbour->ring_index];
    neighbour->writer.doorbell = &neighbour->inbox->doorbell;
    neighbour->endpoint.writer = &neighbour->writer;
    neighbour->endpoint.reserve = reserve_private;
    neighbour->endpoint.commit = commit_private;
}

/* The notice follows this sender's earlier packets, so the reader keeps their order. */
static void move_to_private_ring(struct neighbour *neighbour)
{
    int *notice = take_common(neighbour->inbox, sizeof *notice);
    if (!notice)
        return;
    int index = *notice = neighbour->inbox->rings_claimed++;
    commit_common(&neighbour->endpoint, KIND_MOVED, sizeof *notice);
    neighbour->ring_index = index;
    if (index >= PRIVATE_RINGS)
        return;
    use_private_ring(neighbour);
    /* Another job's inbox is unmapped while it rests, so no cell may be held in it. */
    for (int i = 0; neighbour->endpoint.peer->id.job == job.id && i < CELLS_PER_RING; i++)
        neighbour->cells[neighbour->cell_count++] = neighbour->inbox->cells[index][i];
}

/* Others may have taken the room that our last nudge made, and then it takes another. */
static void renew_nudge(struct neighbour *neighbour)
{
    uint32_t freed =
        atomic_load_explicit(&neighbour->inbox->common.slots_freed, memory_order_relaxed);
    if (freed != neighbour->common_freed)
        peer_allow_nudge(neighbour->endpoint.peer);
    neighbour->common_freed = freed;
}

static void *reserve_common(struct endpoint *endpoint, size_t bytes)
{
    struct neighbour *neighbour = (struct neighbour *)endpoint;
    if (neighbour->packets_until_busy == 0 && neighbour->inbox->rings_claimed < PRIVATE_RINGS)
        move_to_private_ring(neighbour);
    if (endpoint->writer)
        return reserve_private(endpoint, bytes);
    void *room = take_common(neighbour->inbox, bytes);
    if (!room)
        renew_nudge(neighbour);
    return room;
}

static void add_reader(struct peer *peer, struct ring *ring)
{
    peer->reader = &readers[reader_count++];
    *peer->reader = (struct ring_reader){ring, peer, 0};
}

static NOINLINE int read_common(void)
{
    struct ring_packet packet;
    int count = 0;
    for (; count < BATCH && ring_peek(&inbox->common, common_taken, &packet); count++) {
        const struct process_id *sender = packet.data;
        const void *data = sender + 1;
        struct peer *peer = peer_by_id(*sender);
        if (packet.kind != KIND_MOVED)
            packet_deliver(peer, packet.kind, data, packet.bytes - sizeof *sender);
        else if (*(const int *)data < PRIVATE_RINGS)
            add_reader(peer, &inbox->rings[*(const int *)data]);
        ring_free(&inbox->common, &common_taken, &packet);
    }
    return count;
}

static int poll_inbox(void)
{
    struct ring_packet packet;
    int events = 0;
    if (unlikely(ring_peek(&inbox->common, common_taken, &packet)))
        events = read_common();
    for (struct ring_reader *reader = readers; reader->ring; reader++) {
        for (int limit = events + BATCH; ring_peek(reader->ring, reader->taken, &packet);) {
            if (unlikely(packet.bytes > MOST_PREPARED)) /* the next slot can travel meanwhile */
                __builtin_prefetch(&reader->ring->slots[(reader->taken + 1) % RING_SLOTS]);
            bool wants_more =
                unlikely(packet.kind == KIND_IN_CELL)
                    ? deliver_cell(reader, packet.data)
                    : packet_deliver(reader->peer, packet.kind, packet.data, packet.bytes);
            ring_free(reader->ring, &reader->taken, &packet);
            peers.last_reader = reader;
            if (++events == limit || !wants_more)
                break;
        }
    }
    return events;
}

static uint32_t slots_withheld(void)
{
    return RING_SLOTS - (uint32_t)settings.shm_slots;
}

static int open_inbox(UNUSED void *address, char *why, size_t why_capacity)
{
    settings_require_range(&settings.shm_slots, 1, RING_SLOTS);
    inbox = segment_create(SEGMENT_INBOX, sizeof *inbox, &offer);
    if (!inbox) {
        snprintf(why, why_capacity, "cannot create shared memory: %m");
        return -1;
    }
    inbox->common_writer.slots_withheld = slots_withheld();
    doorbell_place(&inbox->doorbell);
    peers.own_bulletin = &inbox->bulletin;
    return 0; /* a process's id is its address */
}

static void close_inbox(void)
{
    while (!SLIST_EMPTY(&neighbours)) {
        struct neighbour *neighbour = SLIST_FIRST(&neighbours);
        SLIST_REMOVE_HEAD(&neighbours, link);
        if (neighbour->inbox)
            munmap(neighbour->inbox, sizeof *inbox);
        free(neighbour);
    }
    doorbell_place(NULL);
    segment_withdraw(offer);
    munmap(inbox, sizeof *inbox);
    peers.last_reader = NULL;
    memset(readers, 0, sizeof readers);
    reader_count = 0;
    common_taken = 0;
}

static struct inbox *map_inbox(const struct peer *peer)
{
    size_t bytes;
    struct inbox *target = segment_map(peer->id, SEGMENT_INBOX, &bytes);
    if (!target) {
        int error = errno;
        /* If the peer has died, the launcher is about to say how, which is the better message. */
        if (error == ECONNREFUSED || error == ECONNRESET)
            sleep(2);
        log_fatal("cannot map the shared memory of %s: %s", peer_name(peer), strerror(error));
    }
    if (bytes != sizeof *target)
        log_fatal("%s runs another version of Tern", peer_name(peer));
    return target;
}

static struct endpoint *connect_neighbour(struct peer *peer, UNUSED const void *address,
                                          UNUSED size_t address_bytes)
{
    struct neighbour *neighbour = memory_allocate(sizeof *neighbour);
    *neighbour = (struct neighbour){
        .endpoint = {.reserve = reserve_common,
                     .commit = commit_common,
                     .transport = &shm_transport,
                     .max_packet = MAX_PACKET,
                     .min_part = MIN_PART,
                     .is_local = true},
        .writer.position = {.slots_withheld = slots_withheld(),
                            .stays_compact = job.local_size > 2},
        .inbox = map_inbox(peer),
        .packets_until_busy = job.local_size > PRIVATE_RINGS ? PACKETS_TO_BE_BUSY : 2,
    };
    if (peer->id.job == job.id)
        neighbour->endpoint.bulletin = &neighbour->inbox->bulletin;
    SLIST_INSERT_HEAD(&neighbours, neighbour, link);
    return &neighbour->endpoint;
}

static void *reserve_after_rest(struct endpoint *endpoint, size_t bytes)
{
    struct neighbour *neighbour = (struct neighbour *)endpoint;
    neighbour->inbox = map_inbox(endpoint->peer);
    endpoint->reserve = reserve_common;
    if (neighbour->writer.ring)
        use_private_ring(neighbour);
    return endpoint->reserve(endpoint, bytes);
}

/* A mapping would keep the inbox of a process that has exited in memory. */
static void rest(struct endpoint *endpoint)
{
    struct neighbour *neighbour = (struct neighbour *)endpoint;
    if (neighbour->inbox)
        munmap(neighbour->inbox, sizeof *inbox);
    neighbour->inbox = NULL;
    endpoint->writer = NULL;
    endpoint->reserve = reserve_after_rest;
}

static void nudge(struct endpoint *endpoint)
{
    segment_knock(endpoint->peer->id);
}

const struct transport shm_transport = {
    .name = "shm",
    .open = open_inbox,
    .close = close_inbox,
    .connect = connect_neighbour,
    .rest = rest,
    .poll = poll_inbox,
    .nudge = nudge,
};
