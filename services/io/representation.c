/* The built-in and registered data representations. */
#include "services/io/representation.h"

#include "core/base/lock.h"
#include "core/base/memory.h"
#include "core/datatype/derived.h"
#include "core/datatype/external32.h"
#include "services/lifecycle.h"

#include <limits.h>

static const struct representation built_in[] = {
    {.name = "native", .kind = REPRESENTATION_NATIVE},
    {.name = "internal", .kind = REPRESENTATION_NATIVE},
    {.name = "external32", .kind = REPRESENTATION_EXTERNAL32},
};

static struct representation *registered;

static const struct representation *lookup(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(built_in); i++)
        if (strcasecmp(name, built_in[i].name) == 0)
            return &built_in[i];
    const struct representation *found = registered;
    while (found && strcmp(name, found->name) != 0)
        found = found->next;
    return found;
}

int representation_find(const char *name, const struct representation **representation)
{
    *representation = lookup(name);
    if (!*representation)
        return error_raise(MPI_ERR_UNSUPPORTED_DATAREP,
                           "the representation \"%s\" is not native, internal, external32 or a "
                           "registered one",
                           name);
    return MPI_SUCCESS;
}

static void forget_registered(void)
{
    while (registered) {
        struct representation *next = registered->next;
        free(registered);
        registered = next;
    }
}

static int enter(const char *name, struct converter reader, struct converter writer,
                 MPI_Datarep_extent_function *extent, void *extra_state)
{
    TRY(objects_check_available());
    size_t length = strlen(name);
    if (length == 0 || length >= MPI_MAX_DATAREP_STRING)
        return error_raise(MPI_ERR_ARG, "datarep must have 1 to %d characters",
                           MPI_MAX_DATAREP_STRING - 1);
    if (!extent)
        return error_raise(MPI_ERR_ARG, "dtype_file_extent_fn is a null pointer");
    if (lookup(name))
        return error_raise(MPI_ERR_DUP_DATAREP, "the representation \"%s\" exists already", name);
    if (!registered)
        runtime_at_end(forget_registered);
    struct representation entry = {
        registered, "", REPRESENTATION_REGISTERED, reader, writer, extent, extra_state};
    memcpy(entry.name, name, length + 1);
    registered = memory_duplicate(&entry, sizeof entry);
    return MPI_SUCCESS;
}

int representation_register(const char *name, MPI_Datarep_conversion_function *reader,
                            MPI_Datarep_conversion_function *writer,
                            MPI_Datarep_extent_function *extent, void *extra_state)
{
    return enter(name, (struct converter){reader, NULL}, (struct converter){writer, NULL}, extent,
                 extra_state);
}

int representation_register_large(const char *name, MPI_Datarep_conversion_function_c *reader,
                                  MPI_Datarep_conversion_function_c *writer,
                                  MPI_Datarep_extent_function *extent, void *extra_state)
{
    return enter(name, (struct converter){NULL, reader}, (struct converter){NULL, writer}, extent,
                 extra_state);
}

bool representation_converts(const struct representation *representation, bool writing)
{
    struct converter converter = writing ? representation->writer : representation->reader;
    return representation->kind == REPRESENTATION_EXTERNAL32 || converter.function ||
           converter.large_function;
}

static int ask_extent(const struct representation *representation, struct datatype *type,
                      int64_t *bytes)
{
    MPI_Aint extent = 0;
    MPI_Datatype handle = HANDLE_AS(MPI_Datatype, type->object.handle);
    lock_release();
    int failure = representation->extent(handle, &extent, representation->extra_state);
    lock_acquire();
    if (failure || extent <= 0)
        return error_raise(!failure && extent == MPI_UNDEFINED ? MPI_ERR_VALUE_TOO_LARGE
                                                               : MPI_ERR_CONVERSION,
                           "the extent function of \"%s\" gave no extent", representation->name);
    *bytes = extent;
    return MPI_SUCCESS;
}

int representation_size(const struct representation *representation, struct datatype *type,
                        int64_t *bytes)
{
    *bytes = representation->kind == REPRESENTATION_EXTERNAL32 ? type->external_size : type->size;
    if (representation->kind != REPRESENTATION_REGISTERED || type->size == 0)
        return MPI_SUCCESS;
    if (!type->members)
        return ask_extent(representation, type, bytes);
    *bytes = 0;
    for (int64_t i = 0; i < type->member_count; i++) {
        int64_t each;
        TRY(representation_size(representation, type->members[i].type, &each));
        *bytes += type->members[i].count * each;
    }
    return MPI_SUCCESS;
}

static int substitute_bytes(const void *representation, struct datatype *type,
                            struct datatype **substitute)
{
    int64_t bytes;
    TRY(representation_size(representation, type, &bytes));
    return type_contiguous(bytes, datatype_byte, substitute, false);
}

int representation_layout(const struct representation *representation, struct datatype *type,
                          struct datatype **layout)
{
    if (representation->kind == REPRESENTATION_NATIVE) {
        *layout = type;
        object_retain(&type->object);
        return MPI_SUCCESS;
    }
    TRY(type_rebuild(type, substitute_bytes, representation, layout));
    object_retain(&(*layout)->object);
    object_take_back(&(*layout)->object);
    return MPI_SUCCESS;
}

/* Adds up to `count` items, and then part of one more, for as long as `*file_bytes` lasts. */
static int add_to_prefix(const struct representation *representation, struct datatype *type,
                         int64_t count, int64_t *file_bytes, struct prefix *prefix)
{
    int64_t each;
    TRY(representation_size(representation, type, &each));
    int64_t whole = each ? min64(count, *file_bytes / each) : count;
    prefix->values += whole * type->basic_count;
    prefix->memory_bytes += whole * type->size;
    *file_bytes -= whole * each;
    if (whole == count)
        return MPI_SUCCESS;
    for (int64_t i = 0; i < type->member_count && *file_bytes != 0; i++)
        TRY(add_to_prefix(representation, type->members[i].type, type->members[i].count, file_bytes,
                          prefix));
    *file_bytes = 0;
    return MPI_SUCCESS;
}

int representation_measure(const struct representation *representation, struct datatype *type,
                           int64_t file_bytes, struct prefix *prefix)
{
    *prefix = (struct prefix){0};
    return add_to_prefix(representation, type, INT64_MAX, &file_bytes, prefix);
}

static int call_converter(const struct representation *representation, struct converter converter,
                          struct buffer buffer, int64_t position, int64_t values, void *converted)
{
    if (converter.function && values > INT_MAX)
        return error_raise(MPI_ERR_VALUE_TOO_LARGE,
                           "one item has too many values for the functions of \"%s\"; use "
                           "MPI_Register_datarep_c",
                           representation->name);
    /* The program may have freed the type since it started a nonblocking access. */
    object_hand_out(&buffer.type->object);
    MPI_Datatype type = HANDLE_AS(MPI_Datatype, buffer.type->object.handle);
    void *state = representation->extra_state;
    lock_release();
    int failure =
        converter.function
            ? converter.function(buffer.base, type, (int)values, converted, position, state)
            : converter.large_function(buffer.base, type, values, converted, position, state);
    lock_acquire();
    object_take_back(&buffer.type->object);
    if (failure)
        return error_raise(MPI_ERR_CONVERSION, "a conversion function of \"%s\" returned %d",
                           representation->name, failure);
    return MPI_SUCCESS;
}

int representation_convert(const struct representation *representation, bool writing,
                           struct buffer buffer, int64_t first, struct prefix prefix,
                           void *converted)
{
    if (prefix.values == 0)
        return MPI_SUCCESS;
    if (representation->kind == REPRESENTATION_REGISTERED)
        return call_converter(representation,
                              writing ? representation->writer : representation->reader, buffer,
                              first * buffer.type->basic_count, prefix.values, converted);
    buffer.base = (void *)((uintptr_t)buffer.base + first * buffer.type->extent);
    buffer.count = (prefix.memory_bytes - 1) / buffer.type->size + 1;
    if (writing)
        return external32_encode(buffer, converted);
    external32_decode_prefix(buffer, converted, prefix.memory_bytes);
    return MPI_SUCCESS;
}
