/* Groups: immutable, ordered sets of indices into the peer table. */
#pragma once

#include "core/objects/object.h"

struct group {
    struct object object;
    int size;
    int rank; /* of this process, or MPI_UNDEFINED */
    /* Rank r is members[r], or first + r * stride where `members` is NULL. */
    int first;
    int stride;
    int *members;
    struct group_entry *by_peer; /* `members` sorted, from the first search on */
    struct session *session;     /* retained; NULL in the world model */
};

void groups_set_up(void);

ALWAYS_INLINE int group_peer_index(const struct group *group, int rank)
{
    return unlikely(group->members) ? group->members[rank] : group->first + rank * group->stride;
}

/* Both return a new reference. A list is copied, or kept as a range if it is one. */
struct group *group_from_range(int first, int stride, int size);
struct group *group_from_list(const int *peer_indices, int size);

/* Puts a group that was just made into a session, which may be NULL, and returns the group. */
struct group *group_in_session(struct group *group, struct session *session);

/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int group_relation(struct group *first, struct group *second);

/* The rank of a peer in the group, or MPI_UNDEFINED. */
int group_rank_of(struct group *group, int peer_index);
