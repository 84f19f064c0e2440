/* Copies between a request's buffer and packets. */
#include "core/p2p/payload.h"

void payload_set_typed(struct request *request, struct buffer buffer)
{
    void *start;
    if (buffer_is_contiguous(buffer, &start)) {
        request->base = start;
    } else {
        request->type = buffer.type;
        object_retain(&buffer.type->object);
    }
}

enum {
    STAGE_BYTES = 8192,
    /* Packing is slower than copying, so it gains more from both ends working at once. */
    PLAIN_PARTS = 2,
    PACKED_PARTS = 4,
    /* A long payload takes turns with arrivals, or a receiver that keeps up would starve them. */
    PACKETS_PER_TURN = 64,
};

/* Each small store into a ring first fetches its line from the reader's cache. A block copy writes
 * whole lines without that, which more than pays for packing into a stage first. */
static NOINLINE void pack_through_stage(const struct request *request, char *packet, int64_t bytes)
{
    _Alignas(CACHE_LINE) char stage[STAGE_BYTES];
    for (int64_t done = 0; done < bytes; done += STAGE_BYTES) {
        int64_t part = min64(STAGE_BYTES, bytes - done);
        datatype_pack(request->type, request->base, request->moved + done, stage, part);
        memcpy(packet + done, stage, part);
    }
}

void payload_take(struct request *request, void *packet, int64_t bytes)
{
    if (request->type && bytes > MEMORY_STRING_BYTES && request->peer->endpoint->is_local)
        pack_through_stage(request, packet, bytes);
    else if (request->type)
        datatype_pack(request->type, request->base, request->moved, packet, bytes);
    else if (bytes)
        packet_fill(request->peer, packet, (char *)request->base + request->moved, bytes);
    request->moved += bytes;
}

void payload_put(struct request *request, const void *data, int64_t bytes)
{
    int64_t offset = request->moved;
    int64_t fitting = min64(bytes, request->outcome.bytes - offset);
    request->moved += bytes;
    if (fitting <= 0)
        return;
    if (request->sink)
        request->sink(request, offset, data, fitting);
    else if (request->type)
        datatype_unpack(request->type, request->base, offset, data, fitting);
    else
        memory_copy((char *)request->base + offset, data, fitting);
}

bool payload_push(struct request *request, enum packet_kind kind)
{
    struct peer *peer = request->peer;
    int64_t part =
        peer_part_bytes(peer, request->length, 0, request->type ? PACKED_PARTS : PLAIN_PARTS);
    for (int packets = 0; request->moved < request->length; packets++) {
        int64_t bytes = min64(part, request->length - request->moved);
        void *packet = packets < PACKETS_PER_TURN ? packet_reserve(peer, bytes) : NULL;
        if (!packet)
            return false;
        payload_take(request, packet, bytes);
        packet_commit(peer, kind, bytes);
    }
    return true;
}

void payload_finish(struct request *request)
{
    if (request->type)
        object_release(&request->type->object);
    request_complete(request);
}
