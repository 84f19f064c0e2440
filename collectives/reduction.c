/* Combines operands, locally and along the tree. */
#include "collectives/reduction.h"

enum {
    SEGMENT_BYTES_PER_PLACE = 512 * 1024
};

void *coll_scratch_items(struct coll *coll, int64_t count)
{
    const struct datatype *type = coll->type;
    if (type->plain)
        return coll_scratch(coll, count * type->size);
    /* Users' operators often assign whole structures, padding included. */
    int64_t low = min64(type->true_lb, type->lb);
    int64_t high = max64(type->true_lb + type->true_extent, type->lb + type->extent);
    if (type->lb + llabs(type->extent) < type->true_lb ||
        type->lb > type->true_lb + type->true_extent) {
        low = type->true_lb; /* bounds that lie far from the data describe no structure */
        high = low + type->true_extent;
    }
    int64_t reach = max64(count - 1, 0) * type->extent;
    low = (low + min64(reach, 0)) & -16;
    return address_at(coll_scratch(coll, high + max64(reach, 0) - low), -low);
}

void coll_combine(struct coll *coll, void *out, const void *left, const void *right, int64_t count)
{
    struct buffer result = coll_items(coll, out, count);
    if (coll->is_recording) {
        coll_record(coll,
                    &(struct step){STEP_COMBINE, .buffer = result, .left = left, .right = right});
    } else if (coll->kernel) {
        coll->kernel(out, left, right, count);
    } else if (out == left) {
        op_apply(coll->op, left, (void *)right, count, coll->type);
        coll_copy(coll, result, coll_items(coll, right, count));
    } else {
        coll_copy(coll, result, coll_items(coll, right, count));
        op_apply(coll->op, left, out, count, coll->type);
    }
}

void coll_receive_then_combine(struct coll *coll, const struct team *team, int rank, void *out,
                               const void *own, int64_t count)
{
    bool own_is_left = team->rank < rank;
    void *theirs = out;
    if (out == own || !(own_is_left || coll->kernel)) {
        if (coll->spare_count < count) {
            coll->spare = coll_scratch_items(coll, count);
            coll->spare_count = count;
        }
        theirs = coll->spare;
    }
    coll_receive(coll, team, rank, coll_items(coll, theirs, count));
    coll_wait(coll);
    coll_combine(coll, out, own_is_left ? own : theirs, own_is_left ? theirs : own, count);
}

/* Every member's vector, each in a slot of its own but for this member's. */
struct operands {
    const struct team *team;
    struct tree tree;
    void *slots;
    const void *own;
    int64_t count;
    void *result;
};

static void *slot_of(const struct coll *coll, const struct operands *operands, int rank)
{
    return coll_item_at(coll, operands->slots, rank * operands->count);
}

/* Reduces the members from `first` to before `end`, which are a subtree. Returns where to. */
static const void *reduce_subtree(struct coll *coll, const struct operands *operands, int first,
                                  int end)
{
    if (end - first == 1)
        return first == operands->team->rank ? operands->own : slot_of(coll, operands, first);
    const struct tree *tree = &operands->tree;
    int middle = first + 1;
    if (end - first > 2) {
        int place = (tree_place_of(tree, first) + tree_place_of(tree, end)) / 2;
        middle = place + (int)min64(place, tree->pairs);
    }
    const void *left = reduce_subtree(coll, operands, first, middle);
    const void *right = reduce_subtree(coll, operands, middle, end);
    bool is_top = end - first == operands->team->size;
    void *out = is_top ? operands->result : slot_of(coll, operands, end - 1);
    coll_combine(coll, out, left, right, operands->count);
    return out;
}

void coll_collect_and_reduce(struct coll *coll, const struct team *team, void *out, const void *own,
                             int64_t count)
{
    if (team->size == 1) {
        coll_copy(coll, coll_items(coll, out, count), coll_items(coll, own, count));
        return;
    }
    struct operands operands = {
        team, tree_of(team, TREE_NO_ROOT), coll_scratch_items(coll, team->size * count), own, count,
        out};
    for (int distance = 1; distance < team->size; distance++) {
        int rank = team_rank_at(team, -distance);
        coll_receive(coll, team, rank, coll_items(coll, slot_of(coll, &operands, rank), count));
    }
    coll_wait(coll);
    reduce_subtree(coll, &operands, 0, team->size);
}

const void *tree_fold_pair(struct coll *coll, const struct team *team, const struct tree *tree,
                           void *out, const void *in, int64_t count)
{
    if (tree->partner < 0)
        return in;
    if (tree->place < 0)
        coll_send(coll, team, tree->partner, coll_items(coll, in, count));
    else
        coll_receive_reduce(coll, team, tree->partner, out, in, count);
    coll_wait(coll);
    return out;
}

static void halve(struct coll *coll, const struct team *team, const struct tree *tree, int distance,
                  void *out, const void *in, int64_t count)
{
    int other = tree_member_at(tree, tree->place ^ distance);
    bool is_upper = tree->place & distance;
    int64_t kept = is_upper ? count - count / 2 : count / 2;
    int64_t kept_at = is_upper ? count / 2 : 0;
    int64_t given_at = is_upper ? 0 : count / 2;
    void *half = coll_item_at(coll, out, kept_at);

    coll_send(coll, team, other, coll_items(coll, coll_item_at(coll, in, given_at), count - kept));
    coll_receive_reduce(coll, team, other, half, coll_item_at(coll, in, kept_at), kept);
    coll_wait(coll);
    if (2 * distance < tree->places)
        halve(coll, team, tree, 2 * distance, half, half, kept);

    bool is_for_all = tree->root == TREE_NO_ROOT;
    int from_root = is_for_all ? 0 : tree->place ^ tree_place_of(tree, tree->root);
    if (is_for_all || from_root / distance == 1)
        coll_send(coll, team, other, coll_items(coll, half, kept));
    if (from_root < distance)
        coll_receive(coll, team, other,
                     coll_items(coll, coll_item_at(coll, out, given_at), count - kept));
    coll_wait(coll);
}

void tree_halve_and_gather(struct coll *coll, const struct team *team, const struct tree *tree,
                           void *out, const void *in, int64_t count)
{
    /* Inside a node, a segment's results are still in the cache when they are sent on. */
    int64_t most = count;
    if (team->shape == ON_ONE_NODE)
        most =
            max64((int64_t)SEGMENT_BYTES_PER_PLACE * tree->places / max64(coll->type->size, 1), 1);
    for (int64_t start = 0; start < count; start += most)
        halve(coll, team, tree, 1, coll_item_at(coll, out, start), coll_item_at(coll, in, start),
              min64(most, count - start));
}
