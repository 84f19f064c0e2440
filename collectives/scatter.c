/* MPI_Scatter and MPI_Scatterv. */
#include "collectives/algorithms.h"
#include "collectives/packed.h"
#include "collectives/rooted.h"

static const struct rooted_names names = {.own = "recvbuf", .blocks = "sendbuf"};

/* The root sends to each member: one round. The v form has no other way, since only the root knows
 * the sizes. */
static void scatter_linear(struct coll *coll, const struct team *team, const struct blocks *blocks,
                           struct buffer own, int root, bool is_listed)
{
    bool is_remote = team->level == TEAM_REMOTE;
    if (root != (is_remote ? MPI_ROOT : team->rank)) {
        if (root != MPI_PROC_NULL && (!is_listed || buffer_bytes(own)))
            coll_receive(coll, team, root, own);
        return;
    }
    for (int rank = 0; rank < team->size; rank++) {
        struct buffer block = block_at(blocks, rank);
        if (!team_is_self(team, rank) && (!is_listed || buffer_bytes(block)))
            coll_send(coll, team, rank, block);
    }
    if (!is_remote)
        coll_copy(coll, own, block_at(blocks, root));
}

/* The root passes all to member 0. Binomial trees go on among the nodes and then within them. */
static NOINLINE void scatter_tree(struct coll *coll, const struct team *team,
                                  const struct blocks *blocks, struct buffer own, int root)
{
    const struct nodes *nodes = team->nodes;
    struct packed *packed =
        packed_create(coll, team, blocks, buffer_bytes(own), team->rank == root);
    if (team->rank == root)
        coll_do(coll, packed_fill, packed);
    if (root > 0 && team->rank == root)
        coll_send(coll, team, 0, packed_all(packed));
    if (root > 0 && team->rank == 0)
        coll_receive(coll, team, root, packed_all(packed));
    coll_wait(coll);

    if (nodes && nodes->node.rank == 0)
        shares_scatter(coll, &nodes->leaders, &packed->leaders);
    shares_scatter(coll, nodes ? &nodes->node : team, nodes ? &packed->node : &packed->members);
    coll_copy(coll, own, team->rank == root ? block_at(blocks, root) : packed_own(packed));
}

void scatter_steps(struct coll *coll, const struct team *team, const struct blocks *blocks,
                   struct buffer own, int root, bool is_listed)
{
    if (!is_listed && team->level != TEAM_REMOTE &&
        coll_choose(COLL_SCATTER, team, buffer_bytes(own)) == ALGORITHM_TREE)
        scatter_tree(coll, team, blocks, own, root);
    else
        scatter_linear(coll, team, blocks, own, root, is_listed);
}

ALWAYS_INLINE void issue_scatter(struct coll *coll, const struct coll_call *call)
{
    const struct team *team = coll->remote ? coll->remote : coll->team;
    scatter_steps(coll, team, &call->send, call->receive.first, call->root, false);
}

static void issue_scatterv(struct coll *coll, const struct coll_call *call)
{
    const struct team *team = coll->remote ? coll->remote : coll->team;
    scatter_steps(coll, team, &call->send, call->receive.first, call->root, true);
}

int coll_scatter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                 int64_t recvcount, struct datatype *recvtype, int root, struct comm *comm,
                 struct coll_form form)
{
    struct coll_call call = {.send.first = {(void *)sendbuf, sendcount, sendtype},
                             .receive.first = {recvbuf, recvcount, recvtype},
                             .root = root};
    TRY(rooted_check(&call.receive.first, &call.send, NULL, root, comm, names));
    return coll_run(COLL_SCATTER, issue_scatter, call, comm, form);
}

int coll_scatterv(const void *sendbuf, struct counts sendcounts, struct counts displs,
                  struct datatype *sendtype, void *recvbuf, int64_t recvcount,
                  struct datatype *recvtype, int root, struct comm *comm, struct coll_form form)
{
    struct block_lists lists = {sendbuf, sendcounts, displs, .type = sendtype};
    struct coll_call call = {.receive.first = {recvbuf, recvcount, recvtype}, .root = root};
    TRY(rooted_check(&call.receive.first, &call.send, &lists, root, comm, names));
    return coll_run(COLL_SCATTER, issue_scatterv, call, comm, form);
}
