/* Spreads a new context id over a communicator. */
#include "collectives/algorithms.h"

/* Both sides of an intercommunicator give opposite answers. */
static bool side_mints(const struct coll *coll)
{
    struct process_id own = peer_id_at(group_peer_index(coll->team->group, 0));
    struct process_id other = peer_id_at(group_peer_index(coll->remote->group, 0));
    return own.job != other.job ? own.job < other.job : own.rank < other.rank;
}

static void issue_agreement(struct coll *coll, const struct coll_call *call)
{
    struct buffer context = call->receive.first;
    if (coll->team->rank == 0 && coll->remote && !side_mints(coll)) {
        coll_receive(coll, coll->remote, 0, context);
        coll_wait(coll);
    } else if (coll->team->rank == 0) {
        *(uint64_t *)context.base = context_mint();
        if (coll->remote)
            coll_send(coll, coll->remote, 0, context);
    }
    bcast_steps(coll, coll->team, context, 0);
}

int coll_agree_context(struct comm *comm, uint64_t *context, struct coll_form form)
{
    struct coll_call call = {.receive.first = buffer_of_bytes(context, sizeof *context)};
    return coll_run(COLL_CONTEXT, issue_agreement, call, comm, form);
}
