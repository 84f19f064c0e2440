/* The eager protocol: a message travels at once, and waits at the receiver if it has to. */
#pragma once

#include "core/p2p/payload.h"
#include "core/p2p/unexpected.h"

/* The most that eager_try_send takes. */
extern HIDDEN int64_t eager_short_limit;

/* The short way: one packet and no request. If it returns false, use send_start. */
ALWAYS_INLINE bool eager_try_send(struct peer *peer, struct envelope envelope, const void *data,
                                  int64_t bytes)
{
    if (unlikely(bytes > eager_short_limit || peer->allowance <= 0))
        return false;
    struct envelope *packet = packet_reserve(peer, sizeof envelope + bytes);
    if (unlikely(!packet))
        return false;
    *packet = envelope;
    memory_copy(packet + 1, data, bytes);
    peer->allowance -= bytes + MESSAGE_OVERHEAD;
    packet_commit(peer, PACKET_EAGER, sizeof envelope + bytes);
    return true;
}

/* Looks for a throttle if much was sent since the last look, and reopens the short way. */
void eager_renew_allowance(struct peer *peer);

/* Sends what there is room for. Returns whether all is gone. */
bool eager_push(struct request *request);

/* Gives a receive an unexpected message, which may still be arriving. */
void eager_receive(struct request *request, const struct message *message);

void eager_start(void);
