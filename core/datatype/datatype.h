/* Datatypes as the rest of the library sees them. A buffer's data is a stream of bytes in type-map
 * order, and every operation here can start and stop at any byte of it. */
#pragma once

#include "core/base/error.h"
#include "core/datatype/layout.h"
#include "core/datatype/op_loops.h"
#include "core/objects/object.h"

/* The groups of predefined types by which the standard says what can be reduced. */
enum type_family {
    FAMILY_NONE,
    FAMILY_INTEGER,
    FAMILY_REAL,
    FAMILY_COMPLEX,
    FAMILY_LOGICAL,
    FAMILY_BYTE,
    FAMILY_PAIR,
};

/* One step of a type signature. */
struct member {
    struct datatype *type;
    int64_t count;
};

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

    struct shape shape; /* where the bytes of one item lie */
    int alignment;
    bool marked_lb; /* the bound was set explicitly, and so sticks in types made from this */
    bool marked_ub;

    /* The signature. A basic type has no members. They live as long as `recipe` does. */
    struct member *members;
    int64_t member_count;
    int64_t basic_count;   /* basic values in one item */
    int64_t external_size; /* bytes of one item in external32 */

    struct recipe *recipe; /* the constructor's arguments; NULL for a named type */
    enum type_family family;
    enum number number;
};

struct buffer {
    void *base;
    int64_t count;
    struct datatype *type;
};

/* MPI_BYTE, MPI_INT and MPI_INT64_T, for the library's own messages. */
extern HIDDEN struct datatype *datatype_byte, *datatype_int, *datatype_int64;

/* NULL if the handle is not valid. */
ALWAYS_INLINE struct datatype *datatype_of(MPI_Datatype handle)
{
    return handle_find(OBJECT_DATATYPE, HANDLE_BITS(handle));
}

void datatypes_set_up(void);
void datatypes_tear_down(void);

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

/* Visits, in stream order, the longest runs that hold `bytes` of the stream from `offset` on.
 * Displacements count from the buffer's address. Returns false if the visitor stopped the walk. */
bool datatype_walk(const struct datatype *type, int64_t offset, int64_t bytes, run_visitor *visit,
                   void *context);

/* Copies the first `bytes` of one buffer's stream into another's. */
void buffer_copy(struct buffer to, struct buffer from, int64_t bytes);

/* Whether it is neither null nor MPI_IN_PLACE. */
ALWAYS_INLINE bool buffer_is_address(const void *base)
{
    return (intptr_t)base > 2;
}

int buffer_check_slowly(const void *base, int64_t count, const struct datatype *type,
                        const char *parameter);

/* Refuses a negative count, a type that is NULL or uncommitted, a size that overflows,
 * MPI_IN_PLACE, and a null address that cannot be MPI_BOTTOM. `parameter` names the buffer in the
 * message. */
ALWAYS_INLINE int buffer_check(const void *base, int64_t count, const struct datatype *type,
                               const char *parameter)
{
    int64_t bytes;
    if (likely(type && type->committed && count >= 0 &&
               (buffer_is_address(base) || (!base && count == 0)) &&
               !__builtin_mul_overflow(count, type->size, &bytes)))
        return MPI_SUCCESS;
    return buffer_check_slowly(base, count, type, parameter);
}
