/* Both ends of the rendezvous protocol. */
#include "core/p2p/rendezvous.h"

#include "core/p2p/payload.h"
#include "core/p2p/posted.h"
#include "core/p2p/unexpected.h"

enum {
    MOST_ATTACHED = 1024
};

enum offer_kind {
    OFFER_STREAM,
    OFFER_READ,
    OFFER_ATTACHED
};

struct offer {
    struct envelope envelope;
    int64_t length;
    uint64_t token; /* the sender's request */
    uint64_t kind;
    union {
        struct {
            uint64_t address;
            struct region_key key;
        } source;
        char attached[1];
    };
};

struct answer {
    uint64_t token;
    int64_t bytes;
};

static const struct transport *transport_of(const struct request *request)
{
    return request->peer->endpoint->transport;
}

/* Registers the request's buffer, if reading beats streaming for it. */
static bool acquire_region(struct request *request, int64_t bytes, unsigned access)
{
    const struct transport *transport = transport_of(request);
    if (request->type || request->sink || !transport->prefers_read ||
        !transport->prefers_read(request->peer->endpoint, bytes))
        return false;
    request->transfer.region =
        transport->region_acquire(request->base, bytes, access, &request->transfer.key);
    return request->transfer.region != NULL;
}

static void release_region(struct request *request)
{
    if (request->transfer.region)
        transport_of(request)->region_release(request->transfer.region);
    request->transfer.region = NULL;
}

static void finish(struct request *request)
{
    progress_end_operation();
    payload_finish(request);
}

/* The sender. */

bool rendezvous_push_offer(struct request *request)
{
    struct peer *peer = request->peer;
    request->transfer.region = NULL;
    bool attaches = request->length <= MOST_ATTACHED && !peer->throttles_us;
    size_t bytes =
        attaches ? offsetof(struct offer, attached) + request->length : sizeof(struct offer);
    struct offer *offer = packet_reserve(peer, bytes);
    if (!offer)
        return false;
    /* Only now, or each poll that finds no room would register the buffer again. */
    enum offer_kind kind = OFFER_ATTACHED;
    if (!attaches)
        kind = acquire_region(request, request->length, REGION_READ) ? OFFER_READ : OFFER_STREAM;
    offer->envelope = request->match.envelope;
    offer->length = request->length;
    offer->token = (uintptr_t)request;
    offer->kind = kind;
    if (kind == OFFER_ATTACHED) {
        payload_take(request, (char *)offer + offsetof(struct offer, attached), request->length);
    } else if (kind == OFFER_READ) {
        offer->source.address = (uintptr_t)request->base;
        offer->source.key = request->transfer.key;
        peer->bytes_offered += request->length;
    }
    packet_commit(peer, PACKET_OFFER, bytes);
    request->stage = STAGE_OFFERED;
    peer_await_answer(peer);
    progress_begin_operation();
    return true;
}

static struct request *take_answer(struct peer *peer, const struct answer *answer)
{
    struct request *request = (struct request *)(uintptr_t)answer->token;
    request->stage = STAGE_SENDING;
    release_region(request);
    peer_answered(peer);
    return request;
}

static enum read_advice on_finished(struct peer *peer, const void *packet, UNUSED size_t bytes)
{
    finish(take_answer(peer, packet));
    return read_on_if(!posted_is_empty());
}

static bool push_stream(struct outgoing *outgoing, UNUSED struct peer *peer)
{
    return payload_push(CONTAINER_OF(outgoing, struct request, outgoing), PACKET_STREAM);
}

static void stream_sent(struct outgoing *outgoing)
{
    finish(CONTAINER_OF(outgoing, struct request, outgoing));
}

static enum read_advice on_accept(struct peer *peer, const void *packet, UNUSED size_t bytes)
{
    const struct answer *answer = packet;
    struct request *request = take_answer(peer, answer);
    request->length = answer->bytes;
    request->outgoing = (struct outgoing){.push = push_stream, .sent = stream_sent};
    peer_enqueue(peer, &peer->streams, &request->outgoing);
    return READ_ON;
}

void rendezvous_revoke(struct request *request)
{
    struct answer answer = {.token = (uintptr_t)request};
    packet_send(request->peer, PACKET_REVOKE, &answer, sizeof answer);
}

static enum read_advice on_revoked(struct peer *peer, const void *packet, UNUSED size_t bytes)
{
    struct request *request = take_answer(peer, packet);
    request->outcome.cancelled = true;
    finish(request);
    return READ_ON;
}

/* The receiver. */

static void send_answer(const struct request *request, enum packet_kind kind)
{
    struct answer answer = {request->remote_token, request->outcome.bytes};
    packet_send(request->peer, kind, &answer, sizeof answer);
}

static void read_done(struct transfer *transfer)
{
    struct request *request = CONTAINER_OF(transfer, struct request, transfer);
    release_region(request);
    send_answer(request, PACKET_FINISHED);
    finish(request);
}

static void start_read(struct request *request, const struct offer *offer)
{
    request->transfer = (struct transfer){
        .local = request->base,
        .region = request->transfer.region,
        .remote = offer->source.address,
        .key = offer->source.key,
        .bytes = request->outcome.bytes,
        .done = read_done,
    };
    transport_of(request)->read(request->peer->endpoint, &request->transfer);
}

/* Streams come in the order in which they were accepted, so their packets need no header. */
static void accept_stream(struct request *request)
{
    struct peer *peer = request->peer;
    request->next = NULL;
    *(peer->first_stream ? &peer->last_stream->next : &peer->first_stream) = request;
    peer->last_stream = request;
    peer_await_answer(peer);
    send_answer(request, PACKET_ACCEPT);
}

static enum read_advice on_stream(struct peer *peer, const void *data, size_t bytes)
{
    struct request *request = peer->first_stream;
    payload_put(request, data, (int64_t)bytes);
    if (request->moved < request->outcome.bytes)
        return READ_ON;
    peer->first_stream = request->next;
    peer_answered(peer);
    finish(request);
    return read_on_if(peer->first_stream || !posted_is_empty());
}

void rendezvous_receive(struct request *request, struct peer *peer, const void *packet)
{
    const struct offer *offer = packet;
    request->peer = peer;
    request->remote_token = offer->token;
    if (offer->kind == OFFER_ATTACHED || request->outcome.bytes == 0) {
        payload_put(request, (const char *)packet + offsetof(struct offer, attached),
                    request->outcome.bytes);
        send_answer(request, PACKET_FINISHED);
        payload_finish(request);
        return;
    }
    peer_endpoint(peer);
    progress_begin_operation();
    if (offer->kind == OFFER_READ && acquire_region(request, request->outcome.bytes, REGION_SINK))
        start_read(request, offer);
    else
        accept_stream(request);
}

static enum read_advice on_offer(struct peer *peer, const void *packet, size_t bytes)
{
    const struct offer *offer = packet;
    struct request *request = posted_take(&offer->envelope);
    if (request) {
        payload_expect(request, offer->envelope, offer->length);
        rendezvous_receive(request, peer, offer);
        return read_on_if(!posted_is_empty());
    }
    struct message *message = unexpected_add(peer, offer->envelope, offer->length, (int64_t)bytes);
    message->form = MESSAGE_OFFER;
    memcpy(message->data, packet, bytes);
    progress_notify(); /* for a probe */
    return READ_ON;
}

static bool is_offer(const struct message *message, const struct peer *peer, uint64_t token)
{
    const struct offer *offer = (const void *)message->data;
    return message->peer == peer && message->form == MESSAGE_OFFER && offer->token == token;
}

/* From both ends, since programs cancel their sends in order or in reverse. */
static struct message *find_offer(const struct peer *peer, uint64_t token)
{
    struct message *older = TAILQ_FIRST(&unexpected_messages);
    struct message *newer = TAILQ_LAST(&unexpected_messages, message_list);
    while (older && !is_offer(older, peer, token)) {
        if (is_offer(newer, peer, token))
            return newer;
        older = TAILQ_NEXT(older, link);
        newer = TAILQ_PREV(newer, message_list, link);
    }
    return older;
}

/* An offer that is no longer here has been matched, and gets its usual answer. */
static enum read_advice on_revoke(struct peer *peer, const void *packet, size_t bytes)
{
    struct message *message = find_offer(peer, ((const struct answer *)packet)->token);
    if (message) {
        unexpected_remove(message);
        message_free(message);
        packet_send(peer, PACKET_REVOKED, packet, bytes);
    }
    return READ_ON;
}

void rendezvous_set_up(void)
{
    packet_handlers[PACKET_OFFER] = on_offer;
    packet_handlers[PACKET_ACCEPT] = on_accept;
    packet_handlers[PACKET_STREAM] = on_stream;
    packet_handlers[PACKET_FINISHED] = on_finished;
    packet_handlers[PACKET_REVOKE] = on_revoke;
    packet_handlers[PACKET_REVOKED] = on_revoked;
}
