/* A caller sends the name's token, the owner answers with its proof when it accepts, and the caller
 * confirms that it has not given up meanwhile. */
#include "services/dynamic/ports.h"

#include "core/base/clock.h"
#include "core/base/descriptors.h"
#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "services/dynamic/wire.h"
#include "services/lifecycle.h"
#include "transports/tcp/dial.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    NAME_BYTES = 256,    /* the smaller MPI_MAX_PORT_NAME, so that both ABIs can take any name */
    MOST_STRANGERS = 64, /* past this, the longest silent is dropped */
    LOOK_AGAIN = SECOND, /* another thread may change a port during a wait */
};

struct port {
    LIST_ENTRY(port) link;
    struct tcp_address address;
    int listener;
    int strangers[MOST_STRANGERS]; /* oldest first */
    int stranger_count;
};

static LIST_HEAD(, port) ports;

/* "tern:TOKEN:PROOF:NETWORK:PORT/ADDRESS/ADDRESS", with as many addresses as fit. */
static void write_name(const struct tcp_address *address, char *name)
{
    int length = sprintf(name, "tern:%016" PRIx64 ":%016" PRIx64 ":%016" PRIx64 ":%d",
                         address->token, address->proof, address->network, ntohs(address->port));
    for (int i = 0; i < address->count; i++) {
        struct ip_text ip = ip_format(&address->addresses[i]);
        if (length + 1 + strlen(ip.text) < NAME_BYTES)
            length += sprintf(name + length, "/%s", ip.text);
    }
}

static bool read_address(const char *text, struct in6_addr *address)
{
    struct sockaddr_in old = {.sin_family = AF_INET};
    if (inet_pton(AF_INET, text, &old.sin_addr) != 1)
        return inet_pton(AF_INET6, text, address) == 1;
    *address = ip_from_socket_address((struct sockaddr *)&old);
    return true;
}

/* A name that came through a file may have spaces or a line end around it. */
static int read_name(const char *name, struct tcp_address *address)
{
    *address = (struct tcp_address){0};
    int length = 0;
    bool is_valid =
        sscanf(name, " tern:%16" SCNx64 ":%16" SCNx64 ":%16" SCNx64 ":%5" SCNu16 "%n",
               &address->token, &address->proof, &address->network, &address->port, &length) == 4;
    address->port = htons(address->port);
    const char *rest = name + length;
    for (char text[64]; is_valid && sscanf(rest, "/%63[0-9a-fA-F.:]%n", text, &length) == 1;) {
        is_valid = address->count < TCP_MAX_ADDRESSES &&
                   read_address(text, &address->addresses[address->count++]);
        rest += length;
    }
    if (!is_valid || rest[strspn(rest, " \t\r\n")])
        return error_raise(MPI_ERR_PORT, "\"%.20s\" is not a name that MPI_Open_port has given",
                           name);
    return MPI_SUCCESS;
}

static int find_port(const char *name, struct port **port)
{
    struct tcp_address address;
    TRY(read_name(name, &address));
    LIST_FOREACH (*port, &ports, link) {
        if ((*port)->address.token == address.token)
            return MPI_SUCCESS;
    }
    return error_raise(MPI_ERR_PORT, "the port is closed, or was opened by another process");
}

static int take_stranger(struct port *port, int index)
{
    int fd = port->strangers[index];
    memmove(port->strangers + index, port->strangers + index + 1,
            (--port->stranger_count - index) * sizeof(int));
    return fd;
}

static void destroy_port(struct port *port)
{
    LIST_REMOVE(port, link);
    while (port->stranger_count)
        close(take_stranger(port, 0));
    shutdown(port->listener, SHUT_RDWR); /* a forked child may hold it too */
    close(port->listener);
    free(port);
}

static void close_all_ports(void)
{
    struct port *next;
    for (struct port *port = LIST_FIRST(&ports); port; port = next) {
        next = LIST_NEXT(port, link);
        destroy_port(port);
    }
}

int port_open(UNUSED struct info *hints, char *name)
{
    static bool any_opened;
    TRY(objects_check_available());
    struct port port = {0};
    port.listener = tcp_create_listener(&port.address);
    if (port.listener < 0)
        return error_raise(MPI_ERR_PORT, "cannot listen on a TCP port: %m");
    struct port *kept = memory_duplicate(&port, sizeof port);
    LIST_INSERT_HEAD(&ports, kept, link);
    if (!any_opened)
        runtime_at_end(close_all_ports);
    any_opened = true;
    write_name(&port.address, name);
    return MPI_SUCCESS;
}

int port_close(const char *name)
{
    struct port *port;
    TRY(find_port(name, &port));
    destroy_port(port);
    return MPI_SUCCESS;
}

static void be_readable_from(int fd, int bytes)
{
    setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
}

static int64_t after_network_timeout(void)
{
    return clock_nanoseconds() + settings.network_timeout * SECOND;
}

/* Returns a socket whose caller has shown the token, or -1. */
static int find_caller(struct port *port)
{
    for (int i = 0; i < port->stranger_count; i++) {
        if (poll(&(struct pollfd){.fd = port->strangers[i], .events = POLLIN}, 1, 0) <= 0)
            continue;
        int fd = take_stranger(port, i--);
        uint64_t token;
        if (recv(fd, &token, sizeof token, 0) == sizeof token && token == port->address.token)
            return fd;
        close(fd);
    }
    return -1;
}

static int admit_stranger(struct port *port)
{
    int fd = NEW_DESCRIPTOR(accept4(port->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (fd < 0 && (errno == EMFILE || errno == ENFILE))
        return error_raise(MPI_ERR_PORT, "cannot accept a call: %m (see ulimit -n)");
    if (fd < 0)
        return MPI_SUCCESS;
    if (port->stranger_count == MOST_STRANGERS)
        close(take_stranger(port, 0));
    be_readable_from(fd, sizeof port->address.token);
    port->strangers[port->stranger_count++] = fd;
    return MPI_SUCCESS;
}

static bool answer(int fd, uint64_t proof)
{
    char confirmation;
    be_readable_from(fd, 1);
    tcp_tune_socket(fd);
    if (wire_exchange(fd, (struct block){&proof, sizeof proof}, (struct block){&confirmation, 1},
                      after_network_timeout()))
        return true;
    close(fd);
    return false;
}

int port_accept(const char *name, int alarm, int *fd)
{
    for (;;) {
        struct port *port;
        TRY(find_port(name, &port));
        int caller = find_caller(port);
        if (caller >= 0 && answer(caller, port->address.proof)) {
            *fd = caller;
            return MPI_SUCCESS;
        }
        if (caller >= 0)
            continue;
        TRY(admit_stranger(port));
        struct pollfd waits[MOST_STRANGERS + 2] = {{.fd = alarm, .events = POLLRDHUP},
                                                   {.fd = port->listener, .events = POLLIN}};
        for (int i = 0; i < port->stranger_count; i++)
            waits[i + 2] = (struct pollfd){.fd = port->strangers[i], .events = POLLIN};
        wire_await(waits, port->stranger_count + 2, clock_nanoseconds() + LOOK_AGAIN);
        if (waits[0].revents)
            return error_raise(MPI_ERR_PORT, "nobody will call");
    }
}

enum call_outcome {
    CALL_ACCEPTED,
    CALL_FAILED,
    CALL_NOT_ACCEPTED_IN_TIME
};

static enum call_outcome call(int fd, const union ip_socket_address *to, socklen_t length,
                              struct tcp_address address, int64_t deadline)
{
    uint64_t proof;
    char confirmation = 0;
    const struct block nothing = {0};
    tcp_tune_socket(fd);
    if ((connect(fd, &to->any, length) != 0 && errno != EINPROGRESS) ||
        !wire_exchange(fd, (struct block){&address.token, sizeof address.token}, nothing,
                       min64(deadline, after_network_timeout())))
        return CALL_FAILED;
    if (!wire_exchange(fd, nothing, (struct block){&proof, sizeof proof}, deadline))
        return clock_nanoseconds() >= deadline ? CALL_NOT_ACCEPTED_IN_TIME : CALL_FAILED;
    errno = EPROTO;
    return proof == address.proof &&
                   wire_exchange(fd, (struct block){&confirmation, 1}, nothing, INT64_MAX)
               ? CALL_ACCEPTED
               : CALL_FAILED;
}

int port_call(const char *name, int64_t seconds, int *fd)
{
    struct tcp_address address;
    TRY(read_name(name, &address));
    int64_t deadline =
        seconds > 0 ? clock_nanoseconds() + min64(seconds, INT32_MAX) * SECOND : INT64_MAX;
    struct in6_addr candidates[TCP_MAX_ADDRESSES];
    int count = dial_list_candidates(&address, ip_identify_network(), candidates);
    error_record(MPI_ERR_PORT, "the port has no address that this host could reach");
    for (int i = 0; i < count; i++) {
        union ip_socket_address to;
        socklen_t length = ip_to_socket_address(&candidates[i], address.port, &to);
        int attempt = tcp_create_socket(to.any.sa_family);
        enum call_outcome outcome =
            attempt < 0 ? CALL_FAILED : call(attempt, &to, length, address, deadline);
        if (outcome == CALL_ACCEPTED) {
            *fd = attempt;
            return MPI_SUCCESS;
        }
        error_record(MPI_ERR_PORT,
                     "the port is closed, or its name is wrong, or it is out of reach: %s, TCP "
                     "port %d: %m",
                     ip_format(&candidates[i]).text, ntohs(address.port));
        if (attempt >= 0)
            close(attempt);
        if (outcome == CALL_NOT_ACCEPTED_IN_TIME)
            return error_raise(MPI_ERR_PORT,
                               "nobody called MPI_Comm_accept on the port in %" PRId64
                               " s (the key \"timeout\", or TERN_CONNECT_SECONDS)",
                               seconds);
    }
    return MPI_ERR_PORT;
}
