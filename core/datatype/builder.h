/* What every datatype constructor is made of: blocks of older types go in, a new type comes out. */
#pragma once

#include "core/base/counts.h"
#include "core/datatype/datatype.h"

/* The three lists of numbers that MPI_Type_get_contents_c returns. */
enum argument_list {
    ARGUMENT_INTEGERS,
    ARGUMENT_ADDRESSES,
    ARGUMENT_LARGE_COUNTS,
    ARGUMENT_LISTS,
};

/* A constructor's arguments. */
struct recipe {
    int combiner;
    bool large;
    struct {
        int64_t *values;
        int64_t count;
    } lists[ARGUMENT_LISTS];
    struct member *olds; /* retained; they are the new type's `members` too */
    int64_t old_count;
};

/* The caller fills in each `olds[i].type`, and for a structure its count too. */
struct recipe *recipe_new(int combiner, bool large, int64_t old_count);

/* Appends arguments that are ints in both forms. */
void recipe_add_integers(struct recipe *recipe, const int *values, int64_t count);

/* Appends arguments that go to `list`, or in the _c form to the large counts. */
void recipe_add(struct recipe *recipe, enum argument_list list, struct counts values,
                int64_t count);

static inline void recipe_add_one(struct recipe *recipe, enum argument_list list, int64_t value)
{
    recipe_add(recipe, list, (struct counts){&value, true}, 1);
}

/* The lowest or highest of some displacements. One that was set explicitly outranks all others. */
struct bound {
    enum {
        BOUND_UNSET,
        BOUND_OF_DATA,
        BOUND_MARKED
    } rank;
    int64_t value;
};

/* Start with zeroes. Overflow is noted, and reported at the end. */
struct builder {
    struct shape_list shapes;
    int64_t size;
    struct bound lb;
    struct bound ub;
    struct bound true_lb;
    struct bound true_ub;
    int alignment;
    bool overflowed;
};

int64_t builder_multiply(struct builder *builder, int64_t a, int64_t b);

/* Adds `count` blocks, `stride` bytes apart from `displacement` on, of `length` items each. */
void builder_add(struct builder *builder, const struct datatype *old, int64_t displacement,
                 int64_t length, int64_t count, int64_t stride);

void builder_set_bounds(struct builder *builder, int64_t lb, int64_t extent);

/* Rounds the extent up as a C compiler would, unless the upper bound was set. */
void builder_align(struct builder *builder);

/* Fills in the size, bounds and shape of a type, and leaves the builder empty but for a noted
 * overflow. The caller releases the shape. */
void builder_take(struct builder *builder, struct datatype *type);

/* Makes the type, which the user holds. It takes the recipe over, even if it fails. */
int builder_finish(struct builder *builder, struct recipe *recipe, struct datatype **type);
