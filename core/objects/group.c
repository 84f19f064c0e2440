/* The group object, and searches in it. */
#include "core/objects/group.h"

#include "core/base/memory.h"
#include "core/job/job.h"
#include "core/objects/session.h"

struct group_entry {
    int peer_index;
    int rank;
};

static struct group empty_group = {.rank = MPI_UNDEFINED, .stride = 1};

void groups_set_up(void)
{
    object_predefine(&empty_group.object, OBJECT_GROUP, HANDLE_BITS(MPI_GROUP_EMPTY));
}

static void destroy_group(struct object *object)
{
    struct group *group = (struct group *)object;
    if (group->session)
        object_release(&group->session->object);
    free(group->by_peer);
    free(group);
}

static struct group *allocate_group(int size, size_t listed)
{
    struct group *group = memory_allocate(sizeof *group + listed * sizeof(int));
    *group = (struct group){.size = size, .rank = MPI_UNDEFINED};
    object_create_hidden(&group->object, OBJECT_GROUP, destroy_group);
    return group;
}

struct group *group_from_range(int first, int stride, int size)
{
    if (size == 0) {
        object_retain(&empty_group.object);
        return &empty_group;
    }
    struct group *group = allocate_group(size, 0);
    group->first = first;
    group->stride = size > 1 ? stride : 1;
    group->rank = group_rank_of(group, job.rank);
    return group;
}

struct group *group_from_list(const int *peer_indices, int size)
{
    int stride = size > 1 ? peer_indices[1] - peer_indices[0] : 1;
    int regular = 1;
    while (regular < size && peer_indices[regular] - peer_indices[regular - 1] == stride)
        regular++;
    if (regular >= size)
        return group_from_range(size ? peer_indices[0] : 0, stride, size);

    struct group *group = allocate_group(size, size);
    group->members = (int *)(group + 1);
    for (int rank = 0; rank < size; rank++) {
        group->members[rank] = peer_indices[rank];
        if (peer_indices[rank] == job.rank)
            group->rank = rank;
    }
    return group;
}

struct group *group_in_session(struct group *group, struct session *session)
{
    if (session && !group->object.predefined) {
        group->session = session;
        object_retain(&session->object);
    }
    return group;
}

static int compare_entries(const void *left, const void *right)
{
    return ((const struct group_entry *)left)->peer_index -
           ((const struct group_entry *)right)->peer_index;
}

int group_rank_of(struct group *group, int peer_index)
{
    if (!group->members) {
        int distance = peer_index - group->first;
        int rank = distance / group->stride;
        bool is_member = distance % group->stride == 0 && rank >= 0 && rank < group->size;
        return is_member ? rank : MPI_UNDEFINED;
    }
    if (!group->by_peer) {
        group->by_peer = memory_resize(NULL, group->size, sizeof *group->by_peer);
        for (int rank = 0; rank < group->size; rank++)
            group->by_peer[rank] = (struct group_entry){group->members[rank], rank};
        qsort(group->by_peer, group->size, sizeof *group->by_peer, compare_entries);
    }
    struct group_entry key = {.peer_index = peer_index};
    const struct group_entry *found =
        bsearch(&key, group->by_peer, group->size, sizeof key, compare_entries);
    return found ? found->rank : MPI_UNDEFINED;
}

int group_relation(struct group *first, struct group *second)
{
    if (first == second)
        return MPI_IDENT;
    if (first->size != second->size)
        return MPI_UNEQUAL;
    int relation = MPI_IDENT;
    for (int rank = 0; rank < first->size; rank++) {
        int peer_index = group_peer_index(first, rank);
        if (peer_index == group_peer_index(second, rank))
            continue;
        if (group_rank_of(second, peer_index) == MPI_UNDEFINED)
            return MPI_UNEQUAL;
        relation = MPI_SIMILAR;
    }
    return relation;
}
