/* Both ends of the eager protocol. The packets of one message follow each other directly. */
#include "core/p2p/eager.h"

#include "core/base/settings.h"
#include "core/p2p/posted.h"

struct first_part {
    struct envelope envelope;
    int64_t length;
};

int64_t eager_short_limit;

static bool push_first_packet(struct request *request)
{
    struct peer *peer = request->peer;
    int64_t part = peer_part_bytes(peer, request->length, sizeof(struct first_part), 1);
    /* Without a header before it, a payload is aligned in a ring, and copies a tenth faster. */
    if (peer->endpoint->writer && request->length > EAGER_PACKET_BYTES)
        part = 0;
    bool is_whole = part == request->length;
    size_t header = is_whole ? sizeof(struct envelope) : sizeof(struct first_part);
    struct first_part *packet = packet_reserve(peer, header + part);
    if (!packet)
        return false;
    packet->envelope = request->match.envelope;
    if (!is_whole)
        packet->length = request->length;
    payload_take(request, (char *)packet + header, part);
    packet_commit(peer, is_whole ? PACKET_EAGER : PACKET_EAGER_FIRST, header + part);
    peer->allowance -= request->length + MESSAGE_OVERHEAD;
    request->stage = STAGE_SENDING;
    return true;
}

bool eager_push(struct request *request)
{
    if (request->stage == STAGE_QUEUED && !push_first_packet(request))
        return false;
    return payload_push(request, PACKET_EAGER_MORE);
}

/* Takes the next part of the message that this peer is sending. */
static enum read_advice on_more(struct peer *peer, const void *data, size_t bytes)
{
    struct request *request = peer->eager_receiver;
    struct message *message = peer->eager_message;
    if (request)
        payload_put(request, data, (int64_t)bytes);
    else
        memory_copy(message->data + message->length - peer->eager_remaining, data, bytes);
    peer->eager_remaining -= (int64_t)bytes;
    if (peer->eager_remaining)
        return READ_ON;
    peer->eager_receiver = NULL;
    peer->eager_message = NULL;
    if (request)
        payload_finish(request);
    return read_on_if((!request && !unexpected_watchers) || !posted_is_empty());
}

/* `request` is the receive that the message has matched, if any. */
static enum read_advice begin_message(struct peer *peer, struct request *request,
                                      struct envelope envelope, int64_t length, const void *data,
                                      size_t bytes)
{
    if (request) {
        payload_expect(request, envelope, length);
    } else {
        peer->eager_message = unexpected_add(peer, envelope, length, length);
        progress_notify(); /* for a probe */
    }
    peer->eager_receiver = request;
    peer->eager_remaining = length;
    return on_more(peer, data, bytes);
}

static enum read_advice on_first_part(struct peer *peer, const void *packet, size_t bytes)
{
    const struct first_part *first = packet;
    return begin_message(peer, posted_take(&first->envelope), first->envelope, first->length,
                         first + 1, bytes - sizeof *first);
}

ALWAYS_INLINE void fill_whole(struct request *request, const struct envelope *packet,
                              int64_t length)
{
    eager_note_outcome(request, packet, length);
    if (!request->sink)
        memory_copy(request->base, packet + 1, length);
    else if (length)
        request->sink(request, 0, packet + 1, length);
    request_complete(request);
}

static NOINLINE enum read_advice match_whole(struct peer *peer, const struct envelope *packet,
                                             int64_t length)
{
    struct request *request = posted_take(packet);
    if (!request || !eager_fits_whole(request, length))
        return begin_message(peer, request, *packet, length, packet + 1, length);
    fill_whole(request, packet, length);
    return read_on_if(!posted_is_empty());
}

static enum read_advice on_whole(struct peer *peer, const void *packet, size_t bytes)
{
    const struct envelope *envelope = packet;
    int64_t length = (int64_t)(bytes - sizeof *envelope);
    struct request *request = posted_first(envelope);
    if (unlikely(!request || !eager_fits_whole(request, length)))
        return match_whole(peer, envelope, length);
    match_ring_remove(&request->match);
    fill_whole(request, envelope, length);
    return read_on_if(posted.recent.next != &posted.recent);
}

void eager_receive(struct request *request, const struct message *message)
{
    struct peer *peer = message->peer;
    bool is_arriving = peer->eager_message == message;
    payload_put(request, message->data,
                message->length - (is_arriving ? peer->eager_remaining : 0));
    if (is_arriving) {
        peer->eager_message = NULL;
        peer->eager_receiver = request;
    } else {
        payload_finish(request);
    }
}

void eager_set_up(void)
{
    eager_short_limit = min64(settings.eager_limit, EAGER_PACKET_BYTES);
    packet_handlers[PACKET_EAGER] = on_whole;
    packet_handlers[PACKET_EAGER_FIRST] = on_first_part;
    packet_handlers[PACKET_EAGER_MORE] = on_more;
}
