/* Starts and cancels single sends and receives. A send's protocol is chosen here. */
#include "core/p2p/operation.h"

#include "core/base/settings.h"
#include "core/p2p/multicast.h"
#include "core/p2p/rendezvous.h"

uint64_t sends_by_size[SIZE_CLASSES];

static struct request *request_of(struct outgoing *outgoing)
{
    return CONTAINER_OF(outgoing, struct request, outgoing);
}

/* Shared memory copies the data either way, so there a rendezvous only adds a round trip. */
static int64_t eager_limit_of(const struct peer *peer)
{
    int64_t limit = min64(settings.eager_limit, INT64_MAX / 4);
    return peer->endpoint->is_local ? 4 * limit : limit;
}

/* The choice is made when the send's turn comes, since a throttle may arrive while it queues. */
static bool push_send(struct outgoing *outgoing, struct peer *peer)
{
    struct request *request = request_of(outgoing);
    if (request->stage == STAGE_QUEUED &&
        (request->synchronous || request->length > eager_limit_of(peer) || peer->throttles_us))
        return rendezvous_push_offer(request);
    return eager_push(request);
}

static void send_pushed(struct outgoing *outgoing)
{
    if (request_of(outgoing)->stage != STAGE_OFFERED)
        payload_finish(request_of(outgoing));
}

void send_start(struct request *request, struct peer *peer, struct envelope envelope,
                struct buffer buffer, bool synchronous)
{
    payload_set(request, buffer);
    request->outcome = OUTCOME_EMPTY;
    request->stage = STAGE_QUEUED;
    request->synchronous = synchronous;
    request->match.envelope = envelope;
    request->peer = peer;
    request->length = request->capacity;
    request->moved = 0;
    sends_count(request->length);
    request->outgoing = (struct outgoing){.push = push_send, .sent = send_pushed};
    if (peer->allowance <= 0)
        flow_renew_allowance(peer);
    peer_enqueue(peer, &peer->backlog, &request->outgoing);
}

void receive_message(struct request *request, struct message *message)
{
    payload_expect(request, message->envelope, message->length);
    if (message->form == MESSAGE_OFFER)
        rendezvous_receive(request, message->peer, message->data);
    else if (message->form == MESSAGE_POINTER)
        multicast_receive(request, message->peer, message->data);
    else
        eager_receive(request, message);
    message_free(message);
}

void receive_match_or_post(struct request *request)
{
    struct message *message = unexpected_find(request->match.envelope);
    if (message) {
        unexpected_remove(message);
        receive_message(request, message);
    } else {
        posted_add(request);
    }
}

void operation_skip(struct request *request)
{
    request->outcome = OUTCOME_NO_PROCESS;
    request->stage = STAGE_NONE;
    request_complete(request);
}

void operation_cancel(struct request *request)
{
    if (request_is_done(request))
        return;
    switch (request->stage) {
    case STAGE_POSTED:
    case STAGE_INDEXED:
        posted_remove(request);
        break;
    case STAGE_QUEUED:
        peer_dequeue(request->peer, &request->outgoing);
        break;
    case STAGE_OFFERED:
        rendezvous_revoke(request);
        return;
    default:
        return;
    }
    request->outcome = OUTCOME_EMPTY;
    request->outcome.cancelled = true;
    payload_finish(request);
}
