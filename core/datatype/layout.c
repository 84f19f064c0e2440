/* Builds layouts in their simplest form. */
#include "core/datatype/layout.h"

#include "core/base/memory.h"

static int64_t runs_of(struct shape shape)
{
    return shape.layout ? shape.layout->runs : 1;
}

void shape_release(struct shape shape)
{
    struct layout *layout = shape.layout;
    if (!layout || --layout->references > 0)
        return;
    shape_release(layout->item);
    for (int64_t i = 0; layout->layouts && i < layout->count; i++)
        shape_release(layout_entry(layout, i));
    free(layout->offsets);
    free(layout->starts);
    free(layout->layouts);
    free(layout);
}

/* A layout that repeats `item`, whose own offset moves out into the result. */
static struct shape repeating(struct shape item, int64_t count)
{
    struct layout *layout = memory_allocate(sizeof *layout);
    *layout = (struct layout){.references = 1,
                              .runs = count * runs_of(item),
                              .count = count,
                              .item = {0, item.size, item.layout}};
    return (struct shape){item.offset, count * item.size, layout};
}

struct shape shape_repeat(struct shape item, int64_t count, int64_t stride)
{
    if (count == 1)
        return item;
    const struct layout *inner = item.layout;
    if (!inner && stride == item.size)
        return (struct shape){item.offset, count * item.size, NULL};

    int64_t span;
    if (inner && !inner->offsets && !__builtin_mul_overflow(inner->count, inner->stride, &span) &&
        span == stride) {
        struct shape merged = shape_share(inner->item);
        merged.offset = item.offset;
        count *= inner->count;
        stride = inner->stride;
        shape_release(item);
        item = merged;
    }
    struct shape shape = repeating(item, count);
    shape.layout->stride = stride;
    return shape;
}

struct shape shape_at_offsets(struct shape item, int64_t count, int64_t *offsets)
{
    struct shape shape = repeating(item, count);
    shape.offset = 0;
    shape.layout->offsets = offsets;
    return shape;
}

void shape_list_add(struct shape_list *list, struct shape shape)
{
    if (shape.size == 0)
        return;
    if (list->count > 0) {
        struct shape *last = &list->entries[list->count - 1];
        if (!last->layout && !shape.layout && last->offset + last->size == shape.offset) {
            last->size += shape.size;
            return;
        }
    }
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 8;
        list->entries = memory_resize(list->entries, list->capacity, sizeof shape);
    }
    list->entries[list->count++] = shape;
}

static bool layouts_equal(const struct layout *a, const struct layout *b)
{
    if (a == b)
        return true;
    return a && b && !a->offsets && !b->offsets && a->count == b->count && a->stride == b->stride &&
           a->item.size == b->item.size && layouts_equal(a->item.layout, b->item.layout);
}

static bool are_alike(const struct shape *entries, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        if (entries[i].size != entries[0].size ||
            !layouts_equal(entries[i].layout, entries[0].layout))
            return false;
    return true;
}

static struct shape list_alike(const struct shape *entries, int64_t count)
{
    int64_t stride = count > 1 ? entries[1].offset - entries[0].offset : 0;
    bool evenly_spaced = true;
    for (int64_t i = 1; i < count; i++) {
        evenly_spaced &= entries[i].offset - entries[i - 1].offset == stride;
        shape_release(entries[i]);
    }
    if (evenly_spaced)
        return shape_repeat(entries[0], count, stride);
    int64_t *offsets = memory_resize(NULL, count, sizeof *offsets);
    for (int64_t i = 0; i < count; i++)
        offsets[i] = entries[i].offset;
    return shape_at_offsets(entries[0], count, offsets);
}

static struct shape list_unlike(const struct shape *entries, int64_t count)
{
    struct layout *layout = memory_allocate(sizeof *layout);
    *layout = (struct layout){.references = 1,
                              .count = count,
                              .offsets = memory_resize(NULL, count, sizeof(int64_t)),
                              .starts = memory_resize(NULL, count + 1, sizeof(int64_t))};
    layout->starts[0] = 0;
    for (int64_t i = 0; i < count; i++) {
        layout->offsets[i] = entries[i].offset;
        layout->starts[i + 1] = layout->starts[i] + entries[i].size;
        layout->runs += runs_of(entries[i]);
        if (entries[i].layout && !layout->layouts)
            layout->layouts = memory_zeroed(count, sizeof(struct layout *));
        if (entries[i].layout)
            layout->layouts[i] = entries[i].layout;
    }
    return (struct shape){0, layout->starts[count], layout};
}

struct shape shape_list_finish(struct shape_list *list)
{
    struct shape shape = {0};
    if (list->count > 0 && are_alike(list->entries, list->count))
        shape = list_alike(list->entries, list->count);
    else if (list->count > 0)
        shape = list_unlike(list->entries, list->count);
    free(list->entries);
    *list = (struct shape_list){0};
    return shape;
}
