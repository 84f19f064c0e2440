/* The rendezvous protocol: the sender offers a message, and the data moves once it is matched.
 *
 *     offer -> the receiver reads the sender's memory -> finished
 *     offer -> accept -> a stream of packets                         (where it cannot, or should
 * not) offer with the data -> finished                                (a short synchronous send)
 */
#pragma once

#include "core/p2p/request.h"

/* Returns whether there was room for the offer. */
bool rendezvous_push_offer(struct request *request);

/* Starts the transfer for a receive that has matched this offer packet. */
void rendezvous_receive(struct request *request, struct peer *peer, const void *offer);

/* Asks for an offer back. The send then completes either way, and may be cancelled. */
void rendezvous_revoke(struct request *request);

void rendezvous_set_up(void);
