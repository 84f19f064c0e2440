/* MPI_Bcast. */
#include "collectives/algorithms.h"
#include "core/bulletin.h"

/* The root sends to each member: one round. */
ALWAYS_INLINE void bcast_linear(struct coll *coll, const struct team *team, struct buffer data,
                                int root)
{
    if (team->rank == root)
        coll_send_to_all(coll, team, &data);
    else
        coll_receive(coll, team, root, data);
}

/* Linear, in segments that a node's members all read from one copy. They acknowledge each window of
 * segments, and the root stays within two windows of them, which is what its bulletin holds. */
static void pass_segments(struct coll *coll, const struct team *team, struct buffer run, int root)
{
    const int64_t window = BULLETIN_NOTICES / 2 * NOTICE_BYTES;
    for (int64_t first = 0; first < run.count; first += window) {
        for (int rank = 0; team->rank == root && first >= 2 * window && rank < team->size; rank++) {
            if (rank != root)
                coll_receive(coll, team, rank, buffer_of_bytes(NULL, 0));
        }
        coll_wait(coll);
        if (team->rank != root && first > 0 && first + window < run.count)
            coll_send(coll, team, root, buffer_of_bytes(NULL, 0));
        for (int64_t start = first; start < min64(first + window, run.count);
             start += NOTICE_BYTES) {
            int64_t bytes = min64(NOTICE_BYTES, run.count - start);
            bcast_linear(coll, team, buffer_of_bytes(address_at(run.base, start), bytes), root);
        }
    }
}

static int distance_from(const struct team *team, int root)
{
    return team_rank_at(team, -root);
}

/* Binomial tree: ceil(log2 p) rounds of the whole message. */
static NOINLINE void bcast_tree(struct coll *coll, const struct team *team, struct buffer data,
                                int root)
{
    int place = distance_from(team, root);
    int span = place ? place & -place : 2 << (31 - __builtin_clz(team->size));
    if (place) {
        coll_receive(coll, team, team_rank_at(team, -span), data);
        coll_wait(coll);
    }
    for (int distance = span / 2; distance; distance /= 2) {
        if (place + distance < team->size)
            coll_send(coll, team, team_rank_at(team, +distance), data);
    }
}

/* Pieces are numbered around a ring of `pieces`. */
static struct buffer piece_of(struct buffer run, int piece, int pieces)
{
    int64_t most = (int64_t)round_up(run.count / pieces + 1, CACHE_LINE);
    int64_t start = min64((piece + pieces) % pieces * most, run.count);
    return buffer_of_bytes(address_at(run.base, start), min64(most, run.count - start));
}

/* After van de Geijn: the root deals out pieces, and the others pass them around a ring. Each
 * member sends the message's size once. */
static void pass_pieces(struct coll *coll, const struct team *team, struct buffer run, int root)
{
    int pieces = team->size - 1;
    int own = distance_from(team, root) - 1;
    if (team->rank == root) {
        for (int piece = 0; piece < pieces; piece++)
            coll_send(coll, team, team_rank_at(team, piece + 1), piece_of(run, piece, pieces));
        return;
    }
    int next = (root + 1 + (own + 1) % pieces) % team->size;
    int previous = (root + 1 + (own + pieces - 1) % pieces) % team->size;
    coll_receive(coll, team, root, piece_of(run, own, pieces));
    for (int round = 0; round < pieces - 1; round++) {
        coll_wait(coll);
        coll_send(coll, team, next, piece_of(run, own - round, pieces));
        coll_receive(coll, team, previous, piece_of(run, own - round - 1, pieces));
    }
}

/* Members may describe the data with different types, so it is cut up as bytes. */
static NOINLINE void
bcast_as_bytes(struct coll *coll, const struct team *team, struct buffer data, int root,
               void (*pass)(struct coll *, const struct team *, struct buffer run, int root))
{
    void *start;
    if (buffer_is_contiguous(data, &start)) {
        pass(coll, team, buffer_of_bytes(start, buffer_bytes(data)), root);
        return;
    }
    struct buffer run = buffer_of_bytes(coll_scratch(coll, buffer_bytes(data)), buffer_bytes(data));
    if (team->rank == root)
        coll_copy(coll, run, data);
    pass(coll, team, run, root);
    coll_wait(coll);
    if (team->rank != root)
        coll_copy(coll, data, run);
}

static NOINLINE void bcast_by_node(struct coll *coll, const struct team *team, struct buffer data,
                                   int root)
{
    const struct nodes *nodes = team->nodes;
    int root_node = nodes->node_of[root];
    int source = 0;
    if (root_node == nodes->leaders.rank)
        source = group_rank_of(nodes->node.group, group_peer_index(team->group, root));
    if (source > 0 && team->rank == root)
        coll_send(coll, &nodes->node, 0, data);
    if (nodes->node.rank == 0) {
        if (source > 0)
            coll_receive(coll, &nodes->node, source, data);
        coll_wait(coll);
        bcast_steps(coll, &nodes->leaders, data, root_node);
        coll_wait(coll);
    }
    bcast_steps(coll, &nodes->node, data, source);
}

void bcast_steps(struct coll *coll, const struct team *team, struct buffer data, int root)
{
    enum algorithm algorithm = coll_choose(COLL_BCAST, team, buffer_bytes(data));
    if (team->nodes)
        bcast_by_node(coll, team, data, root);
    else if (algorithm == ALGORITHM_LINEAR ||
             (algorithm == ALGORITHM_SEGMENTS && !buffer_bytes(data)))
        bcast_linear(coll, team, data, root);
    else if (algorithm == ALGORITHM_TREE)
        bcast_tree(coll, team, data, root);
    else
        bcast_as_bytes(coll, team, data, root,
                       algorithm == ALGORITHM_RING ? pass_pieces : pass_segments);
}

ALWAYS_INLINE void issue_bcast(struct coll *coll, const struct coll_call *call)
{
    struct buffer data = call->receive.first;
    if (likely(!coll->remote)) {
        bcast_steps(coll, coll->team, data, call->root);
    } else if (call->root == MPI_ROOT) {
        coll_send(coll, coll->remote, 0, data);
    } else if (call->root != MPI_PROC_NULL) {
        if (coll->team->rank == 0)
            coll_receive(coll, coll->remote, call->root, data);
        coll_wait(coll);
        bcast_steps(coll, coll->team, data, 0);
    }
}

int coll_bcast(void *buffer, int64_t count, struct datatype *type, int root, struct comm *comm,
               struct coll_form form)
{
    unsigned roles;
    TRY(coll_check_root(comm, root, &roles));
    if (roles)
        TRY(buffer_check(buffer, count, type, "buffer"));
    struct coll_call call = {.receive.first = {buffer, count, type}, .root = root};
    return coll_run(COLL_BCAST, issue_bcast, call, comm, form);
}
