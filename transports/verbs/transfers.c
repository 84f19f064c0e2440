/* Splits transfers into pieces and stripes them over lanes. */
#include "transports/verbs/transfers.h"

#include "transports/verbs/chores.h"
#include "transports/verbs/regions.h"

enum {
    PIECE_BYTES = 1 << 20,
    MOST_PIECES_IN_A_LANE = 32,
};

/* A transfer has no field for its direction, so `finished` keeps it in a bit that no size has. */
static const size_t IS_WRITE = ~(SIZE_MAX >> 1);

int transfers_unfinished;
uint64_t transfer_bytes[MAX_RAILS];

struct lane_offer transfers_describe_lanes(const struct connection *connection)
{
    struct lane_offer offer = {0};
    for (int i = 1; i < rail_count; i++) {
        if (connection->link.lanes[i].qp)
            offer.lanes[i - 1] = lane_address(&connection->link.lanes[i]);
    }
    return offer;
}

/* Further lanes only add speed, so one that fails at any step is just left unused. */
static void create_lanes(struct connection *connection)
{
    connection->link.lanes_offered = true;
    for (int i = 1; i < rail_count; i++)
        lane_create(&connection->link.lanes[i], &rails[i], connection);
}

void transfers_on_lanes(struct connection *connection, const struct lane_offer *offer)
{
    if (connection->state != CONNECTION_OPEN)
        return;
    bool is_answer = connection->link.lanes_offered;
    if (!is_answer)
        create_lanes(connection);
    for (int i = 1; i < rail_count; i++) {
        if (connection->link.lanes[i].qp && offer->lanes[i - 1].number)
            lane_connect(&connection->link.lanes[i], &offer->lanes[i - 1]);
    }
    if (!is_answer)
        chores_send_control(connection, CONTROL_LANES);
}

/* An empty write needs no key. It has no work record, so that closing need not wait for it. */
static void probe(struct lane *lane)
{
    struct ibv_send_wr request = {.opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED};
    struct ibv_send_wr *refused;
    bool posted = ibv_post_send(lane->qp, &request, &refused) == 0;
    lane->state = posted ? LANE_PROBING : LANE_UNREACHABLE;
    lane->rail->awaited += posted;
}

void transfers_on_probe(struct lane *lane, bool arrived)
{
    lane->rail->awaited--;
    lane->state = arrived ? LANE_READY : LANE_UNREACHABLE;
}

/* A write completes when the remote adapter has it. Only on the same queue pair does a later
 * packet, such as an unlock, also follow it into memory. */
static int rails_of(const struct transfer *transfer)
{
    if (transfer->bytes < STRIPE_FROM_BYTES || transfer->finished & IS_WRITE)
        return 1;
    return (int)min64(transfer->region->rail_count, transfer->key.words[MAX_RAILS]);
}

static struct lane *choose_lane(struct connection *connection, int count)
{
    if (count > 1 && !connection->link.lanes_offered) {
        create_lanes(connection);
        chores_send_control(connection, CONTROL_LANES);
    }
    struct lane *best = NULL;
    for (int i = 0; i < count; i++) {
        struct lane *lane = &connection->link.lanes[i];
        if (lane->state == LANE_CONNECTED)
            probe(lane);
        if (lane->state == LANE_READY && lane->pieces < MOST_PIECES_IN_A_LANE &&
            lane_has_room(lane) && (!best || lane->pieces < best->pieces))
            best = lane;
    }
    return best;
}

static void post_piece(struct lane *lane, struct transfer *transfer, int lane_count)
{
    ptrdiff_t rail = lane->rail - rails;
    int64_t share = (int64_t)round_up((transfer->bytes + lane_count - 1) / lane_count, CACHE_LINE);
    int64_t most = min64(min64(share, PIECE_BYTES), lane->rail->port.attributes.max_msg_sz);
    struct ibv_sge piece = {(uintptr_t)transfer->local + transfer->issued,
                            min64(most, (int64_t)(transfer->bytes - transfer->issued)),
                            transfer->region->keys[rail]->lkey};
    bool is_write = transfer->finished & IS_WRITE;
    struct ibv_send_wr request = {
        .sg_list = &piece,
        .num_sge = 1,
        .opcode = is_write ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ,
        .send_flags = is_write && piece.length <= lane->inline_bytes ? IBV_SEND_INLINE : 0,
        .wr.rdma = {transfer->remote + transfer->issued, transfer->key.words[rail]},
    };
    struct work *work = lane_post(lane, &request, true);
    work->transfer = transfer;
    work->bytes = piece.length;
    transfer->issued += piece.length;
    transfer_bytes[rail] += piece.length;
    lane->pieces++;
    lane->connection->link.quick = 0;
}

bool transfers_post(struct connection *connection)
{
    for (struct transfer *transfer; (transfer = connection->first_transfer);) {
        int lane_count = rails_of(transfer);
        struct lane *lane = choose_lane(connection, lane_count);
        if (!lane)
            return false;
        post_piece(lane, transfer, lane_count);
        if (transfer->issued == transfer->bytes)
            connection->first_transfer = transfer->next;
    }
    return true;
}

void transfers_on_piece(const struct work *work)
{
    struct transfer *transfer = work->transfer;
    work->lane->pieces--;
    transfer->finished += work->bytes;
    if ((transfer->finished & ~IS_WRITE) == transfer->bytes) {
        transfers_unfinished--;
        transfer->done(transfer);
    }
}

static void start(struct endpoint *endpoint, struct transfer *transfer, size_t direction)
{
    struct connection *connection = CONTAINER_OF(endpoint, struct connection, endpoint);
    transfer->next = NULL;
    transfer->issued = 0;
    transfer->finished = direction;
    if (connection->first_transfer)
        connection->last_transfer->next = transfer;
    else
        connection->first_transfer = transfer;
    connection->last_transfer = transfer;
    transfers_unfinished++;
    progress_expect_work();
    if (connection_is_usable(connection) && !transfers_post(connection))
        chores_add(connection);
}

void transfers_read(struct endpoint *endpoint, struct transfer *transfer)
{
    start(endpoint, transfer, 0);
}

void transfers_write(struct endpoint *endpoint, struct transfer *transfer)
{
    start(endpoint, transfer, IS_WRITE);
}
