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
    memcpy(to, from, bytes);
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

/* Finds an integer for the processor's atomics, and begins their use. Returns its size, or 0. */
ALWAYS_INLINE int64_t short_begin_atomics(struct window *window, MPI_Datatype datatype, int rank,
                                          MPI_Aint disp, char **place)
{
    const struct datatype *type = datatype_of(datatype);
    if (unlikely(!window || !type || type->family != FAMILY_INTEGER))
        return 0;
    if (likely(type->size == 8))
        return access_begin_atomics(window, rank, disp, 8, place) ? 8 : 0;
    return type->size == 4 && access_begin_atomics(window, rank, disp, 4, place) ? 4 : 0;
}

ALWAYS_INLINE bool short_add(const void *origin, void *result, MPI_Datatype datatype, int rank,
                             MPI_Aint disp, MPI_Op op, MPI_Win win)
{
    char *place;
    if (unlikely(op != MPI_SUM || !buffer_is_address(origin)))
        return false;
    struct window *window = short_enter_window(win);
    int64_t size = short_begin_atomics(window, datatype, rank, disp, &place);
    if (unlikely(!size))
        return false;
    atomics_add(place, size, origin, result);
    atomics_end(window);
    return short_leave();
}

ALWAYS_INLINE bool short_accumulate(const void *origin, int64_t origin_count,
                                    MPI_Datatype origin_type, int rank, MPI_Aint disp,
                                    int64_t count, MPI_Datatype type, MPI_Op op, MPI_Win win)
{
    return origin_count == 1 && count == 1 && origin_type == type &&
           short_add(origin, NULL, type, rank, disp, op, win);
}

ALWAYS_INLINE bool short_fetch_and_op(const void *origin, void *result, MPI_Datatype datatype,
                                      int rank, MPI_Aint disp, MPI_Op op, MPI_Win win)
{
    return likely(buffer_is_address(result)) &&
           short_add(origin, result, datatype, rank, disp, op, win);
}

ALWAYS_INLINE bool short_swap(const void *origin, const void *compare, void *result,
                              MPI_Datatype datatype, int rank, MPI_Aint disp, MPI_Win win)
{
    char *place;
    if (unlikely(!buffer_is_address(origin) || !buffer_is_address(compare) ||
                 !buffer_is_address(result)))
        return false;
    struct window *window = short_enter_window(win);
    int64_t size = short_begin_atomics(window, datatype, rank, disp, &place);
    if (unlikely(!size))
        return false;
    atomics_swap(place, size, origin, compare, result);
    atomics_end(window);
    return short_leave();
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
