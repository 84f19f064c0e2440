/* The direct receive: a blocking call takes a small message straight out of its sender's ring, with
 * no request and no poll of anything else. That is in order only while nothing else waits here. */
#pragma once

#include "core/p2p/eager.h"
#include "core/p2p/pacing.h"

enum {
    DIRECT_BYTES = RING_FEW_LINES_BYTES - sizeof(struct envelope),
    DIRECT_LOOKS = 1024 /* under a microsecond */
};

struct direct {
    const struct envelope *envelope; /* the data follows it */
    int64_t bytes;
    struct ring_reader *reader;
    struct ring_packet packet;
};

/* Watches the ring briefly. If it returns true, the message stays there until direct_take. */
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
    found->envelope = found->packet.data;
    found->bytes = (int64_t)(found->packet.bytes - sizeof wanted);
    return likely(found->packet.kind == PACKET_EAGER && found->bytes <= capacity &&
                  envelope_matches(wanted, *found->envelope));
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
