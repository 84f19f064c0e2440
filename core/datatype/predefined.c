/* The named datatypes. Fortran's have the sizes that gfortran gives them by default. */
#include "core/base/memory.h"
#include "core/datatype/datatype.h"
#include "core/datatype/derived.h"

#include <limits.h>
#include <wchar.h>

struct datatype *datatype_byte, *datatype_int, *datatype_int64;

/* The standard fixes each type's size in external32, which is the last column. */
static const struct basic_type {
    MPI_Datatype handle;
    const char *name;
    int size;
    enum type_family family;
    enum number number;
    int external_size;
} basic_types[] = {
#define BASIC(handle, size, family, number, external)                                              \
    {                                                                                              \
        handle, #handle, size, FAMILY_##family, NUMBER_##number, external                          \
    }
    /* Programs reduce characters, though the standard does not provide for it. */
    {MPI_CHAR, "MPI_CHAR", 1, FAMILY_INTEGER, CHAR_MIN < 0 ? NUMBER_INT8 : NUMBER_UINT8, 1},
    BASIC(MPI_CHARACTER, 1, INTEGER, UINT8, 1),
    BASIC(MPI_WCHAR, sizeof(wchar_t), NONE, UINT32, 2),
    BASIC(MPI_BYTE, 1, BYTE, UINT8, 1),
    BASIC(MPI_PACKED, 1, NONE, UINT8, 1),
    BASIC(MPI_SIGNED_CHAR, 1, INTEGER, INT8, 1),
    BASIC(MPI_UNSIGNED_CHAR, 1, INTEGER, UINT8, 1),
    BASIC(MPI_SHORT, 2, INTEGER, INT16, 2),
    BASIC(MPI_UNSIGNED_SHORT, 2, INTEGER, UINT16, 2),
    BASIC(MPI_INT, 4, INTEGER, INT32, 4),
    BASIC(MPI_UNSIGNED, 4, INTEGER, UINT32, 4),
    BASIC(MPI_LONG, 8, INTEGER, INT64, 4),
    BASIC(MPI_UNSIGNED_LONG, 8, INTEGER, UINT64, 4),
    BASIC(MPI_LONG_LONG_INT, 8, INTEGER, INT64, 8),
    BASIC(MPI_UNSIGNED_LONG_LONG, 8, INTEGER, UINT64, 8),
    BASIC(MPI_INT8_T, 1, INTEGER, INT8, 1),
    BASIC(MPI_INT16_T, 2, INTEGER, INT16, 2),
    BASIC(MPI_INT32_T, 4, INTEGER, INT32, 4),
    BASIC(MPI_INT64_T, 8, INTEGER, INT64, 8),
    BASIC(MPI_UINT8_T, 1, INTEGER, UINT8, 1),
    BASIC(MPI_UINT16_T, 2, INTEGER, UINT16, 2),
    BASIC(MPI_UINT32_T, 4, INTEGER, UINT32, 4),
    BASIC(MPI_UINT64_T, 8, INTEGER, UINT64, 8),
    BASIC(MPI_AINT, 8, INTEGER, INT64, 8),
    BASIC(MPI_OFFSET, 8, INTEGER, INT64, 8),
    BASIC(MPI_COUNT, 8, INTEGER, INT64, 8),
    BASIC(MPI_INTEGER, 4, INTEGER, INT32, 4),
    BASIC(MPI_INTEGER1, 1, INTEGER, INT8, 1),
    BASIC(MPI_INTEGER2, 2, INTEGER, INT16, 2),
    BASIC(MPI_INTEGER4, 4, INTEGER, INT32, 4),
    BASIC(MPI_INTEGER8, 8, INTEGER, INT64, 8),
    BASIC(MPI_INTEGER16, 16, INTEGER, INT128, 16),
    BASIC(MPI_C_BOOL, 1, LOGICAL, UINT8, 1),
    BASIC(MPI_CXX_BOOL, 1, LOGICAL, UINT8, 1),
    BASIC(MPI_LOGICAL, 4, LOGICAL, INT32, 4),
    BASIC(MPI_LOGICAL1, 1, LOGICAL, INT8, 1),
    BASIC(MPI_LOGICAL2, 2, LOGICAL, INT16, 2),
    BASIC(MPI_LOGICAL4, 4, LOGICAL, INT32, 4),
    BASIC(MPI_LOGICAL8, 8, LOGICAL, INT64, 8),
    BASIC(MPI_LOGICAL16, 16, LOGICAL, INT128, 16),
    BASIC(MPI_FLOAT, 4, REAL, FLOAT, 4),
    BASIC(MPI_DOUBLE, 8, REAL, DOUBLE, 8),
    BASIC(MPI_LONG_DOUBLE, 16, REAL, LONG_DOUBLE, 16),
    BASIC(MPI_REAL, 4, REAL, FLOAT, 4),
    BASIC(MPI_DOUBLE_PRECISION, 8, REAL, DOUBLE, 8),
    BASIC(MPI_REAL2, 2, REAL, HALF, 2),
    BASIC(MPI_REAL4, 4, REAL, FLOAT, 4),
    BASIC(MPI_REAL8, 8, REAL, DOUBLE, 8),
    BASIC(MPI_REAL16, 16, REAL, QUAD, 16),
    BASIC(MPI_C_COMPLEX, 8, COMPLEX, FLOAT_COMPLEX, 8),
    BASIC(MPI_C_DOUBLE_COMPLEX, 16, COMPLEX, DOUBLE_COMPLEX, 16),
    BASIC(MPI_C_LONG_DOUBLE_COMPLEX, 32, COMPLEX, LONG_DOUBLE_COMPLEX, 32),
    BASIC(MPI_CXX_FLOAT_COMPLEX, 8, COMPLEX, FLOAT_COMPLEX, 8),
    BASIC(MPI_CXX_DOUBLE_COMPLEX, 16, COMPLEX, DOUBLE_COMPLEX, 16),
    BASIC(MPI_CXX_LONG_DOUBLE_COMPLEX, 32, COMPLEX, LONG_DOUBLE_COMPLEX, 32),
    BASIC(MPI_COMPLEX, 8, COMPLEX, FLOAT_COMPLEX, 8),
    BASIC(MPI_DOUBLE_COMPLEX, 16, COMPLEX, DOUBLE_COMPLEX, 16),
    BASIC(MPI_COMPLEX4, 4, COMPLEX, HALF_COMPLEX, 4),
    BASIC(MPI_COMPLEX8, 8, COMPLEX, FLOAT_COMPLEX, 8),
    BASIC(MPI_COMPLEX16, 16, COMPLEX, DOUBLE_COMPLEX, 16),
    BASIC(MPI_COMPLEX32, 32, COMPLEX, QUAD_COMPLEX, 32),
#ifdef MPIX_C_FLOAT16
    BASIC(MPIX_C_FLOAT16, 2, REAL, HALF, 2),
    BASIC(MPIX_BFLOAT16, 2, REAL, BFLOAT, 2),
#endif
#ifdef MPI_LB
    BASIC(MPI_LB, 0, NONE, NONE, 0),
    BASIC(MPI_UB, 0, NONE, NONE, 0),
#endif
#undef BASIC
};

_Static_assert(sizeof(long) == 8 && sizeof(long double) == 16, "the table is for LP64 machines");

static const struct pair_type {
    MPI_Datatype handle;
    const char *name;
    MPI_Datatype value;
    MPI_Datatype index;
    enum number number;
} pair_types[] = {
#define PAIR(handle, value, index, number)                                                         \
    {                                                                                              \
        handle, #handle, value, index, NUMBER_##number                                             \
    }
    PAIR(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT, FLOAT_INT),
    PAIR(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT, DOUBLE_INT),
    PAIR(MPI_LONG_INT, MPI_LONG, MPI_INT, LONG_INT),
    PAIR(MPI_2INT, MPI_INT, MPI_INT, INT_INT),
    PAIR(MPI_SHORT_INT, MPI_SHORT, MPI_INT, SHORT_INT),
    PAIR(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT, LONG_DOUBLE_INT),
    PAIR(MPI_2REAL, MPI_REAL, MPI_REAL, FLOAT_FLOAT),
    PAIR(MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, DOUBLE_DOUBLE),
    PAIR(MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER, INT_INT),
#undef PAIR
};

static struct datatype basics[ARRAY_LENGTH(basic_types)];
static struct datatype pairs[ARRAY_LENGTH(pair_types)];
static struct member pair_members[ARRAY_LENGTH(pair_types)][2];

static void predefine(struct datatype *type, MPI_Datatype handle, const char *name)
{
    object_predefine(&type->object, OBJECT_DATATYPE, HANDLE_BITS(handle));
    type->object.name = memory_string(name);
    type->committed = true;
    type->plain = shape_is_plain(type->shape, type->extent);
    type->element = type;
}

static void define_basic(struct datatype *type, const struct basic_type *row)
{
    *type = (struct datatype){
        .size = row->size,
        .extent = row->size,
        .true_extent = row->size,
        .shape = {.size = row->size},
        .alignment = row->family == FAMILY_COMPLEX ? row->size / 2 : row->size,
        .basic_count = row->size > 0,
        .external_size = row->external_size,
        .family = row->family,
        .number = row->number,
    };
#ifdef MPI_LB
    type->marked_lb = row->handle == MPI_LB;
    type->marked_ub = row->handle == MPI_UB;
#endif
    predefine(type, row->handle, row->name);
}

static void define_pair(struct datatype *type, struct member *members, const struct pair_type *row)
{
    struct datatype *value = datatype_of(row->value);
    struct datatype *index = datatype_of(row->index);
    int64_t index_offset = (int64_t)round_up(value->size, index->alignment);
    int alignment = (int)max64(value->alignment, index->alignment);
    struct shape_list list = {0};
    shape_list_add(&list, value->shape);
    shape_list_add(&list, (struct shape){.offset = index_offset, .size = index->size});
    members[0] = (struct member){value, 1};
    members[1] = (struct member){index, 1};
    *type = (struct datatype){
        .size = value->size + index->size,
        .extent = (int64_t)round_up(index_offset + index->size, alignment),
        .true_extent = index_offset + index->size,
        .shape = shape_list_finish(&list),
        .alignment = alignment,
        .members = members,
        .member_count = 2,
        .basic_count = 2,
        .external_size = value->external_size + index->external_size,
        .family = FAMILY_PAIR,
        .number = row->number,
    };
    predefine(type, row->handle, row->name);
}

void datatypes_set_up(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(basics); i++)
        define_basic(&basics[i], &basic_types[i]);
    for (size_t i = 0; i < ARRAY_LENGTH(pairs); i++)
        define_pair(&pairs[i], pair_members[i], &pair_types[i]);
    datatype_byte = datatype_of(MPI_BYTE);
    datatype_int = datatype_of(MPI_INT);
    datatype_int64 = datatype_of(MPI_INT64_T);
}

void datatypes_tear_down(void)
{
    objects_reclaim(OBJECT_DATATYPE);
    fortran_kinds_tear_down();
    for (size_t i = 0; i < ARRAY_LENGTH(basics); i++)
        object_strip(&basics[i].object);
    for (size_t i = 0; i < ARRAY_LENGTH(pairs); i++) {
        object_strip(&pairs[i].object);
        shape_release(pairs[i].shape);
    }
}

int type_get_value_index(struct datatype *value, struct datatype *index, struct datatype **pair)
{
    *pair = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(pairs); i++)
        if (pair_members[i][0].type == value && pair_members[i][1].type == index)
            *pair = &pairs[i];
    return MPI_SUCCESS;
}
