/* The eager protocol: a message travels at once, and waits at the receiver if it has to. */
#pragma once

#include "core/p2p/flow.h"
#include "core/p2p/payload.h"
#include "core/p2p/posted.h"
#include "core/p2p/unexpected.h"
#include "core/ring.h"

/* The most that eager_try_send takes, beyond what fits a slot. */
extern HIDDEN int64_t eager_short_limit;

/* The most that shares a ring's slot with its envelope, and a packet of any transport. */
enum {
    EAGER_SLOT_BYTES = RING_INLINE_BYTES - sizeof(struct envelope),
    EAGER_PACKET_BYTES = TRANSPORT_MIN_PACKET - CACHE_LINE,
};

ALWAYS_INLINE void eager_fill(struct peer *peer, struct envelope *packet, struct envelope envelope,
                              const void *data, int64_t bytes)
{
    packet->context = envelope.context;
    packet->source = envelope.source;
    packet->tag = envelope.tag;
    peer->allowance -= bytes + MESSAGE_OVERHEAD;
    packet_fill(peer, packet + 1, data, bytes);
}

/* Writes straight into the ring of a peer that has one, and an allowance. */
ALWAYS_INLINE bool eager_try_slot(struct peer *peer, struct envelope envelope, const void *data,
                                  size_t bytes)
{
    struct ring_writer *writer = peer->endpoint->writer;
    if (unlikely(!ring_has_slot(writer->ring, &writer->position)))
        return false;
    struct ring_position position = writer->position;
    struct ring *ring = writer->ring;
    writer->position.slots_used++;
    packet_count(peer, sizeof envelope + bytes);
    eager_fill(peer, ring_next_slot(ring, &position), envelope, data, (int64_t)bytes);
    ring_commit(ring, &position, PACKET_EAGER, sizeof envelope + bytes);
    doorbell_ring(writer->doorbell);
    return true;
}

/* One packet and no request. If it returns false, use send_start. */
ALWAYS_INLINE bool eager_try_send(struct peer *peer, struct envelope envelope, const void *data,
                                  int64_t bytes)
{
    if (unlikely(peer->allowance <= 0))
        return false;
    if (likely(peer->endpoint->writer && (uint64_t)bytes <= EAGER_SLOT_BYTES))
        return eager_try_slot(peer, envelope, data, bytes);
    if (unlikely(bytes > eager_short_limit))
        return false;
    struct envelope *packet = packet_reserve(peer, sizeof envelope + bytes);
    if (unlikely(!packet))
        return false;
    eager_fill(peer, packet, envelope, data, bytes);
    packet_commit(peer, PACKET_EAGER, sizeof envelope + bytes);
    return true;
}

/* Whether a receive can take a whole message in one piece. */
ALWAYS_INLINE bool eager_fits_whole(const struct request *request, int64_t bytes)
{
    return likely(!request->type && bytes <= request->capacity);
}

ALWAYS_INLINE void eager_note_outcome(struct request *request, const struct envelope *packet,
                                      int64_t bytes)
{
    request->outcome =
        (struct outcome){.source = packet->source, .tag = packet->tag, .bytes = bytes};
}

/* Sends what there is room for. Returns whether all is gone. */
bool eager_push(struct request *request);

/* Gives a receive an unexpected message, which may still be arriving. */
void eager_receive(struct request *request, const struct message *message);

void eager_set_up(void);
