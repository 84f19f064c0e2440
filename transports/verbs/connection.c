/* Keeps the connections, and decides which hold the slots that TERN_VERBS_CONNECTIONS and ulimit -l
 * allow. */
#include "transports/verbs/connection.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "transports/ip.h"
#include "transports/ticker.h"
#include "transports/transports.h"
#include "transports/verbs/allowance.h"
#include "transports/verbs/closing.h"
#include "transports/verbs/opening.h"
#include "transports/verbs/packets.h"
#include "transports/verbs/rings.h"

enum {
    TICK = 5 * MILLISECOND,
    /* A new connection is not closed before it has carried something, or has had this long to. */
    GRACE = 100 * MILLISECOND,
};

struct connections connections;

static SLIST_HEAD(, connection) all;
static struct connection_queue queued;
static int calling_count;
static int slots_used;
static struct ticker ticker;
static struct ticker prober;

void connection_failed(const struct lane *lane, const char *cause)
{
    const struct connection *connection = lane->connection;
    const struct port *port = &lane->rail->port;
    log_fatal("no answer from %s over %s to its %s, GID %s -> %s: %s; check the link with "
              "`tern-info` on both hosts",
              transports_name_of(connection->endpoint.peer), port->name,
              lane->rail == rails && *connection->address.port ? connection->address.port : "port",
              ip_format(&port->gids[lane->gid_choice].value).text,
              ip_format(&lane->remote.gid).text, cause);
}

static struct connection_queue *queue_of(enum connection_state state)
{
    static struct connection_queue *const queues[CONNECTION_CLOSING + 1] = {
        [CONNECTION_QUEUED] = &queued,
        [CONNECTION_CALLING] = &connections.calling,
        [CONNECTION_OPEN] = &connections.opened};
    return queues[state];
}

void connection_set_state(struct connection *connection, enum connection_state state)
{
    enum connection_state old = connection->state;
    if (queue_of(old))
        TAILQ_REMOVE(queue_of(old), connection, state_link);
    if (queue_of(state))
        TAILQ_INSERT_TAIL(queue_of(state), connection, state_link);
    calling_count += (state == CONNECTION_CALLING) - (old == CONNECTION_CALLING);
    connections.closing += (state == CONNECTION_CLOSING) - (old == CONNECTION_CLOSING);
    connection->state = state;
    connection->link.quick = 0;
    if (state == CONNECTION_QUEUED || state == CONNECTION_CALLING)
        ticker_run(&ticker, true);
    if (state == CONNECTION_OPEN)
        ticker_run(&prober, true);
}

struct connection *connection_create(struct peer *peer)
{
    struct connection *connection = memory_zeroed(1, sizeof *connection);
    connection->endpoint = (struct endpoint){.reserve = packets_reserve,
                                             .commit = packets_commit,
                                             .transport = &verbs_transport,
                                             .peer = peer,
                                             .max_packet = PACKET_BYTES};
    SLIST_INSERT_HEAD(&all, connection, all_link);
    return connection;
}

struct lane *connections_find_lane(const struct rail *rail, uint32_t number)
{
    for (int slot = 0; slot < connections.slot_count; slot++) {
        struct connection *connection = connections.slots[slot];
        struct lane *lane = connection ? &connection->link.lanes[rail - rails] : NULL;
        if (lane && lane->qp && lane->qp->qp_num == number)
            return lane;
    }
    return NULL;
}

static void take_slot(struct connection *connection)
{
    struct link *link = &connection->link;
    while (connections.slots[link->slot])
        link->slot++;
    connections.slots[link->slot] = connection;
    connections.most_at_once = (int)max64(connections.most_at_once, ++slots_used);
    int error = lane_create(link->lanes, rails, connection);
    if (error)
        log_fatal("cannot create queue pair %d on %s: %s; raise ulimit -l or lower "
                  "TERN_VERBS_CONNECTIONS",
                  slots_used, rails[0].port.name, strerror(error));
    link->quick_bytes = max64(link->lanes[0].inline_bytes - (int64_t)sizeof(struct header), 0);
}

void connection_release_slot(struct connection *connection)
{
    struct link *link = &connection->link;
    handshake_hang_up(&connection->call);
    if (link->lanes[0].qp) {
        connections.slots[link->slot] = NULL;
        slots_used--;
    }
    for (int i = 0; i < MAX_RAILS; i++)
        lane_destroy(&link->lanes[i]);
    ring_release(connection);
    *link = (struct link){0};
}

/* Second chance: one that has carried anything since the last search goes to the back. */
static bool evict_one(void)
{
    int64_t now = clock_nanoseconds();
    for (int tries = 2 * slots_used; tries > 0 && !TAILQ_EMPTY(&connections.opened); tries--) {
        struct connection *connection = TAILQ_FIRST(&connections.opened);
        struct link *link = &connection->link;
        uint32_t traffic = link->lanes[0].posted + link->received;
        bool had_its_turn = link->sent || link->received || now - link->opened_at > GRACE;
        if (traffic == link->traffic_seen && had_its_turn) {
            connections.evicted++;
            closing_start(connection);
            return true;
        }
        link->traffic_seen = traffic;
        connection_set_state(connection, CONNECTION_OPEN);
    }
    return false;
}

/* Our own calls get at most half of the slots. Were all slots everywhere to hold calls, none could
 * be accepted. */
void connections_admit(void)
{
    int free_calls = connections.slot_count / 2 - calling_count;
    int slots_needed = 0;
    struct connection *next;
    for (struct connection *connection = TAILQ_FIRST(&queued); connection; connection = next) {
        next = TAILQ_NEXT(connection, state_link);
        if (!connection->has_request && free_calls-- <= 0)
            continue;
        if (slots_used == connections.slot_count) {
            if (++slots_needed > connections.closing && !evict_one())
                return;
            continue;
        }
        take_slot(connection);
        if (connection->has_request)
            opening_accept(connection);
        else
            opening_call(connection);
    }
}

void connection_reconsider(struct connection *connection)
{
    if (connections.finishing)
        return;
    if (connection->state == CONNECTION_IDLE &&
        (connection->wanted || connection->has_request || connection->first_transfer))
        connection_set_state(connection, CONNECTION_QUEUED);
    connections_admit();
}

void connection_want(struct connection *connection)
{
    connection->wanted = true;
    if (connection->state == CONNECTION_IDLE)
        connection_reconsider(connection);
}

/* Only a sender notices a dead link. An empty write needs no key, and nothing of the peer but its
 * device. */
static void probe_links(void)
{
    struct connection *connection;
    TAILQ_FOREACH (connection, &connections.opened, state_link) {
        struct link *link = &connection->link;
        link->quick = 0;
        if (lane_has_room(link->lanes))
            lane_post(link->lanes, &(struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE}, false);
    }
}

static void on_tick(void)
{
    struct connection *connection;
    TAILQ_FOREACH (connection, &connections.calling, state_link) {
        if (!handshake_persist(&connection->call))
            connection_failed(connection->link.lanes, connection->call.trouble);
    }
    connections_admit();
    ticker_run(&ticker, !TAILQ_EMPTY(&connections.calling) || !TAILQ_EMPTY(&queued));
    if (connections.closing)
        progress_request();
}

const char *connections_set_up(void)
{
    connections = (struct connections){0};
    TAILQ_INIT(&connections.chores);
    TAILQ_INIT(&queued);
    TAILQ_INIT(&connections.calling);
    TAILQ_INIT(&connections.opened);
    ticker = (struct ticker){.period = TICK, .tick = on_tick};
    prober = ticker_for_links(probe_links);
    if (!ticker_set_up(&ticker) || !ticker_set_up(&prober))
        return "create a timer";
    int64_t affordable = allowance_for(SHARE_QUEUE_PAIRS) / LANE_PINNED_BYTES / rail_count;
    connections.slot_count =
        (int)min64(settings.verbs_connections, max64(affordable, FEWEST_SLOTS));
    connections.slots = memory_zeroed(connections.slot_count, sizeof(struct connection *));
    lanes_set_up();
    return NULL;
}

void connections_tear_down(void)
{
    while (!SLIST_EMPTY(&all)) {
        struct connection *connection = SLIST_FIRST(&all);
        SLIST_REMOVE_HEAD(&all, all_link);
        connection_set_state(connection, CONNECTION_IDLE);
        connection_release_slot(connection);
        free(connection);
    }
    free(connections.slots);
    connections.slots = NULL;
    ticker_tear_down(&ticker);
    ticker_tear_down(&prober);
}
