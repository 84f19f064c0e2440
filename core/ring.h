/* A one-way ring of packets in shared memory, with one writer and one reader at a time.
 *
 * Each packet has a slot of one cache line, stamped with its sequence number, so that the reader
 * polls the very line that holds a small packet. A larger one lies in the data area, and its slot
 * says where. Neither side executes a fence or a locked instruction. The reader's position is in a
 * line of its own, which the writer reads only when the ring looks full. */
#pragma once

#include "core/base/doorbell.h"

#include <stdatomic.h>

enum {
    RING_SLOTS = 512,
    RING_DATA_BYTES = 512 * 1024,
    RING_COMPACT_BYTES = 32 * 1024,
    RING_INLINE_BYTES = CACHE_LINE - 8,
    RING_FEW_LINES_BYTES = 3 * CACHE_LINE, /* a larger packet may travel outside the ring */
};

struct ring_slot {
    /* The sequence number in the high half, then 24 bits of size, then 8 of kind. */
    _Alignas(CACHE_LINE) _Atomic uint64_t stamp;
    union {
        char bytes[RING_INLINE_BYTES];
        uint32_t data_start;
    };
};

/* Positions count up and wrap around at 2^32. Zeroed memory is an empty ring. */
struct ring {
    _Alignas(2 * CACHE_LINE) _Atomic uint32_t slots_freed;
    _Atomic uint32_t data_freed;
    _Alignas(2 * CACHE_LINE) struct ring_slot slots[RING_SLOTS];
    char data[RING_DATA_BYTES];
};

/* Zeroed, it is at the start of a ring. */
struct ring_position {
    uint32_t slots_used;
    uint32_t data_used;
    uint32_t slots_end;      /* where the room ends, as last read */
    uint32_t data_freed;     /* as last read */
    uint32_t slots_withheld; /* they make the ring smaller */
    uint32_t lead;           /* how many slots lie between the one written and the one prefetched */
    bool stays_compact; /* it goes back to the start whenever the ring is empty, to stay in cache */
};

/* The two ends of a ring that has one writer for good. */
struct ring_writer {
    struct ring *ring;
    struct ring_position position;
    struct doorbell *doorbell; /* the reader's */
};

struct ring_reader {
    struct ring *ring;
    struct peer *peer; /* who writes */
    uint32_t taken;
};

static inline uint32_t ring_data_span(size_t bytes)
{
    return (uint32_t)round_up(bytes, CACHE_LINE);
}

/* Reading the reader's position costs a transfer, so this looks only once in RING_COMPACT_BYTES. */
ALWAYS_INLINE void ring_restart_if_empty(struct ring *ring, struct ring_position *writer,
                                         uint32_t span)
{
    uint32_t offset = writer->data_used % RING_DATA_BYTES;
    if (offset == 0 ||
        (offset - 1) / RING_COMPACT_BYTES == (offset + span - 1) / RING_COMPACT_BYTES ||
        atomic_load_explicit(&ring->data_freed, memory_order_acquire) != writer->data_used)
        return;
    writer->data_used += RING_DATA_BYTES - offset;
    writer->data_freed = writer->data_used;
}

ALWAYS_INLINE void *ring_reserve_data(struct ring *ring, struct ring_position *writer, size_t bytes)
{
    uint32_t span = ring_data_span(bytes);
    if (writer->stays_compact)
        ring_restart_if_empty(ring, writer, span);
    uint32_t start = writer->data_used;
    if (start % RING_DATA_BYTES + span > RING_DATA_BYTES)
        start += RING_DATA_BYTES - start % RING_DATA_BYTES;
    if (start + span - writer->data_freed > RING_DATA_BYTES) {
        writer->data_freed = atomic_load_explicit(&ring->data_freed, memory_order_acquire);
        if (start + span - writer->data_freed > RING_DATA_BYTES)
            return NULL;
    }
    writer->data_used = start + span;
    return ring->data + start % RING_DATA_BYTES;
}

ALWAYS_INLINE bool ring_has_slot(struct ring *ring, struct ring_position *writer)
{
    if (likely(writer->slots_used != writer->slots_end))
        return true;
    uint32_t taken =
        writer->slots_used - atomic_load_explicit(&ring->slots_freed, memory_order_acquire);
    if (taken + writer->slots_withheld >= RING_SLOTS)
        return false;
    writer->slots_end += RING_SLOTS - writer->slots_withheld - taken;
    return true;
}

ALWAYS_INLINE void *ring_next_slot(struct ring *ring, const struct ring_position *writer)
{
    return ring->slots[writer->slots_used % RING_SLOTS].bytes;
}

/* Returns room for a packet of up to half the data area, or NULL if the ring is full. */
ALWAYS_INLINE void *ring_reserve(struct ring *ring, struct ring_position *writer, size_t bytes)
{
    if (unlikely(!ring_has_slot(ring, writer)))
        return NULL;
    if (unlikely(bytes > RING_INLINE_BYTES))
        return ring_reserve_data(ring, writer, bytes);
    return ring_next_slot(ring, writer);
}

ALWAYS_INLINE void ring_commit(struct ring *ring, struct ring_position *writer, unsigned kind,
                               size_t bytes)
{
    uint32_t sequence = writer->slots_used++;
    struct ring_slot *slot = &ring->slots[sequence % RING_SLOTS];
    if (unlikely(bytes > RING_INLINE_BYTES))
        slot->data_start = writer->data_used - ring_data_span(bytes);
    atomic_store_explicit(&slot->stamp, (uint64_t)(sequence + 1) << 32 | bytes << 8 | kind,
                          memory_order_release);
    /* If the reader does not look there too soon (core/p2p/pacing.h), the next store is local.
     * After the last slot comes the data area, which does no harm. */
    cpu_prefetch_for_writing((const char *)(slot + 1 + writer->lead));
}

/* Takes back the lines that the next packet of this size will use, while this one travels. */
ALWAYS_INLINE void ring_prepare(struct ring *ring, const struct ring_position *writer, size_t bytes)
{
    uint32_t end = writer->data_used + ring_data_span(bytes);
    if (end - writer->data_freed > RING_DATA_BYTES)
        return;
    for (uint32_t line = writer->data_used; line != end; line += CACHE_LINE)
        cpu_prefetch_for_writing(&ring->data[line % RING_DATA_BYTES]);
}

struct ring_packet {
    const void *data;
    size_t bytes;
    unsigned kind;
    uint32_t data_end; /* of a packet in the data area */
};

/* Has the next packet in the data area travel together with its slot, and not after it. */
ALWAYS_INLINE void ring_expect(const struct ring *ring, size_t bytes)
{
    uint32_t start = atomic_load_explicit(&ring->data_freed, memory_order_relaxed);
    for (uint32_t line = 0; line < bytes; line += CACHE_LINE)
        __builtin_prefetch(&ring->data[(start + line) % RING_DATA_BYTES]);
}

/* Looks at the slot after the `taken` ones that the reader has freed. */
ALWAYS_INLINE bool ring_peek_slot(struct ring *ring, uint32_t taken, struct ring_packet *packet)
{
    struct ring_slot *slot = &ring->slots[taken % RING_SLOTS];
    uint64_t stamp = atomic_load_explicit(&slot->stamp, memory_order_acquire);
    *packet = (struct ring_packet){slot->bytes, (uint32_t)stamp >> 8, stamp & 0xff, 0};
    return (uint32_t)(stamp >> 32) == taken + 1;
}

/* Likewise, and finds a packet that lies in the data area. */
ALWAYS_INLINE bool ring_peek(struct ring *ring, uint32_t taken, struct ring_packet *packet)
{
    if (!ring_peek_slot(ring, taken, packet))
        return false;
    if (unlikely(packet->bytes > RING_INLINE_BYTES)) {
        uint32_t start = ring->slots[taken % RING_SLOTS].data_start;
        packet->data = ring->data + start % RING_DATA_BYTES;
        packet->data_end = start + ring_data_span(packet->bytes);
    }
    return true;
}

ALWAYS_INLINE void ring_free(struct ring *ring, uint32_t *taken, const struct ring_packet *packet)
{
    if (unlikely(packet->bytes > RING_INLINE_BYTES))
        atomic_store_explicit(&ring->data_freed, packet->data_end, memory_order_release);
    atomic_store_explicit(&ring->slots_freed, ++*taken, memory_order_release);
}
