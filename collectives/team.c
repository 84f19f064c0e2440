/* Sorts the members of a communicator by node. */
#include "collectives/team.h"

#include "core/base/memory.h"
#include "core/p2p/peer.h"

static void destroy_teams(struct object *object)
{
    struct teams *teams = (struct teams *)object;
    if (teams->whole.nodes) {
        object_release(&teams->nodes.node.group->object);
        object_release(&teams->nodes.leaders.group->object);
        free(teams->nodes.members);
        free(teams->nodes.first);
        free(teams->nodes.node_of);
    }
    free(teams);
}

static enum team_shape shape_of_this_node(void)
{
    return job.crowded ? CROWDED : ON_ONE_NODE;
}

static bool is_within_this_job(const struct group *group)
{
    for (int rank = 0; peers.count > job.size && rank < group->size; rank++) {
        if (group_peer_index(group, rank) >= job.size)
            return false;
    }
    return true;
}

/* Fills `node_of` and returns how many nodes there are. */
static int number_nodes(const struct group *group, int *node_of)
{
    int *numbers = memory_zeroed(job.node_count, sizeof *numbers); /* each plus one */
    int count = 0;
    for (int rank = 0; rank < group->size; rank++) {
        int *number = &numbers[job_node_of(group_peer_index(group, rank))];
        if (!*number)
            *number = ++count;
        node_of[rank] = *number - 1;
    }
    free(numbers);
    return count;
}

static void sort_by_node(struct nodes *nodes, int size, int count)
{
    nodes->members = memory_zeroed(size, sizeof(int));
    nodes->first = memory_zeroed(count + 1, sizeof(int));
    for (int rank = 0; rank < size; rank++)
        nodes->first[nodes->node_of[rank]]++;
    for (int node = 1; node <= count; node++)
        nodes->first[node] += nodes->first[node - 1];
    for (int rank = size - 1; rank >= 0; rank--)
        nodes->members[--nodes->first[nodes->node_of[rank]]] = rank;
    nodes->are_in_order = true;
    for (int rank = 0; rank < size; rank++)
        nodes->are_in_order &= nodes->members[rank] == rank;
}

static void form_teams(struct nodes *nodes, const struct group *whole, int count)
{
    int own = nodes->node_of[whole->rank];
    int neighbours = nodes->first[own + 1] - nodes->first[own];
    int *list = memory_zeroed(max64(count, neighbours), sizeof *list);

    for (int i = 0; i < neighbours; i++)
        list[i] = group_peer_index(whole, nodes->members[nodes->first[own] + i]);
    struct group *node = group_from_list(list, neighbours);
    nodes->node =
        (struct team){neighbours, node->rank, TEAM_NODE, shape_of_this_node(), node, NULL};

    for (int i = 0; i < count; i++)
        list[i] = group_peer_index(whole, nodes_leader(nodes, i));
    struct group *leaders = group_from_list(list, count);
    nodes->leaders = (struct team){count, own, TEAM_LEADERS, APART, leaders, NULL};
    free(list);
}

static enum team_shape find_shape(struct nodes *nodes, const struct group *group)
{
    if (!is_within_this_job(group))
        return APART;
    if (job.node_count == 1)
        return shape_of_this_node();
    int *node_of = memory_zeroed(group->size, sizeof *node_of);
    int count = number_nodes(group, node_of);
    if (count == 1 || count == group->size) {
        free(node_of);
        return count == 1 ? shape_of_this_node() : APART;
    }
    nodes->node_of = node_of;
    sort_by_node(nodes, group->size, count);
    form_teams(nodes, group, count);
    return ON_NODES;
}

void teams_create(struct comm *comm)
{
    struct teams *teams = memory_allocate(sizeof *teams);
    teams->object = (struct object){0};
    object_create_hidden(&teams->object, OBJECT_GROUP, destroy_teams);
    enum team_shape shape = find_shape(&teams->nodes, comm->group);
    const struct nodes *nodes = shape == ON_NODES ? &teams->nodes : NULL;
    teams->whole = (struct team){comm->size, comm->rank, TEAM_WHOLE, shape, comm->group, nodes};
    teams->remote =
        (struct team){comm->remote_size, comm->rank, TEAM_REMOTE, APART, comm->remote, NULL};
    comm->teams = &teams->object;
}
