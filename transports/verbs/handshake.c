/* Chooses a request's carrier, and repeats it. */
#include "transports/verbs/handshake.h"

#include "core/base/clock.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "transports/secret.h"

enum {
    FIRST_DELAY = 4 * MILLISECOND,
    MOST_DOUBLINGS = 6,
    TRIES_OF_CM_ALONE = 7, /* half a second */
};

struct verbs_address own_address;

const char *handshake_listen(void)
{
    const struct port *port = &rails[0].port;
    own_address = (struct verbs_address){
        .token = secret_create(), .lid = port->attributes.lid, .gid_count = port->gid_count};
    memcpy(own_address.gids, port->gids, sizeof port->gids);
    memcpy(own_address.port, port->name, strnlen(port->name, sizeof own_address.port - 1));
    if (settings.verbs_rdma_cm)
        cm_listen();
    return datagram_listen();
}

void handshake_start_watching(void)
{
    cm_start_watching();
    datagram_start_watching();
}

void handshake_tear_down(void)
{
    cm_tear_down();
    datagram_tear_down();
}

/* Datagrams join in when rdma_cm has long had no success. It can fail where queue pairs work. */
static void send_request(struct call *call)
{
    int64_t delay = (int64_t)FIRST_DELAY << min64(call->tries++, MOST_DOUBLINGS);
    call->next_try = clock_nanoseconds() + delay;
    bool has_cm = own_address.gids[call->own_gid_choice].cm_port &&
                  call->address->gids[call->request.gid_choice].cm_port;
    /* While rdma_cm has a request, the kernel repeats it. */
    if (has_cm && !call->id)
        cm_send_request(call);
    if (!has_cm || call->tries > TRIES_OF_CM_ALONE)
        datagram_send_request(call);
}

void handshake_call(struct call *call, const struct verbs_address *address, int own_gid_choice,
                    const struct handshake *request)
{
    *call =
        (struct call){.request = *request, .address = address, .own_gid_choice = own_gid_choice};
    handshake_postpone(call);
    send_request(call);
}

void handshake_postpone(struct call *call)
{
    call->deadline = clock_nanoseconds() + settings.network_timeout * SECOND;
    call->trouble = "requests to connect go unanswered";
}

bool handshake_persist(struct call *call)
{
    int64_t now = clock_nanoseconds();
    if (now >= call->next_try)
        send_request(call);
    return now < call->deadline;
}

void handshake_hang_up(struct call *call)
{
    cm_hang_up(call);
}
