/* Parts of a shape's stream as shapes of their own, and the order in which a stream lies. */
#include "core/datatype/layout.h"

static void add_moved(struct shape_list *list, struct shape shape, int64_t origin)
{
    shape.offset += origin;
    shape_list_add(list, shape);
}

static void add_range(struct shape_list *list, struct shape shape, int64_t origin, int64_t from,
                      int64_t to)
{
    const struct layout *layout = shape.layout;
    if (!layout) {
        add_moved(list, (struct shape){shape.offset + from, to - from, NULL}, origin);
        return;
    }
    origin += shape.offset;
    while (from < to) {
        int64_t index = layout_entry_at(layout, from);
        int64_t start = layout_entry_start(layout, index);
        struct shape entry = layout_entry(layout, index);
        int64_t whole = from == start ? (to - from) / entry.size : 0;
        if (whole == 0) {
            add_range(list, entry, origin, from - start, min64(to - start, entry.size));
            from = start + entry.size;
            continue;
        }
        whole = layout->offsets ? 1 : whole;
        add_moved(list, shape_repeat(shape_share(entry), whole, layout->stride), origin);
        from += whole * entry.size;
    }
}

struct shape shape_slice(struct shape item, int64_t extent, int64_t offset, int64_t bytes)
{
    struct layout endless = {
        .count = INT64_MAX, .stride = extent, .item = {0, item.size, item.layout}};
    struct shape_list list = {0};
    add_range(&list, (struct shape){item.offset, -1, &endless}, 0, offset, offset + bytes);
    return shape_list_finish(&list);
}

/* If the shape ascends, gives its first byte and the one after its last. */
static bool find_ascent(struct shape shape, int64_t *low, int64_t *high)
{
    const struct layout *layout = shape.layout;
    *low = 0;
    *high = shape.size;
    if (layout && !layout->offsets) {
        if (!find_ascent(layout->item, low, high) || layout->stride < *high - *low)
            return false;
        *high += (layout->count - 1) * layout->stride;
    }
    for (int64_t i = 0; layout && layout->offsets && i < layout->count; i++) {
        int64_t previous_high = *high;
        int64_t entry_low;
        if (!find_ascent(layout_entry(layout, i), &entry_low, high) ||
            (i > 0 && entry_low < previous_high))
            return false;
        *low = i == 0 ? entry_low : *low;
    }
    *low += shape.offset;
    *high += shape.offset;
    return true;
}

bool shape_ascends(struct shape shape)
{
    int64_t low;
    int64_t high;
    return find_ascent(shape, &low, &high);
}
