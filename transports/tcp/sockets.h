/* TCP sockets, for the transport and for the ports of MPI_Open_port. */
#pragma once

#include "transports/ip.h"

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

/* A socket that never blocks, or -1 with errno set. */
int tcp_create_socket(int family);

/* Makes it send at once, and notice a dead host within TERN_NETWORK_TIMEOUT. */
void tcp_tune_socket(int fd);

/* A listening socket, whose address gets secrets of its own. Returns -1 with errno set. */
int tcp_create_listener(struct tcp_address *own);
