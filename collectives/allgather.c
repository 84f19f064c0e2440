/* MPI_Allgather and MPI_Allgatherv. */
#include "collectives/algorithms.h"
#include "collectives/packed.h"

/* Everybody sends to everybody: one round. */
ALWAYS_INLINE void allgather_direct(struct coll *coll, const struct team *team,
                                    const struct blocks *blocks, const struct buffer *own)
{
    coll_send_to_all(coll, team, own);
    for (int distance = 1; distance < team->size; distance++) {
        int rank = team_rank_at(team, distance);
        coll_receive(coll, team, rank, block_at(blocks, rank));
    }
    coll_copy(coll, block_at(blocks, team->rank), *own);
}

/* Each block goes around the ring: p - 1 rounds, between neighbours only. */
static NOINLINE void allgather_ring(struct coll *coll, const struct team *team,
                                    const struct blocks *blocks)
{
    for (int round = 0; round < team->size - 1; round++) {
        coll_wait(coll);
        coll_send(coll, team, team_rank_at(team, +1), block_at(blocks, team_rank_at(team, -round)));
        coll_receive(coll, team, team_rank_at(team, -1),
                     block_at(blocks, team_rank_at(team, -round - 1)));
    }
}

/* Bruck's algorithm: what a member holds doubles in each of ceil(log2 p) rounds. Shares stay in
 * place, so a span that wraps around travels as two messages. */
static void double_shares(struct coll *coll, const struct team *team, const struct shares *shares)
{
    int size = team->size;
    for (int distance = 1; distance < size; distance *= 2) {
        int count = (int)min64(distance, size - distance);
        int own = team->rank;
        int to = team_rank_at(team, -distance);
        int from = team_rank_at(team, +distance);
        coll_send(coll, team, to, shares_between(shares, own, (int)min64(own + count, size)));
        if (own + count > size)
            coll_send(coll, team, to, shares_between(shares, 0, own + count - size));
        coll_receive(coll, team, from,
                     shares_between(shares, from, (int)min64(from + count, size)));
        if (from + count > size)
            coll_receive(coll, team, from, shares_between(shares, 0, from + count - size));
        coll_wait(coll);
    }
}

/* Across nodes, only their leaders take part in the rounds. */
static NOINLINE void allgather_bruck(struct coll *coll, const struct team *team,
                                     const struct blocks *blocks, struct buffer own)
{
    const struct nodes *nodes = team->nodes;
    struct packed *packed =
        packed_create(coll, team, blocks, buffer_bytes(block_at(blocks, 0)), true);
    coll_copy(coll, packed_own(packed), own);
    if (nodes) {
        shares_gather(coll, &nodes->node, &packed->node);
        coll_wait(coll);
        if (nodes->node.rank == 0)
            double_shares(coll, &nodes->leaders, &packed->leaders);
        bcast_steps(coll, &nodes->node, packed_all(packed), 0);
        coll_wait(coll);
    } else {
        double_shares(coll, team, &packed->members);
    }
    coll_do(coll, packed_empty, packed);
}

static int64_t mean_block_bytes(const struct blocks *blocks, int count)
{
    if (!blocks->each)
        return buffer_bytes(blocks->first);
    int64_t total = 0;
    for (int i = 0; i < count; i++)
        total += buffer_bytes(blocks->each[i]);
    return total / count;
}

ALWAYS_INLINE void issue_allgather(struct coll *coll, const struct coll_call *call)
{
    const struct team *team = coll->team;
    const struct blocks *blocks = &call->receive;
    if (unlikely(coll->remote)) {
        exchange_steps(coll, coll->remote, &call->send, blocks, EXCHANGE_WINDOW);
        return;
    }
    switch (coll_choose(COLL_ALLGATHER, team, mean_block_bytes(blocks, team->size))) {
    case ALGORITHM_DIRECT:
        allgather_direct(coll, team, blocks, &call->send.first);
        break;
    case ALGORITHM_BRUCK:
        allgather_bruck(coll, team, blocks, call->send.first);
        break;
    default:
        coll_copy(coll, block_at(blocks, team->rank), call->send.first);
        allgather_ring(coll, team, blocks);
    }
}

/* `in_place` is this rank's block of the result, on an intracommunicator. */
ALWAYS_INLINE int check_own(struct buffer *own, struct buffer in_place, const struct comm *comm)
{
    if (coll_is_in_place(own->base, comm)) {
        *own = in_place;
        return MPI_SUCCESS;
    }
    TRY(buffer_check(own->base, own->count, own->type, "sendbuf"));
    return comm_is_inter(comm) ? MPI_SUCCESS : buffers_check_apart(*own, in_place);
}

int coll_allgather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                   int64_t recvcount, struct datatype *recvtype, struct comm *comm,
                   struct coll_form form)
{
    TRY(buffer_check(recvbuf, recvcount, recvtype, "recvbuf"));
    struct coll_call call = {
        .send.first = {(void *)sendbuf, sendcount, sendtype},
        .receive = blocks_in_a_row((struct buffer){recvbuf, recvcount, recvtype}),
    };
    TRY(check_own(&call.send.first, block_at(&call.receive, comm->rank), comm));
    return coll_run(COLL_ALLGATHER, issue_allgather, call, comm, form);
}

int coll_allgatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                    void *recvbuf, struct counts recvcounts, struct counts displs,
                    struct datatype *recvtype, struct comm *comm, struct coll_form form)
{
    struct block_lists lists = {recvbuf, recvcounts, displs, .type = recvtype};
    struct coll_call call = {.send.first = {(void *)sendbuf, sendcount, sendtype}};
    TRY(blocks_check(&lists, comm->remote_size, "recvbuf"));
    TRY(check_own(&call.send.first, block_lists_at(&lists, comm_is_inter(comm) ? 0 : comm->rank),
                  comm));
    call.receive = blocks_from_lists(&lists, comm->remote_size);
    return coll_run(COLL_ALLGATHER, issue_allgather, call, comm, form);
}
