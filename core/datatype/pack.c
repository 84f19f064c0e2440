/* Packing into, and unpacking from, a buffer of the user's. */
#include "core/datatype/pack.h"

#include "core/datatype/external32.h"

#include <inttypes.h>
#include <string.h>

static int check_room(const void *packed, int64_t size, int64_t position, int64_t bytes)
{
    if (size < 0 || position < 0)
        return error_raise(MPI_ERR_ARG, "the packed buffer's %s is negative",
                           size < 0 ? "size" : "position");
    if (bytes > 0 && !packed)
        return error_raise(MPI_ERR_ARG, "the packed buffer is a null pointer");
    if (bytes > 0 && bytes > size - position)
        return error_raise(MPI_ERR_TRUNCATE,
                           "the data takes %" PRId64 " bytes from position %" PRId64
                           ", but the packed buffer has %" PRId64,
                           bytes, position, size);
    return MPI_SUCCESS;
}

static void *at(const void *packed, int64_t position)
{
    return (void *)((uintptr_t)packed + position);
}

static int total_size(int64_t count, int64_t item_size, int64_t *size)
{
    if (__builtin_mul_overflow(count, item_size, size))
        return error_raise(MPI_ERR_COUNT, "the packed size does not fit in 64 bits");
    return MPI_SUCCESS;
}

int pack_native(const void *inbuf, int64_t count, struct datatype *type, void *outbuf,
                int64_t outsize, int64_t *position, UNUSED struct comm *comm)
{
    int64_t bytes = count * type->size;
    TRY(check_room(outbuf, outsize, *position, bytes));
    datatype_pack(type, inbuf, 0, at(outbuf, *position), bytes);
    *position += bytes;
    return MPI_SUCCESS;
}

int unpack_native(const void *inbuf, int64_t insize, int64_t *position, void *outbuf, int64_t count,
                  struct datatype *type, UNUSED struct comm *comm)
{
    int64_t bytes = count * type->size;
    TRY(check_room(inbuf, insize, *position, bytes));
    datatype_unpack(type, outbuf, 0, at(inbuf, *position), bytes);
    *position += bytes;
    return MPI_SUCCESS;
}

int pack_native_size(int64_t count, struct datatype *type, UNUSED struct comm *comm, int64_t *size)
{
    return total_size(count, type->size, size);
}

int pack_external_size(const char *datarep, int64_t count, struct datatype *type, int64_t *size)
{
    if (strcmp(datarep, "external32") != 0)
        return error_raise(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"%s\", not \"external32\"",
                           datarep);
    return total_size(count, type->external_size, size);
}

int pack_external(const char *datarep, const void *inbuf, int64_t count, struct datatype *type,
                  void *outbuf, int64_t outsize, int64_t *position)
{
    int64_t bytes;
    TRY(pack_external_size(datarep, count, type, &bytes));
    TRY(check_room(outbuf, outsize, *position, bytes));
    TRY(external32_encode((struct buffer){(void *)inbuf, count, type}, at(outbuf, *position)));
    *position += bytes;
    return MPI_SUCCESS;
}

int unpack_external(const char *datarep, const void *inbuf, int64_t insize, int64_t *position,
                    void *outbuf, int64_t count, struct datatype *type)
{
    int64_t bytes;
    TRY(pack_external_size(datarep, count, type, &bytes));
    TRY(check_room(inbuf, insize, *position, bytes));
    external32_decode((struct buffer){outbuf, count, type}, at(inbuf, *position));
    *position += bytes;
    return MPI_SUCCESS;
}
