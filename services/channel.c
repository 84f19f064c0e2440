/* Exchanges in which a sender is known by its process id, since it has no rank yet. */
#include "services/channel.h"

#include "core/base/memory.h"
#include "core/p2p/exchange.h"
#include "core/p2p/peer.h"

enum {
    SENDER_BITS = 28
};

/* FNV-1a. */
uint64_t hash_text(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}

int channel_named(const char *stringtag, enum channel_purpose purpose, struct channel *channel)
{
    if (strnlen(stringtag, MPI_MAX_STRINGTAG_LEN + 1) > MPI_MAX_STRINGTAG_LEN)
        return error_raise(MPI_ERR_ARG, "stringtag is longer than %d characters",
                           MPI_MAX_STRINGTAG_LEN);
    /* These ids lie between the fixed ones and the minted ones. */
    uint64_t hash = hash_text(stringtag);
    uint64_t context = UINT64_C(1) << 62 | (hash >> 5) * CONTEXT_SPAN;
    *channel = (struct channel){context + CONTEXT_CONSTRUCTION, (int)(hash & 31), purpose};
    return MPI_SUCCESS;
}

static struct envelope envelope_from(struct channel channel, struct process_id sender)
{
    uint32_t name = (sender.job + sender.rank) % (1U << SENDER_BITS);
    return (struct envelope){channel.context, (int32_t)(channel.purpose << SENDER_BITS | name),
                             channel.tag};
}

static void send_block(struct channel channel, int peer_index, struct block block)
{
    exchange_send(peer_index, envelope_from(channel, peer_own_id()),
                  buffer_of_bytes(block.data, block.bytes));
}

static struct block receive_block(struct channel channel, int peer_index)
{
    struct block block;
    block.data =
        exchange_receive_block(envelope_from(channel, peer_id_at(peer_index)), &block.bytes);
    return block;
}

/* A long send waits for its receive, so the two take turns. */
struct block channel_swap(struct channel channel, int peer_index, struct block block)
{
    bool sends_first = process_id_precedes(peer_own_id(), peer_id_at(peer_index));
    if (sends_first)
        send_block(channel, peer_index, block);
    struct block received = receive_block(channel, peer_index);
    if (!sends_first)
        send_block(channel, peer_index, block);
    return received;
}

/* Places in a tree count from its root. */
static int peer_at_place(const struct group *group, int root, int place)
{
    return group_peer_index(group, (place + root) % group->size);
}

/* A binomial tree. */
void channel_broadcast(struct channel channel, const struct group *group, int root,
                       struct block *block)
{
    int size = group->size;
    int place = (group->rank - root + size) % size;
    int distance = 1;
    while (distance < size && !(place & distance))
        distance *= 2;
    if (place > 0)
        *block = receive_block(channel, peer_at_place(group, root, place - distance));
    for (distance /= 2; distance > 0; distance /= 2)
        if (place + distance < size)
            send_block(channel, peer_at_place(group, root, place + distance), *block);
}

/* The same tree, towards the root. */
void channel_gather(struct channel channel, const struct group *group, int root,
                    struct block *block)
{
    int size = group->size;
    int place = (group->rank - root + size) % size;
    int distance = 1;
    for (; distance < size && !(place & distance); distance *= 2) {
        if (place + distance >= size)
            continue;
        struct block part = receive_block(channel, peer_at_place(group, root, place + distance));
        block->data = memory_resize(block->data, block->bytes + part.bytes + 1, 1);
        memory_copy((char *)block->data + block->bytes, part.data, part.bytes);
        block->bytes += part.bytes;
        free(part.data);
    }
    if (place > 0) {
        send_block(channel, peer_at_place(group, root, place - distance), *block);
        free(block->data);
        *block = (struct block){0};
    }
}
