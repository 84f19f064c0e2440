/* A sender's side of flow control: its allowance for sends that do not poll, and the throttle by
 * which a receiver that holds too much (unexpected.h) stops them. */
#pragma once

#include "core/p2p/peer.h"

/* Whether a message may leave for this peer right now. */
static inline bool flow_is_open(const struct peer *peer)
{
    return !peer->throttles_us && TAILQ_EMPTY(&peer->backlog);
}

/* Looks for a throttle if much was sent since the last look, and reopens the short way. */
void flow_renew_allowance(struct peer *peer);

void flow_set_up(void);
