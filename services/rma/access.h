/* The bodies of MPI_Put, MPI_Get and the accumulations. `request` is NULL but for the forms that
 * return one. bindings/short_rma.h takes the commonest cases first. */
#pragma once

#include "services/rma/update.h"

int access_rput(const void *origin, int64_t origin_count, struct datatype *origin_type, int rank,
                int64_t disp, int64_t count, struct datatype *type, struct window *window,
                struct request **request);
int access_rget(void *origin, int64_t origin_count, struct datatype *origin_type, int rank,
                int64_t disp, int64_t count, struct datatype *type, struct window *window,
                struct request **request);
int access_raccumulate(const void *origin, int64_t origin_count, struct datatype *origin_type,
                       int rank, int64_t disp, int64_t count, struct datatype *type, struct op *op,
                       struct window *window, struct request **request);
int access_rget_accumulate(const void *origin, int64_t origin_count, struct datatype *origin_type,
                           void *result, int64_t result_count, struct datatype *result_type,
                           int rank, int64_t disp, int64_t count, struct datatype *type,
                           struct op *op, struct window *window, struct request **request);
int access_fetch_and_op(const void *origin, void *result, struct datatype *type, int rank,
                        int64_t disp, struct op *op, struct window *window);
int access_swap(const void *origin, const void *compare, void *result, struct datatype *type,
                int rank, int64_t disp, struct window *window);

#define access_put(...) access_rput(__VA_ARGS__, NULL)
#define access_get(...) access_rget(__VA_ARGS__, NULL)
#define access_accumulate(...) access_raccumulate(__VA_ARGS__, NULL)
#define access_get_accumulate(...) access_rget_accumulate(__VA_ARGS__, NULL)

/* Finds bytes that are mapped, inside the window and open to access. */
ALWAYS_INLINE bool access_find(const struct window *window, int rank, int64_t disp, int64_t bytes,
                               char **place)
{
    if (unlikely((unsigned)rank >= (unsigned)window->size))
        return false;
    const struct target *target = &window->targets[(unsigned)rank];
    int64_t offset;
    if (unlikely(disp < 0 || __builtin_mul_overflow(disp, (int64_t)target->disp_unit, &offset) ||
                 (uint64_t)offset + (uint64_t)bytes >= target->reach))
        return false;
    *place = target->memory + offset;
    return true;
}
