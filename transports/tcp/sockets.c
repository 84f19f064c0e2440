/* Creates and tunes sockets, and lists the addresses of a listening one. */
#include "transports/tcp/sockets.h"

#include "core/base/descriptors.h"
#include "core/base/memory.h"
#include "core/base/name_list.h"
#include "core/base/settings.h"
#include "transports/secret.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum {
    KEEPALIVE_PROBES = 3
};

int tcp_create_socket(int family)
{
    return NEW_DESCRIPTOR(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

static void set_option(int fd, int level, int name, int64_t value)
{
    setsockopt(fd, level, name, &(int){(int)value}, sizeof(int));
}

void tcp_tune_socket(int fd)
{
    int64_t interval = max64(settings.network_timeout / (KEEPALIVE_PROBES + 1), 1);
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
}

static int rank_of(const struct ip_interface *interface)
{
    int position = name_list_find(settings.tcp_interfaces, interface->name);
    bool is_ipv6 = !IN6_IS_ADDR_V4MAPPED(&interface->address);
    if (position < 0 || interface->loopback || IN6_IS_ADDR_LINKLOCAL(&interface->address))
        return -1;
    bool is_bridge = name_list_find("docker*,virbr*,br-*,cni*,podman*", interface->name) >= 0;
    return 4 * position + 2 * is_bridge + is_ipv6;
}

static int best_first(const void *a, const void *b)
{
    return rank_of(a) - rank_of(b);
}

static void list_addresses(struct tcp_address *own)
{
    int count;
    struct ip_interface *interfaces = ip_list_interfaces(&count);
    if (count)
        qsort(interfaces, count, sizeof *interfaces, best_first);
    for (int i = 0; i < count && own->count < TCP_MAX_ADDRESSES; i++) {
        if (rank_of(&interfaces[i]) >= 0)
            own->addresses[own->count++] = interfaces[i].address;
    }
    free(interfaces);
}

int tcp_create_listener(struct tcp_address *own)
{
    *own = (struct tcp_address){
        .token = secret_create(), .proof = secret_create(), .network = ip_identify_network()};
    list_addresses(own);

    union ip_socket_address address = {.v6.sin6_family = AF_INET6};
    socklen_t length = sizeof address;
    int fd = tcp_create_socket(AF_INET6);
    if (fd >= 0) {
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, false);
    } else {
        address.any.sa_family = AF_INET;
        fd = tcp_create_socket(AF_INET);
    }
    if (fd < 0 || bind(fd, &address.any, length) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &address.any, &length) != 0) {
        int error = errno;
        if (fd >= 0)
            close(fd);
        errno = error;
        return -1;
    }
    own->port = address.v4.sin_port;
    return fd;
}
