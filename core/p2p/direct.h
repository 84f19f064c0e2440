/* The direct receive: a waiting call takes a small message straight out of its sender's ring, with
 * no poll of anything else. That is in order only while no older receive or message waits here. */
#pragma once

#include "core/p2p/eager.h"
#include "core/p2p/pacing.h"

enum {
    DIRECT_BYTES = RING_FEW_LINES_BYTES - sizeof(struct envelope),
    DIRECT_LOOKS = 1024 /* under a microsecond */
};

/* A message that stays in its ring until direct_take. */
struct direct {
    const struct envelope *envelope; /* the data follows it */
    int64_t bytes;
    struct ring_reader *reader;
    struct ring_packet packet;
};

/* Reads the packet as a message. Returns whether it is a whole one. */
ALWAYS_INLINE bool direct_open(struct direct *found)
{
    found->envelope = found->packet.data;
    found->bytes = (int64_t)(found->packet.bytes - sizeof *found->envelope);
    return likely(found->packet.kind == PACKET_EAGER);
}

ALWAYS_INLINE const void *direct_data(const struct direct *found)
{
    return found->envelope + 1;
}

ALWAYS_INLINE void direct_take(const struct direct *found)
{
    peers.packets_received++;
    ring_free(found->reader->ring, &found->reader->taken, &found->packet);
}

/* For a blocking receive, which then needs no request: watches the peer's ring briefly. */
ALWAYS_INLINE bool direct_find(const struct peer *peer, struct envelope wanted, int64_t capacity,
                               struct direct *found)
{
    struct ring_reader *reader = found->reader = peer->reader;
    if (unlikely(!reader || capacity > DIRECT_BYTES || !posted_is_empty() ||
                 !TAILQ_EMPTY(&unexpected_messages) || !STAILQ_EMPTY(&progress.tasks)))
        return false;
    pacing_hold_back();
    if (unlikely(capacity > EAGER_SLOT_BYTES))
        ring_expect(reader->ring, sizeof wanted + capacity);
    int looks = job.lacks_cpu ? 1 : DIRECT_LOOKS;
    while (!ring_peek(reader->ring, reader->taken, &found->packet)) {
        pacing_note_miss();
        if (--looks == 0)
            return false;
    }
    return likely(direct_open(found) && found->bytes <= capacity &&
                  envelope_matches(wanted, *found->envelope));
}

/* For a user's posted receive: fills it if its message lies in the next slot of the busiest ring.
 */
ALWAYS_INLINE bool direct_fill(struct request *request)
{
    struct direct found = {.reader = peers.last_reader};
    if (!found.reader || !ring_peek_slot(found.reader->ring, found.reader->taken, &found.packet) ||
        !direct_open(&found) || found.packet.bytes > RING_INLINE_BYTES ||
        !posted_is_first(&request->match, found.envelope) ||
        !eager_fits_whole(request, found.bytes))
        return false;
    match_ring_remove(&request->match);
    eager_note_outcome(request, found.envelope, found.bytes);
    memory_copy_few(request->base, direct_data(&found), found.bytes);
    direct_take(&found);
    return true;
}
