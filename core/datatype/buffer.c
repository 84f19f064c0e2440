/* Buffers of any datatype: checks and copies. */
#include "core/base/memory.h"
#include "core/datatype/datatype.h"

#include <inttypes.h>

enum {
    STAGE_BYTES = 8192,
    FIRST_MAPPED_ADDRESS = 4096,
};

bool buffer_is_contiguous(struct buffer buffer, void **start)
{
    const struct datatype *type = buffer.type;
    *start = (void *)((uintptr_t)buffer.base + type->shape.offset);
    return buffer.count == 0 || type->size == 0 ||
           (!type->shape.layout && (buffer.count == 1 || type->extent == type->size));
}

void datatype_pack(const struct datatype *type, const void *base, int64_t offset, void *packed,
                   int64_t bytes)
{
    shape_pack(&type->shape, type->extent, base, offset, packed, bytes);
}

void datatype_unpack(const struct datatype *type, void *base, int64_t offset, const void *packed,
                     int64_t bytes)
{
    shape_unpack(&type->shape, type->extent, base, offset, packed, bytes);
}

bool datatype_walk(const struct datatype *type, int64_t offset, int64_t bytes, run_visitor *visit,
                   void *context)
{
    return shape_walk(&type->shape, type->extent, offset, bytes, visit, context);
}

void buffer_copy(struct buffer to, struct buffer from, int64_t bytes)
{
    if (to.base == from.base && to.type == from.type)
        return;
    void *run;
    if (to.type->plain && from.type->plain) {
        memory_copy(to.base, from.base, bytes);
    } else if (buffer_is_contiguous(to, &run)) {
        datatype_pack(from.type, from.base, 0, run, bytes);
    } else if (buffer_is_contiguous(from, &run)) {
        datatype_unpack(to.type, to.base, 0, run, bytes);
    } else {
        char stage[STAGE_BYTES];
        for (int64_t offset = 0; offset < bytes; offset += STAGE_BYTES) {
            int64_t part = min64(STAGE_BYTES, bytes - offset);
            datatype_pack(from.type, from.base, offset, stage, part);
            datatype_unpack(to.type, to.base, offset, stage, part);
        }
    }
}

int buffer_check_slowly(const void *base, int64_t count, const struct datatype *type,
                        const char *parameter)
{
    int64_t bytes;
    if (count < 0)
        return error_raise(MPI_ERR_COUNT, "the count for %s is negative (%" PRId64 ")", parameter,
                           count);
    if (!type)
        return error_raise(MPI_ERR_TYPE,
                           "the datatype for %s is MPI_DATATYPE_NULL, freed or not a datatype",
                           parameter);
    if (!type->committed)
        return error_raise(MPI_ERR_TYPE, "the datatype for %s has not been committed", parameter);
    if (__builtin_mul_overflow(count, type->size, &bytes))
        return error_raise(MPI_ERR_COUNT, "%s is too large: %" PRId64 " items of %" PRId64 " bytes",
                           parameter, count, type->size);
    if (base == MPI_IN_PLACE && bytes > 0)
        return error_raise(MPI_ERR_BUFFER, "%s cannot be MPI_IN_PLACE here", parameter);
    if (!base && bytes > 0 && type->true_lb < FIRST_MAPPED_ADDRESS)
        return error_raise(MPI_ERR_BUFFER, "%s is a null pointer", parameter);
    return MPI_SUCCESS;
}
