/* A buffer that has a block for each member of a team, for the plain, v and w forms alike. */
#pragma once

#include "core/base/counts.h"
#include "core/datatype/datatype.h"

struct blocks {
    struct buffer first;
    int64_t stride;      /* bytes from one block to the next; 0 if all share the first */
    struct buffer *each; /* in place of the two above; a caller's list ends with a NULL type */
};

/* Addresses may count from MPI_BOTTOM, where pointer arithmetic is undefined. */
static inline void *address_at(const void *base, int64_t bytes)
{
    return (void *)((uintptr_t)base + bytes);
}

static inline struct blocks blocks_in_a_row(struct buffer first)
{
    return (struct blocks){first, first.count * first.type->extent, NULL};
}

static inline struct blocks blocks_all_alike(struct buffer only)
{
    return (struct blocks){only, 0, NULL};
}

ALWAYS_INLINE struct buffer block_at(const struct blocks *blocks, int index)
{
    if (blocks->each)
        return blocks->each[index];
    struct buffer block = blocks->first;
    block.base = address_at(block.base, index * blocks->stride);
    return block;
}

/* The arguments that describe blocks in a v form, or with `types` in a w form. */
struct block_lists {
    const void *base;
    struct counts counts;
    struct counts displacements;
    struct datatype *type;
    const MPI_Datatype *types;
    bool has_types;
};

int blocks_check(const struct block_lists *lists, int count, const char *parameter);

/* Takes checked lists. The caller frees `each`. */
struct blocks blocks_from_lists(const struct block_lists *lists, int count);

/* Refuses one non-empty block as both what is sent and what is received. */
ALWAYS_INLINE int buffers_check_apart(struct buffer sent, struct buffer received)
{
    if (unlikely(sent.base == received.base) && sent.base && sent.type == received.type &&
        buffer_bytes(sent) > 0 && received.count > 0)
        return error_raise(MPI_ERR_BUFFER, "sendbuf and recvbuf are the same; use MPI_IN_PLACE");
    return MPI_SUCCESS;
}

/* One block of checked lists. */
struct buffer block_lists_at(const struct block_lists *lists, int index);
