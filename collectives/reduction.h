/* The steps that reductions share, and the one tree in which all of them combine operands.
 *
 * With p operands and r = p - 2^floor(log2 p), operands 2i and 2i+1 (i < r) combine first. That
 * leaves a power of two of "places", which combine at distance 1, 2, 4 and so on, always with the
 * lower on the left. So the bits of a result depend on no algorithm, length or root. */
#pragma once

#include "collectives/schedule.h"

/* Before the first reducing step. */
ALWAYS_INLINE void coll_use_operator(struct coll *coll, struct op *op, struct datatype *type)
{
    bool splits_evenly = type->plain && (type->size & (type->size - 1)) == 0;
    coll->op = op;
    coll->type = type;
    coll->kernel = splits_evenly ? op_find_kernel(op, type) : NULL;
    coll->spare_count = -1;
}

ALWAYS_INLINE struct buffer coll_items(const struct coll *coll, const void *base, int64_t count)
{
    return (struct buffer){(void *)base, count, coll->type};
}

ALWAYS_INLINE void *coll_item_at(const struct coll *coll, const void *base, int64_t index)
{
    return address_at(base, index * coll->type->extent);
}

/* Scratch memory that is laid out as the user's buffers are. */
void *coll_scratch_items(struct coll *coll, int64_t count);

/* out = left op right. `out` may be either; if it is `left`, then `right` may be overwritten. */
void coll_combine(struct coll *coll, void *out, const void *left, const void *right, int64_t count);

void coll_receive_then_combine(struct coll *coll, const struct team *team, int rank, void *out,
                               const void *own, int64_t count);

/* Over a network, a larger message is better read whole than reduced packet by packet. */
enum {
    MOST_REDUCED_FROM_NETWORK = 16 * 1024
};

/* out = own op a member's vector, with the lower rank's on the left. `out` may be `own`, but no
 * send may be reading it. This may wait, so the sends that go with it come first. */
ALWAYS_INLINE void coll_receive_reduce(struct coll *coll, const struct team *team, int rank,
                                       void *out, const void *own, int64_t count)
{
    bool own_is_left = team->rank < rank;
    if (likely(coll->kernel) &&
        (team_is_local(team) || count * coll->type->size <= MOST_REDUCED_FROM_NETWORK))
        coll_receive_into_kernel(coll, team, rank, out, own_is_left ? own : NULL,
                                 own_is_left ? NULL : own, count);
    else
        coll_receive_then_combine(coll, team, rank, out, own, count);
}

/* Receives every other member's vector and applies the whole tree here. The sends come first. */
void coll_collect_and_reduce(struct coll *coll, const struct team *team, void *out, const void *own,
                             int64_t count);

/* How a team maps onto the places of the tree. */
struct tree {
    int places;
    int pairs;   /* r above */
    int root;    /* of a pair, the odd member takes the place, unless the even one is this */
    int place;   /* this member's, or -1 if its partner takes it */
    int partner; /* in its pair, or -1 */
};

enum {
    TREE_NO_ROOT = -1
};

static inline int tree_place_of(const struct tree *tree, int rank)
{
    return rank < 2 * tree->pairs ? rank / 2 : rank - tree->pairs;
}

static inline int tree_member_at(const struct tree *tree, int place)
{
    return place >= tree->pairs ? place + tree->pairs : 2 * place + (2 * place != tree->root);
}

ALWAYS_INLINE struct tree tree_of(const struct team *team, int root)
{
    int places = 1 << (31 - __builtin_clz(team->size));
    struct tree tree = {places, team->size - places, root, team->rank - (team->size - places), -1};
    if (team->rank < 2 * tree.pairs) {
        tree.partner = team->rank ^ 1;
        tree.place = tree_member_at(&tree, team->rank / 2) == team->rank ? team->rank / 2 : -1;
    }
    return tree;
}

/* Combines this member's pair, if it is in one. Returns where its place's operand is: `in` or
 * `out`. */
const void *tree_fold_pair(struct coll *coll, const struct team *team, const struct tree *tree,
                           void *out, const void *in, int64_t count);

/* Rabenseifner's algorithm among the places, of which there are at least two: reduce-scatter by
 * recursive halving, then the same exchanges backwards gather the result at the root, or at every
 * place if there is none. */
void tree_halve_and_gather(struct coll *coll, const struct team *team, const struct tree *tree,
                           void *out, const void *in, int64_t count);

/* The nodes to reduce by, or NULL if one tree spans the team. */
static inline const struct nodes *coll_reducing_nodes(const struct coll *coll,
                                                      const struct team *team)
{
    return team->nodes && coll->op->commutative && !selection_reduces_by_rank ? team->nodes : NULL;
}

/* Checks the buffers of a call in which every rank gives and gets `count` items. */
ALWAYS_INLINE int coll_check_vectors(struct coll_call *call, const void *sendbuf, void *recvbuf,
                                     int64_t count, struct datatype *type, struct op *op,
                                     const struct comm *comm)
{
    struct buffer out = {recvbuf, count, type};
    struct buffer in = out;
    TRY(buffer_check(recvbuf, count, type, "recvbuf"));
    if (!coll_is_in_place(sendbuf, comm)) {
        in.base = (void *)sendbuf;
        TRY(buffer_check(sendbuf, count, type, "sendbuf"));
        TRY(buffers_check_apart(in, out));
    }
    *call = (struct coll_call){blocks_all_alike(in), blocks_all_alike(out), .op = op};
    return op_check(op, type);
}
