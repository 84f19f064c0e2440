/* The direct exchange of blocks among all members, on which several collectives rest. */
#include "collectives/algorithms.h"

/* The sides of an intercommunicator differ in size, so they have no rounds in common. */
static NOINLINE void exchange_across(struct coll *coll, const struct team *remote,
                                     const struct blocks *sent, const struct blocks *received)
{
    for (int turn = 0; turn < remote->size; turn++) {
        int rank = (remote->rank + turn) % remote->size;
        coll_send(coll, remote, rank, block_at(sent, rank));
        coll_receive(coll, remote, rank, block_at(received, rank));
    }
}

/* In round i each member sends to the one i places on, so that no member is everyone's target at
 * once. Empty blocks in lists do not travel, which makes sparse exchanges cheap. */
void exchange_steps(struct coll *coll, const struct team *team, const struct blocks *sent,
                    const struct blocks *received, int window)
{
    if (unlikely(team->level == TEAM_REMOTE)) {
        exchange_across(coll, team, sent, received);
        return;
    }
    for (int first = 1; first < team->size; first += window) {
        int end = (int)min64(first + window, team->size);
        if (first > 1)
            coll_wait(coll);
        for (int round = first; round < end; round++) {
            int rank = team_rank_at(team, +round);
            struct buffer block = block_at(sent, rank);
            if (!received->each || buffer_bytes(block))
                coll_send(coll, team, rank, block);
        }
        for (int round = first; round < end; round++) {
            int rank = team_rank_at(team, -round);
            struct buffer block = block_at(received, rank);
            if (!received->each || buffer_bytes(block))
                coll_receive(coll, team, rank, block);
        }
    }
}
