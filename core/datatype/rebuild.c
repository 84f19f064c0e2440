/* Calls a derived type's constructors again, with other types in place of the predefined ones. */
#include "core/base/memory.h"
#include "core/datatype/builder.h"
#include "core/datatype/derived.h"

/* Reads a recipe's arguments back in the order in which its constructor added them. */
struct reader {
    const struct recipe *recipe;
    int64_t used[ARGUMENT_LISTS];
};

static const int64_t *take_from(struct reader *reader, enum argument_list list, int64_t count)
{
    reader->used[list] += count;
    return reader->recipe->lists[list].values + reader->used[list] - count;
}

static struct counts take(struct reader *reader, enum argument_list list, int64_t count)
{
    list = reader->recipe->large ? ARGUMENT_LARGE_COUNTS : list;
    return (struct counts){take_from(reader, list, count), true};
}

static int64_t take_one(struct reader *reader, enum argument_list list)
{
    return counts_at(take(reader, list, 1), 0);
}

static int take_integer(struct reader *reader)
{
    return (int)*take_from(reader, ARGUMENT_INTEGERS, 1);
}

static int rebuild_subarray(struct reader *reader, struct datatype *old, struct datatype **type)
{
    int ndims = take_integer(reader);
    struct counts sizes = take(reader, ARGUMENT_INTEGERS, ndims);
    struct counts subsizes = take(reader, ARGUMENT_INTEGERS, ndims);
    struct counts starts = take(reader, ARGUMENT_INTEGERS, ndims);
    return type_subarray(ndims, sizes, subsizes, starts, take_integer(reader), old, type, true);
}

static int rebuild_darray(struct reader *reader, struct datatype *old, struct datatype **type)
{
    int size = take_integer(reader);
    int rank = take_integer(reader);
    int ndims = take_integer(reader);
    struct counts gsizes = take(reader, ARGUMENT_INTEGERS, ndims);
    int *distribs = memory_zeroed(ndims, 3 * sizeof(int));
    int *dargs = distribs + ndims;
    for (int i = 0; i < 3 * ndims; i++)
        distribs[i] = take_integer(reader);
    int error = type_darray(size, rank, ndims, gsizes, distribs, dargs, dargs + ndims,
                            take_integer(reader), old, type, true);
    free(distribs);
    return error;
}

static int rebuild_blocks(struct reader *reader, const MPI_Datatype *olds, struct datatype **type)
{
    int combiner = reader->recipe->combiner;
    int64_t count = take_one(reader, ARGUMENT_INTEGERS);
    struct datatype *old = datatype_of(olds[0]);
    if (combiner == MPI_COMBINER_CONTIGUOUS)
        return type_contiguous(count, old, type, true);
    bool listed = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_HINDEXED ||
                  combiner == MPI_COMBINER_STRUCT;
    struct counts lengths = take(reader, ARGUMENT_INTEGERS, listed ? count : 1);
    if (combiner == MPI_COMBINER_VECTOR)
        return type_vector(count, counts_at(lengths, 0), take_one(reader, ARGUMENT_INTEGERS), old,
                           type, true);
    if (combiner == MPI_COMBINER_HVECTOR)
        return type_hvector(count, counts_at(lengths, 0), take_one(reader, ARGUMENT_ADDRESSES), old,
                            type, true);
    bool in_items = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
    struct counts places = take(reader, in_items ? ARGUMENT_INTEGERS : ARGUMENT_ADDRESSES, count);
    if (combiner == MPI_COMBINER_STRUCT)
        return type_struct(count, lengths, places, olds, type, true);
    if (listed)
        return type_indexed(combiner, count, lengths, places, old, type, true);
    return type_indexed_block(combiner, count, counts_at(lengths, 0), places, old, type, true);
}

static int construct(const struct recipe *recipe, const MPI_Datatype *olds, struct datatype **type)
{
    struct reader reader = {.recipe = recipe};
    struct datatype *old = datatype_of(olds[0]);
    switch (recipe->combiner) {
    case MPI_COMBINER_DUP:
        return type_contiguous(1, old, type, true);
    case MPI_COMBINER_RESIZED: {
        struct counts bounds = take(&reader, ARGUMENT_ADDRESSES, 2);
        return type_resized(old, counts_at(bounds, 0), counts_at(bounds, 1), type, true);
    }
    case MPI_COMBINER_SUBARRAY:
        return rebuild_subarray(&reader, old, type);
    case MPI_COMBINER_DARRAY:
        return rebuild_darray(&reader, old, type);
    default:
        return rebuild_blocks(&reader, olds, type);
    }
}

int type_rebuild(struct datatype *old, type_substitution *substitute, const void *context,
                 struct datatype **type)
{
    const struct recipe *recipe = old->recipe;
    bool is_leaf = !recipe || recipe->old_count == 0;
    if (is_leaf && old->size == 0)
        return type_contiguous(1, old, type, true);
    if (is_leaf)
        return substitute(context, old, type);
    MPI_Datatype *olds = memory_zeroed(recipe->old_count, sizeof(MPI_Datatype));
    int64_t made = 0;
    int error = MPI_SUCCESS;
    while (!error && made < recipe->old_count) {
        struct datatype *part;
        error = type_rebuild(recipe->olds[made].type, substitute, context, &part);
        if (!error)
            olds[made++] = HANDLE_AS(MPI_Datatype, part->object.handle);
    }
    if (!error)
        error = construct(recipe, olds, type);
    while (made > 0)
        object_take_back(&datatype_of(olds[--made])->object);
    free(olds);
    return error;
}
