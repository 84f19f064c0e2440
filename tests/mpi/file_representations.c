/* external32 and registered data representations.
 * ranks: 1 3 */
#include "files.h"

#include <arpa/inet.h>

enum {
    COUNT = 300000 /* more than is converted at once */
};

static void external32_views_scale_with_the_sizes_in_the_file(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    interleave(file, 0, 2, MPI_LONG, "external32");
    long values[4] = {rank, -1, 70000, rank + 9};
    MPI_File_write_all(file, values, 4, MPI_LONG, MPI_STATUS_IGNORE);
    uint32_t words[1000];
    CHECK_EQUAL(read_scratch(words, sizeof words, 0), 16 * size);
    for (int i = 0; i < 4; i++)
        CHECK_EQUAL((int32_t)ntohl(words[i / 2 * 2 * size + 2 * rank + i % 2]), values[i]);

    MPI_Datatype triple;
    MPI_Type_contiguous(3, MPI_LONG, &triple);
    MPI_Type_commit(&triple);
    long copy[6] = {0, 0, 0, 0, 55, 66};
    MPI_Status status;
    MPI_File_read_at(file, 0, copy, 2, triple, &status);
    CHECK_EQUAL(elements_of(&status, triple), 4);
    CHECK(memcmp(copy, values, sizeof values) == 0 && copy[4] == 55 && copy[5] == 66);
    MPI_Type_free(&triple);

    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_write(file, (long[]){1L << 40}, 1, MPI_LONG, &status), MPI_ERR_CONVERSION);
    MPI_File_close(&file);
}

static void check_extent(MPI_File file, MPI_Datatype *type, MPI_Aint expected)
{
    MPI_Aint extent;
    MPI_File_get_type_extent(file, *type, &extent);
    CHECK_EQUAL(extent, expected);
    MPI_Type_free(type);
}

static void only_displacements_in_items_are_scaled(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
    MPI_Datatype type;
    MPI_Type_vector(3, 2, 5, MPI_LONG, &type);
    check_extent(file, &type, 48);
    MPI_Type_create_hvector_c(3, 2, 100, MPI_LONG, &type);
    check_extent(file, &type, 208);
    MPI_Type_indexed(2, (int[]){1, 2}, (int[]){0, 7}, MPI_LONG, &type);
    check_extent(file, &type, 36);
    MPI_Type_create_hindexed_block(2, 3, (MPI_Aint[]){0, 50}, MPI_LONG, &type);
    check_extent(file, &type, 62);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_LONG, MPI_CHAR}, &type);
    check_extent(file, &type, 9);
    MPI_Type_create_resized(MPI_LONG, 0, 40, &type);
    check_extent(file, &type, 40);
    MPI_Type_dup(MPI_LONG, &type);
    check_extent(file, &type, 4);
    MPI_Type_create_struct(0, NULL, NULL, NULL, &type);
    check_extent(file, &type, 0);
    MPI_Type_create_darray_c(2, 1, 1, (MPI_Count[]){10}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2},
                             (int[]){2}, MPI_ORDER_C, MPI_LONG, &type);
    check_extent(file, &type, 40);
    MPI_File_close(&file);
}

/* A representation in which an int takes 8 bytes, and is negated. */
static int wide_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)state;
    int bytes;
    MPI_Type_size(type, &bytes);
    *extent = 2L * bytes;
    return MPI_SUCCESS;
}

static int read_wide(void *user, MPI_Datatype type, int count, void *converted, MPI_Offset position,
                     void *state)
{
    for (int i = 0; i < count; i++)
        ((int *)user)[position + i] = (int)-((int64_t *)converted)[i];
    return type == MPI_INT && state == &rank ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static int write_wide(void *user, MPI_Datatype type, int count, void *converted,
                      MPI_Offset position, void *state)
{
    for (int i = 0; i < count; i++)
        ((int64_t *)converted)[i] = -((int *)user)[position + i];
    return type == MPI_INT && state == &rank ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static void a_registered_representation_converts_in_pieces(void)
{
    CHECK_ERROR(MPI_Register_datarep("wide", read_wide, write_wide, wide_extent, &rank),
                MPI_SUCCESS);
    CHECK_ERROR(MPI_Register_datarep("wide", read_wide, write_wide, wide_extent, &rank),
                MPI_ERR_DUP_DATAREP);
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    interleave(file, 0, COUNT / 2, MPI_INT, "wide");
    static int values[COUNT], copy[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i + rank;
    MPI_File_write_all(file, values, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    int64_t last;
    CHECK_EQUAL(read_scratch(&last, sizeof last, 8L * COUNT * size - 8), sizeof last);
    CHECK_EQUAL(last, -(COUNT - 1 + size - 1));
    MPI_File_read_at(file, 0, copy, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(memcmp(copy, values, sizeof values) == 0);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_write(file, values, 1, MPI_FLOAT, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);
    MPI_File_close(&file);
}

static int check_type_is_valid(void *user, MPI_Datatype type, MPI_Count count, void *converted,
                               MPI_Offset position, void *state)
{
    int bytes;
    MPI_Type_size(type, &bytes);
    CHECK_EQUAL(bytes, 8);
    return write_wide(user, MPI_INT, (int)count, converted, position, state);
}

static void a_conversion_gets_a_handle_of_a_type_that_was_freed_meanwhile(void)
{
    MPI_Register_datarep_c("checked", MPI_CONVERSION_FN_NULL_C, check_type_is_valid, wide_extent,
                           &rank);
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    interleave(file, 0, 1, MPI_INT, "checked");
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    int values[] = {5, rank};
    MPI_Request request;
    MPI_File_iwrite_all(file, values, 1, pair, &request);
    MPI_Type_free(&pair);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    int64_t value;
    CHECK_EQUAL(read_scratch(&value, sizeof value, 8L * (size + rank)), sizeof value);
    CHECK_EQUAL(value, -rank);
    MPI_File_close(&file);
}

static int stated_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)type;
    *extent = *(MPI_Aint *)state;
    return MPI_SUCCESS;
}

static void a_representation_needs_a_name_and_usable_extents(void)
{
    static MPI_Aint extent;
    CHECK_CAUSE(MPI_Register_datarep("", NULL, NULL, stated_extent, &extent), MPI_ERR_ARG,
                "datarep must have");
    CHECK_CAUSE(MPI_Register_datarep("stated", NULL, NULL, NULL, NULL), MPI_ERR_ARG, "extent_fn");
    MPI_Register_datarep("stated", NULL, NULL, stated_extent, &extent);
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_CAUSE(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "stated", MPI_INFO_NULL),
                MPI_ERR_CONVERSION, "gave no extent");
    extent = MPI_UNDEFINED;
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "stated", MPI_INFO_NULL),
                MPI_ERR_VALUE_TOO_LARGE);
    extent = (MPI_Aint)1 << 61;
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "stated", MPI_INFO_NULL), MPI_SUCCESS);
    CHECK_CAUSE(MPI_File_write(file, (int[4]){0}, 4, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_COUNT,
                "too large for a file");
    MPI_File_close(&file);
}

RUN_TESTS(TEST(a_conversion_gets_a_handle_of_a_type_that_was_freed_meanwhile),
          TEST(external32_views_scale_with_the_sizes_in_the_file),
          TEST(only_displacements_in_items_are_scaled),
          TEST(a_registered_representation_converts_in_pieces),
          TEST(a_representation_needs_a_name_and_usable_extents))
