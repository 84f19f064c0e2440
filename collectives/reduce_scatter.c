/* MPI_Reduce_scatter and MPI_Reduce_scatter_block. The call's `send` has the input's blocks. */
#include "collectives/algorithms.h"
#include "collectives/reduction.h"

#include <inttypes.h>

/* Each member gets the operands of its own block and applies the tree: one round, which moves the
 * vector once. */
static void reduce_scatter_pairwise(struct coll *coll, const struct team *team,
                                    const struct coll_call *call)
{
    struct buffer out = call->receive.first;
    const void *own = block_at(&call->send, team->rank).base;
    for (int distance = 1; distance < team->size; distance++) {
        int rank = team_rank_at(team, distance);
        struct buffer block = block_at(&call->send, rank);
        if (block.count)
            coll_send(coll, team, rank, block);
    }
    if (out.count == 0)
        return;
    /* In place, the result would overwrite operands. */
    void *result = call->is_in_place ? coll_scratch_items(coll, out.count) : out.base;
    if (team->size == 2)
        coll_receive_reduce(coll, team, 1 - team->rank, result, own, out.count);
    else
        coll_collect_and_reduce(coll, team, result, own, out.count);
    if (call->is_in_place) {
        coll_wait(coll);
        coll_copy(coll, out, coll_items(coll, result, out.count));
    }
}

/* The input's blocks, as they lie in another vector. */
static struct blocks blocks_moved_to(struct coll *coll, const struct blocks *input, void *vector)
{
    struct blocks moved = *input;
    moved.first.base = vector;
    if (!input->each)
        return moved;
    moved.each = coll_scratch(coll, coll->team->size * sizeof *moved.each);
    for (int rank = 0; rank < coll->team->size; rank++) {
        moved.each[rank] = coll_items(coll, vector, input->each[rank].count);
        vector = coll_item_at(coll, vector, input->each[rank].count);
    }
    return moved;
}

/* A reduce to member 0, then a scatter: few messages, and node by node where there are several. */
static void reduce_scatter_tree(struct coll *coll, const struct team *team,
                                const struct coll_call *call, int64_t total)
{
    const void *in = block_at(&call->send, 0).base;
    void *result = team->rank == 0 ? coll_scratch_items(coll, total) : NULL;
    if (coll->remote)
        reduce_across_steps(coll, result, in, total);
    else
        reduce_steps(coll, team, result, in, total, 0);
    coll_wait(coll);
    struct blocks blocks = blocks_moved_to(coll, &call->send, result);
    scatter_steps(coll, team, &blocks, call->receive.first, 0, blocks.each != NULL);
}

static void issue_reduce_scatter(struct coll *coll, const struct coll_call *call)
{
    const struct team *team = coll->team;
    int64_t total = call->send.first.count * team->size;
    for (int rank = 0; call->send.each && rank < team->size; rank++)
        total += call->send.each[rank].count;
    coll_use_operator(coll, call->op, call->receive.first.type);
    int64_t bytes = total * coll->type->size / team->size;
    if (coll->remote || coll_reducing_nodes(coll, team) ||
        coll_choose(COLL_REDUCE_SCATTER, team, bytes) == ALGORITHM_TREE)
        reduce_scatter_tree(coll, team, call, total);
    else
        reduce_scatter_pairwise(coll, team, call);
}

/* Checks all but the blocks, and leaves the whole input as the first of them. */
static int check(struct coll_call *call, const void *sendbuf, struct buffer out, int64_t total,
                 struct op *op, const struct comm *comm)
{
    *call = (struct coll_call){
        .receive.first = out, .op = op, .is_in_place = coll_is_in_place(sendbuf, comm)};
    struct buffer in = {call->is_in_place ? out.base : (void *)sendbuf, total, out.type};
    TRY(buffer_check(out.base, out.count, out.type, "recvbuf"));
    TRY(buffer_check(in.base, total, in.type, call->is_in_place ? "recvbuf" : "sendbuf"));
    if (!call->is_in_place)
        TRY(buffers_check_apart(in, out));
    call->send.first = in;
    return op_check(op, out.type);
}

int coll_reduce_scatter_block(const void *sendbuf, void *recvbuf, int64_t recvcount,
                              struct datatype *type, struct op *op, struct comm *comm,
                              struct coll_form form)
{
    struct coll_call call;
    int64_t total;
    if (__builtin_mul_overflow(recvcount, comm->size, &total))
        return error_raise(MPI_ERR_COUNT, "recvcount is too large (%" PRId64 ")", recvcount);
    TRY(check(&call, sendbuf, (struct buffer){recvbuf, recvcount, type}, total, op, comm));
    call.send = blocks_in_a_row((struct buffer){call.send.first.base, recvcount, type});
    return coll_run(COLL_REDUCE_SCATTER, issue_reduce_scatter, call, comm, form);
}

int coll_reduce_scatter(const void *sendbuf, void *recvbuf, struct counts recvcounts,
                        struct datatype *type, struct op *op, struct comm *comm,
                        struct coll_form form)
{
    if (!recvcounts.values)
        return error_raise(MPI_ERR_ARG, "recvcounts is a null pointer");
    int64_t total = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        int64_t count = counts_at(recvcounts, rank);
        if (count < 0 || __builtin_add_overflow(total, count, &total))
            return error_raise(MPI_ERR_COUNT, "recvcounts[%d] is %" PRId64, rank, count);
    }
    struct coll_call call;
    struct buffer out = {recvbuf, counts_at(recvcounts, comm->rank), type};
    TRY(check(&call, sendbuf, out, total, op, comm));

    void *next = call.send.first.base;
    struct buffer *each = memory_zeroed(comm->size + 1, sizeof *each);
    for (int rank = 0; rank < comm->size; rank++) {
        each[rank] = (struct buffer){next, counts_at(recvcounts, rank), type};
        next = address_at(next, each[rank].count * type->extent);
    }
    call.send = (struct blocks){.each = each};
    return coll_run(COLL_REDUCE_SCATTER, issue_reduce_scatter, call, comm, form);
}
