/* MPI_Allreduce. */
#include "collectives/algorithms.h"
#include "collectives/reduction.h"

/* Everybody sends to everybody and applies the tree: one round of p - 1 vectors. */
static NOINLINE void allreduce_direct(struct coll *coll, const struct team *team, void *out,
                                      const void *in, int64_t count)
{
    struct buffer own = coll_items(coll, in, count);
    coll_send_to_all(coll, team, &own);
    coll_collect_and_reduce(coll, team, out, in, count);
}

/* Through member 0: the fewest messages. */
static NOINLINE void allreduce_linear(struct coll *coll, const struct team *team, void *out,
                                      const void *in, int64_t count)
{
    reduce_steps(coll, team, out, in, count, 0);
    coll_wait(coll);
    bcast_steps(coll, team, coll_items(coll, out, count), 0);
}

/* Recursive doubling: log2 p rounds of whole vectors. */
ALWAYS_INLINE void double_up(struct coll *coll, const struct team *team, const struct tree *tree,
                             void *out, const void *in, int64_t count)
{
    void *spare = NULL;
    for (int distance = 1; distance < tree->places; distance *= 2) {
        int other = tree_member_at(tree, tree->place ^ distance);
        if (distance > 1)
            coll_wait(coll);
        coll_send(coll, team, other, coll_items(coll, in, count));
        bool is_out_busy = in == out && !coll_is_idle(coll);
        if (is_out_busy && !spare)
            spare = coll_scratch_items(coll, count);
        void *next = is_out_busy ? spare : out;
        coll_receive_reduce(coll, team, other, next, in, count);
        in = next;
    }
    if (in != out) {
        coll_wait(coll);
        coll_copy(coll, coll_items(coll, out, count), coll_items(coll, in, count));
    }
}

ALWAYS_INLINE void allreduce_along_tree(struct coll *coll, const struct team *team, void *out,
                                        const void *in, int64_t count, bool halves)
{
    struct tree tree = tree_of(team, TREE_NO_ROOT);
    if (tree.partner >= 0)
        in = tree_fold_pair(coll, team, &tree, out, in, count);
    if (tree.place < 0) {
        coll_receive(coll, team, tree.partner, coll_items(coll, out, count));
        return;
    }
    if (halves && tree.places > 1)
        tree_halve_and_gather(coll, team, &tree, out, in, count);
    else
        double_up(coll, team, &tree, out, in, count);
    if (tree.partner >= 0) {
        coll_wait(coll);
        coll_send(coll, team, tree.partner, coll_items(coll, out, count));
    }
}

static NOINLINE void allreduce_by_node(struct coll *coll, const struct nodes *nodes, void *out,
                                       const void *in, int64_t count)
{
    reduce_steps(coll, &nodes->node, out, in, count, 0);
    coll_wait(coll);
    if (nodes->node.rank == 0) {
        allreduce_steps(coll, &nodes->leaders, out, out, count);
        coll_wait(coll);
    }
    bcast_steps(coll, &nodes->node, coll_items(coll, out, count), 0);
}

void allreduce_steps(struct coll *coll, const struct team *team, void *out, const void *in,
                     int64_t count)
{
    if (coll_reducing_nodes(coll, team)) {
        allreduce_by_node(coll, team->nodes, out, in, count);
        return;
    }
    enum algorithm algorithm = coll_choose(COLL_ALLREDUCE, team, count * coll->type->size);
    if (algorithm == ALGORITHM_DOUBLING || algorithm == ALGORITHM_HALVING)
        allreduce_along_tree(coll, team, out, in, count, algorithm == ALGORITHM_HALVING);
    else if (algorithm == ALGORITHM_DIRECT)
        allreduce_direct(coll, team, out, in, count);
    else
        allreduce_linear(coll, team, out, in, count);
}

ALWAYS_INLINE void issue_allreduce(struct coll *coll, const struct coll_call *call)
{
    struct buffer out = call->receive.first;
    coll_use_operator(coll, call->op, out.type);
    if (likely(!coll->remote)) {
        allreduce_steps(coll, coll->team, out.base, call->send.first.base, out.count);
        return;
    }
    reduce_across_steps(coll, out.base, call->send.first.base, out.count);
    coll_wait(coll);
    bcast_steps(coll, coll->team, out, 0);
}

int coll_allreduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                   struct op *op, struct comm *comm, struct coll_form form)
{
    struct coll_call call;
    TRY(coll_check_vectors(&call, sendbuf, recvbuf, count, type, op, comm));
    return coll_run(COLL_ALLREDUCE, issue_allreduce, call, comm, form);
}
