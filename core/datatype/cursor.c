/* The cursor: goes through any byte range of a layout's stream, to pack it, unpack it or report its
 * runs. It finds its place by division and binary search, so it keeps no state between calls.
 * Addresses are integers, because with MPI_BOTTOM they start from null. */
#include "core/base/memory.h"
#include "core/datatype/layout.h"

enum action {
    PACK,
    UNPACK,
    VISIT
};

enum {
    FEW_RUNS = 16,     /* items with no more than this are copied one run at a time, over a tile */
    TILE_BYTES = 8192, /* of memory, so that a tile stays in the first-level cache */
};

struct cursor {
    enum action action;
    uintptr_t packed;

    run_visitor *visit;
    void *context;
    bool stopped;
    uintptr_t run_start; /* a run is held back until it is known that the next does not join it */
    int64_t run_bytes;
};

/* Copies from `width` to twice as many bytes in two moves, or exactly `width` in one. */
ALWAYS_INLINE void copy_by_width(uintptr_t to, uintptr_t from, size_t bytes, size_t width)
{
    memcpy((void *)to, (const void *)from, width);
    if (!__builtin_constant_p(bytes) || bytes != width)
        memcpy((void *)(to + bytes - width), (const void *)(from + bytes - width), width);
}

/* Runs LOOP(bytes, width) with the constant width that suits a size. Width 0 means memcpy. */
#define FOR_BLOCK_SIZE(bytes, LOOP)                                                                \
    do {                                                                                           \
        if ((bytes) == 8)                                                                          \
            LOOP(8, 8);                                                                            \
        else if ((bytes) == 4)                                                                     \
            LOOP(4, 4);                                                                            \
        else if ((bytes) == 16)                                                                    \
            LOOP(16, 16);                                                                          \
        else if ((bytes) > 128)                                                                    \
            LOOP(bytes, 0);                                                                        \
        else if ((bytes) > 64)                                                                     \
            LOOP(bytes, 64);                                                                       \
        else if ((bytes) > 32)                                                                     \
            LOOP(bytes, 32);                                                                       \
        else if ((bytes) > 16)                                                                     \
            LOOP(bytes, 16);                                                                       \
        else if ((bytes) > 8)                                                                      \
            LOOP(bytes, 8);                                                                        \
        else if ((bytes) > 4)                                                                      \
            LOOP(bytes, 4);                                                                        \
        else if ((bytes) > 1)                                                                      \
            LOOP(bytes, 2);                                                                        \
        else                                                                                       \
            LOOP(1, 1);                                                                            \
    } while (0)

ALWAYS_INLINE void copy_block(uintptr_t to, uintptr_t from, size_t bytes, size_t width)
{
    if (width)
        copy_by_width(to, from, bytes, width);
    else
        memory_copy_many((void *)to, (const void *)from, bytes);
}

ALWAYS_INLINE void copy_run(uintptr_t to, uintptr_t from, int64_t bytes)
{
#define LOOP(size, width) copy_block(to, from, size, width)
    FOR_BLOCK_SIZE(bytes, LOOP);
#undef LOOP
}

ALWAYS_INLINE void strided_loop(uintptr_t to, int64_t to_stride, uintptr_t from,
                                int64_t from_stride, int64_t count, size_t bytes, size_t width)
{
    for (; width && width <= 16 && count >= 4; count -= 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            copy_block(to + i * to_stride, from + i * from_stride, bytes, width);
        to += 4 * (uintptr_t)to_stride;
        from += 4 * (uintptr_t)from_stride;
    }
    for (; count > 0; count--, to += to_stride, from += from_stride)
        copy_block(to, from, bytes, width);
}

/* Gathers small blocks into 16-byte stores: stores, not loads, limit a strided copy. */
ALWAYS_INLINE int64_t gather_loop(uintptr_t to, uintptr_t from, int64_t stride, int64_t count,
                                  size_t bytes)
{
    typedef uint64_t two_words __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint32_t four_words __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint64_t word64 __attribute__((aligned(1), may_alias));
    typedef uint32_t word32 __attribute__((aligned(1), may_alias));
    int64_t done = 0;
#pragma GCC unroll 2
    for (; done + 4 <= count; done += 4, to += 4 * bytes, from += 4 * (uintptr_t)stride) {
#define AT(type, i) (*(const type *)(from + (i)*stride))
        if (bytes == 8) {
            ((two_words *)to)[0] = (two_words){AT(word64, 0), AT(word64, 1)};
            ((two_words *)to)[1] = (two_words){AT(word64, 2), AT(word64, 3)};
        } else {
            *(four_words *)to =
                (four_words){AT(word32, 0), AT(word32, 1), AT(word32, 2), AT(word32, 3)};
        }
#undef AT
    }
    return done;
}

static void copy_strided(uintptr_t to, int64_t to_stride, uintptr_t from, int64_t from_stride,
                         int64_t count, int64_t bytes)
{
    int64_t done = 0;
    if (to_stride == 8 && bytes == 8)
        done = gather_loop(to, from, from_stride, count, 8);
    else if (to_stride == 4 && bytes == 4)
        done = gather_loop(to, from, from_stride, count, 4);
    to += done * to_stride;
    from += done * from_stride;
#define LOOP(size, width) strided_loop(to, to_stride, from, from_stride, count - done, size, width)
    FOR_BLOCK_SIZE(bytes, LOOP);
#undef LOOP
}

ALWAYS_INLINE void listed_loop(bool pack, uintptr_t packed, uintptr_t memory,
                               const int64_t *offsets, int64_t count, size_t bytes, size_t width)
{
    for (int64_t i = 0; pack && i < count; i++)
        copy_block(packed + i * bytes, memory + offsets[i], bytes, width);
    for (int64_t i = 0; !pack && i < count; i++)
        copy_block(memory + offsets[i], packed + i * bytes, bytes, width);
}

static void copy_listed(bool pack, uintptr_t packed, uintptr_t memory, const int64_t *offsets,
                        int64_t count, int64_t bytes)
{
#define LOOP(size, width) listed_loop(pack, packed, memory, offsets, count, size, width)
    FOR_BLOCK_SIZE(bytes, LOOP);
#undef LOOP
}

static void copy_ragged(bool pack, uintptr_t packed, uintptr_t memory, const int64_t *offsets,
                        const int64_t *starts, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t bytes = starts[i + 1] - starts[i];
        uintptr_t run = memory + offsets[i];
        copy_run(pack ? packed : run, pack ? run : packed, bytes);
        packed += bytes;
    }
}

/* Copies `count` items, taking the same run of all of them before the next run. */
static void copy_across(bool pack, struct shape item, uintptr_t memory, int64_t stride,
                        uintptr_t packed, int64_t packed_stride, int64_t count)
{
    memory += item.offset;
    if (!item.layout && pack)
        copy_strided(packed, packed_stride, memory, stride, count, item.size);
    else if (!item.layout)
        copy_strided(memory, stride, packed, packed_stride, count, item.size);
    for (int64_t i = 0; item.layout && i < item.layout->count; i++) {
        struct shape entry = layout_entry(item.layout, i);
        copy_across(pack, entry, memory, stride, packed, packed_stride, count);
        packed += entry.size;
    }
}

static void copy_in_tiles(bool pack, struct shape item, uintptr_t memory, int64_t stride,
                          uintptr_t packed, int64_t count)
{
    int64_t footprint = max64(item.size, stride < 0 ? -stride : stride);
    int64_t tile = item.layout ? max64(TILE_BYTES / footprint, 8) : count;
    for (int64_t done = 0; done < count; done += tile)
        copy_across(pack, item, memory + done * stride, stride, packed + done * item.size,
                    item.size, min64(tile, count - done));
}

/* Copies whole entries if a tight loop exists for them. */
static bool copy_entries(struct cursor *cursor, const struct layout *layout, uintptr_t memory,
                         int64_t first, int64_t count)
{
    bool pack = cursor->action == PACK;
    struct shape item = layout->item;
    if (layout->starts) {
        if (layout->layouts)
            return false;
        const int64_t *starts = layout->starts + first;
        copy_ragged(pack, cursor->packed, memory, layout->offsets + first, starts, count);
        cursor->packed += starts[count] - starts[0];
        return true;
    }
    if (layout->offsets) {
        if (item.layout)
            return false;
        copy_listed(pack, cursor->packed, memory, layout->offsets + first, count, item.size);
    } else {
        if (item.layout && (item.layout->runs > FEW_RUNS || item.layout->runs > count))
            return false;
        copy_in_tiles(pack, item, memory + first * layout->stride, layout->stride, cursor->packed,
                      count);
    }
    cursor->packed += count * item.size;
    return true;
}

static void flush_run(struct cursor *cursor)
{
    if (cursor->run_bytes && !cursor->stopped)
        cursor->stopped =
            !cursor->visit(cursor->context, (int64_t)cursor->run_start, cursor->run_bytes);
}

static void take_run(struct cursor *cursor, uintptr_t memory, int64_t bytes)
{
    if (cursor->action != VISIT) {
        bool pack = cursor->action == PACK;
        copy_run(pack ? cursor->packed : memory, pack ? memory : cursor->packed, bytes);
        cursor->packed += bytes;
    } else if (cursor->run_start + cursor->run_bytes == memory) {
        cursor->run_bytes += bytes;
    } else {
        flush_run(cursor);
        cursor->run_start = memory;
        cursor->run_bytes = bytes;
    }
}

static void take_range(struct cursor *cursor, struct shape shape, uintptr_t memory, int64_t from,
                       int64_t to);

static void take_entries(struct cursor *cursor, const struct layout *layout, uintptr_t memory,
                         int64_t first, int64_t end)
{
    if (cursor->action != VISIT && copy_entries(cursor, layout, memory, first, end - first))
        return;
    for (int64_t i = first; i < end && !cursor->stopped; i++) {
        struct shape entry = layout_entry(layout, i);
        take_range(cursor, entry, memory, 0, entry.size);
    }
}

/* The rest of the first entry, the whole ones, and the start of the last. */
static void take_range(struct cursor *cursor, struct shape shape, uintptr_t memory, int64_t from,
                       int64_t to)
{
    const struct layout *layout = shape.layout;
    memory += shape.offset;
    if (!layout) {
        take_run(cursor, memory + from, to - from);
        return;
    }
    int64_t first = from == 0 ? 0 : layout_entry_at(layout, from);
    int64_t last = to == shape.size ? layout->count : layout_entry_at(layout, to);
    int64_t start = layout_entry_start(layout, first);
    if (from > start) {
        struct shape entry = layout_entry(layout, first++);
        take_range(cursor, entry, memory, from - start, min64(to - start, entry.size));
    }
    if (first < last)
        take_entries(cursor, layout, memory, first, last);
    if (first <= last && to > layout_entry_start(layout, last))
        take_range(cursor, layout_entry(layout, last), memory, 0,
                   to - layout_entry_start(layout, last));
}

static void take_stream(struct cursor *cursor, const struct shape *item, int64_t extent,
                        uintptr_t base, int64_t offset, int64_t bytes)
{
    if (bytes == 0)
        return;
    if (offset + bytes <= item->size || (!item->layout && extent == item->size)) {
        take_range(cursor, *item, base, offset, offset + bytes);
        return;
    }
    struct layout endless = {
        .count = INT64_MAX, .stride = extent, .item = {0, item->size, item->layout}};
    take_range(cursor, (struct shape){item->offset, -1, &endless}, base, offset, offset + bytes);
}

void shape_pack(const struct shape *item, int64_t extent, const void *base, int64_t offset,
                void *packed, int64_t bytes)
{
    struct cursor cursor = {.action = PACK, .packed = (uintptr_t)packed};
    take_stream(&cursor, item, extent, (uintptr_t)base, offset, bytes);
}

void shape_unpack(const struct shape *item, int64_t extent, void *base, int64_t offset,
                  const void *packed, int64_t bytes)
{
    struct cursor cursor = {.action = UNPACK, .packed = (uintptr_t)packed};
    take_stream(&cursor, item, extent, (uintptr_t)base, offset, bytes);
}

bool shape_walk(const struct shape *item, int64_t extent, int64_t offset, int64_t bytes,
                run_visitor *visit, void *context)
{
    struct cursor cursor = {.action = VISIT, .visit = visit, .context = context};
    take_stream(&cursor, item, extent, 0, offset, bytes);
    flush_run(&cursor);
    return !cursor.stopped;
}
