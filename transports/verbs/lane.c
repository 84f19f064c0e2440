/* Creates and connects queue pairs, and posts to them. */
#include "transports/verbs/lane.h"

#include "core/base/clock.h"
#include "core/base/settings.h"
#include "transports/secret.h"
#include "transports/verbs/buffers.h"
#include "transports/verbs/regions.h"

#include <errno.h>

enum {
    PSN_MASK = 0xffffff,
    MOST_READS = 16,
    RETRIES = 6, /* rxe takes 7 to mean for ever */
    RNR_RETRY_FOR_EVER = 7,
    RNR_TIMER_640_MICROSECONDS = 12,
};

static struct work works[MAX_WORKS];
static struct work *free_works;

void lanes_set_up(void)
{
    free_works = NULL;
    for (struct work *work = works; work < works + MAX_WORKS; work++) {
        work->next_free = free_works;
        free_works = work;
    }
}

int lane_create(struct lane *lane, struct rail *rail, struct connection *connection)
{
    *lane = (struct lane){
        .rail = rail, .connection = connection, .first_psn = secret_create() & PSN_MASK};
    /* No query gives the inline limit: a device refuses what is too much. */
    for (int inline_bytes = MOST_INLINE; inline_bytes >= 0 && !lane->qp; inline_bytes -= 48) {
        struct ibv_qp_init_attr wanted = {
            .qp_type = IBV_QPT_RC,
            .send_cq = rail->cq,
            .recv_cq = rail->cq,
            .srq = rail == rails ? receive_queue.srq : NULL,
            .cap = {.max_send_wr = LANE_DEPTH, .max_send_sge = 1, .max_inline_data = inline_bytes},
        };
        /* A queue is pinned too, so idle registrations may have taken its share of the limit. */
        do
            lane->qp = ibv_create_qp(rail->pd, &wanted);
        while (!lane->qp && errno == ENOMEM && regions_evict_oldest());
        lane->inline_bytes = inline_bytes;
    }
    return lane->qp ? 0 : errno;
}

void lane_destroy(struct lane *lane)
{
    if (lane->state == LANE_PROBING)
        lane->rail->awaited--;
    if (lane->qp)
        ibv_destroy_qp(lane->qp);
    *lane = (struct lane){0};
}

struct lane_address lane_address(const struct lane *lane)
{
    const struct port *port = &lane->rail->port;
    return (struct lane_address){
        .gid = port->gids[lane->gid_choice].value,
        .number = lane->qp->qp_num,
        .first_psn = lane->first_psn,
        .lid = port->attributes.lid,
        .mtu = min64(port->attributes.active_mtu, __builtin_ctzll(settings.verbs_mtu / 128)),
        .reads = min64(port->limits.max_qp_rd_atom, MOST_READS),
    };
}

/* A try lasts 4096 << code nanoseconds, and devices may take twice that. */
static uint8_t timeout_code(void)
{
    int64_t one_try = settings.network_timeout * SECOND / (RETRIES + 1) / 2;
    return 63 - __builtin_clzll(one_try / 4096);
}

int lane_connect(struct lane *lane, const struct lane_address *remote)
{
    const struct port *port = &lane->rail->port;
    struct lane_address own = lane_address(lane);
    struct ibv_qp_attr attributes = {
        .pkey_index = port->pkey_index,
        .port_num = port->number,
        .qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
        .ah_attr = rail_path(lane->rail, lane->gid_choice, &remote->gid, remote->lid),
        .path_mtu = min64(own.mtu, remote->mtu),
        .dest_qp_num = remote->number,
        .rq_psn = remote->first_psn,
        .max_dest_rd_atomic = own.reads,
        .min_rnr_timer = RNR_TIMER_640_MICROSECONDS,
        .sq_psn = own.first_psn,
        .timeout = timeout_code(),
        .retry_cnt = RETRIES,
        .rnr_retry = RNR_RETRY_FOR_EVER,
        .max_rd_atomic = min64(port->limits.max_qp_init_rd_atom, remote->reads),
    };
    static const int changes[] = {
        [IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
        [IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                        IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
        [IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                        IBV_QP_MAX_QP_RD_ATOMIC,
    };
    lane->remote = *remote;
    int64_t deadline = clock_nanoseconds() + settings.network_timeout * SECOND / 2;
    for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
        attributes.qp_state = state;
        /* On RoCE this looks up the peer's MAC address, and gives up on a slow answer. */
        int error;
        do
            error = ibv_modify_qp(lane->qp, &attributes, IBV_QP_STATE | changes[state]);
        while (error == ETIMEDOUT && lane->rail == rails && clock_nanoseconds() < deadline);
        if (error)
            return error;
    }
    lane->state = LANE_CONNECTED;
    return 0;
}

static int free_slots(const struct lane *lane)
{
    return LANE_DEPTH - (int)(lane->posted - lane->retired);
}

bool lane_has_room(const struct lane *lane)
{
    return free_slots(lane) > 0 && free_works;
}

int lane_quiet_room(const struct lane *lane)
{
    return (int)min64(free_slots(lane), SIGNAL_INTERVAL - (lane->posted - lane->signalled)) - 1;
}

struct work *lane_post(struct lane *lane, struct ibv_send_wr *request, bool signal)
{
    struct work *work = signal || lane_quiet_room(lane) <= 0 ? free_works : NULL;
    lane->posted++;
    if (work) {
        free_works = work->next_free;
        *work = (struct work){.lane = lane, .posted = lane->posted};
        lane->signalled = lane->posted;
        lane->rail->awaited++;
        request->wr_id = (uintptr_t)work;
        request->send_flags |= IBV_SEND_SIGNALED;
    }
    struct ibv_send_wr *refused;
    int error = ibv_post_send(lane->qp, request, &refused);
    if (error)
        rail_failed(lane->rail, "post a request", error);
    return work;
}

struct work *work_of(uint64_t id)
{
    uint64_t offset = id - (uintptr_t)works;
    return offset < sizeof works ? &works[offset / sizeof *works] : NULL;
}

struct work work_retire(struct work *work)
{
    work->lane->retired = work->posted;
    work->lane->rail->awaited--;
    work->next_free = free_works;
    free_works = work;
    return *work;
}
