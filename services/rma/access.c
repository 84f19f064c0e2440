/* Checks an operation of any form, and chooses its way: mapped memory, RDMA or packets. */
#include "services/rma/access.h"

#include "services/rma/packets.h"
#include "services/rma/passive.h"
#include "services/rma/rdma.h"

#include <inttypes.h>

enum {
    LARGEST_SWAP = 16
};

/* Where an operation goes, as the user gave it. */
struct destination {
    struct window *window;
    int rank;
    int64_t disp;
};

static int finish(struct request **request)
{
    if (request)
        *request = &request_finished;
    return MPI_SUCCESS;
}

/* The bounds of a buffer's data, from `offset` on. Returns false if they overflow. */
static bool find_bounds(struct buffer buffer, int64_t offset, int64_t *low, int64_t *high)
{
    const struct datatype *type = buffer.type;
    int64_t to_last;
    return !__builtin_mul_overflow(buffer.count - 1, type->extent, &to_last) &&
           !__builtin_add_overflow(offset, type->true_lb, &offset) &&
           !__builtin_add_overflow(offset, min64(to_last, 0), low) &&
           !__builtin_add_overflow(offset, max64(to_last, 0), high) &&
           !__builtin_add_overflow(*high, type->true_extent, high);
}

/* Only its owner knows what a dynamic window holds. */
static int locate(const struct window *window, const struct target *target, int64_t disp,
                  struct access *access)
{
    int64_t offset;
    int64_t low;
    int64_t high;
    bool is_dynamic = window->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    if (disp < 0 && !is_dynamic)
        return error_raise(MPI_ERR_DISP, "target_disp is %" PRId64 "; it must not be negative",
                           disp);
    if (access->bytes == 0)
        return MPI_SUCCESS;
    if (__builtin_mul_overflow(disp, (int64_t)target->disp_unit, &offset) ||
        !find_bounds(access->target, offset, &low, &high))
        return error_raise(MPI_ERR_RMA_RANGE, "the target buffer lies beyond any window");
    if (!is_dynamic && (low < 0 || high > target->size))
        return error_raise(MPI_ERR_RMA_RANGE,
                           "the target buffer takes bytes %" PRId64 " to %" PRId64
                           ", but the window of rank %d has %" PRId64,
                           low, high - 1, target->rank, target->size);
    access->target.base = (void *)((uintptr_t)target->memory + offset);
    return MPI_SUCCESS;
}

/* Another thread may free a datatype while this one waits. */
static void for_each_type(const struct access *access, void (*act)(struct object *object))
{
    act(&access->target.type->object);
    if (access->origin.type)
        act(&access->origin.type->object);
    if (access->result.type)
        act(&access->result.type->object);
}

static int issue(struct destination to, struct access *access, struct request **request)
{
    struct window *window = to.window;
    struct target *target;
    if (to.rank == MPI_PROC_NULL)
        return finish(request);
    TRY(window_find_target(window, to.rank, &target));
    if (!target->is_open)
        TRY(epoch_check_access(window, target));
    TRY(locate(window, target, to.disp, access));
    finish(request);
    if (access->bytes == 0)
        return MPI_SUCCESS;
    if (target->is_mapped) {
        passive_open_on_demand(window, target);
        update_apply(window, target, access);
        return MPI_SUCCESS;
    }
    for_each_type(access, object_retain);
    passive_open_on_demand(window, target);
    if (!rdma_try(window, target, access, request))
        packets_issue(window, target, access, request);
    for_each_type(access, object_release);
    return MPI_SUCCESS;
}

static int measure_target(struct buffer target, int64_t *bytes)
{
    if (__builtin_mul_overflow(target.count, target.type->size, bytes))
        return error_raise(MPI_ERR_COUNT, "target_count is too large: %" PRId64, target.count);
    return MPI_SUCCESS;
}

static int check_fit(struct destination to, int64_t bytes, const char *from, int64_t room,
                     const char *into)
{
    if (bytes > room && to.rank != MPI_PROC_NULL)
        return error_raise(MPI_ERR_TRUNCATE,
                           "the %s buffer has %" PRId64 " bytes, the %s buffer holds %" PRId64,
                           from, bytes, into, room);
    return MPI_SUCCESS;
}

/* These two set how many bytes move. */
static int check_writing(struct destination to, struct access *access)
{
    int64_t room;
    TRY(measure_target(access->target, &room));
    access->bytes = buffer_bytes(access->origin);
    return check_fit(to, access->bytes, "origin", room, "target");
}

static int check_reading(struct destination to, struct access *access, const char *into)
{
    TRY(measure_target(access->target, &access->bytes));
    return check_fit(to, access->bytes, "target", buffer_bytes(access->result), into);
}

int access_rput(const void *origin, int64_t origin_count, struct datatype *origin_type, int rank,
                int64_t disp, int64_t count, struct datatype *type, struct window *window,
                struct request **request)
{
    struct destination to = {window, rank, disp};
    struct access access = {.kind = ACCESS_PUT,
                            .origin = {(void *)origin, origin_count, origin_type},
                            .target = {NULL, count, type},
                            .element = datatype_byte};
    TRY(check_writing(to, &access));
    return issue(to, &access, request);
}

int access_rget(void *origin, int64_t origin_count, struct datatype *origin_type, int rank,
                int64_t disp, int64_t count, struct datatype *type, struct window *window,
                struct request **request)
{
    struct destination to = {window, rank, disp};
    struct access access = {.kind = ACCESS_GET,
                            .result = {origin, origin_count, origin_type},
                            .target = {NULL, count, type},
                            .element = datatype_byte};
    TRY(check_reading(to, &access, "origin"));
    return issue(to, &access, request);
}

static int check_same_element(const struct access *access, struct buffer other, const char *name)
{
    const struct datatype *element = other.type ? other.type->element : access->element;
    if (element && element->number == access->element->number)
        return MPI_SUCCESS;
    return error_raise(MPI_ERR_TYPE, "the target is made of %s, but the %s buffer is not",
                       access->element->object.name, name);
}

/* MPI_REPLACE and MPI_NO_OP need no arithmetic, so they take any types of equal size. */
static int issue_accumulation(struct destination to, struct access *access,
                              struct request **request)
{
    struct datatype *type = access->target.type;
    if (access->bytes > 0 || op_is_user(access->op))
        TRY(op_check_accumulate(access->op, type));
    access->kind = ACCESS_ACCUMULATE;
    access->element = type->element ? type->element : datatype_byte;
    if (access->bytes > 0 && access->op->operation < OPERATION_REPLACE) {
        TRY(check_same_element(access, access->origin, "origin"));
        TRY(check_same_element(access, access->result, "result"));
    }
    if (access->bytes > 0 && access->bytes != access->element->size &&
        access->bytes % access->element->size)
        return error_raise(MPI_ERR_TYPE, "the origin buffer ends inside an element of the target");
    return issue(to, access, request);
}

/* Arrays of one predefined type in mapped memory need few of the checks. */
ALWAYS_INLINE bool try_arrays(struct destination to, const void *origin, void *result,
                              int64_t count, const struct datatype *type, const struct op *op)
{
    struct arrays arrays = {NULL, origin, result, count, type->size, op_find_kernel(op, type)};
    if (!type->plain || (!arrays.kernel && (type != type->element || op_is_user(op) ||
                                            op->operation < OPERATION_REPLACE)))
        return false;
    if (!access_find(to.window, to.rank, to.disp, count * type->size, &arrays.target))
        return false;
    update_arrays(to.window, &to.window->targets[to.rank], &arrays);
    return true;
}

int access_raccumulate(const void *origin, int64_t origin_count, struct datatype *origin_type,
                       int rank, int64_t disp, int64_t count, struct datatype *type, struct op *op,
                       struct window *window, struct request **request)
{
    struct destination to = {window, rank, disp};
    if (op->operation == OPERATION_NO_OP)
        return error_raise(MPI_ERR_OP, "MPI_NO_OP is only for calls that fetch");
    if (origin_count == count && origin_type == type &&
        try_arrays(to, origin, NULL, count, type, op))
        return finish(request);
    struct access access = {.origin = {(void *)origin, origin_count, origin_type},
                            .target = {NULL, count, type},
                            .op = op};
    TRY(check_writing(to, &access));
    return issue_accumulation(to, &access, request);
}

int access_rget_accumulate(const void *origin, int64_t origin_count, struct datatype *origin_type,
                           void *result, int64_t result_count, struct datatype *result_type,
                           int rank, int64_t disp, int64_t count, struct datatype *type,
                           struct op *op, struct window *window, struct request **request)
{
    struct destination to = {window, rank, disp};
    struct access access = {
        .result = {result, result_count, result_type}, .target = {NULL, count, type}, .op = op};
    bool writes = op->operation != OPERATION_NO_OP;
    if (writes)
        TRY(buffer_check(origin, origin_count, origin_type, "origin_addr"));
    if (result_count == count && result_type == type &&
        (!writes || (origin_count == count && origin_type == type)) &&
        try_arrays(to, writes ? origin : NULL, result, count, type, op))
        return finish(request);
    TRY(check_reading(to, &access, "result"));
    if (writes) {
        int64_t fetched = access.bytes;
        access.origin = (struct buffer){(void *)origin, origin_count, origin_type};
        TRY(check_writing(to, &access));
        TRY(check_fit(to, fetched, "target", access.bytes, "origin"));
    }
    return issue_accumulation(to, &access, request);
}

int access_fetch_and_op(const void *origin, void *result, struct datatype *type, int rank,
                        int64_t disp, struct op *op, struct window *window)
{
    if (!type->element || type->size != type->element->size)
        return error_raise(MPI_ERR_TYPE, "datatype must be a predefined one");
    if (rank != MPI_PROC_NULL)
        TRY(buffer_check(result, 1, type, "result_addr"));
    int64_t count = rank != MPI_PROC_NULL;
    return access_rget_accumulate(origin, count, type, result, count, type, rank, disp, count, type,
                                  op, window, NULL);
}

int access_swap(const void *origin, const void *compare, void *result, struct datatype *type,
                int rank, int64_t disp, struct window *window)
{
    if (type->family != FAMILY_INTEGER && type->family != FAMILY_LOGICAL &&
        type->family != FAMILY_BYTE)
        return error_raise(MPI_ERR_TYPE,
                           "datatype must be a predefined integer, logical or byte type");
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    TRY(buffer_check(origin, 1, type, "origin_addr"));
    TRY(buffer_check(compare, 1, type, "compare_addr"));
    TRY(buffer_check(result, 1, type, "result_addr"));
    char operands[2 * LARGEST_SWAP];
    memcpy(operands, origin, type->size);
    memcpy(operands + type->size, compare, type->size);
    struct access access = {.kind = ACCESS_SWAP,
                            .origin = {operands, 2, type},
                            .result = {result, 1, type},
                            .target = {NULL, 1, type},
                            .bytes = type->size,
                            .element = type->element};
    return issue((struct destination){window, rank, disp}, &access, NULL);
}
