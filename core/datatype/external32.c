/* Walks a type's signature, and converts its stream through a small staging buffer. */
#include "core/datatype/external32.h"

#include <endian.h>
#include <string.h>

_Static_assert(BYTE_ORDER == LITTLE_ENDIAN, "the conversions reverse bytes");

enum {
    STAGE_BYTES = 8192
};

struct conversion {
    struct buffer buffer;
    bool encoding;
    unsigned char *external;
    const struct datatype *misfit; /* the type of a value that did not fit */
    int64_t offset;                /* of the stage in the stream */
    int64_t used;
    int64_t limit; /* of the bytes that decoding stores */
    unsigned char stage[STAGE_BYTES];
};

ALWAYS_INLINE void reverse_each(unsigned char *to, const unsigned char *from, int64_t count,
                                size_t size)
{
    for (int64_t i = 0; i < count; i++, to += size, from += size) {
        uint64_t word = 0;
        memcpy(&word, from, size);
        word = __builtin_bswap64(word) >> (64 - 8 * size);
        memcpy(to, &word, size);
    }
}

static void reverse(unsigned char *to, const unsigned char *from, int64_t count, int64_t size)
{
    if (size == 8) {
        reverse_each(to, from, count, 8);
    } else if (size == 4) {
        reverse_each(to, from, count, 4);
    } else {
        for (int64_t at = 0; at < count * size; at += size)
            for (int64_t i = 0; i < size; i++)
                to[at + i] = from[at + size - 1 - i];
    }
}

static void convert_long_double(bool encoding, unsigned char *native, unsigned char *external)
{
    long double value = 0;
    quad portable;
    if (encoding) {
        memcpy(&value, native, sizeof value);
        portable = value;
        reverse(external, (unsigned char *)&portable, 1, sizeof portable);
    } else {
        reverse((unsigned char *)&portable, external, 1, sizeof portable);
        memset(&value, 0, sizeof value);
        value = (long double)portable;
        memcpy(native, &value, sizeof value);
    }
}

/* For integers that are narrower outside. Returns whether the value fits. */
static bool convert_narrow(bool encoding, const struct datatype *type, unsigned char *native,
                           unsigned char *external)
{
    int64_t kept = type->external_size;
    reverse(encoding ? external : native, encoding ? native : external, 1, kept);
    unsigned char extension = type->number < NUMBER_UINT8 && external[0] & 0x80 ? 0xff : 0;
    for (int64_t i = kept; i < type->size; i++) {
        if (encoding && native[i] != extension)
            return false;
        native[i] = extension;
    }
    return true;
}

static void convert_staged(struct conversion *conversion, const struct datatype *type,
                           int64_t count)
{
    unsigned char *native = conversion->stage + conversion->used;
    unsigned char *external = conversion->external;
    bool encoding = conversion->encoding;
    int64_t parts = type->family == FAMILY_COMPLEX ? 2 : 1;
    int64_t size = type->size / parts;
    if (type->number == NUMBER_LONG_DOUBLE || type->number == NUMBER_LONG_DOUBLE_COMPLEX) {
        for (int64_t i = 0; i < count * parts; i++)
            convert_long_double(encoding, native + i * size, external + i * size);
    } else if (type->external_size < type->size) {
        for (int64_t i = 0; i < count; i++)
            if (!convert_narrow(encoding, type, native + i * size,
                                external + i * type->external_size))
                conversion->misfit = type;
    } else {
        reverse(encoding ? external : native, encoding ? native : external, count * parts, size);
    }
    conversion->used += count * type->size;
    conversion->external += count * type->external_size;
}

/* Moves the stage on to the first byte that has not been converted. */
static void advance_stage(struct conversion *conversion)
{
    struct buffer buffer = conversion->buffer;
    if (conversion->offset < conversion->limit)
        datatype_unpack(buffer.type, buffer.base, conversion->offset, conversion->stage,
                        min64(conversion->used, conversion->limit - conversion->offset));
    conversion->offset += conversion->used;
    conversion->used = 0;
    if (conversion->encoding)
        datatype_pack(buffer.type, buffer.base, conversion->offset, conversion->stage,
                      min64(STAGE_BYTES, buffer_bytes(buffer) - conversion->offset));
}

static void convert(struct conversion *conversion, const struct datatype *type, int64_t count)
{
    if (type->size == 0 || count == 0)
        return;
    if (type->element && type->element != type) {
        convert(conversion, type->element, count * (type->size / type->element->size));
        return;
    }
    for (int64_t item = 0; type->members && item < count; item++)
        for (int64_t i = 0; i < type->member_count; i++)
            convert(conversion, type->members[i].type, type->members[i].count);
    while (!type->members && count > 0) {
        if (STAGE_BYTES - conversion->used < type->size)
            advance_stage(conversion);
        int64_t part = min64(count, (STAGE_BYTES - conversion->used) / type->size);
        convert_staged(conversion, type, part);
        count -= part;
    }
}

int external32_encode(struct buffer buffer, void *external)
{
    struct conversion conversion = {.buffer = buffer, .encoding = true, .external = external};
    advance_stage(&conversion);
    convert(&conversion, buffer.type, buffer.count);
    if (conversion.misfit)
        return error_raise(MPI_ERR_CONVERSION,
                           "a value of %s does not fit the %d bytes of external32",
                           conversion.misfit->object.name, (int)conversion.misfit->external_size);
    return MPI_SUCCESS;
}

void external32_decode(struct buffer buffer, const void *external)
{
    external32_decode_prefix(buffer, external, buffer_bytes(buffer));
}

void external32_decode_prefix(struct buffer buffer, const void *external, int64_t bytes)
{
    struct conversion conversion = {
        .buffer = buffer, .external = (unsigned char *)external, .limit = bytes};
    convert(&conversion, buffer.type, buffer.count);
    advance_stage(&conversion);
}
