/* Makes calls. */
#include "transports/tcp/dial.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "core/p2p/peer.h"
#include "transports/ticker.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    TICK = 100 * MILLISECOND,
    FIRST_PATIENCE = 500 * MILLISECOND /* it doubles with each round of the addresses */
};

static LIST_HEAD(, dial) active;
static struct ticker ticker;
static struct ip_interface *interfaces;
static int interface_count;
static const struct ip_interface *proven; /* whose subnet last reached a peer */

static const struct ip_interface *interface_toward(const struct in6_addr *address)
{
    for (int i = 0; i < interface_count; i++) {
        if (ip_same_subnet(&interfaces[i].address, address, interfaces[i].prefix_bits))
            return &interfaces[i];
    }
    return NULL;
}

/* From 2, the best, down. An address that this host has too, as on docker0, is useless. */
static int promise_of(const struct in6_addr *address)
{
    for (int i = 0; i < interface_count; i++) {
        if (IN6_ARE_ADDR_EQUAL(&interfaces[i].address, address))
            return -1;
    }
    const struct ip_interface *interface = interface_toward(address);
    return interface ? 1 + (interface == proven) : 0;
}

int dial_list_candidates(const struct tcp_address *address, uint64_t own_network,
                         struct in6_addr candidates[TCP_MAX_ADDRESSES])
{
    if (address->network == own_network) {
        struct sockaddr_in loopback = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        candidates[0] = ip_from_socket_address((struct sockaddr *)&loopback);
        return 1;
    }
    if (!interfaces)
        interfaces = ip_list_interfaces(&interface_count);
    int count = 0;
    for (int promise = 2; promise >= 0; promise--) {
        for (int i = 0; i < address->count && i < TCP_MAX_ADDRESSES; i++) {
            if (promise_of(&address->addresses[i]) == promise)
                candidates[count++] = address->addresses[i];
        }
    }
    return count;
}

static int take_socket(struct dial *dial)
{
    int fd = dial->watch.fd;
    if (fd >= 0)
        helper_unwatch(&dial->watch);
    dial->watch.fd = -1;
    dial->greeted = false;
    dial->received = 0;
    return fd;
}

static void end_try(struct dial *dial, int error)
{
    int fd = take_socket(dial);
    if (fd >= 0)
        close(fd);
    dial->error = error;
    dial->try_ends = 0;
}

void dial_stop(struct dial *dial)
{
    if (!dial->active)
        return;
    end_try(dial, 0);
    dial->active = false;
    LIST_REMOVE(dial, link);
    ticker_run(&ticker, !LIST_EMPTY(&active));
}

static void start_try(struct dial *dial)
{
    int64_t round = min64(dial->tries / dial->candidate_count, 8);
    dial->try_ends = clock_nanoseconds() + ((int64_t)FIRST_PATIENCE << round);
    union ip_socket_address to;
    socklen_t length = ip_to_socket_address(
        &dial->candidates[dial->tries++ % dial->candidate_count], dial->address->port, &to);
    dial->watch.fd = tcp_create_socket(to.any.sa_family);
    if (dial->watch.fd < 0 || (connect(dial->watch.fd, &to.any, length) && errno != EINPROGRESS))
        end_try(dial, errno);
    else
        helper_watch(&dial->watch, EPOLLOUT);
}

/* From here on the listener may take the call and send on it, so this try is never abandoned. */
static void greet(struct dial *dial)
{
    struct greeting greeting = {dial->address->token, dial->purpose, peer_own_id(),
                                tcp_own_address};
    if (send(dial->watch.fd, &greeting, sizeof greeting, MSG_NOSIGNAL) == sizeof greeting) {
        dial->greeted = true;
        dial->try_ends = INT64_MAX;
        helper_watch(&dial->watch, EPOLLIN);
    } else if (errno != EAGAIN) {
        end_try(dial, errno);
    }
}

static void hear_reply(struct dial *dial)
{
    ssize_t received = recv(dial->watch.fd, (char *)&dial->reply + dial->received,
                            sizeof dial->reply - dial->received, 0);
    dial->received += max64(received, 0);
    if (received == 0 || (received < 0 && errno != EAGAIN)) {
        end_try(dial, received ? errno : ECONNRESET);
    } else if (dial->received < sizeof dial->reply) {
        return;
    } else if (dial->reply.proof != dial->address->proof) {
        end_try(dial, EPROTO);
    } else if (!dial->reply.accepted) {
        end_try(dial, EALREADY);
        dial->try_ends = INT64_MAX;
    } else {
        proven = interface_toward(&dial->candidates[(dial->tries - 1) % dial->candidate_count]);
        int fd = take_socket(dial);
        dial_stop(dial);
        dial->connected(dial, fd);
    }
}

static void on_socket(struct watch *watch, UNUSED uint32_t events)
{
    struct dial *dial = CONTAINER_OF(watch, struct dial, watch);
    lock_acquire();
    if (watch->fd >= 0)
        (dial->greeted ? hear_reply : greet)(dial);
    if (dial->active && !dial->try_ends && dial->tries < dial->candidate_count)
        start_try(dial);
    lock_release();
}

static void give_up(struct dial *dial)
{
    if (dial->purpose == CALL_BELL) {
        dial_stop(dial);
        return;
    }
    if (dial->error == EMFILE || dial->error == ENFILE)
        log_fatal("cannot call %s over TCP: %s (see ulimit -n)", peer_name(dial->peer),
                  strerror(dial->error));
    char tried[TCP_MAX_ADDRESSES * (INET6_ADDRSTRLEN + 2)] = "";
    for (int i = 0; i < dial->candidate_count; i++) {
        size_t used = strlen(tried);
        snprintf(tried + used, sizeof tried - used, "%s%s", i ? ", " : "",
                 ip_format(&dial->candidates[i]).text);
    }
    log_fatal(
        "no answer from %s over TCP at %s, port %d: %s; check the firewall, or name a working "
        "interface in TERN_TCP_INTERFACES",
        peer_name(dial->peer), tried, ntohs(dial->address->port),
        strerror(dial->watch.fd >= 0 || !dial->error ? ETIMEDOUT : dial->error));
}

static void on_tick(void)
{
    int64_t now = clock_nanoseconds();
    struct dial *next;
    for (struct dial *dial = LIST_FIRST(&active); dial; dial = next) {
        next = LIST_NEXT(dial, link);
        if (now > dial->deadline) {
            give_up(dial);
        } else if (now > dial->try_ends) {
            end_try(dial, ETIMEDOUT);
            start_try(dial);
        }
    }
}

void dial_start(struct dial *dial)
{
    dial->candidate_count =
        dial_list_candidates(dial->address, tcp_own_address.network, dial->candidates);
    if (!dial->candidate_count && dial->purpose == CALL_BELL)
        return;
    if (!dial->candidate_count)
        log_fatal("%s has no address that this host could reach over TCP; see `ip address` there, "
                  "and TERN_TCP_INTERFACES",
                  peer_name(dial->peer));
    ticker_run(&ticker, true);
    LIST_INSERT_HEAD(&active, dial, link);
    dial->active = true;
    dial->tries = 0;
    dial->deadline = clock_nanoseconds() + settings.network_timeout * SECOND;
    dial->watch.ready = on_socket;
    start_try(dial);
}

bool dials_set_up(void)
{
    ticker = (struct ticker){.period = TICK, .tick = on_tick};
    return ticker_set_up(&ticker);
}

void dials_tear_down(void)
{
    ticker_tear_down(&ticker);
    free(interfaces);
    interfaces = NULL;
    interface_count = 0;
    proven = NULL;
}
