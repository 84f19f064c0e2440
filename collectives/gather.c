/* MPI_Gather and MPI_Gatherv. */
#include "collectives/packed.h"
#include "collectives/rooted.h"

static const struct rooted_names names = {.own = "sendbuf", .blocks = "recvbuf"};

/* Each member sends to the root: one round. The v form has no other way, since only the root knows
 * the sizes. */
ALWAYS_INLINE void gather_linear(struct coll *coll, const struct coll_call *call, bool is_listed)
{
    const struct team *team = coll->remote ? coll->remote : coll->team;
    struct buffer own = call->send.first;
    if (call->root != (coll->remote ? MPI_ROOT : team->rank)) {
        if (call->root != MPI_PROC_NULL && (!is_listed || buffer_bytes(own)))
            coll_send(coll, team, call->root, own);
        return;
    }
    for (int rank = 0; rank < team->size; rank++) {
        struct buffer block = block_at(&call->receive, rank);
        if (!team_is_self(team, rank) && (!is_listed || buffer_bytes(block)))
            coll_receive(coll, team, rank, block);
    }
    if (!coll->remote)
        coll_copy(coll, block_at(&call->receive, team->rank), own);
}

/* Binomial trees within the nodes and then among them, to member 0, which passes all to the root.
 */
static NOINLINE void gather_tree(struct coll *coll, const struct coll_call *call)
{
    const struct team *team = coll->team;
    const struct nodes *nodes = team->nodes;
    bool is_root = team->rank == call->root;
    struct packed *packed =
        packed_create(coll, team, &call->receive, buffer_bytes(call->send.first), is_root);
    coll_copy(coll, packed_own(packed), call->send.first);
    shares_gather(coll, nodes ? &nodes->node : team, nodes ? &packed->node : &packed->members);
    if (nodes && nodes->node.rank == 0)
        shares_gather(coll, &nodes->leaders, &packed->leaders);

    if (team->rank == 0 && !is_root)
        coll_send(coll, team, call->root, packed_all(packed));
    if (!is_root)
        return;
    if (team->rank > 0) {
        coll_wait(coll);
        coll_receive(coll, team, 0, packed_all(packed));
        coll_wait(coll);
    }
    coll_do(coll, packed_empty, packed);
}

ALWAYS_INLINE void issue_gather(struct coll *coll, const struct coll_call *call)
{
    if (!coll->remote &&
        coll_choose(COLL_GATHER, coll->team, buffer_bytes(call->send.first)) == ALGORITHM_TREE)
        gather_tree(coll, call);
    else
        gather_linear(coll, call, false);
}

static void issue_gatherv(struct coll *coll, const struct coll_call *call)
{
    gather_linear(coll, call, true);
}

int coll_gather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                int64_t recvcount, struct datatype *recvtype, int root, struct comm *comm,
                struct coll_form form)
{
    struct coll_call call = {.send.first = {(void *)sendbuf, sendcount, sendtype},
                             .receive.first = {recvbuf, recvcount, recvtype},
                             .root = root};
    TRY(rooted_check(&call.send.first, &call.receive, NULL, root, comm, names));
    return coll_run(COLL_GATHER, issue_gather, call, comm, form);
}

int coll_gatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                 struct counts recvcounts, struct counts displs, struct datatype *recvtype,
                 int root, struct comm *comm, struct coll_form form)
{
    struct block_lists lists = {recvbuf, recvcounts, displs, .type = recvtype};
    struct coll_call call = {.send.first = {(void *)sendbuf, sendcount, sendtype}, .root = root};
    TRY(rooted_check(&call.send.first, &call.receive, &lists, root, comm, names));
    return coll_run(COLL_GATHER, issue_gatherv, call, comm, form);
}
