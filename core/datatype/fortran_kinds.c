/* Datatypes for Fortran's kinds, chosen by precision and range or by size. */
#include "core/base/memory.h"
#include "core/datatype/builder.h"
#include "core/datatype/derived.h"

#include <float.h>

static const struct {
    int range;
    MPI_Datatype type;
} integer_kinds[] = {
    {2, MPI_INTEGER1},  {4, MPI_INTEGER2},   {9, MPI_INTEGER4},
    {18, MPI_INTEGER8}, {38, MPI_INTEGER16},
};

static const struct {
    int precision;
    int range;
    MPI_Datatype real;
    MPI_Datatype complex;
} floating_kinds[] = {
    {FLT_DIG, -FLT_MIN_10_EXP, MPI_REAL4, MPI_COMPLEX8},
    {DBL_DIG, -DBL_MIN_10_EXP, MPI_REAL8, MPI_COMPLEX16},
    {LDBL_DIG, -LDBL_MIN_10_EXP, MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX},
    {33, 4931, MPI_REAL16, MPI_COMPLEX32},
};

/* The same arguments give the same type, which the user never frees. */
static struct datatype **made;
static int made_count;

static bool was_made_from(const struct datatype *type, int combiner, const int *arguments,
                          int count)
{
    bool same = type->recipe->combiner == combiner;
    for (int i = 0; same && i < count; i++)
        same = type->recipe->lists[ARGUMENT_INTEGERS].values[i] == arguments[i];
    return same;
}

static int find_or_make(int combiner, const int *arguments, int count, MPI_Datatype named,
                        struct datatype **result)
{
    TRY(objects_check_available());
    for (int i = 0; i < made_count; i++) {
        if (was_made_from(made[i], combiner, arguments, count)) {
            *result = made[i];
            return MPI_SUCCESS;
        }
    }
    struct datatype *old = datatype_of(named);
    struct builder builder = {0};
    builder_add(&builder, old, 0, 1, 1, 0);
    struct recipe *recipe = recipe_new(combiner, false, 1);
    recipe->olds->type = old;
    recipe_add_integers(recipe, arguments, count);
    TRY(builder_finish(&builder, recipe, result));
    type_commit(result);

    struct datatype *type = *result;
    recipe->old_count = 0; /* the envelope shows no old type */
    type->object.predefined = true;
    type->family = old->family;
    type->number = old->number;
    made = memory_resize(made, made_count + 1, sizeof(struct datatype *));
    made[made_count++] = type;
    return MPI_SUCCESS;
}

void fortran_kinds_tear_down(void)
{
    while (made_count > 0)
        object_release(&made[--made_count]->object);
    free(made);
    made = NULL;
}

int type_f90_integer(int range, struct datatype **type)
{
    for (size_t i = 0; i < ARRAY_LENGTH(integer_kinds); i++)
        if (range <= integer_kinds[i].range)
            return find_or_make(MPI_COMBINER_F90_INTEGER, &range, 1, integer_kinds[i].type, type);
    return error_raise(MPI_ERR_ARG, "no Fortran integer has the range %d", range);
}

int type_f90_floating(int combiner, int precision, int range, struct datatype **type)
{
    if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED)
        return error_raise(MPI_ERR_ARG, "p and r are both MPI_UNDEFINED");
    for (size_t i = 0; i < ARRAY_LENGTH(floating_kinds); i++)
        if (precision <= floating_kinds[i].precision && range <= floating_kinds[i].range)
            return find_or_make(combiner, (int[]){precision, range}, 2,
                                combiner == MPI_COMBINER_F90_REAL ? floating_kinds[i].real
                                                                  : floating_kinds[i].complex,
                                type);
    return error_raise(MPI_ERR_ARG, "no Fortran real has the precision %d and the range %d",
                       precision, range);
}

int type_match_size(int type_class, int size, struct datatype **type)
{
    static const struct {
        int type_class;
        MPI_Datatype type;
    } sized[] = {
        {MPI_TYPECLASS_INTEGER, MPI_INTEGER1},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER2},
        {MPI_TYPECLASS_INTEGER, MPI_INTEGER4},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER8},
        {MPI_TYPECLASS_INTEGER, MPI_INTEGER16}, {MPI_TYPECLASS_REAL, MPI_REAL2},
        {MPI_TYPECLASS_REAL, MPI_REAL4},        {MPI_TYPECLASS_REAL, MPI_REAL8},
        {MPI_TYPECLASS_REAL, MPI_REAL16},       {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX4},
        {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX8},  {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX16},
        {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX32},
    };
    TRY(objects_check_available());
    for (size_t i = 0; i < ARRAY_LENGTH(sized); i++) {
        struct datatype *candidate = datatype_of(sized[i].type);
        if (sized[i].type_class == type_class && candidate->size == size) {
            *type = candidate;
            return MPI_SUCCESS;
        }
    }
    return error_raise(MPI_ERR_ARG, "no datatype of class %d has %d bytes", type_class, size);
}
