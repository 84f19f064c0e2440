/* Carries out an operation on memory that this process maps, as its origin or for one.
 *
 * Single aligned elements of 4 or 8 bytes are updated with the processor's atomics. All else goes
 * through the ordinary vector loops, with the target's memory taken exclusively. The two ways
 * exclude each other as in Dekker's algorithm: each side sets its own word, fences, and reads the
 * other's. Until the first loop on a target, users of atomics leave their fence out, and that loop
 * makes up for it with membarrier(2). */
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

/* An accumulation whose buffers are arrays of one plain element. */
struct arrays {
    char *target;
    const char *origin; /* NULL for MPI_NO_OP */
    char *result;       /* may be NULL */
    int64_t count;
    int64_t element_size;
    op_kernel *kernel; /* NULL for MPI_REPLACE and MPI_NO_OP */
};

void update_arrays(struct window *window, const struct target *target, const struct arrays *arrays);

ALWAYS_INLINE void atomics_end(struct window *window)
{
    atomic_store_explicit(&window->control->atomics_on, 0, memory_order_release);
#if !defined(__x86_64__)
    window->has_stored = true; /* only there is each atomic a full fence */
#endif
}

/* Returns false, with nothing begun, while a loop runs. `is_biased` is about the library lock. */
ALWAYS_INLINE bool atomics_begin(struct window *window, const struct target *target, bool is_biased)
{
    atomic_uchar *updates = &target->control->updates;
    atomic_store_explicit(&window->control->atomics_on, target->rank + 1, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (likely(is_biased &&
               atomic_load_explicit(updates, memory_order_acquire) == UPDATES_BY_ATOMICS))
        return true;
    atomic_thread_fence(memory_order_seq_cst);
    if (likely(atomic_load(updates) != UPDATES_EXCLUSIVE))
        return true;
    atomics_end(window);
    return false;
}

ALWAYS_INLINE bool atomics_suit(const void *place, int64_t size)
{
    return likely(size == 8) ? !((uintptr_t)place & 7) : size == 4 && !((uintptr_t)place & 3);
}

/* An element's bits, to and from memory of any alignment. */
ALWAYS_INLINE uint64_t word_read(const void *from, int64_t size)
{
    uint64_t wide;
    uint32_t narrow;
    if (size == 8)
        memcpy(&wide, from, 8);
    else
        memcpy(&narrow, from, 4);
    return size == 8 ? wide : narrow;
}

ALWAYS_INLINE void word_write(void *to, int64_t size, uint64_t word)
{
    if (size == 8)
        memcpy(to, &word, 8);
    else
        memcpy(to, &(uint32_t){word}, 4);
}

/* One of C's generic atomic functions, on a place that atomics_suit accepts. */
#define ATOMICALLY(function, place, size, ...)                                                     \
    ((size) == 8 ? function((_Atomic uint64_t *)(place), ##__VA_ARGS__)                            \
                 : function((_Atomic uint32_t *)(place), ##__VA_ARGS__))

/* Returns what was there. */
ALWAYS_INLINE uint64_t atomics_swap(void *place, int64_t size, uint64_t expected, uint64_t fresh)
{
    uint32_t narrow = expected;
    if (size == 8)
        atomic_compare_exchange_strong((_Atomic uint64_t *)place, &expected, fresh);
    else
        atomic_compare_exchange_strong((_Atomic uint32_t *)place, &narrow, fresh);
    return size == 8 ? expected : narrow;
}
