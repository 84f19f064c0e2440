/* The argument checks of gather and scatter, which mirror each other: the root has a block for each
 * member, and each member has its own. */
#pragma once

#include "collectives/schedule.h"

struct rooted_names {
    const char *own;
    const char *blocks;
};

/* `lists` is NULL in the plain form, where `blocks` comes in as the first of a row. On success,
 * what does not matter on this rank is zero, and a block that is in place is the root's own. */
ALWAYS_INLINE int rooted_check(struct buffer *own, struct blocks *blocks,
                               const struct block_lists *lists, int root, const struct comm *comm,
                               struct rooted_names names)
{
    unsigned roles;
    TRY(coll_check_root(comm, root, &roles));
    bool is_both = roles == (ROLE_ROOT | ROLE_MEMBER);
    bool is_in_place = is_both && own->base == MPI_IN_PLACE;
    if (!(roles & ROLE_MEMBER))
        *own = (struct buffer){0};
    else if (!is_in_place)
        TRY(buffer_check(own->base, own->count, own->type, names.own));
    if (!(roles & ROLE_ROOT)) {
        *blocks = (struct blocks){0};
        return MPI_SUCCESS;
    }
    if (lists) {
        TRY(blocks_check(lists, comm->remote_size, names.blocks));
    } else {
        struct buffer first = blocks->first;
        TRY(buffer_check(first.base, first.count, first.type, names.blocks));
        *blocks = blocks_in_a_row(first);
    }
    if (is_both) {
        struct buffer in_place = lists ? block_lists_at(lists, root) : block_at(blocks, root);
        if (is_in_place)
            *own = in_place;
        else
            TRY(buffers_check_apart(*own, in_place));
    }
    if (lists)
        *blocks = blocks_from_lists(lists, comm->remote_size);
    return MPI_SUCCESS;
}
