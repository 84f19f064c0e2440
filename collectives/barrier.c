/* MPI_Barrier. */
#include "collectives/algorithms.h"

#define NOTHING buffer_of_bytes(NULL, 0)

/* Everybody tells everybody: one round of p - 1 messages. */
ALWAYS_INLINE void barrier_direct(struct coll *coll, const struct team *team)
{
    for (int distance = 1; distance < team->size; distance++)
        coll_send(coll, team, team_rank_at(team, +distance), NOTHING);
    for (int distance = 1; distance < team->size; distance++)
        coll_receive(coll, team, team_rank_at(team, -distance), NOTHING);
}

/* Dissemination (Hensgen, Finkel and Manber): ceil(log2 p) rounds of one message. */
static NOINLINE void barrier_doubling(struct coll *coll, const struct team *team)
{
    for (int distance = 1; distance < team->size; distance *= 2) {
        coll_wait(coll);
        coll_send(coll, team, team_rank_at(team, +distance), NOTHING);
        coll_receive(coll, team, team_rank_at(team, -distance), NOTHING);
    }
}

static void report_to_first(struct coll *coll, const struct team *team)
{
    if (team->rank > 0)
        coll_send(coll, team, 0, NOTHING);
    for (int rank = 1; team->rank == 0 && rank < team->size; rank++)
        coll_receive(coll, team, rank, NOTHING);
    coll_wait(coll);
}

/* Member 0 hears from all, then releases them: two rounds and 2(p - 1) messages in all. */
static NOINLINE void barrier_linear(struct coll *coll, const struct team *team)
{
    report_to_first(coll, team);
    bcast_steps(coll, team, NOTHING, 0);
}

static NOINLINE void barrier_by_node(struct coll *coll, const struct nodes *nodes)
{
    report_to_first(coll, &nodes->node);
    if (nodes->node.rank == 0) {
        barrier_steps(coll, &nodes->leaders);
        coll_wait(coll);
    }
    bcast_steps(coll, &nodes->node, NOTHING, 0);
}

void barrier_steps(struct coll *coll, const struct team *team)
{
    enum algorithm algorithm = coll_choose(COLL_BARRIER, team, 0);
    if (team->nodes)
        barrier_by_node(coll, team->nodes);
    else if (algorithm == ALGORITHM_DIRECT)
        barrier_direct(coll, team);
    else if (algorithm == ALGORITHM_LINEAR)
        barrier_linear(coll, team);
    else
        barrier_doubling(coll, team);
}

ALWAYS_INLINE void issue_barrier(struct coll *coll, UNUSED const struct coll_call *call)
{
    barrier_steps(coll, coll->team);
    if (likely(!coll->remote))
        return;
    coll_wait(coll);
    if (coll->team->rank == 0) {
        coll_send(coll, coll->remote, 0, NOTHING);
        coll_receive(coll, coll->remote, 0, NOTHING);
        coll_wait(coll);
    }
    bcast_steps(coll, coll->team, NOTHING, 0);
}

int coll_barrier(struct comm *comm, struct coll_form form)
{
    return coll_run(COLL_BARRIER, issue_barrier, (struct coll_call){0}, comm, form);
}
