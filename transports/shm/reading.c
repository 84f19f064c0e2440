/* Takes packets out of this process's inbox. */
#include "transports/shm/inbox.h"

#include <string.h>

enum {
    BATCH = 64 /* packets from one ring before the others have their turn */
};

static uint32_t common_taken;
static struct ring_reader readers[PRIVATE_RINGS + 1]; /* up to the first with no ring */
static int reader_count;

static NOINLINE enum read_advice deliver_cell(const struct ring_reader *reader,
                                              const struct cell_notice *notice)
{
    struct neighbour *neighbour = (struct neighbour *)peer_endpoint(reader->peer);
    char *cell = (char *)(notice->is_at_sender ? neighbour->inbox : own_inbox) + notice->offset;
    enum read_advice advice = packet_deliver(reader->peer, notice->kind, cell, notice->bytes);
    neighbour->cells[neighbour->cell_count++] = cell;
    return advice;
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
    for (; count < BATCH && ring_peek(&own_inbox->common, common_taken, &packet); count++) {
        const struct process_id *sender = packet.data;
        const void *data = sender + 1;
        struct peer *peer = peer_by_id(*sender);
        if (packet.kind != KIND_MOVED)
            packet_deliver(peer, packet.kind, data, packet.bytes - sizeof *sender);
        else if (*(const int *)data < PRIVATE_RINGS)
            add_reader(peer, &own_inbox->rings[*(const int *)data]);
        ring_free(&own_inbox->common, &common_taken, &packet);
    }
    return count;
}

static size_t payload_bytes(const struct ring_packet *packet)
{
    const struct cell_notice *notice = packet->data;
    return packet->kind == KIND_IN_CELL ? notice->bytes : packet->bytes;
}

int reading_poll(void)
{
    struct ring_packet packet;
    int events = 0;
    if (unlikely(ring_peek(&own_inbox->common, common_taken, &packet)))
        events = read_common();
    for (struct ring_reader *reader = readers; reader->ring; reader++) {
        for (int limit = events + BATCH; ring_peek(reader->ring, reader->taken, &packet);) {
            /* During a long copy, the next slot can travel. */
            if (unlikely(payload_bytes(&packet) > MEMORY_STRING_BYTES))
                __builtin_prefetch(&reader->ring->slots[(reader->taken + 1) % RING_SLOTS]);
            enum read_advice advice =
                unlikely(packet.kind == KIND_IN_CELL)
                    ? deliver_cell(reader, packet.data)
                    : packet_deliver(reader->peer, packet.kind, packet.data, packet.bytes);
            ring_free(reader->ring, &reader->taken, &packet);
            peers.last_reader = reader;
            if (++events == limit || advice == READ_LATER)
                break;
        }
    }
    return events;
}

void reading_tear_down(void)
{
    peers.last_reader = NULL;
    memset(readers, 0, sizeof readers);
    reader_count = 0;
    common_taken = 0;
}
