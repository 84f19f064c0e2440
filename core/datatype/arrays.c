/* Datatypes for parts of multidimensional arrays. Each dimension, from the one that varies fastest,
 * selects some of the items that the one before has made, and spans them all. */
#include "core/datatype/builder.h"
#include "core/datatype/derived.h"

#include <inttypes.h>

struct array_builder {
    struct builder builder; /* the current dimension */
    struct datatype item;   /* the dimensions before it */
};

static void begin_array(struct array_builder *array, const struct datatype *old)
{
    *array = (struct array_builder){0};
    builder_add(&array->builder, old, 0, 1, 1, 0);
    builder_set_bounds(&array->builder, old->lb, old->extent);
}

static void begin_dimension(struct array_builder *array)
{
    builder_take(&array->builder, &array->item);
}

/* Selects `count` blocks of `length` items, `step` items apart from `start` on. */
static void select_items(struct array_builder *array, int64_t start, int64_t length, int64_t count,
                         int64_t step)
{
    struct builder *builder = &array->builder;
    int64_t extent = array->item.extent;
    builder_add(builder, &array->item, builder_multiply(builder, start, extent), length, count,
                builder_multiply(builder, step, extent));
}

static void end_dimension(struct array_builder *array, int64_t size)
{
    struct builder *builder = &array->builder;
    builder_set_bounds(builder, 0, builder_multiply(builder, size, array->item.extent));
    shape_release(array->item.shape);
}

static int check_array(int ndims, int order)
{
    if (ndims < 1)
        return error_raise(MPI_ERR_ARG, "ndims is %d; it must be positive", ndims);
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return error_raise(MPI_ERR_ARG, "order is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN");
    return MPI_SUCCESS;
}

static int dimension_at(int step, int ndims, int order)
{
    return order == MPI_ORDER_C ? ndims - 1 - step : step;
}

static int check_window(int dimension, int64_t size, int64_t subsize, int64_t start)
{
    if (size < 0 || subsize < 0 || start < 0 || start > size - subsize)
        return error_raise(MPI_ERR_ARG,
                           "in dimension %d, %" PRId64 " items from %" PRId64
                           " on are not within the array's %" PRId64,
                           dimension, subsize, start, size);
    return MPI_SUCCESS;
}

int type_subarray(int ndims, struct counts sizes, struct counts subsizes, struct counts starts,
                  int order, struct datatype *old, struct datatype **type, bool large)
{
    TRY(check_array(ndims, order));
    for (int i = 0; i < ndims; i++)
        TRY(check_window(i, counts_at(sizes, i), counts_at(subsizes, i), counts_at(starts, i)));

    struct array_builder array;
    begin_array(&array, old);
    for (int step = 0; step < ndims; step++) {
        int i = dimension_at(step, ndims, order);
        begin_dimension(&array);
        select_items(&array, counts_at(starts, i), counts_at(subsizes, i), 1, 0);
        end_dimension(&array, counts_at(sizes, i));
    }
    struct recipe *recipe = recipe_new(MPI_COMBINER_SUBARRAY, large, 1);
    recipe->olds->type = old;
    recipe_add_integers(recipe, &ndims, 1);
    recipe_add(recipe, ARGUMENT_INTEGERS, sizes, ndims);
    recipe_add(recipe, ARGUMENT_INTEGERS, subsizes, ndims);
    recipe_add(recipe, ARGUMENT_INTEGERS, starts, ndims);
    recipe_add_integers(recipe, &order, 1);
    return builder_finish(&array.builder, recipe, type);
}

static int check_distribution(int dimension, int64_t size, int distribution, int argument,
                              int processes)
{
    if (size < 0 || processes < 1)
        return error_raise(MPI_ERR_ARG, "dimension %d has %" PRId64 " items and %d processes",
                           dimension, size, processes);
    if (distribution == MPI_DISTRIBUTE_NONE)
        return MPI_SUCCESS;
    if (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC)
        return error_raise(MPI_ERR_ARG, "the distribution of dimension %d is unknown", dimension);
    if (argument == MPI_DISTRIBUTE_DFLT_DARG)
        return MPI_SUCCESS;
    if (argument < 1 ||
        (distribution == MPI_DISTRIBUTE_BLOCK && (int64_t)argument * processes < size))
        return error_raise(MPI_ERR_ARG,
                           "in dimension %d, %d blocks of %d cannot hold %" PRId64 " items",
                           dimension, processes, argument, size);
    return MPI_SUCCESS;
}

/* Every distribution is cyclic, with blocks of some length. */
static int64_t block_length(int64_t size, int distribution, int argument, int processes)
{
    if (distribution == MPI_DISTRIBUTE_NONE)
        return max64(size, 1);
    if (argument != MPI_DISTRIBUTE_DFLT_DARG)
        return argument;
    return distribution == MPI_DISTRIBUTE_BLOCK && size > 0 ? (size - 1) / processes + 1 : 1;
}

static void select_cyclic(struct array_builder *array, int64_t size, int64_t length, int processes,
                          int coordinate)
{
    int64_t whole_blocks = size / length;
    int64_t own = whole_blocks / processes + (coordinate < whole_blocks % processes);
    if (own > 0)
        select_items(array, coordinate * length, length, own, own > 1 ? processes * length : 0);
    if (coordinate == whole_blocks % processes)
        select_items(array, whole_blocks * length, size % length, 1, 0);
}

/* The grid of processes is in row-major order, whatever the array's is. */
static int grid_coordinate(int rank, const int *psizes, int ndims, int dimension)
{
    for (int i = ndims - 1; i > dimension; i--)
        rank /= psizes[i];
    return rank % psizes[dimension];
}

int type_darray(int size, int rank, int ndims, struct counts gsizes, const int *distribs,
                const int *dargs, const int *psizes, int order, struct datatype *old,
                struct datatype **type, bool large)
{
    TRY(check_array(ndims, order));
    if (rank < 0 || rank >= size)
        return error_raise(MPI_ERR_ARG, "rank is %d, but size is %d", rank, size);
    int64_t grid = 1;
    for (int i = 0; i < ndims; i++) {
        TRY(check_distribution(i, counts_at(gsizes, i), distribs[i], dargs[i], psizes[i]));
        grid = min64(grid * psizes[i], (int64_t)size + 1);
    }
    if (grid != size)
        return error_raise(MPI_ERR_ARG, "array_of_psizes does not multiply to size (%d)", size);

    struct array_builder array;
    begin_array(&array, old);
    for (int step = 0; step < ndims; step++) {
        int i = dimension_at(step, ndims, order);
        int64_t items = counts_at(gsizes, i);
        begin_dimension(&array);
        select_cyclic(&array, items, block_length(items, distribs[i], dargs[i], psizes[i]),
                      psizes[i], grid_coordinate(rank, psizes, ndims, i));
        end_dimension(&array, items);
    }
    struct recipe *recipe = recipe_new(MPI_COMBINER_DARRAY, large, 1);
    recipe->olds->type = old;
    recipe_add_integers(recipe, (int[]){size, rank, ndims}, 3);
    recipe_add(recipe, ARGUMENT_INTEGERS, gsizes, ndims);
    recipe_add_integers(recipe, distribs, ndims);
    recipe_add_integers(recipe, dargs, ndims);
    recipe_add_integers(recipe, psizes, ndims);
    recipe_add_integers(recipe, &order, 1);
    return builder_finish(&array.builder, recipe, type);
}
