/* One eager message for several neighbours, which the sender copies only once. Each receives it as
 * an ordinary message. */
#pragma once

#include "core/p2p/eager.h"

enum {
    NO_NOTICE = -1
};

/* Copies the data into this process's bulletin. Returns NO_NOTICE if that is full, or no gain. */
int multicast_post(struct buffer data);

/* Tells one neighbour of the notice. If it returns false, send to that one in the usual way. */
bool multicast_try_send(struct peer *peer, struct envelope envelope, int notice, int64_t bytes);

/* Fills a receive that has matched the packet. */
void multicast_receive(struct request *request, struct peer *peer, const void *packet);

void multicast_set_up(void);
