/* Calls a peer, trying its addresses from the likeliest on, until one answers with its proof. The
 * helper carries a call forward under the library lock. */
#pragma once

#include "transports/tcp/listen.h"

struct peer;

struct dial {
    struct peer *peer;
    const struct tcp_address *address;
    enum call_purpose purpose;
    void (*connected)(struct dial *dial, int fd);

    bool active;
    bool greeted;
    struct watch watch;
    LIST_ENTRY(dial) link;
    struct in6_addr candidates[TCP_MAX_ADDRESSES];
    int candidate_count;
    int tries;
    int error; /* of the last try */
    int64_t try_ends;
    int64_t deadline;
    size_t received;
    struct reply reply;
};

/* The addresses that are worth a try, the likeliest first. Returns how many there are. */
int dial_list_candidates(const struct tcp_address *address, uint64_t own_network,
                         struct in6_addr candidates[TCP_MAX_ADDRESSES]);

bool dials_set_up(void);
void dials_tear_down(void);

/* Needs the first four fields. A stream that cannot be connected in time ends the job. */
void dial_start(struct dial *dial);
void dial_stop(struct dial *dial);
