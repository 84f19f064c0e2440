/* Both ends of a multicast. The packet says only where in the sender's bulletin the data lies. */
#include "core/p2p/multicast.h"

#include "core/base/settings.h"
#include "core/bulletin.h"
#include "core/p2p/operation.h"

/* Below this, a copy costs less than the count of readers. */
enum {
    LEAST_SHARED = 4096
};

struct pointer {
    struct envelope envelope;
    int32_t bytes;
    int32_t notice;
};

int multicast_post(struct buffer data)
{
    struct bulletin *bulletin = peers.own_bulletin;
    int64_t bytes = buffer_bytes(data);
    if (!bulletin || bytes < LEAST_SHARED || bytes > min64(NOTICE_BYTES, settings.eager_limit))
        return NO_NOTICE;
    for (int notice = 0; notice < BULLETIN_NOTICES; notice++) {
        if (atomic_load_explicit(&bulletin->readers[notice].count, memory_order_acquire) == 0) {
            buffer_copy(buffer_of_bytes(bulletin->notices[notice], bytes), data, bytes);
            return notice;
        }
    }
    return NO_NOTICE;
}

bool multicast_try_send(struct peer *peer, struct envelope envelope, int notice, int64_t bytes)
{
    if (peer->allowance <= 0)
        flow_renew_allowance(peer);
    if (!flow_is_open(peer) || !peer->endpoint->bulletin)
        return false;
    struct pointer *pointer = packet_reserve(peer, sizeof *pointer);
    if (!pointer)
        return false;
    atomic_fetch_add_explicit(&peers.own_bulletin->readers[notice].count, 1, memory_order_relaxed);
    *pointer = (struct pointer){envelope, (int32_t)bytes, notice};
    peer->allowance -= bytes + MESSAGE_OVERHEAD;
    peer->bytes_offered += bytes;
    sends_count(bytes);
    packet_commit(peer, PACKET_MULTICAST, sizeof *pointer);
    return true;
}

void multicast_receive(struct request *request, struct peer *peer, const void *packet)
{
    const struct pointer *pointer = packet;
    struct bulletin *bulletin = peer_endpoint(peer)->bulletin;
    payload_put(request, bulletin->notices[pointer->notice], pointer->bytes);
    atomic_fetch_sub_explicit(&bulletin->readers[pointer->notice].count, 1, memory_order_release);
    payload_finish(request);
}

/* An early one stays in the bulletin. That holds nobody up: its sender then copies as usual. */
static enum read_advice on_multicast(struct peer *peer, const void *packet, size_t bytes)
{
    const struct pointer *pointer = packet;
    struct request *request = posted_take(&pointer->envelope);
    if (request) {
        payload_expect(request, pointer->envelope, pointer->bytes);
        multicast_receive(request, peer, pointer);
        return read_on_if(!posted_is_empty());
    }
    struct message *message =
        unexpected_add(peer, pointer->envelope, pointer->bytes, (int64_t)bytes);
    message->form = MESSAGE_POINTER;
    memcpy(message->data, packet, bytes);
    return READ_ON;
}

void multicast_set_up(void)
{
    packet_handlers[PACKET_MULTICAST] = on_multicast;
}
