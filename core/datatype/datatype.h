/* Datatypes as the rest of the library sees them. A buffer's data is a stream of bytes in type-map
 * order, and every operation here can start and stop at any byte of it. */
#pragma once

#include "core/base/error.h"
#include "core/objects/object.h"

struct datatype {
    struct object object;
    int64_t size;
    bool committed;
    /* Committed, and any count of it is one run of bytes that starts at the buffer's address. */
    bool plain;
    int64_t lb;
    int64_t extent;
    int64_t true_lb;
    int64_t true_extent;
    /* The predefined type that all of it is made of, or NULL if there are several. */
    struct datatype *element;
};

struct buffer {
    void *base;
    int64_t count;
    struct datatype *type;
};

/* MPI_BYTE, MPI_INT and MPI_INT64_T, for the library's own messages. */
extern HIDDEN struct datatype *datatype_byte, *datatype_int, *datatype_int64;

void datatypes_start(void);
void datatypes_finish(void);

static inline struct buffer buffer_of_bytes(const void *base, int64_t bytes)
{
    return (struct buffer){(void *)base, bytes, datatype_byte};
}

static inline int64_t buffer_bytes(struct buffer buffer)
{
    return buffer.count * buffer.type->size;
}

/* Whether the data is one run of bytes, and where that starts. */
bool buffer_is_contiguous(struct buffer buffer, void **start);

/* Copy `bytes` of the stream, from `offset` on, to or from packed memory. */
void datatype_pack(const struct datatype *type, const void *base, int64_t offset, void *packed,
                   int64_t bytes);
void datatype_unpack(const struct datatype *type, void *base, int64_t offset, const void *packed,
                     int64_t bytes);

/* Copies the first `bytes` of one buffer's stream into another's. */
void buffer_copy(struct buffer to, struct buffer from, int64_t bytes);

int buffer_check_slowly(const void *base, int64_t count, const struct datatype *type,
                        const char *parameter);

/* Refuses a negative count, a type that is NULL or uncommitted, a size that overflows,
 * MPI_IN_PLACE, and a null address that cannot be MPI_BOTTOM. `parameter` names the buffer in the
 * message. */
ALWAYS_INLINE int buffer_check(const void *base, int64_t count, const struct datatype *type,
                               const char *parameter)
{
    bool is_address = (intptr_t)base > 2;
    int64_t bytes;
    if (likely(type && type->committed && count >= 0 && (is_address || (!base && count == 0)) &&
               !__builtin_mul_overflow(count, type->size, &bytes)))
        return MPI_SUCCESS;
    return buffer_check_slowly(base, count, type, parameter);
}
