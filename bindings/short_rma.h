/* The short ways of one-sided calls: plain data in a window that this process maps. They keep to
 * the rules of short_way.h. */
#pragma once

#include "bindings/short_way.h"
#include "services/rma/access.h"
#include "services/rma/passive.h"

ALWAYS_INLINE struct window *short_enter_window(MPI_Win win)
{
    return likely(lock_try_bias()) ? handle_find(OBJECT_WIN, HANDLE_BITS(win)) : NULL;
}

/* Apart, so that the call costs small copies no stack frame. */
static NOINLINE UNUSED void short_copy_many(void *to, const void *from, int64_t bytes)
{
    memory_copy_many(to, from, bytes);
    short_leave();
}

ALWAYS_INLINE bool short_copy(bool puts, void *origin, int64_t origin_count,
                              MPI_Datatype origin_type, int rank, MPI_Aint disp, int64_t count,
                              MPI_Datatype type, MPI_Win win)
{
    int64_t bytes;
    char *place;
    if (unlikely(origin_type != type || origin_count != count))
        return false;
    struct window *window = short_enter_window(win);
    if (unlikely(!window || !buffer_is_address(origin) ||
                 !short_measure(origin, origin_count, origin_type, &bytes) ||
                 !access_find(window, rank, disp, bytes, &place)))
        return false;
    if (puts)
        window->has_stored = true;
    if (unlikely(bytes > MEMORY_FEW_BYTES)) {
        short_copy_many(puts ? place : origin, puts ? origin : place, bytes);
        return true;
    }
    memory_copy_few(puts ? place : origin, puts ? origin : place, bytes);
    return short_leave();
}

#define short_put(origin, ...) short_copy(true, (void *)(origin), __VA_ARGS__)
#define short_get(...) short_copy(false, __VA_ARGS__)

ALWAYS_INLINE bool short_copy_done(bool copied, MPI_Request *request)
{
    if (likely(copied))
        *request = HANDLE_AS(MPI_Request, request_finished.handle);
    return copied;
}

#define short_rput(origin, n, origin_type, rank, disp, count, type, win, request)                  \
    (request &&                                                                                    \
     short_copy_done(short_put(origin, n, origin_type, rank, disp, count, type, win), request))
#define short_rget(origin, n, origin_type, rank, disp, count, type, win, request)                  \
    (request &&                                                                                    \
     short_copy_done(short_get(origin, n, origin_type, rank, disp, count, type, win), request))

/* What one instruction, or a short loop of them, can do to an element. */
enum short_update {
    SHORT_ADD,
    SHORT_ADD_DOUBLE,
    SHORT_REPLACE,
    SHORT_FETCH,
    SHORT_SWAP,
};

ALWAYS_INLINE uint64_t short_add_double(void *place, const void *operand)
{
    double addend;
    memcpy(&addend, operand, sizeof addend);
    for (uint64_t seen = atomic_load((_Atomic uint64_t *)place);;) {
        double sum;
        memcpy(&sum, &seen, sizeof sum);
        sum = addend + sum;
        if (atomic_compare_exchange_weak((_Atomic uint64_t *)place, &seen, word_read(&sum, 8)))
            return seen;
    }
}

ALWAYS_INLINE bool short_update_word(enum short_update update, int64_t size, const void *origin,
                                     const void *compare, void *result, int rank, MPI_Aint disp,
                                     struct window *window)
{
    char *place;
    if (unlikely(!access_find(window, rank, disp, size, &place) || !atomics_suit(place, size) ||
                 !atomics_begin(window, &window->targets[(unsigned)rank], true)))
        return false;
    uint64_t old;
    if (update == SHORT_ADD)
        old = ATOMICALLY(atomic_fetch_add, place, size, word_read(origin, size));
    else if (update == SHORT_ADD_DOUBLE)
        old = short_add_double(place, origin);
    else if (update == SHORT_REPLACE)
        old = ATOMICALLY(atomic_exchange, place, size, word_read(origin, size));
    else if (update == SHORT_FETCH)
        old = ATOMICALLY(atomic_load, place, size);
    else
        old = atomics_swap(place, size, word_read(compare, size), word_read(origin, size));
    atomics_end(window);
    if (result)
        word_write(result, size, old);
    return short_leave();
}

ALWAYS_INLINE bool short_update(enum short_update update, const void *origin, const void *compare,
                                void *result, MPI_Datatype datatype, int rank, MPI_Aint disp,
                                MPI_Win win)
{
    if (unlikely(update != SHORT_FETCH && !buffer_is_address(origin)))
        return false;
    struct window *window = short_enter_window(win);
    if (unlikely(!window))
        return false;
    if (update == SHORT_ADD_DOUBLE)
        return short_update_word(update, 8, origin, compare, result, rank, disp, window);
    const struct datatype *type = datatype_of(datatype);
    bool takes_reals = update == SHORT_REPLACE || update == SHORT_FETCH;
    if (unlikely(!type ||
                 !(type->family == FAMILY_INTEGER || (takes_reals && type->family == FAMILY_REAL))))
        return false;
    if (likely(type->size == 8))
        return short_update_word(update, 8, origin, compare, result, rank, disp, window);
    return type->size == 4 &&
           short_update_word(update, 4, origin, compare, result, rank, disp, window);
}

ALWAYS_INLINE bool short_operate(const void *origin, void *result, MPI_Datatype type, int rank,
                                 MPI_Aint disp, MPI_Op op, MPI_Win win)
{
    if (likely(op == MPI_SUM && type != MPI_DOUBLE))
        return short_update(SHORT_ADD, origin, NULL, result, type, rank, disp, win);
    if (op == MPI_SUM)
        return short_update(SHORT_ADD_DOUBLE, origin, NULL, result, type, rank, disp, win);
    if (op == MPI_REPLACE)
        return short_update(SHORT_REPLACE, origin, NULL, result, type, rank, disp, win);
    return op == MPI_NO_OP && result &&
           short_update(SHORT_FETCH, origin, NULL, result, type, rank, disp, win);
}

ALWAYS_INLINE bool short_accumulate(const void *origin, int64_t origin_count,
                                    MPI_Datatype origin_type, int rank, MPI_Aint disp,
                                    int64_t count, MPI_Datatype type, MPI_Op op, MPI_Win win)
{
    return origin_count == 1 && count == 1 && origin_type == type &&
           short_operate(origin, NULL, type, rank, disp, op, win);
}

ALWAYS_INLINE bool short_fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank,
                                      MPI_Aint disp, MPI_Op op, MPI_Win win)
{
    return likely(buffer_is_address(result)) &&
           short_operate(origin, result, type, rank, disp, op, win);
}

ALWAYS_INLINE bool short_swap(const void *origin, const void *compare, void *result,
                              MPI_Datatype type, int rank, MPI_Aint disp, MPI_Win win)
{
    return likely(buffer_is_address(compare) && buffer_is_address(result)) &&
           short_update(SHORT_SWAP, origin, compare, result, type, rank, disp, win);
}

ALWAYS_INLINE bool short_flush_to(enum flush_depth depth, int rank, MPI_Win win)
{
    struct window *window = short_enter_window(win);
    if (unlikely(!window || (unsigned)rank >= (unsigned)window->size ||
                 !window->targets[(unsigned)rank].flushes_directly || epoch_poll_is_due(window)))
        return false;
    if (depth == FLUSH_REMOTE)
        epoch_complete_mapped(window);
    else
        atomic_thread_fence(memory_order_acquire);
    return short_leave();
}

#define short_flush(...) short_flush_to(FLUSH_REMOTE, __VA_ARGS__)
#define short_flush_local(...) short_flush_to(FLUSH_LOCAL, __VA_ARGS__)
