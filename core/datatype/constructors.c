/* The datatype constructors that take blocks, and the life of a derived type. */
#include "core/datatype/builder.h"
#include "core/datatype/derived.h"
#include "core/objects/attribute.h"

#include <inttypes.h>

static struct recipe *recipe_of(int combiner, bool large, struct datatype *old)
{
    struct recipe *recipe = recipe_new(combiner, large, 1);
    recipe->olds->type = old;
    return recipe;
}

static int check_length(int64_t length)
{
    if (length < 0)
        return error_raise(MPI_ERR_ARG, "the block length is negative (%" PRId64 ")", length);
    return MPI_SUCCESS;
}

static int check_lengths(struct counts lengths, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (counts_at(lengths, i) < 0)
            return error_raise(MPI_ERR_ARG,
                               "the length of block %" PRId64 " is negative (%" PRId64 ")", i,
                               counts_at(lengths, i));
    return MPI_SUCCESS;
}

int type_contiguous(int64_t count, struct datatype *old, struct datatype **type, bool large)
{
    struct builder builder = {0};
    builder_add(&builder, old, 0, count, 1, 0);
    struct recipe *recipe = recipe_of(MPI_COMBINER_CONTIGUOUS, large, old);
    recipe_add_one(recipe, ARGUMENT_INTEGERS, count);
    return builder_finish(&builder, recipe, type);
}

static bool counts_in_bytes(int combiner)
{
    return combiner == MPI_COMBINER_HVECTOR || combiner == MPI_COMBINER_HINDEXED ||
           combiner == MPI_COMBINER_HINDEXED_BLOCK;
}

static enum argument_list list_for_displacements(int combiner)
{
    return counts_in_bytes(combiner) ? ARGUMENT_ADDRESSES : ARGUMENT_INTEGERS;
}

static int64_t in_bytes(struct builder *builder, int combiner, const struct datatype *old,
                        int64_t displacement)
{
    return builder_multiply(builder, displacement, counts_in_bytes(combiner) ? 1 : old->extent);
}

static int strided(int combiner, int64_t count, int64_t length, int64_t stride,
                   struct datatype *old, struct datatype **type, bool large)
{
    TRY(check_length(length));
    struct builder builder = {0};
    builder_add(&builder, old, 0, length, count, in_bytes(&builder, combiner, old, stride));
    struct recipe *recipe = recipe_of(combiner, large, old);
    recipe_add(recipe, ARGUMENT_INTEGERS, (struct counts){(int64_t[]){count, length}, true}, 2);
    recipe_add_one(recipe, list_for_displacements(combiner), stride);
    return builder_finish(&builder, recipe, type);
}

int type_vector(int64_t count, int64_t length, int64_t stride, struct datatype *old,
                struct datatype **type, bool large)
{
    return strided(MPI_COMBINER_VECTOR, count, length, stride, old, type, large);
}

int type_hvector(int64_t count, int64_t length, int64_t stride, struct datatype *old,
                 struct datatype **type, bool large)
{
    return strided(MPI_COMBINER_HVECTOR, count, length, stride, old, type, large);
}

int type_indexed(int combiner, int64_t count, struct counts lengths, struct counts displacements,
                 struct datatype *old, struct datatype **type, bool large)
{
    TRY(check_lengths(lengths, count));
    struct builder builder = {0};
    for (int64_t i = 0; i < count; i++)
        builder_add(&builder, old, in_bytes(&builder, combiner, old, counts_at(displacements, i)),
                    counts_at(lengths, i), 1, 0);
    struct recipe *recipe = recipe_of(combiner, large, old);
    recipe_add_one(recipe, ARGUMENT_INTEGERS, count);
    recipe_add(recipe, ARGUMENT_INTEGERS, lengths, count);
    recipe_add(recipe, list_for_displacements(combiner), displacements, count);
    return builder_finish(&builder, recipe, type);
}

int type_indexed_block(int combiner, int64_t count, int64_t length, struct counts displacements,
                       struct datatype *old, struct datatype **type, bool large)
{
    TRY(check_length(length));
    struct builder builder = {0};
    for (int64_t i = 0; i < count; i++)
        builder_add(&builder, old, in_bytes(&builder, combiner, old, counts_at(displacements, i)),
                    length, 1, 0);
    struct recipe *recipe = recipe_of(combiner, large, old);
    recipe_add(recipe, ARGUMENT_INTEGERS, (struct counts){(int64_t[]){count, length}, true}, 2);
    recipe_add(recipe, list_for_displacements(combiner), displacements, count);
    return builder_finish(&builder, recipe, type);
}

int type_struct(int64_t count, struct counts lengths, struct counts displacements,
                const MPI_Datatype *olds, struct datatype **type, bool large)
{
    TRY(check_lengths(lengths, count));
    for (int64_t i = 0; i < count; i++)
        if (!datatype_of(olds[i]))
            return handle_error(OBJECT_DATATYPE, HANDLE_BITS(olds[i]), "one of array_of_types");
    struct builder builder = {0};
    struct recipe *recipe = recipe_new(MPI_COMBINER_STRUCT, large, count);
    for (int64_t i = 0; i < count; i++) {
        struct member member = {datatype_of(olds[i]), counts_at(lengths, i)};
        builder_add(&builder, member.type, counts_at(displacements, i), member.count, 1, 0);
        recipe->olds[i] = member;
    }
    builder_align(&builder);
    recipe_add_one(recipe, ARGUMENT_INTEGERS, count);
    recipe_add(recipe, ARGUMENT_INTEGERS, lengths, count);
    recipe_add(recipe, ARGUMENT_ADDRESSES, displacements, count);
    return builder_finish(&builder, recipe, type);
}

int type_resized(struct datatype *old, int64_t lb, int64_t extent, struct datatype **type,
                 bool large)
{
    struct builder builder = {0};
    builder_add(&builder, old, 0, 1, 1, 0);
    builder_set_bounds(&builder, lb, extent);
    struct recipe *recipe = recipe_of(MPI_COMBINER_RESIZED, large, old);
    recipe_add(recipe, ARGUMENT_ADDRESSES, (struct counts){(int64_t[]){lb, extent}, true}, 2);
    return builder_finish(&builder, recipe, type);
}

int type_dup(struct datatype *old, struct datatype **type)
{
    struct builder builder = {0};
    builder_add(&builder, old, 0, 1, 1, 0);
    TRY(builder_finish(&builder, recipe_of(MPI_COMBINER_DUP, false, old), type));
    if (old->committed)
        type_commit(type);
    int error = attributes_copy(&old->object, &(*type)->object);
    if (error) {
        object_take_back(&(*type)->object);
        *type = NULL;
    }
    return error;
}

/* The layout is complete from the start, so there is next to nothing left to do. */
int type_commit(struct datatype **type)
{
    (*type)->committed = true;
    (*type)->plain = shape_is_plain((*type)->shape, (*type)->extent);
    return MPI_SUCCESS;
}

int type_free(struct datatype **type)
{
    struct object *object = &(*type)->object;
    if (object->predefined)
        return error_raise(MPI_ERR_TYPE, "a predefined datatype cannot be freed");
    if (object->holders == 1)
        TRY(attributes_delete_all(object));
    object_take_back(object);
    *type = NULL;
    return MPI_SUCCESS;
}
