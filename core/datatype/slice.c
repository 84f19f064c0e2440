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

/* The ends of a stream: where its first run starts, and where its last one lies. */
struct ends {
    int64_t first;
    int64_t last;
    int64_t after_last;
};

static enum shape_order order_of_step(struct ends before, int64_t next)
{
    return next < before.last         ? ORDER_DESCENDS
           : next < before.after_last ? ORDER_OVERLAPS
                                      : ORDER_ASCENDS;
}

/* Lowers `*order` to the worst step that it meets. */
static struct ends find_ends(struct shape shape, enum shape_order *order)
{
    const struct layout *layout = shape.layout;
    struct ends ends = {0, 0, shape.size};
    int64_t to_last = 0;
    if (layout && !layout->offsets) {
        ends = find_ends(layout->item, order);
        *order = min64(*order, order_of_step(ends, ends.first + layout->stride));
        to_last = (layout->count - 1) * layout->stride;
    } else if (layout) {
        ends = find_ends(layout_entry(layout, 0), order);
        for (int64_t i = 1; i < layout->count; i++) {
            struct ends entry = find_ends(layout_entry(layout, i), order);
            *order = min64(*order, order_of_step(ends, entry.first));
            ends = (struct ends){ends.first, entry.last, entry.after_last};
        }
    }
    return (struct ends){shape.offset + ends.first, shape.offset + to_last + ends.last,
                         shape.offset + to_last + ends.after_last};
}

enum shape_order shape_order(struct shape shape)
{
    enum shape_order order = ORDER_ASCENDS;
    find_ends(shape, &order);
    return order;
}
