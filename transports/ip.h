/* IP addresses, as TCP and RoCE both need them. IPv4 is always held in its IPv6-mapped form. */
#pragma once

#include "core/base/compiler.h"

#include <net/if.h>
#include <netinet/in.h>

struct ip_interface {
    struct in6_addr address;
    int prefix_bits; /* of 128 */
    bool loopback;
    char name[IF_NAMESIZE];
};

union ip_socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct ip_text {
    char text[INET6_ADDRSTRLEN];
};

/* Lists the addresses of the interfaces that are running. The caller frees the list. */
struct ip_interface *ip_list_interfaces(int *count);

bool ip_same_subnet(const struct in6_addr *a, const struct in6_addr *b, int prefix_bits);

/* Ports are in network byte order. */
socklen_t ip_to_socket_address(const struct in6_addr *address, in_port_t port,
                               union ip_socket_address *result);
struct in6_addr ip_from_socket_address(const struct sockaddr *address);

struct ip_text ip_format(const struct in6_addr *address);

/* Stands for one network namespace in one boot of one kernel. Processes that get the same number
 * share a loopback interface and abstract sockets. */
uint64_t ip_identify_network(void);
