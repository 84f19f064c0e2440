/* Carries out an operation on memory that this process maps, as its origin or for one.
 *
 * A few aligned elements of 4 or 8 bytes are updated with the processor's atomics. All else goes
 * through the ordinary vector loops, with the target's `updating` flag held. The two ways exclude
 * each other as in Dekker's algorithm: each side sets its own word and then reads the other's. So
 * users of atomics share no word but the element, and never wait for each other. */
#pragma once

#include "core/base/memory.h"
#include "core/datatype/op.h"
#include "services/rma/window.h"

enum access_kind {
    ACCESS_PUT,
    ACCESS_GET,
    ACCESS_ACCUMULATE,
    ACCESS_SWAP, /* `origin` holds the new value and then the one to compare with */
};

/* One checked operation. A buffer that it does not use has no type. */
struct access {
    enum access_kind kind;
    struct buffer origin;
    struct buffer result;
    struct buffer target; /* its base is an offset into the window, until that is mapped */
    int64_t bytes;
    struct op *op;
    struct datatype *element; /* the unit that is never split */
};

void update_apply(struct window *window, struct target *target, const struct access *access);

ALWAYS_INLINE void atomics_end(struct window *window)
{
    atomic_store_explicit(&window->control->atomics_on, 0, memory_order_release);
#if !defined(__x86_64__)
    window->has_stored = true; /* only there is each atomic a full fence */
#endif
}

/* Returns false, with nothing begun, while somebody holds the target's `updating`. */
ALWAYS_INLINE bool atomics_begin(struct window *window, const struct target *target)
{
    atomic_exchange(&window->control->atomics_on, target->rank + 1);
    if (likely(!atomic_load(&target->control->updating)))
        return true;
    atomics_end(window);
    return false;
}

/* These take elements of 4 or 8 bytes. Only `place` has to be aligned, and `old` may be NULL. */
#define ATOMICS_FOR(word, suffix)                                                                  \
    ALWAYS_INLINE void atomics_add_##suffix(void *place, const void *operand, void *old)           \
    {                                                                                              \
        word value;                                                                                \
        memcpy(&value, operand, sizeof value);                                                     \
        value = atomic_fetch_add((_Atomic(word) *)place, value);                                   \
        if (old)                                                                                   \
            memcpy(old, &value, sizeof value);                                                     \
    }                                                                                              \
    ALWAYS_INLINE bool atomics_swap_##suffix(void *place, const void *fresh, const void *expected, \
                                             void *old)                                            \
    {                                                                                              \
        word seen;                                                                                 \
        word value;                                                                                \
        memcpy(&seen, expected, sizeof seen);                                                      \
        memcpy(&value, fresh, sizeof value);                                                       \
        bool swapped = atomic_compare_exchange_strong((_Atomic(word) *)place, &seen, value);       \
        memcpy(old, &seen, sizeof seen);                                                           \
        return swapped;                                                                            \
    }

ATOMICS_FOR(uint32_t, 4)
ATOMICS_FOR(uint64_t, 8)

ALWAYS_INLINE bool atomics_suit(const void *place, int64_t size)
{
    return likely(size == 8) ? !((uintptr_t)place & 7) : size == 4 && !((uintptr_t)place & 3);
}

ALWAYS_INLINE bool atomics_can_add(const struct op *op, const struct datatype *type)
{
    return op->operation == OPERATION_SUM && !op_is_user(op) && type->family == FAMILY_INTEGER;
}

ALWAYS_INLINE void atomics_add(void *place, int64_t size, const void *operand, void *old)
{
    if (likely(size == 8))
        atomics_add_8(place, operand, old);
    else
        atomics_add_4(place, operand, old);
}

ALWAYS_INLINE bool atomics_swap(void *place, int64_t size, const void *fresh, const void *expected,
                                void *old)
{
    return likely(size == 8) ? atomics_swap_8(place, fresh, expected, old)
                             : atomics_swap_4(place, fresh, expected, old);
}

/* Applies any operator to one element, between atomics_begin and atomics_end. `kernel` is NULL for
 * MPI_REPLACE, and `operand` for MPI_NO_OP. */
void atomics_apply(void *place, int64_t size, op_kernel *kernel, const void *operand, void *old);
