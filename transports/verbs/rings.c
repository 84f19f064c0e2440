/* Lends, polls and recalls the rings. */
#include "transports/verbs/rings.h"

#include "core/base/memory.h"
#include "core/base/settings.h"
#include "transports/verbs/packets.h"

enum {
    HEAT_FOR_A_RING = 4
};

struct rdma_ring {
    struct rdma_ring_slot *slots;
    struct connection *connection;
    bool recalled;
};

int rings_in_use;
uint64_t ring_packets;

static struct rdma_ring *rings; /* those in use come first */
static struct ibv_mr *memory;
static bool unavailable;

static bool create_rings(struct ibv_qp *qp)
{
    if (ibv_query_qp_data_in_order(qp, IBV_WR_RDMA_WRITE, 0) != 1)
        return false;
    memory = pinned_create(settings.verbs_rings * WINDOW * sizeof(struct rdma_ring_slot),
                           IBV_ACCESS_REMOTE_WRITE);
    if (!memory)
        return false;
    rings = memory_zeroed(settings.verbs_rings, sizeof *rings);
    for (ptrdiff_t i = 0; i < settings.verbs_rings; i++)
        rings[i].slots = (struct rdma_ring_slot *)memory->addr + i * WINDOW;
    return true;
}

void ring_consider(struct connection *connection)
{
    struct link *link = &connection->link;
    if (unavailable || link->ring || rings_in_use == settings.verbs_rings ||
        connection->state != CONNECTION_OPEN || ++link->heat < HEAT_FOR_A_RING)
        return;
    unavailable = !rings && !create_rings(link->lanes[0].qp);
    if (unavailable)
        return;
    link->heat = 0;
    link->ring = &rings[rings_in_use++];
    link->ring->connection = connection;
    link->ring->recalled = false;
    chores_send_control(connection, CONTROL_RING_OFFER);
}

struct ring_offer ring_describe(const struct rdma_ring *ring)
{
    return (struct ring_offer){(uintptr_t)ring->slots, memory->rkey};
}

ALWAYS_INLINE struct rdma_ring_slot *next_arrival(const struct link *link)
{
    struct rdma_ring_slot *slot = &link->ring->slots[link->received % WINDOW];
    return __atomic_load_n(&slot->trailer.present, __ATOMIC_ACQUIRE) ? slot : NULL;
}

static enum read_advice deliver(struct connection *connection, struct rdma_ring_slot *slot)
{
    struct header *trailer = &slot->trailer;
    const char *packet = (char *)trailer - round_up(trailer->bytes, sizeof *trailer);
    connection->link.send_limit += trailer->credits;
    enum read_advice advice =
        packet_deliver(connection->endpoint.peer, trailer->kind, packet, trailer->bytes);
    trailer->present = false;
    ring_packets++;
    packets_consumed(connection);
    return advice;
}

void ring_drain(struct connection *connection)
{
    for (struct rdma_ring_slot *slot; (slot = next_arrival(&connection->link));)
        deliver(connection, slot);
}

int rings_poll(void)
{
    int events = 0;
    for (const struct rdma_ring *ring = rings; ring < rings + rings_in_use; ring++) {
        for (int taken = 0; taken < WINDOW; taken++) {
            struct rdma_ring_slot *slot = next_arrival(&ring->connection->link);
            events += slot != NULL;
            if (!slot || deliver(ring->connection, slot) == READ_LATER)
                break;
        }
    }
    return events;
}

void rings_recall(void)
{
    for (int i = 0; i < rings_in_use; i++) {
        if (!rings[i].recalled)
            chores_send_control(rings[i].connection, CONTROL_RING_RECALL);
        rings[i].recalled = true;
    }
}

void ring_release(struct connection *connection)
{
    struct rdma_ring *ring = connection->link.ring;
    if (!ring)
        return;
    struct rdma_ring_slot *slots = ring->slots;
    *ring = rings[--rings_in_use];
    ring->connection->link.ring = ring;
    rings[rings_in_use] = (struct rdma_ring){.slots = slots};
    connection->link.ring = NULL;
}

void rings_tear_down(void)
{
    pinned_destroy(memory);
    free(rings);
    memory = NULL;
    rings = NULL;
    unavailable = false;
}
