/* Renews and withdraws a peer's allowance. */
#include "core/p2p/flow.h"

#include "core/base/settings.h"
#include "core/p2p/eager.h"

/* A sender that only sends would never see a throttle, so it polls after this many bytes. This is
 * also how far each sender can overshoot a receiver's bound, beside what is in flight. */
enum {
    ALLOWANCE = 512 * 1024,
    STREAM_PACKETS = 8, /* sent for each that is received */
    STREAM_LEAD = 4
};

/* A stream needs several slots on their way at once. An exchange would lose them to its reader. */
static void adjust_lead(struct peer *peer, struct ring_writer *writer)
{
    uint64_t sent = peer->packets_sent - peer->sent_at_renewal;
    uint64_t received = peers.packets_received - peer->received_at_renewal;
    writer->position.lead = sent > STREAM_PACKETS * received ? STREAM_LEAD : 0;
    peer->sent_at_renewal = peer->packets_sent;
    peer->received_at_renewal = peers.packets_received;
}

void flow_renew_allowance(struct peer *peer)
{
    if (!flow_is_open(peer))
        return;
    if (peer->endpoint)
        progress_poll_transports();
    if (peer_endpoint(peer)->writer)
        adjust_lead(peer, peer->endpoint->writer);
    bool has_short_way = settings.eager_limit >= EAGER_SLOT_BYTES && !settings.profile;
    if (has_short_way && flow_is_open(peer))
        peer->allowance = ALLOWANCE;
}

static enum read_advice on_throttle(struct peer *peer, const void *packet, UNUSED size_t bytes)
{
    peer->throttles_us = *(const bool *)packet;
    peer->allowance = 0;
    return READ_ON;
}

void flow_set_up(void)
{
    packet_handlers[PACKET_THROTTLE] = on_throttle;
}
