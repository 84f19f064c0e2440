/* Copies, accumulates and swaps in mapped memory. */
#include "services/rma/update.h"

#include <sched.h>

enum {
    HOLD_BYTES = 128 * 1024, /* done at one go, before others get a chance */
    STAGE_BYTES = 4096,
    LONG_RUN_BYTES = 128, /* from which a call of the loop for each run beats packing */
    SPINS_BEFORE_YIELD = 256,
};

/* Whoever is waited for here waits for nothing, so there is no need to poll. */
static void pause_briefly(unsigned *spins)
{
    if (++*spins < SPINS_BEFORE_YIELD)
        cpu_relax();
    else
        sched_yield();
}

ALWAYS_INLINE void take_memory(const struct window *window, const struct target *target)
{
    atomic_uchar *updates = &target->control->updates;
    unsigned spins = 0;
    enum updates before;
    while ((before = atomic_exchange(updates, UPDATES_EXCLUSIVE)) == UPDATES_EXCLUSIVE) {
        while (atomic_load_explicit(updates, memory_order_relaxed) == UPDATES_EXCLUSIVE)
            pause_briefly(&spins);
    }
    if (unlikely(before == UPDATES_BY_ATOMICS) && window->is_shared)
        lock_fence_node();
    for (int place = 0; window->is_shared && place < window->neighbour_count; place++) {
        const struct control *other = window_neighbour(window, place)->control;
        while (unlikely(atomic_load(&other->atomics_on) == target->rank + 1U))
            pause_briefly(&spins);
    }
}

static void release_memory(struct window *window, const struct target *target)
{
    atomic_store_explicit(&target->control->updates, UPDATES_MIXED, memory_order_release);
    window->has_stored = true;
}

static void await_atomics(struct window *window, const struct target *target)
{
    for (unsigned spins = 0; !atomics_begin(window, target, this_thread.biased);)
        pause_briefly(&spins);
}

ALWAYS_INLINE void update_element(const struct arrays *arrays, int64_t size)
{
    uint64_t seen = ATOMICALLY(atomic_load, arrays->target, size);
    while (arrays->origin) {
        uint64_t value;
        word_write(&value, size, seen);
        if (arrays->kernel)
            arrays->kernel(&value, arrays->origin, &value, 1);
        uint64_t expected = seen;
        seen = atomics_swap(arrays->target, size, expected,
                            word_read(arrays->kernel ? (char *)&value : arrays->origin, size));
        if (seen == expected)
            break;
    }
    if (arrays->result)
        word_write(arrays->result, size, seen);
}

void update_arrays(struct window *window, const struct target *target, const struct arrays *arrays)
{
    int64_t size = arrays->element_size;
    if (arrays->count == 1 && atomics_suit(arrays->target, size)) {
        await_atomics(window, target);
        if (size == 8)
            update_element(arrays, 8);
        else
            update_element(arrays, 4);
        atomics_end(window);
        return;
    }
    for (int64_t offset = 0, left = arrays->count; left > 0;) {
        int64_t count = left * size <= HOLD_BYTES ? left : HOLD_BYTES / size;
        char *place = arrays->target + offset;
        take_memory(window, target);
        if (arrays->result)
            memory_copy(arrays->result + offset, place, count * size);
        if (arrays->kernel)
            arrays->kernel(place, arrays->origin + offset, place, count);
        else if (arrays->origin)
            memory_copy(place, arrays->origin + offset, count * size);
        release_memory(window, target);
        offset += count * size;
        left -= count;
    }
}

/* Gives NULL for a buffer that is not in use. */
static bool find_run(struct buffer buffer, void **start)
{
    *start = NULL;
    return !buffer.type || buffer_is_contiguous(buffer, start);
}

/* Packed operands, which the runs of a target use up in turn. */
struct feed {
    op_kernel *kernel;
    const char *operands;
    char *base;
    int element_shift; /* the sizes of plain elements are powers of two */
};

static bool feed_run(void *context, int64_t displacement, int64_t bytes)
{
    struct feed *feed = context;
    char *run = (char *)((uintptr_t)feed->base + displacement);
    feed->kernel(run, feed->operands, run, bytes >> feed->element_shift);
    feed->operands += bytes;
    return true;
}

static bool has_long_runs(struct buffer buffer)
{
    const struct shape *shape = &buffer.type->shape;
    return buffer.type->plain ||
           shape->size >= LONG_RUN_BYTES * (shape->layout ? shape->layout->runs : 1);
}

/* right = left op right, for packed elements. The loops want pairs with their padding. */
static void combine_packed(const struct datatype *element, op_kernel *kernel, const char *left,
                           char *right, int64_t bytes)
{
    if (element->plain) {
        kernel(right, left, right, bytes / element->size);
        return;
    }
    char lefts[2 * STAGE_BYTES];
    char rights[2 * STAGE_BYTES];
    datatype_unpack(element, lefts, 0, left, bytes);
    datatype_unpack(element, rights, 0, right, bytes);
    kernel(rights, lefts, rights, bytes / element->size);
    datatype_pack(element, rights, 0, right, bytes);
}

static void combine(const struct access *access, op_kernel *kernel, const char *operands,
                    int64_t offset, int64_t bytes)
{
    struct buffer target = access->target;
    if (!kernel) {
        datatype_unpack(target.type, target.base, offset, operands, bytes);
    } else if (access->element->plain && has_long_runs(target)) {
        struct feed feed = {kernel, operands, target.base, __builtin_ctzll(access->element->size)};
        datatype_walk(target.type, offset, bytes, feed_run, &feed);
    } else {
        char values[STAGE_BYTES];
        datatype_pack(target.type, target.base, offset, values, bytes);
        combine_packed(access->element, kernel, operands, values, bytes);
        datatype_unpack(target.type, target.base, offset, values, bytes);
    }
}

/* `run` is the origin's data if that is one run, and otherwise NULL. */
static void accumulate_part(const struct access *access, op_kernel *kernel, const char *run,
                            int64_t offset, int64_t bytes)
{
    char stage[STAGE_BYTES];
    if (access->result.type) {
        datatype_pack(access->target.type, access->target.base, offset, stage, bytes);
        datatype_unpack(access->result.type, access->result.base, offset, stage, bytes);
    }
    if (access->origin.type && !run)
        datatype_pack(access->origin.type, access->origin.base, offset, stage, bytes);
    if (access->origin.type)
        combine(access, kernel, run ? run + offset : stage, offset, bytes);
}

static void accumulate(struct window *window, struct target *target, const struct access *access)
{
    int64_t size = access->element->size;
    op_kernel *kernel = op_find_kernel(access->op, access->element);
    void *origin;
    void *place;
    void *result;
    bool origin_is_run = find_run(access->origin, &origin);
    if (access->element->plain && origin_is_run && find_run(access->target, &place) &&
        find_run(access->result, &result)) {
        update_arrays(window, target,
                      &(struct arrays){place, origin, result, access->bytes / size, size, kernel});
        return;
    }
    int64_t most = STAGE_BYTES / size * size;
    for (int64_t offset = 0; offset < access->bytes;) {
        take_memory(window, target);
        for (int64_t end = min64(offset + HOLD_BYTES, access->bytes); offset < end; offset += most)
            accumulate_part(access, kernel, origin_is_run ? origin : NULL, offset,
                            min64(most, access->bytes - offset));
        release_memory(window, target);
    }
}

static void swap(struct window *window, struct target *target, const struct access *access)
{
    void *place = access->target.base;
    const char *fresh = access->origin.base;
    const char *expected = fresh + access->bytes;
    if (atomics_suit(place, access->bytes)) {
        await_atomics(window, target);
        int64_t size = access->bytes;
        word_write(access->result.base, size,
                   atomics_swap(place, size, word_read(expected, size), word_read(fresh, size)));
        atomics_end(window);
        return;
    }
    take_memory(window, target);
    memmove(access->result.base, place, access->bytes);
    if (memcmp(place, expected, access->bytes) == 0)
        memcpy(place, fresh, access->bytes);
    release_memory(window, target);
}

void update_apply(struct window *window, struct target *target, const struct access *access)
{
    switch (access->kind) {
    case ACCESS_PUT:
        buffer_copy(access->target, access->origin, access->bytes);
        window->has_stored = true;
        break;
    case ACCESS_GET:
        buffer_copy(access->result, access->target, access->bytes);
        break;
    case ACCESS_ACCUMULATE:
        accumulate(window, target, access);
        break;
    case ACCESS_SWAP:
        swap(window, target, access);
        break;
    }
}
