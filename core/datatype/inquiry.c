/* Questions about a datatype: its measures, how it was made, and how many basic values it holds. */
#include "core/datatype/builder.h"
#include "core/datatype/derived.h"
#include "core/p2p/status.h"

#include <inttypes.h>

int type_size(struct datatype *type, int64_t *size)
{
    *size = type->size;
    return MPI_SUCCESS;
}

int type_get_extent(struct datatype *type, int64_t *lb, int64_t *extent)
{
    *lb = type->lb;
    *extent = type->extent;
    return MPI_SUCCESS;
}

int type_get_true_extent(struct datatype *type, int64_t *lb, int64_t *extent)
{
    *lb = type->true_lb;
    *extent = type->true_extent;
    return MPI_SUCCESS;
}

int type_extent(struct datatype *type, int64_t *extent)
{
    *extent = type->extent;
    return MPI_SUCCESS;
}

int type_lb(struct datatype *type, int64_t *lb)
{
    *lb = type->lb;
    return MPI_SUCCESS;
}

int type_ub(struct datatype *type, int64_t *ub)
{
    *ub = type->lb + type->extent;
    return MPI_SUCCESS;
}

static const struct recipe *recipe_of(const struct datatype *type)
{
    static const struct recipe named = {.combiner = MPI_COMBINER_NAMED};
    return type->recipe ? type->recipe : &named;
}

static int check_not_large(const struct datatype *type)
{
    if (recipe_of(type)->large)
        return error_raise(MPI_ERR_TYPE,
                           "the datatype was made with large counts; use the _c form");
    return MPI_SUCCESS;
}

int type_get_envelope_large(struct datatype *type, int64_t *integers, int64_t *addresses,
                            int64_t *large_counts, int64_t *types, int *combiner)
{
    const struct recipe *recipe = recipe_of(type);
    *integers = recipe->lists[ARGUMENT_INTEGERS].count;
    *addresses = recipe->lists[ARGUMENT_ADDRESSES].count;
    *large_counts = recipe->lists[ARGUMENT_LARGE_COUNTS].count;
    *types = recipe->old_count;
    *combiner = recipe->combiner;
    return MPI_SUCCESS;
}

int type_get_envelope(struct datatype *type, int *integers, int *addresses, int *types,
                      int *combiner)
{
    TRY(check_not_large(type));
    const struct recipe *recipe = recipe_of(type);
    *integers = (int)recipe->lists[ARGUMENT_INTEGERS].count;
    *addresses = (int)recipe->lists[ARGUMENT_ADDRESSES].count;
    *types = (int)recipe->old_count;
    *combiner = recipe->combiner;
    return MPI_SUCCESS;
}

static int check_room(const void *array, int64_t room, int64_t needed, const char *name)
{
    if (needed > 0 && (!array || room < needed))
        return error_raise(MPI_ERR_ARG, "array_of_%s needs room for %" PRId64, name, needed);
    return MPI_SUCCESS;
}

int type_get_contents_large(struct datatype *type, int64_t max_integers, int64_t max_addresses,
                            int64_t max_large_counts, int64_t max_types, int *integers,
                            MPI_Aint *addresses, MPI_Count *large_counts, MPI_Datatype *types)
{
    const struct recipe *recipe = type->recipe;
    if (!recipe)
        return error_raise(MPI_ERR_TYPE, "a named datatype has no contents");
    int64_t integer_count = recipe->lists[ARGUMENT_INTEGERS].count;
    int64_t address_count = recipe->lists[ARGUMENT_ADDRESSES].count;
    int64_t large_count = recipe->lists[ARGUMENT_LARGE_COUNTS].count;
    TRY(check_room(integers, max_integers, integer_count, "integers"));
    TRY(check_room(addresses, max_addresses, address_count, "addresses"));
    TRY(check_room(large_counts, max_large_counts, large_count, "large_counts"));
    TRY(check_room(types, max_types, recipe->old_count, "datatypes"));

    for (int64_t i = 0; i < integer_count; i++)
        integers[i] = (int)recipe->lists[ARGUMENT_INTEGERS].values[i];
    for (int64_t i = 0; i < address_count; i++)
        addresses[i] = recipe->lists[ARGUMENT_ADDRESSES].values[i];
    for (int64_t i = 0; i < large_count; i++)
        large_counts[i] = recipe->lists[ARGUMENT_LARGE_COUNTS].values[i];
    for (int64_t i = 0; i < recipe->old_count; i++) {
        struct object *old = &recipe->olds[i].type->object;
        object_hand_out(old);
        types[i] = HANDLE_AS(MPI_Datatype, old->handle);
    }
    return MPI_SUCCESS;
}

int type_get_contents(struct datatype *type, int max_integers, int max_addresses, int max_types,
                      int *integers, MPI_Aint *addresses, MPI_Datatype *types)
{
    TRY(check_not_large(type));
    return type_get_contents_large(type, max_integers, max_addresses, 0, max_types, integers,
                                   addresses, NULL, types);
}

/* A length of a type's stream, in both units. */
enum unit {
    BYTES,
    BASIC_VALUES
};

static int64_t item_length(const struct datatype *type, enum unit unit)
{
    return unit == BYTES ? type->size : type->basic_count;
}

/* Converts a length to the other unit. Fails if it ends inside a basic value, or overflows. */
static bool convert_length(const struct datatype *type, int64_t length, enum unit from,
                           int64_t *result)
{
    enum unit to = from == BYTES ? BASIC_VALUES : BYTES;
    *result = 0;
    while (length > 0) {
        int64_t whole;
        if (type->size == 0 ||
            __builtin_mul_overflow(length / item_length(type, from), item_length(type, to),
                                   &whole) ||
            __builtin_add_overflow(*result, whole, result))
            return false;
        length %= item_length(type, from);
        const struct member *member = type->members;
        if (length == 0 || !member)
            break;
        for (; length >= member->count * item_length(member->type, from); member++) {
            length -= member->count * item_length(member->type, from);
            if (__builtin_add_overflow(*result, member->count * item_length(member->type, to),
                                       result))
                return false;
        }
        type = member->type;
    }
    return length == 0;
}

int status_get_elements(const MPI_Status *status, struct datatype *type, int64_t *count)
{
    if (!convert_length(type, status_bytes(status), BYTES, count))
        *count = MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int status_set_elements(MPI_Status *status, struct datatype *type, int64_t count)
{
    int64_t bytes = 0;
    if (count < 0 || (type->size > 0 && !convert_length(type, count, BASIC_VALUES, &bytes)))
        return error_raise(MPI_ERR_COUNT, "a status cannot hold %" PRId64 " elements", count);
    status_set_hidden(status, bytes, status_is_cancelled(status));
    return MPI_SUCCESS;
}
