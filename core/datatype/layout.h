/* Where a datatype's bytes lie: runs, repeated at a stride or listed, nested to any depth. Layouts
 * are immutable and shared, and know nothing of what the bytes mean. */
#pragma once

#include "core/base/compiler.h"

/* `size` bytes: one run at `offset`, or if there is a layout, placed by it from there. */
struct shape {
    int64_t offset;
    int64_t size;
    struct layout *layout;
};

struct layout {
    int references;
    int64_t runs; /* in all, counting those of nested layouts */
    int64_t count;

    /* A strided layout repeats `item`. */
    int64_t stride;
    struct shape item;

    /* A list has `offsets`. If its entries are alike, each is `item` at its offset. Otherwise
     * entry i is the stream from starts[i] to starts[i + 1], with layouts[i] if there are any. */
    int64_t *offsets;
    int64_t *starts;
    struct layout **layouts;
};

ALWAYS_INLINE struct shape layout_entry(const struct layout *layout, int64_t index)
{
    if (!layout->offsets)
        return (struct shape){index * layout->stride, layout->item.size, layout->item.layout};
    if (!layout->starts)
        return (struct shape){layout->offsets[index], layout->item.size, layout->item.layout};
    return (struct shape){layout->offsets[index], layout->starts[index + 1] - layout->starts[index],
                          layout->layouts ? layout->layouts[index] : NULL};
}

/* The entry that holds a byte of the stream, or `count` for the stream's end. */
static inline int64_t layout_entry_at(const struct layout *layout, int64_t position)
{
    if (!layout->starts)
        return position / layout->item.size;
    int64_t low = 0;
    int64_t high = layout->count;
    while (low < high) {
        int64_t middle = (low + high + 1) / 2;
        if (layout->starts[middle] <= position)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static inline int64_t layout_entry_start(const struct layout *layout, int64_t index)
{
    return layout->starts ? layout->starts[index] : index * layout->item.size;
}

/* Whether copies that lie `extent` bytes apart make one run from offset 0. */
static inline bool shape_is_plain(struct shape shape, int64_t extent)
{
    return !shape.layout && shape.offset == 0 && shape.size == extent;
}

/* A shape owns one reference to its layout. The functions below that take a shape consume it. */
static inline struct shape shape_share(struct shape shape)
{
    if (shape.layout)
        shape.layout->references++;
    return shape;
}

void shape_release(struct shape shape);

/* One or more copies of an item that is not empty, `stride` bytes apart, in the simplest form. The
 * caller has ruled out overflow. */
struct shape shape_repeat(struct shape item, int64_t count, int64_t stride);

/* A copy at each offset, in place of the item's own. The result owns `offsets`, from malloc. */
struct shape shape_at_offsets(struct shape item, int64_t count, int64_t *offsets);

/* Collects shapes in stream order. Start with zeroes. */
struct shape_list {
    struct shape *entries;
    int64_t count;
    int64_t capacity;
};

void shape_list_add(struct shape_list *list, struct shape shape);
struct shape shape_list_finish(struct shape_list *list);

/* The shape of `bytes` from `offset` on, of the stream of `item` repeated every `extent` bytes. It
 * does not consume `item`. */
struct shape shape_slice(struct shape item, int64_t extent, int64_t offset, int64_t bytes);

enum shape_order {
    ORDER_DESCENDS, /* some run starts before the one that it follows */
    ORDER_OVERLAPS, /* or else, inside it */
    ORDER_ASCENDS,
};

/* It does not consume the shape. */
enum shape_order shape_order(struct shape shape);

/* Returns false to stop the walk. */
typedef bool run_visitor(void *context, int64_t displacement, int64_t bytes);

/* These work on `bytes` from `offset` on, of the stream of `item` repeated every `extent` bytes. */
void shape_pack(const struct shape *item, int64_t extent, const void *base, int64_t offset,
                void *packed, int64_t bytes);
void shape_unpack(const struct shape *item, int64_t extent, void *base, int64_t offset,
                  const void *packed, int64_t bytes);
bool shape_walk(const struct shape *item, int64_t extent, int64_t offset, int64_t bytes,
                run_visitor *visit, void *context);
