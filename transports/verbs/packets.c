/* Sends and receives packets. A small one goes inline and unsignalled, from one prebuilt request.
 */
#include "transports/verbs/packets.h"

#include "core/base/memory.h"
#include "transports/verbs/closing.h"
#include "transports/verbs/opening.h"
#include "transports/verbs/rings.h"
#include "transports/verbs/transfers.h"

#include <errno.h>

enum {
    POLL_BATCH = 16
};

/* The device copies an inline packet as it is posted, so one place serves all connections. */
static struct {
    struct header header;
    char payload[MOST_INLINE];
} staged;

static struct ibv_sge send_piece = {.addr = (uintptr_t)&staged};
static struct ibv_send_wr send_request = {
    .sg_list = &send_piece, .num_sge = 1, .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_INLINE};

static struct ibv_sge ring_piece = {.addr = (uintptr_t)staged.payload};
static struct ibv_send_wr ring_request = {.sg_list = &ring_piece,
                                          .num_sge = 1,
                                          .opcode = IBV_WR_RDMA_WRITE,
                                          .send_flags = IBV_SEND_INLINE};

static bool fits_inline(const struct link *link, size_t bytes)
{
    return bytes < link->quick_bytes;
}

static void *find_room(const struct link *link, size_t bytes)
{
    if (!lane_has_room(link->lanes))
        return NULL;
    if (fits_inline(link, bytes))
        return staged.payload;
    return free_send_buffers ? free_send_buffers->payload : NULL;
}

/* Sends what was put at find_room. A buffer is always signalled, or an idle peer would keep it. */
static void post(struct connection *connection, struct header header, size_t bytes, unsigned flags)
{
    struct link *link = &connection->link;
    struct buffer *buffer = fits_inline(link, bytes) ? NULL : free_send_buffers;
    struct ibv_sge piece = buffer ? buffer->piece : send_piece;
    header.slot = link->remote_slot;
    header.credits = link->credits_owed;
    link->credits_owed = 0;
    *(buffer ? &buffer->header : &staged.header) = header;
    piece.length = sizeof header + bytes;
    struct ibv_send_wr request = {.sg_list = &piece,
                                  .num_sge = 1,
                                  .opcode = IBV_WR_SEND,
                                  .send_flags = flags | (buffer ? 0 : IBV_SEND_INLINE)};
    bool open = connection->state == CONNECTION_OPEN;
    struct work *work = lane_post(link->lanes, &request, buffer || !open);
    if (buffer) {
        free_send_buffers = buffer->next_free;
        work->buffer = buffer;
    }
    int credits = (int)(link->send_limit - link->sent);
    link->quick = open ? (int)min64(credits - 1, lane_quiet_room(link->lanes)) : 0;
}

static NOINLINE void *reserve_slowly(struct connection *connection, size_t bytes)
{
    const struct link *link = &connection->link;
    if (!connection_is_usable(connection) || link->sent == link->send_limit)
        return NULL;
    return find_room(link, bytes);
}

/* The packet that takes the last credit wakes the receiver's helper, which returns them. */
static NOINLINE void commit_slowly(struct connection *connection, unsigned kind, size_t bytes)
{
    bool last = ++connection->link.sent == connection->link.send_limit;
    post(connection, (struct header){.kind = kind}, bytes, last ? IBV_SEND_SOLICITED : 0);
}

void *packets_reserve(struct endpoint *endpoint, size_t bytes)
{
    struct connection *connection = CONTAINER_OF(endpoint, struct connection, endpoint);
    if (likely(connection->link.quick > 0 && fits_inline(&connection->link, bytes)))
        return staged.payload;
    return reserve_slowly(connection, bytes);
}

static NOINLINE struct ibv_send_wr *address_to_ring(const struct link *link, size_t bytes)
{
    struct header trailer = staged.header;
    trailer.bytes = bytes;
    trailer.present = true;
    size_t padded = round_up(bytes, sizeof trailer);
    memcpy(staged.payload + padded, &trailer, sizeof trailer);
    ring_piece.length = padded + sizeof trailer;
    uint64_t slot_end =
        link->remote_ring + (link->sent % WINDOW + 1) * sizeof(struct rdma_ring_slot);
    ring_request.wr.rdma.remote_addr = slot_end - ring_piece.length;
    ring_request.wr.rdma.rkey = link->remote_ring_key;
    return &ring_request;
}

void packets_commit(struct endpoint *endpoint, unsigned kind, size_t bytes)
{
    struct connection *connection = CONTAINER_OF(endpoint, struct connection, endpoint);
    struct link *link = &connection->link;
    if (unlikely(link->quick <= 0 || !fits_inline(link, bytes))) {
        commit_slowly(connection, kind, bytes);
        return;
    }
    staged.header.slot = link->remote_slot;
    staged.header.credits = link->credits_owed;
    staged.header.kind = kind;
    staged.header.control = 0;
    send_piece.length = sizeof(struct header) + bytes;
    struct ibv_send_wr *request = link->remote_ring ? address_to_ring(link, bytes) : &send_request;
    link->credits_owed = 0;
    link->quick--;
    link->sent++;
    link->lanes[0].posted++;
    static struct ibv_send_wr *refused;
    int error = ibv_post_send(link->lanes[0].qp, request, &refused);
    if (unlikely(error))
        rail_failed(rails, "post a packet", error);
}

union control_body {
    struct verbs_address address;
    struct ring_offer ring;
    struct lane_offer lanes;
};

bool packets_send_control(struct connection *connection, enum control control)
{
    static const size_t sizes[CONTROL_CLOSE + 1] = {[CONTROL_HELLO] = sizeof(struct verbs_address),
                                                    [CONTROL_RING_OFFER] =
                                                        sizeof(struct ring_offer),
                                                    [CONTROL_LANES] = sizeof(struct lane_offer)};
    union control_body *body = find_room(&connection->link, sizes[control]);
    if (!body)
        return false;
    if (control == CONTROL_HELLO)
        body->address = own_address;
    else if (control == CONTROL_RING_OFFER)
        body->ring = ring_describe(connection->link.ring);
    else if (control == CONTROL_LANES)
        body->lanes = transfers_describe_lanes(connection);
    bool can_wait = control == CONTROL_CREDITS || control == CONTROL_RING_OFFER;
    post(connection, (struct header){.control = control}, sizes[control],
         can_wait ? 0 : IBV_SEND_SOLICITED);
    return true;
}

static NOINLINE void take_control(struct connection *connection, const struct buffer *buffer)
{
    const union control_body *body = (const void *)buffer->payload;
    switch (buffer->header.control) {
    case CONTROL_HELLO:
        opening_on_hello(connection, &body->address);
        break;
    case CONTROL_RING_OFFER:
        connection->link.remote_ring = body->ring.address;
        connection->link.remote_ring_key = body->ring.key;
        break;
    case CONTROL_RING_RECALL:
        connection->link.remote_ring = 0;
        chores_send_control(connection, CONTROL_RING_RETURN);
        break;
    case CONTROL_RING_RETURN:
        ring_release(connection);
        break;
    case CONTROL_LANES:
        transfers_on_lanes(connection, &body->lanes);
        break;
    case CONTROL_CLOSE:
        closing_on_close(connection);
        break;
    default:
        break;
    }
}

ALWAYS_INLINE void take_packet(const struct ibv_wc *completion)
{
    struct buffer *buffer = (struct buffer *)(uintptr_t)completion->wr_id;
    struct connection *connection = connections.slots[buffer->header.slot];
    if (unlikely(connection->link.ring))
        ring_drain(connection);
    connection->link.send_limit += buffer->header.credits;
    if (likely(!buffer->header.control)) {
        packet_deliver(connection->endpoint.peer, buffer->header.kind, buffer->payload,
                       completion->byte_len - sizeof(struct header));
        packets_consumed(connection);
    } else {
        take_control(connection, buffer);
    }
    if (unlikely(buffer_spend(buffer))) {
        buffers_repost();
        ring_consider(connection);
    }
}

static void finish_work(struct work *work, bool succeeded)
{
    struct work finished = work_retire(work);
    if (finished.buffer)
        buffer_free(finished.buffer);
    if (finished.transfer && succeeded)
        transfers_on_piece(&finished);
}

static const char *explain(enum ibv_wc_status status)
{
    if (status == IBV_WC_RETRY_EXC_ERR)
        return "retries ran out, so the process, its host or the link is down";
    if (status == IBV_WC_REM_ACCESS_ERR)
        return "it refused access to memory that it no longer exposes";
    return ibv_wc_status_str(status);
}

/* A peer that may be gone will never say CLOSE, so its silence stands for that. */
static void take_failure(struct lane *lane, enum ibv_wc_status status)
{
    struct connection *connection = lane->connection;
    struct link *link = &connection->link;
    bool may_be_gone = connections.finishing || (link->close_sent && link->close_received) ||
                       connection->endpoint.peer->has_parted;
    if (!may_be_gone)
        connection_failed(lane, explain(status));
    link->close_received = true;
    if (connection->state == CONNECTION_OPEN)
        closing_start(connection);
}

/* After a failure only the id, the status and the queue pair's number are valid. */
static NOINLINE void take_other(struct rail *rail, const struct ibv_wc *completion)
{
    struct work *work = work_of(completion->wr_id);
    bool succeeded = completion->status == IBV_WC_SUCCESS;
    struct lane *lane = work ? work->lane : connections_find_lane(rail, completion->qp_num);
    if (lane && lane->state == LANE_PROBING) {
        transfers_on_probe(lane, succeeded);
    } else if (lane && !succeeded) {
        take_failure(lane, completion->status);
    }
    if (work)
        finish_work(work, succeeded);
}

static struct ibv_wc completions[POLL_BATCH];

ALWAYS_INLINE bool is_packet(const struct ibv_wc *completion)
{
    return completion->status == IBV_WC_SUCCESS && completion->opcode == IBV_WC_RECV;
}

static NOINLINE int take_completions(struct rail *rail, int count)
{
    if (count < 0)
        rail_failed(rail, "poll for completions", EIO);
    for (const struct ibv_wc *next = completions; next < completions + count; next++) {
        if (likely(is_packet(next)))
            take_packet(next);
        else
            take_other(rail, next);
    }
    return count;
}

static NOINLINE int poll_other_rails(void)
{
    int events = 0;
    for (struct rail *rail = rails + 1; rail < rails + rail_count; rail++) {
        if (rail->awaited)
            events += take_completions(rail, ibv_poll_cq(rail->cq, POLL_BATCH, completions));
    }
    return events;
}

int packets_poll(void)
{
    int events = rings_in_use ? rings_poll() : 0;
    int count = ibv_poll_cq(rails->cq, POLL_BATCH, completions);
    /* Where latency matters, packets come singly. */
    if (count == 1 && likely(is_packet(completions))) {
        take_packet(completions);
        events++;
    } else if (count) {
        events += take_completions(rails, count);
    }
    if (unlikely(rail_count > 1))
        events += poll_other_rails();
    if (unlikely(!TAILQ_EMPTY(&connections.chores)))
        chores_do();
    return events;
}
