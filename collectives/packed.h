/* All members' blocks as one run of bytes, node by node, for algorithms that forward many small
 * blocks in one message. */
#pragma once

#include "collectives/schedule.h"

/* A team's shares of the run. Member i has those from starts[i], or from i * unit, on. */
struct shares {
    char *bytes;
    int64_t unit;
    const int64_t *starts;
};

static inline int64_t shares_start(const struct shares *shares, int member)
{
    return shares->starts ? shares->starts[member] : member * shares->unit;
}

/* The bytes of the members from `first` to before `end`. */
static inline struct buffer shares_between(const struct shares *shares, int first, int end)
{
    int64_t start = shares_start(shares, first);
    return buffer_of_bytes(address_at(shares->bytes, start), shares_start(shares, end) - start);
}

struct packed {
    const struct team *team;
    struct blocks blocks;  /* the user's */
    struct shares members; /* in the run's order */
    int position;          /* this member's, in that order */
    struct shares node;    /* if the team has nodes: among this node's members, */
    struct shares leaders; /* and among the nodes */
};

/* A record in scratch memory, for blocks of `unit` bytes, or for the listed `blocks`. It has room
 * for the whole run if `is_whole`, and otherwise for what passes through here along the tree. */
struct packed *packed_create(struct coll *coll, const struct team *team,
                             const struct blocks *blocks, int64_t unit, bool is_whole);

static inline struct buffer packed_own(const struct packed *packed)
{
    return shares_between(&packed->members, packed->position, packed->position + 1);
}

static inline struct buffer packed_all(const struct packed *packed)
{
    return shares_between(&packed->members, 0, packed->team->size);
}

/* Chores that copy between the whole run and the user's blocks. */
coll_chore packed_fill;
coll_chore packed_empty;

/* Binomial trees, to and from member 0: ceil(log2 p) rounds. */
void shares_gather(struct coll *coll, const struct team *team, const struct shares *shares);
void shares_scatter(struct coll *coll, const struct team *team, const struct shares *shares);
