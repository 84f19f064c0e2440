/* Writes packets into a neighbour's inbox: to the common ring, a private one, or a cell. */
#include "core/base/memory.h"
#include "transports/shm/inbox.h"

static bool goes_in_cell(const struct neighbour *neighbour, size_t bytes)
{
    return bytes > RING_FEW_LINES_BYTES && neighbour->cell_count > 0;
}

static void commit_cell(struct neighbour *neighbour, unsigned kind, size_t bytes)
{
    struct ring_writer *writer = &neighbour->writer;
    uintptr_t cell = (uintptr_t)neighbour->cells[--neighbour->cell_count];
    bool is_here = cell - (uintptr_t)own_inbox < sizeof *own_inbox;
    uintptr_t offset = cell - (uintptr_t)(is_here ? own_inbox : neighbour->inbox);
    struct cell_notice *notice = ring_next_slot(writer->ring, &writer->position);
    *notice = (struct cell_notice){kind, (uint32_t)bytes, (uint32_t)offset, is_here};
    ring_commit(writer->ring, &writer->position, KIND_IN_CELL, sizeof *notice);
    doorbell_ring(writer->doorbell);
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

/* A cell's lines are ours already. */
static void fill_private(struct endpoint *endpoint, void *room, const void *data, size_t bytes)
{
    struct neighbour *neighbour = (struct neighbour *)endpoint;
    if (goes_in_cell(neighbour, bytes))
        memory_copy_many(room, data, bytes);
    else
        filling_copy(&neighbour->filling, room, data, bytes);
}

static void commit_private(struct endpoint *endpoint, unsigned kind, size_t bytes)
{
    if (goes_in_cell((struct neighbour *)endpoint, bytes)) {
        commit_cell((struct neighbour *)endpoint, kind, bytes);
        return;
    }
    ring_commit(endpoint->writer->ring, &endpoint->writer->position, kind, bytes);
    doorbell_ring(endpoint->writer->doorbell);
    if (bytes > RING_INLINE_BYTES && bytes <= MEMORY_STRING_BYTES)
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
    neighbour->endpoint.fill = fill_private;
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

void writing_begin(struct neighbour *neighbour)
{
    neighbour->endpoint.reserve = reserve_common;
    neighbour->endpoint.commit = commit_common;
    if (neighbour->writer.ring)
        use_private_ring(neighbour);
}
