/* Opens and closes connections, within TERN_VERBS_CONNECTIONS and ulimit -l. */
#include "transports/verbs/connection.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "transports/ip.h"
#include "transports/transports.h"
#include "transports/verbs/allowance.h"
#include "transports/verbs/packets.h"
#include "transports/verbs/rings.h"
#include "transports/verbs/transfers.h"

#include <sys/timerfd.h>
#include <unistd.h>

enum {
    TICK = 5 * MILLISECOND,
    /* A new connection is not closed before it has carried something, or has had this long to. */
    GRACE = 100 * MILLISECOND,
    PROBES_PER_TIMEOUT = 4,
};

struct connections connections;

static SLIST_HEAD(, connection) all;
static struct connection_queue queued;
static struct connection_queue calling;
static struct connection_queue opened; /* the next to be closed first */
static int calling_count;
static int slots_used;
static struct watch timer = {.fd = -1};
static bool timer_running;
static int64_t last_probe;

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

static void run_timer(bool run)
{
    struct timespec period = clock_interval(run ? TICK : 0);
    if (run != timer_running)
        timerfd_settime(timer.fd, 0, &(struct itimerspec){period, period}, NULL);
    timer_running = run;
}

static struct connection_queue *queue_of(enum connection_state state)
{
    static struct connection_queue *const queues[CONNECTION_CLOSING + 1] = {
        [CONNECTION_QUEUED] = &queued,
        [CONNECTION_CALLING] = &calling,
        [CONNECTION_OPEN] = &opened};
    return queues[state];
}

static void set_state(struct connection *connection, enum connection_state state)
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
        run_timer(true);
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

static void release_slot(struct connection *connection)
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

static void accept_request(struct connection *connection)
{
    connection->has_request = false;
    connection->link.lanes[0].gid_choice = connection->request.gid_choice;
    join(connection, &connection->request);
    set_state(connection, CONNECTION_ACCEPTED);
}

static void start_calling(struct connection *connection)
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
    set_state(connection, CONNECTION_CALLING);
    handshake_call(&connection->call, address, lane->gid_choice, &request);
}

static void start_closing(struct connection *connection)
{
    set_state(connection, CONNECTION_CLOSING);
    connection_add_chores(connection);
}

/* Second chance: one that has carried anything since the last search goes to the back. */
static bool evict_one(void)
{
    int64_t now = clock_nanoseconds();
    for (int tries = 2 * slots_used; tries > 0 && !TAILQ_EMPTY(&opened); tries--) {
        struct connection *connection = TAILQ_FIRST(&opened);
        struct link *link = &connection->link;
        uint32_t traffic = link->lanes[0].posted + link->received;
        bool had_its_turn = link->sent || link->received || now - link->opened_at > GRACE;
        if (traffic == link->traffic_seen && had_its_turn) {
            connections.evicted++;
            start_closing(connection);
            return true;
        }
        link->traffic_seen = traffic;
        set_state(connection, CONNECTION_OPEN);
    }
    return false;
}

/* Our own calls get at most half of the slots. Were all slots everywhere to hold calls, none could
 * be accepted. */
static void admit_queued(void)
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
            accept_request(connection);
        else
            start_calling(connection);
    }
}

static void enqueue_if_needed(struct connection *connection)
{
    if (connections.finishing)
        return;
    if (connection->state == CONNECTION_IDLE &&
        (connection->wanted || connection->has_request || connection->first_transfer))
        set_state(connection, CONNECTION_QUEUED);
    admit_queued();
}

void connection_want(struct connection *connection)
{
    connection->wanted = true;
    if (connection->state == CONNECTION_IDLE)
        enqueue_if_needed(connection);
}

static struct connection *connection_of(struct process_id id)
{
    struct peer *peer = id.padding == 0 ? peer_by_id(id) : NULL;
    if (!peer)
        return NULL;
    if (!peer->endpoint)
        peer_attach(peer, &connection_create(peer)->endpoint);
    if (peer->endpoint->transport != &verbs_transport)
        log_fatal("%s calls over verbs, but is reached over %s; set TERN_TRANSPORTS alike",
                  peer_name(peer), peer->endpoint->transport->name);
    return CONTAINER_OF(peer->endpoint, struct connection, endpoint);
}

/* Of two calls that cross, the one from the lesser id goes through. */
static bool yields_to(struct process_id caller)
{
    struct process_id own = peer_own_id();
    return memcmp(&caller, &own, sizeof own) < 0;
}

/* Requests are repeated until accepted, so a copy may arrive at any time. The epoch tells. */
bool connection_on_request(const struct handshake *request, struct handshake *answer)
{
    if (request->kind != HANDSHAKE_REQUEST || request->token != own_address.token ||
        request->gid_choice >= own_address.gid_count)
        return false;
    struct connection *connection = connection_of(request->sender);
    if (!connection)
        return false;
    bool crossed = connection->state == CONNECTION_CALLING;
    if (request->epoch == connection->epoch && (!crossed || yields_to(request->sender))) {
        connection->request = *request;
        connection->has_request = true;
        if (crossed)
            accept_request(connection);
        enqueue_if_needed(connection);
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
    set_state(connection, CONNECTION_OPEN);
    if (connection->first_transfer)
        connection_add_chores(connection);
}

void connection_on_answer(const struct handshake *answer)
{
    struct connection *connection;
    TAILQ_FOREACH (connection, &calling, state_link) {
        if (connection->address.token == answer->token && connection->epoch == answer->epoch)
            break;
    }
    if (connection && answer->kind == HANDSHAKE_WAIT) {
        handshake_postpone(&connection->call);
    } else if (connection && answer->kind == HANDSHAKE_ACCEPT) {
        join(connection, answer);
        become_open(connection);
        connection_send_control(connection, CONTROL_HELLO);
        admit_queued();
        progress_request();
    }
}

void connection_on_hello(struct connection *connection, const struct verbs_address *address)
{
    connection->address = *address;
    become_open(connection);
}

void connection_on_close(struct connection *connection)
{
    connection->link.close_received = true;
    start_closing(connection);
}

void connection_add_chores(struct connection *connection)
{
    if (!connection->has_chores)
        TAILQ_INSERT_TAIL(&connections.chores, connection, chore_link);
    connection->has_chores = true;
    progress_expect_work();
}

static void send_due_controls(struct connection *connection)
{
    unsigned *due = &connection->link.controls;
    while (*due && packets_send_control(connection, __builtin_ctz(*due)))
        *due &= *due - 1;
}

void connection_send_control(struct connection *connection, enum control control)
{
    if (connection->link.close_sent)
        return;
    connection->link.controls |= 1U << control;
    send_due_controls(connection);
    if (connection->link.controls)
        connection_add_chores(connection);
}

static bool is_drained(const struct link *link)
{
    for (const struct lane *lane = link->lanes; lane < link->lanes + MAX_RAILS; lane++) {
        if (lane->retired != lane->posted)
            return false;
    }
    return true;
}

/* Each end says CLOSE only after all else that it sent has been acknowledged, and destroys its
 * queue pair only after hearing CLOSE. So the one thing that a missing queue pair can fail is a
 * CLOSE that has already arrived. */
static void continue_closing(struct connection *connection)
{
    struct link *link = &connection->link;
    if (link->lanes[0].signalled != link->lanes[0].posted) {
        packets_send_control(connection, CONTROL_CREDITS);
    } else if (is_drained(link) && !link->close_sent) {
        link->close_sent = packets_send_control(connection, CONTROL_CLOSE);
    } else if (is_drained(link) && link->close_received) {
        release_slot(connection);
        set_state(connection, CONNECTION_IDLE);
        enqueue_if_needed(connection);
    }
}

/* Returns whether any are left. */
static bool do_chores(struct connection *connection)
{
    send_due_controls(connection);
    if (connection->link.controls)
        return true;
    if (connection->state == CONNECTION_CLOSING)
        continue_closing(connection);
    if (connection->state == CONNECTION_OPEN)
        return !transfers_post(connection);
    return connection->state == CONNECTION_CLOSING;
}

void connections_do_chores(void)
{
    struct connection *next;
    for (struct connection *at = TAILQ_FIRST(&connections.chores); at; at = next) {
        bool left = do_chores(at);
        next = TAILQ_NEXT(at, chore_link);
        if (!left) {
            at->has_chores = false;
            TAILQ_REMOVE(&connections.chores, at, chore_link);
        }
    }
}

/* An empty write needs no key, and nothing of the peer but its device. */
void connections_probe_links(void)
{
    int64_t now = clock_nanoseconds();
    if (now - last_probe < settings.network_timeout * SECOND / PROBES_PER_TIMEOUT)
        return;
    last_probe = now;
    struct connection *connection;
    TAILQ_FOREACH (connection, &opened, state_link) {
        struct link *link = &connection->link;
        link->quick = 0;
        if (lane_has_room(link->lanes))
            lane_post(link->lanes, &(struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE}, false);
    }
}

static void on_tick(struct watch *watch, UNUSED uint32_t events)
{
    uint64_t ticks;
    if (read(watch->fd, &ticks, sizeof ticks) < 0)
        return;
    lock_acquire();
    struct connection *connection;
    TAILQ_FOREACH (connection, &calling, state_link) {
        if (!handshake_persist(&connection->call))
            connection_failed(connection->link.lanes, connection->call.trouble);
    }
    admit_queued();
    run_timer(!TAILQ_EMPTY(&calling) || !TAILQ_EMPTY(&queued));
    if (connections.closing)
        progress_request();
    lock_release();
}

const char *connections_set_up(void)
{
    connections = (struct connections){0};
    TAILQ_INIT(&connections.chores);
    TAILQ_INIT(&queued);
    TAILQ_INIT(&calling);
    TAILQ_INIT(&opened);
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (fd < 0)
        return "create a timer";
    rails_watch(&timer, fd, on_tick);
    int64_t affordable = allowance_for(SHARE_QUEUE_PAIRS) / LANE_PINNED_BYTES / rail_count;
    connections.slot_count =
        (int)min64(settings.verbs_connections, max64(affordable, FEWEST_SLOTS));
    connections.slots = memory_zeroed(connections.slot_count, sizeof(struct connection *));
    last_probe = clock_nanoseconds();
    lanes_set_up();
    return NULL;
}

void connections_close_all(void)
{
    connections.finishing = true;
    int64_t deadline = clock_nanoseconds() + settings.network_timeout * SECOND;
    do {
        while (!TAILQ_EMPTY(&opened))
            start_closing(TAILQ_FIRST(&opened));
        if (!packets_poll() && connections.closing)
            usleep(50);
    } while ((connections.closing || !TAILQ_EMPTY(&opened)) && clock_nanoseconds() < deadline);
}

void connections_tear_down(void)
{
    while (!SLIST_EMPTY(&all)) {
        struct connection *connection = SLIST_FIRST(&all);
        SLIST_REMOVE_HEAD(&all, all_link);
        set_state(connection, CONNECTION_IDLE);
        release_slot(connection);
        free(connection);
    }
    free(connections.slots);
    connections.slots = NULL;
    if (timer.fd >= 0) {
        helper_unwatch(&timer);
        close(timer.fd);
    }
    timer.fd = -1;
    timer_running = false;
}
