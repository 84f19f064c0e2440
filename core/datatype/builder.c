/* Computes a new type's bounds, layout and signature. */
#include "core/datatype/builder.h"

#include "core/base/memory.h"

struct recipe *recipe_new(int combiner, bool large, int64_t old_count)
{
    struct recipe *recipe = memory_zeroed(1, sizeof *recipe + old_count * sizeof(struct member));
    recipe->combiner = combiner;
    recipe->large = large;
    recipe->olds = (struct member *)(recipe + 1);
    recipe->old_count = old_count;
    return recipe;
}

static void append(struct recipe *recipe, enum argument_list list, struct counts values,
                   int64_t count)
{
    int64_t used = recipe->lists[list].count;
    int64_t *all = memory_resize(recipe->lists[list].values, used + count, sizeof *all);
    for (int64_t i = 0; i < count; i++)
        all[used + i] = counts_at(values, i);
    recipe->lists[list].values = all;
    recipe->lists[list].count = used + count;
}

void recipe_add_integers(struct recipe *recipe, const int *values, int64_t count)
{
    append(recipe, ARGUMENT_INTEGERS, (struct counts){values, false}, count);
}

void recipe_add(struct recipe *recipe, enum argument_list list, struct counts values, int64_t count)
{
    append(recipe, recipe->large ? ARGUMENT_LARGE_COUNTS : list, values, count);
}

static void free_recipe(struct recipe *recipe)
{
    for (int list = 0; list < ARGUMENT_LISTS; list++)
        free(recipe->lists[list].values);
    free(recipe);
}

int64_t builder_multiply(struct builder *builder, int64_t a, int64_t b)
{
    int64_t product;
    builder->overflowed |= __builtin_mul_overflow(a, b, &product);
    return product;
}

static int64_t add(struct builder *builder, int64_t a, int64_t b)
{
    int64_t sum;
    builder->overflowed |= __builtin_add_overflow(a, b, &sum);
    return sum;
}

static int64_t distance(struct builder *builder, struct bound low, struct bound high)
{
    int64_t difference;
    builder->overflowed |= __builtin_sub_overflow(high.value, low.value, &difference);
    return difference;
}

static void widen(struct bound *bound, bool marked, bool has_data, int64_t value,
                  int64_t (*outermost)(int64_t, int64_t))
{
    struct bound other = {marked ? BOUND_MARKED : has_data ? BOUND_OF_DATA : BOUND_UNSET, value};
    if (other.rank > bound->rank)
        *bound = other;
    else if (other.rank == bound->rank && other.rank != BOUND_UNSET)
        bound->value = outermost(bound->value, value);
}

void builder_add(struct builder *builder, const struct datatype *old, int64_t displacement,
                 int64_t length, int64_t count, int64_t stride)
{
    if (length == 0 || count == 0)
        return;
    int64_t to_last_item = builder_multiply(builder, length - 1, old->extent);
    int64_t to_last_block = builder_multiply(builder, count - 1, stride);
    int64_t lowest =
        add(builder, add(builder, displacement, min64(to_last_item, 0)), min64(to_last_block, 0));
    int64_t highest =
        add(builder, add(builder, displacement, max64(to_last_item, 0)), max64(to_last_block, 0));
    bool has_data = old->size > 0;
    widen(&builder->lb, old->marked_lb, has_data, add(builder, lowest, old->lb), min64);
    widen(&builder->ub, old->marked_ub, has_data, add(builder, highest, old->lb + old->extent),
          max64);
    widen(&builder->true_lb, false, has_data, add(builder, lowest, old->true_lb), min64);
    widen(&builder->true_ub, false, has_data,
          add(builder, highest, old->true_lb + old->true_extent), max64);
    distance(builder, builder->true_lb, builder->true_ub);

    int64_t block_size = builder_multiply(builder, length, old->size);
    builder->size = add(builder, builder->size, builder_multiply(builder, count, block_size));
    if (builder->overflowed || !has_data)
        return;
    builder->alignment = (int)max64(builder->alignment, old->alignment);
    struct shape block = shape_repeat(shape_share(old->shape), length, old->extent);
    struct shape blocks = shape_repeat(block, count, stride);
    blocks.offset = add(builder, blocks.offset, displacement);
    shape_list_add(&builder->shapes, blocks);
}

void builder_set_bounds(struct builder *builder, int64_t lb, int64_t extent)
{
    builder->lb = (struct bound){BOUND_MARKED, lb};
    builder->ub = (struct bound){BOUND_MARKED, add(builder, lb, extent)};
}

void builder_align(struct builder *builder)
{
    if (builder->ub.rank != BOUND_OF_DATA || builder->overflowed)
        return;
    int64_t excess = distance(builder, builder->lb, builder->ub) % builder->alignment;
    if (excess > 0)
        builder->ub.value = add(builder, builder->ub.value, builder->alignment - excess);
}

void builder_take(struct builder *builder, struct datatype *type)
{
    *type = (struct datatype){
        .size = builder->size,
        .lb = builder->lb.value,
        .extent = distance(builder, builder->lb, builder->ub),
        .true_lb = builder->true_lb.value,
        .true_extent = distance(builder, builder->true_lb, builder->true_ub),
        .shape = shape_list_finish(&builder->shapes),
        .alignment = builder->alignment,
        .marked_lb = builder->lb.rank == BOUND_MARKED,
        .marked_ub = builder->ub.rank == BOUND_MARKED,
    };
    *builder = (struct builder){.overflowed = builder->overflowed};
    if (builder->overflowed) {
        shape_release(type->shape);
        *type = (struct datatype){0};
    }
}

static void destroy_derived(struct object *object)
{
    struct datatype *type = (struct datatype *)object;
    for (int64_t i = 0; i < type->member_count; i++)
        object_release(&type->members[i].type->object);
    free_recipe(type->recipe);
    shape_release(type->shape);
    free(type);
}

static void take_signature(struct datatype *type, struct recipe *recipe)
{
    type->recipe = recipe;
    type->members = recipe->olds;
    type->member_count = recipe->old_count;
    if (recipe->combiner != MPI_COMBINER_STRUCT) {
        struct member *only = type->members;
        only->count = type->size ? type->size / only->type->size : 0;
        type->element = only->type->element;
    }
    for (int64_t i = 0; i < type->member_count; i++) {
        struct member member = type->members[i];
        object_retain(&member.type->object);
        if (member.count == 0 || member.type->size == 0)
            continue;
        if (type->basic_count == 0)
            type->element = member.type->element;
        else if (type->element != member.type->element)
            type->element = NULL;
        type->basic_count += member.count * member.type->basic_count;
        type->external_size += member.count * member.type->external_size;
    }
}

int builder_finish(struct builder *builder, struct recipe *recipe, struct datatype **result)
{
    struct datatype *type = memory_allocate(sizeof *type);
    builder_take(builder, type);
    if (builder->overflowed) {
        free(type);
        free_recipe(recipe);
        return error_raise(MPI_ERR_ARG, "the datatype's size or extent does not fit in 64 bits");
    }
    take_signature(type, recipe);
    object_create(&type->object, OBJECT_DATATYPE, destroy_derived);
    *result = type;
    return MPI_SUCCESS;
}
