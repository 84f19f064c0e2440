/* MPI_Scan and MPI_Exscan. */
#include "collectives/algorithms.h"
#include "collectives/reduction.h"

enum {
    SEGMENT_BYTES = 64 * 1024
};

/* What a member works with. `prefix` gathers the inclusive result, which is passed on. */
struct scan {
    const void *in;
    void *prefix;
    void *exclusive; /* the result of MPI_Exscan */
    int64_t count;
    bool is_exclusive;
};

static void chain_segment(struct coll *coll, const struct team *team, struct scan scan)
{
    int rank = team->rank;
    bool is_last = rank == team->size - 1;
    if (rank > 0 && !scan.is_exclusive) {
        coll_receive_reduce(coll, team, rank - 1, scan.prefix, scan.in, scan.count);
    } else if (rank > 0) {
        if (!is_last)
            coll_copy(coll, coll_items(coll, scan.prefix, scan.count),
                      coll_items(coll, scan.in, scan.count));
        coll_receive(coll, team, rank - 1, coll_items(coll, scan.exclusive, scan.count));
    }
    coll_wait(coll);
    if (rank > 0 && scan.is_exclusive && !is_last)
        coll_combine(coll, scan.prefix, scan.exclusive, scan.prefix, scan.count);
    if (!is_last)
        coll_send(coll, team, rank + 1, coll_items(coll, rank ? scan.prefix : scan.in, scan.count));
    if (rank == 0 && !scan.is_exclusive)
        coll_copy(coll, coll_items(coll, scan.prefix, scan.count),
                  coll_items(coll, scan.in, scan.count));
}

/* The prefix passes from member to member, in segments: each moves the vector once. */
static void scan_chain(struct coll *coll, const struct team *team, const struct scan *scan)
{
    int64_t most = max64(SEGMENT_BYTES / max64(coll->type->size, 1), 1);
    for (int64_t start = 0; start < scan->count; start += most)
        chain_segment(coll, team,
                      (struct scan){coll_item_at(coll, scan->in, start),
                                    coll_item_at(coll, scan->prefix, start),
                                    coll_item_at(coll, scan->exclusive, start),
                                    min64(most, scan->count - start), scan->is_exclusive});
}

/* Hillis and Steele: the span of each prefix doubles in each of ceil(log2 p) rounds. */
static void scan_doubling(struct coll *coll, const struct team *team, const struct scan *scan)
{
    struct buffer prefix = coll_items(coll, scan->prefix, scan->count);
    void *spare = coll_scratch_items(coll, scan->count);
    coll_copy(coll, prefix, coll_items(coll, scan->in, scan->count));
    for (int distance = 1; distance < team->size; distance *= 2) {
        if (team->rank + distance < team->size)
            coll_send(coll, team, team->rank + distance, prefix);
        if (team->rank < distance)
            continue;
        void *lower = scan->is_exclusive && distance == 1 ? scan->exclusive : spare;
        coll_receive(coll, team, team->rank - distance, coll_items(coll, lower, scan->count));
        coll_wait(coll);
        coll_combine(coll, scan->prefix, lower, scan->prefix, scan->count);
        if (scan->is_exclusive && distance > 1)
            coll_combine(coll, scan->exclusive, lower, scan->exclusive, scan->count);
    }
}

static void scan_within(struct coll *coll, const struct team *team, void *out, const void *in,
                        int64_t count, bool is_exclusive)
{
    struct scan scan = {in, out, out, count, is_exclusive};
    if (is_exclusive)
        scan.prefix = coll_scratch_items(coll, count);
    if (coll_choose(COLL_SCAN, team, count * coll->type->size) == ALGORITHM_CHAIN)
        scan_chain(coll, team, &scan);
    else
        scan_doubling(coll, team, &scan);
}

/* The leaders scan their nodes' totals, and each then starts its node's scan from what came
 * before. So only leaders cross the network. */
static void scan_by_node(struct coll *coll, const struct nodes *nodes, void *out, const void *in,
                         int64_t count, bool is_exclusive)
{
    bool is_leader = nodes->node.rank == 0;
    void *total = is_leader ? coll_scratch_items(coll, count) : NULL;
    void *before = is_leader ? coll_scratch_items(coll, count) : NULL;
    reduce_steps(coll, &nodes->node, total, in, count, 0);
    coll_wait(coll);
    if (is_leader) {
        scan_within(coll, &nodes->leaders, before, total, count, true);
        coll_wait(coll);
    }
    if (is_leader && nodes->leaders.rank > 0) {
        coll_combine(coll, total, before, in, count);
        in = total;
        if (is_exclusive)
            coll_copy(coll, coll_items(coll, out, count), coll_items(coll, before, count));
    }
    scan_within(coll, &nodes->node, out, in, count, is_exclusive);
}

/* Where the nodes' ranks interleave, a node's total is part of no prefix. */
static void scan_steps(struct coll *coll, const struct coll_call *call, bool is_exclusive)
{
    const struct nodes *nodes = coll->team->nodes;
    struct buffer out = call->receive.first;
    coll_use_operator(coll, call->op, out.type);
    if (nodes && nodes->are_in_order && !selection_reduces_by_rank)
        scan_by_node(coll, nodes, out.base, call->send.first.base, out.count, is_exclusive);
    else
        scan_within(coll, coll->team, out.base, call->send.first.base, out.count, is_exclusive);
}

static void issue_scan(struct coll *coll, const struct coll_call *call)
{
    scan_steps(coll, call, false);
}

static void issue_exscan(struct coll *coll, const struct coll_call *call)
{
    scan_steps(coll, call, true);
}

static int run(coll_issuer *issue, const void *sendbuf, void *recvbuf, int64_t count,
               struct datatype *type, struct op *op, struct comm *comm, struct coll_form form)
{
    if (comm_is_inter(comm))
        return error_raise(MPI_ERR_COMM, "scans are not defined on an intercommunicator");
    struct coll_call call;
    TRY(coll_check_vectors(&call, sendbuf, recvbuf, count, type, op, comm));
    return coll_run(COLL_SCAN, issue, call, comm, form);
}

int coll_scan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
              struct op *op, struct comm *comm, struct coll_form form)
{
    return run(issue_scan, sendbuf, recvbuf, count, type, op, comm, form);
}

int coll_exscan(const void *sendbuf, void *recvbuf, int64_t count, struct datatype *type,
                struct op *op, struct comm *comm, struct coll_form form)
{
    /* Rank 0 gets no result, so it need give no buffer. */
    if (comm->rank == 0 && !recvbuf && sendbuf != MPI_IN_PLACE)
        return run(issue_exscan, MPI_IN_PLACE, (void *)sendbuf, count, type, op, comm, form);
    return run(issue_exscan, sendbuf, recvbuf, count, type, op, comm, form);
}
