/* Lays blocks out in one run of bytes, and moves shares of it along a tree. */
#include "collectives/packed.h"

static int member_at(const struct team *team, int position)
{
    return team->nodes ? team->nodes->members[position] : position;
}

/* Where the members end that hang below this one in the binomial tree. */
static int subtree_end(const struct team *team)
{
    return team->rank ? (int)min64(team->rank + (team->rank & -team->rank), team->size)
                      : team->size;
}

static const int64_t *list_starts(struct coll *coll, const struct team *team,
                                  const struct buffer *each)
{
    int64_t *starts = coll_scratch(coll, (team->size + 1) * sizeof *starts);
    starts[0] = 0;
    for (int position = 0; position < team->size; position++)
        starts[position + 1] = starts[position] + buffer_bytes(each[member_at(team, position)]);
    return starts;
}

static void divide_by_node(struct coll *coll, struct packed *packed, const struct nodes *nodes)
{
    int64_t *starts = coll_scratch(coll, (nodes->leaders.size + 1) * sizeof *starts);
    for (int node = 0; node <= nodes->leaders.size; node++)
        starts[node] = shares_start(&packed->members, nodes->first[node]);
    packed->leaders = (struct shares){packed->members.bytes, 0, starts};
    packed->node = packed->members;
    if (packed->node.starts)
        packed->node.starts += nodes->first[nodes->leaders.rank];
    else
        packed->node.bytes = address_at(packed->node.bytes, starts[nodes->leaders.rank]);
}

struct packed *packed_create(struct coll *coll, const struct team *team,
                             const struct blocks *blocks, int64_t unit, bool is_whole)
{
    const struct nodes *nodes = team->nodes;
    int first = team->rank;
    int end = subtree_end(team);
    if (nodes) {
        int node_first = nodes->first[nodes->leaders.rank];
        first = node_first + nodes->node.rank;
        end = nodes->node.rank ? node_first + subtree_end(&nodes->node)
                               : nodes->first[subtree_end(&nodes->leaders)];
    }
    struct packed *packed = coll_scratch(coll, sizeof *packed);
    *packed = (struct packed){team, *blocks, .members.unit = unit, .position = first};
    if (blocks->each)
        packed->members.starts = list_starts(coll, team, blocks->each);
    int64_t from = shares_start(&packed->members, is_whole ? 0 : first);
    int64_t to = shares_start(&packed->members, is_whole ? team->size : end);
    packed->members.bytes = address_at(coll_scratch(coll, to - from), -from);
    if (nodes)
        divide_by_node(coll, packed, nodes);
    return packed;
}

void packed_fill(struct coll *coll, const void *argument)
{
    const struct packed *packed = argument;
    for (int position = 0; position < packed->team->size; position++)
        coll_copy(coll, shares_between(&packed->members, position, position + 1),
                  block_at(&packed->blocks, member_at(packed->team, position)));
}

void packed_empty(struct coll *coll, const void *argument)
{
    const struct packed *packed = argument;
    for (int position = 0; position < packed->team->size; position++)
        coll_copy(coll, block_at(&packed->blocks, member_at(packed->team, position)),
                  shares_between(&packed->members, position, position + 1));
}

void shares_gather(struct coll *coll, const struct team *team, const struct shares *shares)
{
    int rank = team->rank;
    int end = subtree_end(team);
    for (int distance = 1; rank + distance < end; distance *= 2)
        coll_receive(coll, team, rank + distance,
                     shares_between(shares, rank + distance, (int)min64(rank + 2 * distance, end)));
    coll_wait(coll);
    if (rank)
        coll_send(coll, team, rank & (rank - 1), shares_between(shares, rank, end));
}

void shares_scatter(struct coll *coll, const struct team *team, const struct shares *shares)
{
    int rank = team->rank;
    int end = subtree_end(team);
    if (rank) {
        coll_receive(coll, team, rank & (rank - 1), shares_between(shares, rank, end));
        coll_wait(coll);
    }
    for (int distance = 1 << (31 - __builtin_clz(end - rank)); distance; distance /= 2) {
        if (rank + distance < end)
            coll_send(
                coll, team, rank + distance,
                shares_between(shares, rank + distance, (int)min64(rank + 2 * distance, end)));
    }
}
