/* This process's TCP address, and the calls that reach it. A caller's greeting must hold the
 * address's token; until then a socket costs a small record and never the library lock. */
#pragma once

#include "core/base/helper.h"
#include "core/job/job.h"
#include "transports/ip.h"

#include <sys/queue.h>

enum {
    TCP_MAX_ADDRESSES = 8
};

struct tcp_address {
    uint64_t token;   /* a caller presents this */
    uint64_t proof;   /* and the listener this, so that neither takes a stranger for the other */
    uint64_t network; /* equal for processes that share a loopback interface */
    in_port_t port;
    uint16_t count;
    uint32_t padding;
    struct in6_addr addresses[TCP_MAX_ADDRESSES];
};

extern HIDDEN struct tcp_address tcp_own_address;

enum call_purpose {
    CALL_STREAM = 1,
    CALL_BELL, /* a second socket, on which each byte wakes the helper */
};

struct greeting {
    uint64_t token;
    uint64_t purpose;
    struct process_id caller;
    struct tcp_address address; /* the caller's, whose card the listener may lack */
};

struct reply {
    uint64_t proof;
    uint64_t accepted; /* if not, the listener's own call is on its way */
};

/* One boot of one kernel, and one namespace in it. */
uint64_t tcp_identify_network(void);

/* A listening socket, whose address gets secrets of its own. Returns -1 with errno set. */
int tcp_create_listener(struct tcp_address *own);

bool tcp_listen(char *why, size_t why_capacity);
void tcp_stop_listening(void);

/* A socket that never blocks. At the soft limit on descriptors, it raises that limit. */
int tcp_create_socket(int family);

/* Makes it send at once, and notice a dead host within TERN_NETWORK_TIMEOUT. */
void tcp_tune_socket(int fd);
