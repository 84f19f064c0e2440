/* Chooses a collective's algorithm, from facts that all members of the team share. */
#pragma once

#include "collectives/team.h"

enum collective {
    COLL_BARRIER,
    COLL_BCAST,
    COLL_GATHER,
    COLL_SCATTER,
    COLL_ALLGATHER,
    COLL_ALLTOALL,
    COLL_REDUCE,
    COLL_ALLREDUCE,
    COLL_REDUCE_SCATTER,
    COLL_SCAN,
    COLL_WITH_A_CHOICE,
    COLL_NEIGHBOR = COLL_WITH_A_CHOICE,
    COLL_CONTEXT,
    COLL_ANY_PERSISTENT,
    COLL_KINDS = 16,
};

/* Each collective's file says what a name means there. */
enum algorithm {
    ALGORITHM_DIRECT = 1,
    ALGORITHM_LINEAR,
    ALGORITHM_TREE,
    ALGORITHM_DOUBLING,
    ALGORITHM_HALVING,
    ALGORITHM_BRUCK,
    ALGORITHM_RING,
    ALGORITHM_PAIRWISE,
    ALGORITHM_CHAIN,
    ALGORITHM_NODES,
    ALGORITHM_SEGMENTS,
    ALGORITHMS
};

struct rule {
    unsigned shapes;
    int max_ranks;
    int64_t max_bytes;
    enum algorithm algorithm;
};

/* For each collective, a list whose last rule always holds. */
extern HIDDEN const struct rule *selection_rules[COLL_WITH_A_CHOICE];

/* Whether reductions use one tree over all ranks, whatever nodes they are on. */
extern HIDDEN bool selection_reduces_by_rank;

ALWAYS_INLINE enum algorithm coll_choose(enum collective collective, const struct team *team,
                                         int64_t bytes)
{
    const struct rule *rule = selection_rules[collective];
    while (!(rule->shapes & team->shape) || team->size > rule->max_ranks || bytes > rule->max_bytes)
        rule++;
    return rule->algorithm;
}
