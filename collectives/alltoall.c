/* MPI_Alltoall, MPI_Alltoallv and MPI_Alltoallw. */
#include "collectives/algorithms.h"
#include "collectives/packed.h"

/* In place, buffers up to this size are copied whole, which spares p rounds. */
enum {
    MOST_COPIED = 1024 * 1024
};

/* In round i, the two members whose ranks add up to i swap blocks, through one spare block. */
static void alltoall_by_swapping(struct coll *coll, const struct team *team,
                                 const struct blocks *blocks)
{
    int64_t largest = 0;
    for (int rank = 0; rank < team->size; rank++)
        largest = max64(largest, buffer_bytes(block_at(blocks, rank)));
    void *spare = coll_scratch(coll, largest);
    for (int round = 0; round < team->size; round++) {
        int rank = (round - team->rank + team->size) % team->size;
        struct buffer block = block_at(blocks, rank);
        if (rank == team->rank || buffer_bytes(block) == 0)
            continue;
        coll_wait(coll);
        coll_copy(coll, buffer_of_bytes(spare, buffer_bytes(block)), block);
        coll_send(coll, team, rank, buffer_of_bytes(spare, buffer_bytes(block)));
        coll_receive(coll, team, rank, block);
    }
}

/* One round of Bruck's algorithm. Block i of `held` has i places to go in all. */
struct hop {
    char *held;
    char *travelling;
    int64_t unit;
    int distance;
    bool is_arrival;
};

static void move_travellers(struct coll *coll, const void *argument)
{
    const struct hop *hop = argument;
    char *travelling = hop->travelling;
    for (int first = hop->distance; first < coll->team->size; first += 2 * hop->distance) {
        char *held = hop->held + first * hop->unit;
        int64_t bytes = min64(hop->distance, coll->team->size - first) * hop->unit;
        memory_copy(hop->is_arrival ? held : travelling, hop->is_arrival ? travelling : held,
                    bytes);
        travelling += bytes;
    }
}

static void issue_move(struct coll *coll, struct hop hop)
{
    coll_do(coll, move_travellers, memcpy(coll_scratch(coll, sizeof hop), &hop, sizeof hop));
}

/* Bruck's algorithm: ceil(log2 p) rounds, in each of which half of the blocks travel. */
static NOINLINE void alltoall_bruck(struct coll *coll, const struct team *team,
                                    const struct blocks *sent, const struct blocks *received)
{
    int size = team->size;
    int64_t unit = buffer_bytes(received->first);
    char *held = coll_scratch(coll, 2 * unit * size);
    char *leaving = held + unit * size;
    char *arriving = leaving + size / 2 * unit;
    for (int i = 0; i < size; i++)
        coll_copy(coll, buffer_of_bytes(held + i * unit, unit),
                  block_at(sent, team_rank_at(team, i)));
    for (int distance = 1; distance < size; distance *= 2) {
        int64_t count =
            size / (2 * distance) * distance + max64(size % (2 * distance) - distance, 0);
        issue_move(coll, (struct hop){held, leaving, unit, distance, false});
        coll_send(coll, team, team_rank_at(team, +distance),
                  buffer_of_bytes(leaving, count * unit));
        coll_receive(coll, team, team_rank_at(team, -distance),
                     buffer_of_bytes(arriving, count * unit));
        coll_wait(coll);
        issue_move(coll, (struct hop){held, arriving, unit, distance, true});
    }
    for (int i = 0; i < size; i++)
        coll_copy(coll, block_at(received, team_rank_at(team, -i)),
                  buffer_of_bytes(held + i * unit, unit));
}

/* Turns a matrix of blocks over. */
struct transposition {
    char *to;
    const char *from;
    int rows;
    int columns;
    int64_t unit;
};

static void transpose(UNUSED struct coll *coll, const void *argument)
{
    const struct transposition *matrix = argument;
    for (int64_t row = 0; row < matrix->rows; row++) {
        for (int64_t column = 0; column < matrix->columns; column++)
            memory_copy(matrix->to + (column * matrix->rows + row) * matrix->unit,
                        matrix->from + (row * matrix->columns + column) * matrix->unit,
                        matrix->unit);
    }
}

/* `rows` has a row for each member of this node, with a block for every member of the team. They
 * are replaced by the rows that these members receive. */
static void exchange_among_leaders(struct coll *coll, const struct nodes *nodes, char *rows,
                                   int64_t unit)
{
    int here = nodes->node.size;
    int count = nodes->leaders.size;
    int size = nodes->first[count];
    char *columns = coll_scratch(coll, here * unit * size);
    struct transposition *turn = coll_scratch(coll, sizeof *turn);
    *turn = (struct transposition){columns, rows, here, size, unit};
    coll_do(coll, transpose, turn);

    struct buffer *lists = coll_scratch(coll, 2 * sizeof *lists * count);
    struct blocks sent = {.each = lists};
    struct blocks received = {.each = lists + count};
    for (int node = 0; node < count; node++) {
        int64_t start = nodes->first[node] * unit * here;
        int64_t bytes = nodes->first[node + 1] * unit * here - start;
        sent.each[node] = buffer_of_bytes(columns + start, bytes);
        received.each[node] = buffer_of_bytes(rows + start, bytes);
    }
    exchange_steps(coll, &nodes->leaders, &sent, &received, EXCHANGE_WINDOW);
    coll_copy(coll, received.each[nodes->leaders.rank], sent.each[nodes->leaders.rank]);
    coll_wait(coll);

    coll_copy(coll, buffer_of_bytes(columns, here * unit * size),
              buffer_of_bytes(rows, here * unit * size));
    for (int node = 0; node < count; node++) {
        int64_t bytes = (nodes->first[node + 1] - nodes->first[node]) * unit;
        for (int64_t member = 0; member < here; member++)
            coll_copy(coll,
                      buffer_of_bytes(rows + (member * size + nodes->first[node]) * unit, bytes),
                      buffer_of_bytes((char *)sent.each[node].base + member * bytes, bytes));
    }
}

/* Leaders collect their node's blocks, so that one message passes between two nodes. */
static NOINLINE void alltoall_by_node(struct coll *coll, const struct team *team,
                                      const struct blocks *sent, const struct blocks *received)
{
    const struct team *node = &team->nodes->node;
    int64_t unit = buffer_bytes(received->first);
    struct packed *leaving = packed_create(coll, team, sent, unit, true);
    struct packed *arriving = packed_create(coll, team, received, unit, true);
    coll_do(coll, packed_fill, leaving);
    struct blocks rows = {0};
    if (node->rank == 0) {
        int64_t bytes = unit * team->size;
        rows = blocks_in_a_row(buffer_of_bytes(coll_scratch(coll, bytes * node->size), bytes));
        for (int rank = 1; rank < node->size; rank++)
            coll_receive(coll, node, rank, block_at(&rows, rank));
        coll_copy(coll, rows.first, packed_all(leaving));
        coll_wait(coll);
        exchange_among_leaders(coll, team->nodes, rows.first.base, unit);
    } else {
        coll_send(coll, node, 0, packed_all(leaving));
    }
    scatter_steps(coll, node, &rows, packed_all(arriving), 0, false);
    coll_wait(coll);
    coll_do(coll, packed_empty, arriving);
}

static void alltoall_steps(struct coll *coll, const struct team *team, const struct blocks *sent,
                           const struct blocks *received)
{
    enum algorithm algorithm = ALGORITHM_DIRECT;
    if (!received->each)
        algorithm = coll_choose(COLL_ALLTOALL, team, buffer_bytes(received->first));
    if (algorithm == ALGORITHM_BRUCK) {
        alltoall_bruck(coll, team, sent, received);
    } else if (algorithm == ALGORITHM_NODES && team->nodes) {
        alltoall_by_node(coll, team, sent, received);
    } else {
        exchange_steps(coll, team, sent, received,
                       algorithm == ALGORITHM_PAIRWISE ? 1 : EXCHANGE_WINDOW);
        coll_copy(coll, block_at(received, team->rank), block_at(sent, team->rank));
    }
}

static NOINLINE void alltoall_in_place(struct coll *coll, const struct team *team,
                                       const struct blocks *blocks)
{
    if (blocks->each || buffer_bytes(blocks->first) > MOST_COPIED / team->size) {
        alltoall_by_swapping(coll, team, blocks);
        return;
    }
    struct buffer all = {blocks->first.base, blocks->first.count * team->size, blocks->first.type};
    void *copy = coll_scratch(coll, buffer_bytes(all));
    struct blocks sent = blocks_in_a_row(buffer_of_bytes(copy, buffer_bytes(blocks->first)));
    coll_copy(coll, buffer_of_bytes(copy, buffer_bytes(all)), all);
    alltoall_steps(coll, team, &sent, blocks);
}

ALWAYS_INLINE void issue_alltoall(struct coll *coll, const struct coll_call *call)
{
    if (unlikely(coll->remote))
        exchange_steps(coll, coll->remote, &call->send, &call->receive, EXCHANGE_WINDOW);
    else if (call->is_in_place)
        alltoall_in_place(coll, coll->team, &call->receive);
    else
        alltoall_steps(coll, coll->team, &call->send, &call->receive);
}

int coll_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                  int64_t recvcount, struct datatype *recvtype, struct comm *comm,
                  struct coll_form form)
{
    TRY(buffer_check(recvbuf, recvcount, recvtype, "recvbuf"));
    struct coll_call call = {
        .receive = blocks_in_a_row((struct buffer){recvbuf, recvcount, recvtype}),
        .is_in_place = coll_is_in_place(sendbuf, comm),
    };
    if (!call.is_in_place) {
        TRY(buffer_check(sendbuf, sendcount, sendtype, "sendbuf"));
        call.send = blocks_in_a_row((struct buffer){(void *)sendbuf, sendcount, sendtype});
        TRY(buffers_check_apart(call.send.first, call.receive.first));
    }
    return coll_run(COLL_ALLTOALL, issue_alltoall, call, comm, form);
}

static int alltoall_listed(const struct block_lists *sent, const struct block_lists *received,
                           struct comm *comm, struct coll_form form)
{
    struct coll_call call = {.is_in_place = coll_is_in_place(sent->base, comm)};
    TRY(blocks_check(received, comm->remote_size, "recvbuf"));
    if (!call.is_in_place) {
        TRY(blocks_check(sent, comm->remote_size, "sendbuf"));
        if (!comm_is_inter(comm) && sent->base == received->base)
            TRY(buffers_check_apart(block_lists_at(sent, comm->rank),
                                    block_lists_at(received, comm->rank)));
        call.send = blocks_from_lists(sent, comm->remote_size);
    }
    call.receive = blocks_from_lists(received, comm->remote_size);
    return coll_run(COLL_ALLTOALL, issue_alltoall, call, comm, form);
}

int coll_alltoallv(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                   struct datatype *sendtype, void *recvbuf, struct counts recvcounts,
                   struct counts rdispls, struct datatype *recvtype, struct comm *comm,
                   struct coll_form form)
{
    struct block_lists sent = {sendbuf, sendcounts, sdispls, .type = sendtype};
    struct block_lists received = {recvbuf, recvcounts, rdispls, .type = recvtype};
    return alltoall_listed(&sent, &received, comm, form);
}

int coll_alltoallw(const void *sendbuf, struct counts sendcounts, struct counts sdispls,
                   const MPI_Datatype *sendtypes, void *recvbuf, struct counts recvcounts,
                   struct counts rdispls, const MPI_Datatype *recvtypes, struct comm *comm,
                   struct coll_form form)
{
    struct block_lists sent = {sendbuf, sendcounts, sdispls, NULL, sendtypes, true};
    struct block_lists received = {recvbuf, recvcounts, rdispls, NULL, recvtypes, true};
    return alltoall_listed(&sent, &received, comm, form);
}
