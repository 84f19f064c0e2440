/* Both ends of the exchange that opens a connection. */
#include "transports/verbs/opening.h"

#include "core/base/clock.h"
#include "transports/transports.h"
#include "transports/verbs/chores.h"

#include <string.h>

static struct handshake describe_own_end(const struct connection *connection, uint32_t epoch)
{
    return (struct handshake){.sender = peer_own_id(),
                              .epoch = epoch,
                              .slot = connection->link.slot,
                              .lane = lane_address(connection->link.lanes)};
}

static void join(struct connection *connection, const struct handshake *other_end)
{
    struct link *link = &connection->link;
    handshake_hang_up(&connection->call);
    int error = lane_connect(link->lanes, &other_end->lane);
    if (error)
        connection_failed(link->lanes, strerror(error));
    link->lanes[0].state = LANE_READY;
    link->remote_slot = other_end->slot;
    link->send_limit = WINDOW;
    connection->epoch++;
    connections.made++;
}

void opening_accept(struct connection *connection)
{
    connection->has_request = false;
    connection->link.lanes[0].gid_choice = connection->request.gid_choice;
    join(connection, &connection->request);
    connection_set_state(connection, CONNECTION_ACCEPTED);
}

void opening_call(struct connection *connection)
{
    const struct port *port = &rails[0].port;
    const struct verbs_address *address = &connection->address;
    struct lane *lane = connection->link.lanes;
    int theirs = 0;
    bool found = gids_choose_pair(port->gids, port->gid_count, address->gids, address->gid_count,
                                  &lane->gid_choice, &theirs);
    lane->remote.gid = address->gids[theirs].value;
    if (!found)
        connection_failed(lane, "the ports have no kind of GID in common (see TERN_VERBS_PORTS)");
    struct handshake request = describe_own_end(connection, connection->epoch);
    request.kind = HANDSHAKE_REQUEST;
    request.token = address->token;
    request.gid_choice = theirs;
    connection_set_state(connection, CONNECTION_CALLING);
    handshake_call(&connection->call, address, lane->gid_choice, &request);
}

static struct connection *connection_of(struct process_id id)
{
    struct peer *peer = id.padding == 0 ? peer_by_id(id) : NULL;
    if (!peer)
        return NULL;
    if (!peer->endpoint)
        peer_attach(peer, &connection_create(peer)->endpoint);
    transports_check_caller(peer, &verbs_transport);
    return CONTAINER_OF(peer->endpoint, struct connection, endpoint);
}

/* Requests are repeated until accepted, so a copy may arrive at any time. The epoch tells. */
bool opening_on_request(const struct handshake *request, struct handshake *answer)
{
    if (request->kind != HANDSHAKE_REQUEST || request->token != own_address.token ||
        request->gid_choice >= own_address.gid_count)
        return false;
    struct connection *connection = connection_of(request->sender);
    if (!connection)
        return false;
    bool crossed = connection->state == CONNECTION_CALLING;
    if (request->epoch == connection->epoch &&
        (!crossed || transports_yield_to(connection->endpoint.peer))) {
        connection->request = *request;
        connection->has_request = true;
        if (crossed)
            opening_accept(connection);
        connection_reconsider(connection);
    }
    if (connection->state == CONNECTION_ACCEPTED && request->epoch + 1 == connection->epoch) {
        *answer = describe_own_end(connection, request->epoch);
        answer->kind = HANDSHAKE_ACCEPT;
    } else {
        *answer = (struct handshake){
            .kind = HANDSHAKE_WAIT, .sender = peer_own_id(), .epoch = request->epoch};
    }
    answer->token = request->token;
    return true;
}

static void become_open(struct connection *connection)
{
    connection->wanted = false;
    connection->link.opened_at = clock_nanoseconds();
    connection_set_state(connection, CONNECTION_OPEN);
    if (connection->first_transfer)
        chores_add(connection);
}

void opening_on_answer(const struct handshake *answer)
{
    struct connection *connection;
    TAILQ_FOREACH (connection, &connections.calling, state_link) {
        if (connection->address.token == answer->token && connection->epoch == answer->epoch)
            break;
    }
    if (connection && answer->kind == HANDSHAKE_WAIT) {
        handshake_postpone(&connection->call);
    } else if (connection && answer->kind == HANDSHAKE_ACCEPT) {
        join(connection, answer);
        become_open(connection);
        chores_send_control(connection, CONTROL_HELLO);
        connections_admit();
        progress_request();
    }
}

void opening_on_hello(struct connection *connection, const struct verbs_address *address)
{
    connection->address = *address;
    become_open(connection);
}
