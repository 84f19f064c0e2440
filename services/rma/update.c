/* Copies, accumulates and swaps in mapped memory. */
#include "services/rma/update.h"

#include <sched.h>

enum {
    MOST_BY_ATOMICS = 2,     /* elements */
    HOLD_BYTES = 128 * 1024, /* done at one go, before others get a chance */
    STAGE_BYTES = 4096,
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

static void take_memory(const struct window *window, const struct target *target)
{
    unsigned spins = 0;
    while (atomic_exchange(&target->control->updating, true)) {
        while (atomic_load_explicit(&target->control->updating, memory_order_relaxed))
            pause_briefly(&spins);
    }
    for (int place = 0; place < window->neighbour_count; place++) {
        const struct control *other = window_neighbour(window, place)->control;
        while (atomic_load(&other->atomics_on) == target->rank + 1U)
            pause_briefly(&spins);
    }
}

static void release_memory(struct window *window, const struct target *target)
{
    atomic_store_explicit(&target->control->updating, false, memory_order_release);
    window->has_stored = true;
}

static void await_atomics(struct window *window, const struct target *target)
{
    for (unsigned spins = 0; !atomics_begin(window, target);)
        pause_briefly(&spins);
}

void atomics_apply(void *place, int64_t size, op_kernel *kernel, const void *operand, void *old)
{
    union {
        uint64_t wide;
        uint32_t narrow;
    } seen, fresh;
    if (size == 8)
        seen.wide = atomic_load((_Atomic uint64_t *)place);
    else
        seen.narrow = atomic_load((_Atomic uint32_t *)place);
    while (operand) {
        if (kernel)
            kernel(&fresh, operand, &seen, 1);
        if (atomics_swap(place, size, kernel ? &fresh : operand, &seen, &seen))
            break;
    }
    if (old)
        memory_copy(old, &seen, size == 8 ? 8 : 4);
}

/* An accumulation whose buffers are all arrays of its element. Those not in use are NULL. */
struct arrays {
    char *target;
    char *origin;
    char *result;
};

static bool find_array(struct buffer buffer, char **array)
{
    void *start = NULL;
    bool found = !buffer.type || buffer_is_contiguous(buffer, &start);
    *array = start;
    return found;
}

static char *advance(char *array, int64_t bytes)
{
    return array ? array + bytes : NULL;
}

static void accumulate_by_atomics(const struct access *access, op_kernel *kernel,
                                  struct arrays arrays)
{
    int64_t size = access->element->size;
    for (int64_t done = 0; done < access->bytes; done += size) {
        char *operand = advance(arrays.origin, done);
        char *old = advance(arrays.result, done);
        if (operand && atomics_can_add(access->op, access->element))
            atomics_add(arrays.target + done, size, operand, old);
        else
            atomics_apply(arrays.target + done, size, kernel, operand, old);
    }
}

static void accumulate_arrays(const struct access *access, op_kernel *kernel, struct arrays arrays,
                              int64_t offset, int64_t bytes)
{
    char *target = arrays.target + offset;
    if (arrays.result)
        memory_copy(arrays.result + offset, target, bytes);
    if (kernel)
        kernel(target, arrays.origin + offset, target, bytes / access->element->size);
    else if (arrays.origin)
        memory_copy(target, arrays.origin + offset, bytes);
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

static void accumulate_staged(const struct access *access, op_kernel *kernel, int64_t offset,
                              int64_t bytes)
{
    char operands[STAGE_BYTES];
    char values[STAGE_BYTES];
    if (kernel || access->result.type)
        datatype_pack(access->target.type, access->target.base, offset, values, bytes);
    if (access->result.type)
        datatype_unpack(access->result.type, access->result.base, offset, values, bytes);
    if (!access->origin.type)
        return;
    datatype_pack(access->origin.type, access->origin.base, offset, operands, bytes);
    if (kernel)
        combine_packed(access->element, kernel, operands, values, bytes);
    datatype_unpack(access->target.type, access->target.base, offset, kernel ? values : operands,
                    bytes);
}

static void accumulate(struct window *window, struct target *target, const struct access *access)
{
    int64_t size = access->element->size;
    op_kernel *kernel = op_find_kernel(access->op, access->element);
    struct arrays arrays;
    bool are_arrays = access->element->plain && find_array(access->target, &arrays.target) &&
                      find_array(access->origin, &arrays.origin) &&
                      find_array(access->result, &arrays.result);
    if (are_arrays && access->bytes <= MOST_BY_ATOMICS * size &&
        atomics_suit(arrays.target, size)) {
        await_atomics(window, target);
        accumulate_by_atomics(access, kernel, arrays);
        atomics_end(window);
        return;
    }
    /* The sizes of plain elements are powers of two. */
    int64_t most = are_arrays ? HOLD_BYTES : STAGE_BYTES / size * size;
    for (int64_t offset = 0; offset < access->bytes; offset += most) {
        int64_t bytes = min64(most, access->bytes - offset);
        take_memory(window, target);
        if (are_arrays)
            accumulate_arrays(access, kernel, arrays, offset, bytes);
        else
            accumulate_staged(access, kernel, offset, bytes);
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
        atomics_swap(place, access->bytes, fresh, expected, access->result.base);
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
