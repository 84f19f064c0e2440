/* The sets of processes that an algorithm runs among: a whole communicator, one node's part of it,
 * the nodes' leaders, or the other side of an intercommunicator. Every member derives them from the
 * job map alone, so making them takes no communication. */
#pragma once

#include "core/objects/comm.h"

/* Keeps the messages of one collective's teams apart. */
enum team_level {
    TEAM_WHOLE,
    TEAM_NODE,
    TEAM_LEADERS,
    TEAM_REMOTE,
    TEAM_LEVELS
};

/* Where a team's members are. They all agree on it. */
enum team_shape {
    ON_ONE_NODE = 1, /* each with a CPU */
    CROWDED = 2,     /* on one node, taking turns at its CPUs */
    ON_NODES = 4,    /* several, and some hold more than one member */
    APART = 8,       /* one to a node, or from several jobs */
};

struct team {
    int size;
    int rank; /* this process's; in a remote team, its rank on its own side */
    enum team_level level;
    enum team_shape shape;
    struct group *group;
    const struct nodes *nodes; /* if the shape is ON_NODES */
};

/* A team's members by node. Nodes are numbered by their lowest member, who leads. */
struct nodes {
    struct team node;
    struct team leaders; /* its rank is this node's number, on all of the node's members */
    int *members;        /* node by node */
    int *first;          /* where each node starts in `members`, and where the last one ends */
    int *node_of;        /* for each member */
    bool are_in_order;   /* each node holds consecutive ranks */
};

struct teams {
    struct object object;
    struct team whole;
    struct team remote; /* of an intercommunicator */
    struct nodes nodes;
};

void teams_create(struct comm *comm);

ALWAYS_INLINE const struct teams *teams_of(struct comm *comm)
{
    if (unlikely(!comm->teams))
        teams_create(comm);
    return (const struct teams *)comm->teams;
}

/* The member `distance` places on, around the ring. The distance is less than the size. */
static inline int team_rank_at(const struct team *team, int distance)
{
    int rank = team->rank + distance;
    return rank < 0 ? rank + team->size : rank >= team->size ? rank - team->size : rank;
}

static inline bool team_is_local(const struct team *team)
{
    return team->shape & (ON_ONE_NODE | CROWDED);
}

static inline bool team_is_self(const struct team *team, int rank)
{
    return rank == team->rank && team->level != TEAM_REMOTE;
}

static inline int nodes_leader(const struct nodes *nodes, int node)
{
    return nodes->members[nodes->first[node]];
}
