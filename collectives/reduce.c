/* MPI_Reduce. */
#include "collectives/algorithms.h"
#include "collectives/reduction.h"

/* Every member sends to the root, which applies the tree: one round. */
static void reduce_linear(struct coll *coll, const struct team *team, void *out, const void *in,
                          int64_t count, int root)
{
    if (team->rank == root)
        coll_collect_and_reduce(coll, team, out, in, count);
    else
        coll_send(coll, team, root, coll_items(coll, in, count));
}

/* Binomial tree, in which the side that holds the root receives: log2 p rounds of whole vectors. */
static void climb_tree(struct coll *coll, const struct team *team, const struct tree *tree,
                       void *out, const void *in, int64_t count)
{
    int from_root = tree->place ^ tree_place_of(tree, tree->root);
    for (int distance = 1; distance < tree->places; distance *= 2) {
        int other = tree_member_at(tree, tree->place ^ distance);
        if (distance > 1)
            coll_wait(coll);
        if (from_root & distance) {
            coll_send(coll, team, other, coll_items(coll, in, count));
            return;
        }
        coll_receive_reduce(coll, team, other, out, in, count);
        in = out;
    }
}

static void reduce_in_one_tree(struct coll *coll, const struct team *team, void *out,
                               const void *in, int64_t count, int root)
{
    enum algorithm algorithm = coll_choose(COLL_REDUCE, team, count * coll->type->size);
    if (algorithm == ALGORITHM_LINEAR || team->size == 1) {
        reduce_linear(coll, team, out, in, count, root);
        return;
    }
    struct tree tree = tree_of(team, root);
    bool is_leaf = algorithm == ALGORITHM_TREE && tree.partner < 0 &&
                   (tree.place ^ tree_place_of(&tree, root)) & 1;
    if (team->rank != root && tree.place >= 0 && !is_leaf)
        out = coll_scratch_items(coll, count);
    in = tree_fold_pair(coll, team, &tree, out, in, count);
    if (tree.place >= 0 && algorithm == ALGORITHM_TREE)
        climb_tree(coll, team, &tree, out, in, count);
    else if (tree.place >= 0)
        tree_halve_and_gather(coll, team, &tree, out, in, count);
}

static NOINLINE void reduce_by_node(struct coll *coll, const struct team *team, void *out,
                                    const void *in, int64_t count, int root)
{
    const struct nodes *nodes = team->nodes;
    int root_leader = nodes_leader(nodes, nodes->node_of[root]);
    bool is_leader = nodes->node.rank == 0;
    void *partial = is_leader && team->rank != root ? coll_scratch_items(coll, count) : out;
    reduce_in_one_tree(coll, &nodes->node, partial, in, count, 0);
    coll_wait(coll);
    if (is_leader) {
        reduce_in_one_tree(coll, &nodes->leaders, partial, partial, count, nodes->node_of[root]);
        coll_wait(coll);
    }
    if (root != root_leader && team->rank == root_leader)
        coll_send(coll, team, root, coll_items(coll, partial, count));
    if (root != root_leader && team->rank == root)
        coll_receive(coll, team, root_leader, coll_items(coll, out, count));
}

void reduce_steps(struct coll *coll, const struct team *team, void *out, const void *in,
                  int64_t count, int root)
{
    if (coll_reducing_nodes(coll, team))
        reduce_by_node(coll, team, out, in, count, root);
    else
        reduce_in_one_tree(coll, team, out, in, count, root);
}

/* Reduces this side's vectors, and sends the result to a member of the other side. */
static void reduce_for_other_side(struct coll *coll, const void *in, int64_t count, int rank)
{
    void *result = coll->team->rank == 0 ? coll_scratch_items(coll, count) : NULL;
    reduce_steps(coll, coll->team, result, in, count, 0);
    coll_wait(coll);
    if (coll->team->rank == 0)
        coll_send(coll, coll->remote, rank, coll_items(coll, result, count));
}

void reduce_across_steps(struct coll *coll, void *out, const void *in, int64_t count)
{
    reduce_for_other_side(coll, in, count, 0);
    if (coll->team->rank == 0)
        coll_receive(coll, coll->remote, 0, coll_items(coll, out, count));
}

ALWAYS_INLINE void issue_reduce(struct coll *coll, const struct coll_call *call)
{
    struct buffer in = call->send.first;
    if (call->root == MPI_PROC_NULL)
        return;
    coll_use_operator(coll, call->op, in.type);
    if (likely(!coll->remote))
        reduce_steps(coll, coll->team, call->receive.first.base, in.base, in.count, call->root);
    else if (call->root == MPI_ROOT)
        coll_receive(coll, coll->remote, 0, call->receive.first);
    else
        reduce_for_other_side(coll, in.base, in.count, call->root);
}

int coll_reduce(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                struct op *op, int root, struct comm *comm, struct coll_form form)
{
    unsigned roles;
    TRY(coll_check_root(comm, root, &roles));
    struct coll_call call = {.send.first = {(void *)sendbuf, count, type},
                             .receive.first = {recvbuf, count, type},
                             .op = op};
    if (roles == (ROLE_ROOT | ROLE_MEMBER)) {
        TRY(coll_check_vectors(&call, sendbuf, recvbuf, count, type, op, comm));
    } else if (roles) {
        bool is_root = roles == ROLE_ROOT;
        TRY(buffer_check(is_root ? recvbuf : sendbuf, count, type,
                         is_root ? "recvbuf" : "sendbuf"));
        TRY(op_check(op, type));
    }
    call.root = root;
    return coll_run(COLL_REDUCE, issue_reduce, call, comm, form);
}
