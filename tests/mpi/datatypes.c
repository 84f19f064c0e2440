/* Derived datatypes as a program uses them. tests/unit/datatype.c checks random nested ones.
 * ranks: 1 2 */
#include "harness.h"

#include <stddef.h>

static MPI_Status pass_on(const void *from, int count, MPI_Datatype type, void *to, int to_count,
                          MPI_Datatype to_type)
{
    MPI_Status status;
    MPI_Sendrecv(from, count, type, (rank + 1) % size, 0, to, to_count, to_type,
                 (rank + size - 1) % size, 0, MPI_COMM_WORLD, &status);
    return status;
}

static void negative_and_zero_strides_reverse_and_repeat(void)
{
    enum {
        COUNT = 50000
    };
    static int values[COUNT], copy[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    for (int stride = -1; stride <= 0; stride++) {
        MPI_Datatype type;
        MPI_Type_vector(COUNT, 1, stride, MPI_INT, &type);
        MPI_Type_commit(&type);
        pass_on(&values[COUNT - 1], 1, type, copy, COUNT, MPI_INT);
        for (int i = 0; i < COUNT; i++)
            CHECK_EQUAL(copy[i], COUNT - 1 + i * stride);
        MPI_Type_free(&type);
    }
}

static void absolute_addresses_work_from_the_bottom(void)
{
    static int number = 42;
    double real = 2.5;
    struct pair {
        int number;
        double real;
    } pairs[2] = {{0}};
    MPI_Aint places[2];
    MPI_Get_address(&number, &places[0]);
    MPI_Get_address(&real, &places[1]);
    MPI_Datatype members[] = {MPI_INT, MPI_DOUBLE}, absolute, relative;
    MPI_Type_create_struct(2, (int[]){1, 1}, places, members, &absolute);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct pair, real)}, members,
                           &relative);
    MPI_Type_commit(&absolute);
    MPI_Type_commit(&relative);
    pass_on(MPI_BOTTOM, 1, absolute, pairs, 2, relative);
    CHECK(pairs[0].number == 42 && pairs[0].real == 2.5 && pairs[1].number == 0);

    MPI_Status status = pass_on(&number, 1, MPI_INT, pairs, 2, relative);
    int count;
    MPI_Get_count(&status, relative, &count);
    CHECK_EQUAL(count, MPI_UNDEFINED);
    MPI_Get_elements(&status, relative, &count);
    CHECK_EQUAL(count, 1);
    MPI_Type_free(&absolute);
    MPI_Type_free(&relative);
}

static void contents_outlive_the_types_that_they_name(void)
{
    MPI_Datatype column, matrix, old;
    MPI_Type_vector(3, 1, 4, MPI_SHORT, &column);
    MPI_Type_create_hvector(4, 1, 2, column, &matrix);
    MPI_Type_free(&column);
    int integers[3], integer_count, address_count, type_count, combiner;
    MPI_Aint stride;
    MPI_Type_get_envelope(matrix, &integer_count, &address_count, &type_count, &combiner);
    CHECK(integer_count == 2 && address_count == 1 && type_count == 1);
    CHECK_EQUAL(combiner, MPI_COMBINER_HVECTOR);
    MPI_Type_get_contents(matrix, 3, 1, 1, integers, &stride, &column);
    CHECK(integers[0] == 4 && integers[1] == 1 && stride == 2);
    MPI_Type_free(&matrix);
    MPI_Type_get_contents(column, 3, 0, 1, integers, NULL, &old);
    CHECK(integers[0] == 3 && integers[2] == 4 && old == MPI_SHORT);
    MPI_Type_free(&column);
}

static void a_huge_vector_needs_no_memory(void)
{
    MPI_Datatype type;
    MPI_Type_vector_c(100000000000, 1, 2, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    MPI_Count bytes;
    int narrow;
    MPI_Type_size_c(type, &bytes);
    MPI_Type_size(type, &narrow);
    CHECK(bytes == 800000000000 && narrow == MPI_UNDEFINED);
    MPI_Type_free(&type);
}

static void packed_data_is_sent_and_external32_is_big_endian(void)
{
    unsigned char packed[16];
    int position = 0, values[2] = {0};
    MPI_Pack((int[]){7}, 1, MPI_INT, packed, sizeof packed, &position, MPI_COMM_WORLD);
    MPI_Pack((int[]){8}, 1, MPI_INT, packed, sizeof packed, &position, MPI_COMM_WORLD);
    pass_on(packed, position, MPI_PACKED, values, 2, MPI_INT);
    CHECK(values[0] == 7 && values[1] == 8);
    MPI_Aint used = 0;
    MPI_Pack_external("external32", (long[]){-2}, 1, MPI_LONG, packed, sizeof packed, &used);
    MPI_Pack_external("external32", (double[]){1}, 1, MPI_DOUBLE, packed, sizeof packed, &used);
    CHECK(used == 12 && memcmp(packed, "\xff\xff\xff\xfe\x3f\xf0\0\0\0\0\0", 12) == 0);
}

/* Programs built with MPICH have these handles compiled in. */
static void the_16_bit_reals_of_the_mpich_abi_are_reduced(void)
{
#ifdef MPIX_BFLOAT16
    /* 256 + 1 and 256 + 3 are ties, and 1 + 2 is exact. */
    uint16_t sums[] = {0x4380, 0x4380, 0x3f80};
    MPI_Reduce_local((uint16_t[]){0x3f80, 0x4040, 0x4000}, sums, 3, MPIX_BFLOAT16, MPI_SUM);
    CHECK(sums[0] == 0x4380 && sums[1] == 0x4382 && sums[2] == 0x4040);
    MPI_Reduce_local((uint16_t[]){0xc000}, sums, 1, MPIX_BFLOAT16, MPI_MIN);
    CHECK_EQUAL(sums[0], 0xc000);
    int bytes;
    MPI_Type_size(MPIX_C_FLOAT16, &bytes);
    CHECK_EQUAL(bytes, 2);
#else
    SKIP_IF(true, "the standard ABI has no such types");
#endif
}

static bool is_type_error_saying(int code, const char *words)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return error_class_of(code) == MPI_ERR_TYPE && strstr(text, words);
}

static void uncommitted_and_freed_types_are_named_as_such(void)
{
    expect_errors();
    MPI_Datatype type;
    MPI_Type_contiguous(1, MPI_INT, &type);
    CHECK(is_type_error_saying(MPI_Send(&rank, 1, type, 0, 0, MPI_COMM_SELF), "committed"));
    MPI_Datatype stale = type;
    MPI_Type_free(&type);
    CHECK(is_type_error_saying(MPI_Send(&rank, 1, stale, 0, 0, MPI_COMM_SELF), "freed"));
}

static void bad_arguments_give_their_classes(void)
{
    expect_errors();
    MPI_Datatype type = MPI_INT;
    CHECK_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE);
    CHECK(type == MPI_INT);
    CHECK_ERROR(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Type_vector(1, -1, 1, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_indexed(2, (int[]){1, -1}, (int[]){0, 1}, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_contiguous_c(INT64_MAX / 2, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_subarray(1, (int[]){4}, (int[]){3}, (int[]){2}, MPI_ORDER_C,
                                         MPI_INT, &type),
                MPI_ERR_ARG);
    char room[8] = "";
    int position = 2;
    CHECK_ERROR(MPI_Pack((int[]){-1, -1}, 2, MPI_INT, room, sizeof room, &position, MPI_COMM_SELF),
                MPI_ERR_TRUNCATE);
    CHECK(position == 2 && room[2] == 0);
}

static void a_status_refuses_more_elements_than_it_can_count_in_bytes(void)
{
    expect_errors();
    MPI_Datatype nine_bytes;
    MPI_Status status = {0};
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &nine_bytes);
    MPI_Type_commit(&nine_bytes);
    CHECK_ERROR(MPI_Status_set_elements_x(&status, MPI_INT, INT64_MAX / 2), MPI_ERR_COUNT);
    /* The whole items fit, and the double after them does not. */
    CHECK_ERROR(MPI_Status_set_elements_x(&status, nine_bytes, INT64_MAX / 9 * 2 + 1),
                MPI_ERR_COUNT);
    MPI_Type_free(&nine_bytes);
}

static void a_resized_type_has_two_kinds_of_bounds(void)
{
    MPI_Datatype block;
    MPI_Datatype resized;
    MPI_Aint lb;
    MPI_Aint extent;
    MPI_Type_create_hindexed_block(1, 2, (MPI_Aint[]){12}, MPI_INT, &block);
    MPI_Type_create_resized(block, -4, 40, &resized);
    MPI_Type_get_extent(resized, &lb, &extent);
    CHECK(lb == -4 && extent == 40);
#ifndef MPI_ABI_VERSION /* MPI-1's calls, which programs built with MPICH may still make */
    MPI_Aint ub;
    MPI_Type_lb(resized, &lb);
    MPI_Type_ub(resized, &ub);
    CHECK(lb == -4 && ub == 36);
#endif
    MPI_Type_get_true_extent(resized, &lb, &extent);
    CHECK(lb == 12 && extent == 8);
    CHECK_EQUAL(MPI_Aint_diff(MPI_Aint_add(lb, 5), extent), 9);
    MPI_Type_free(&resized);
    MPI_Type_free(&block);
}

static void large_counts_come_back_only_through_the_large_calls(void)
{
    expect_errors();
    MPI_Datatype type;
    MPI_Datatype old;
    MPI_Count lengths[4];
    MPI_Count counts[3];
    int combiner;
    int unused;
    MPI_Type_vector_c(3, 2, 1LL << 33, MPI_CHAR, &type);
    CHECK_ERROR(MPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner), MPI_ERR_TYPE);
    MPI_Type_get_envelope_c(type, lengths, lengths + 1, lengths + 2, lengths + 3, &combiner);
    CHECK(combiner == MPI_COMBINER_VECTOR && lengths[0] == 0 && lengths[2] == 3 && lengths[3] == 1);
    CHECK_ERROR(MPI_Type_get_contents_c(type, 0, 0, 2, 1, NULL, NULL, counts, &old), MPI_ERR_ARG);
    MPI_Type_get_contents_c(type, 0, 0, 3, 1, NULL, NULL, counts, &old);
    CHECK(counts[0] == 3 && counts[1] == 2 && counts[2] == 1LL << 33 && old == MPI_CHAR);
    CHECK_ERROR(MPI_Type_get_contents_c(old, 0, 0, 0, 0, NULL, NULL, NULL, NULL), MPI_ERR_TYPE);
    MPI_Type_free(&type);
}

static void unpacking_undoes_packing_within_the_room_given(void)
{
    expect_errors();
    char packed[16];
    int values[2] = {0};
    int bytes;
    int position = 0;
    MPI_Pack_size(2, MPI_INT, MPI_COMM_SELF, &bytes);
    MPI_Pack((int[]){7, 8}, 2, MPI_INT, packed, bytes, &position, MPI_COMM_SELF);
    position = 0;
    for (int i = 1; i >= 0; i--)
        MPI_Unpack(packed, bytes, &position, &values[i], 1, MPI_INT, MPI_COMM_SELF);
    CHECK(values[0] == 8 && values[1] == 7 && position == bytes);
    CHECK_ERROR(MPI_Unpack(packed, bytes, &position, values, 1, MPI_INT, MPI_COMM_SELF),
                MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Unpack(packed, bytes, &(int){-1}, values, 1, MPI_INT, MPI_COMM_SELF),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_Unpack(NULL, bytes, &(int){0}, values, 1, MPI_INT, MPI_COMM_SELF), MPI_ERR_ARG);
    MPI_Pack_size(1 << 30, MPI_INT, MPI_COMM_SELF, &bytes);
    CHECK_EQUAL(bytes, MPI_UNDEFINED);
    CHECK_ERROR(MPI_Pack_size_c(INT64_MAX, MPI_INT, MPI_COMM_SELF, &(MPI_Count){0}), MPI_ERR_COUNT);
}

static void external32_holds_a_long_double_as_binary128(void)
{
    const unsigned char expected[16] = {0xc0, 0x00, 0x40};
    unsigned char packed[16];
    long double value = -2.5L;
    MPI_Pack_external("external32", &value, 1, MPI_LONG_DOUBLE, packed, 16, &(MPI_Aint){0});
    CHECK(memcmp(packed, expected, 16) == 0);
    value = 0;
    MPI_Unpack_external("external32", packed, 16, &(MPI_Aint){0}, &value, 1, MPI_LONG_DOUBLE);
    CHECK(value == -2.5L);
    expect_errors();
    CHECK_ERROR(MPI_Pack_external_size("external64", 1, MPI_INT, &(MPI_Aint){0}),
                MPI_ERR_UNSUPPORTED_DATAREP);
}

static int make_darray(int own_rank, int items, int distribution, int block, int processes)
{
    return MPI_Type_create_darray(2, own_rank, 1, &items, &distribution, &block, &processes,
                                  MPI_ORDER_C, MPI_INT, &(MPI_Datatype){0});
}

static void impossible_arrays_are_refused(void)
{
    expect_errors();
    MPI_Datatype type;
    int one = 1;
    int zero = 0;
    CHECK_ERROR(make_darray(2, 8, MPI_DISTRIBUTE_BLOCK, 4, 2), MPI_ERR_ARG);
    CHECK_ERROR(make_darray(0, -8, MPI_DISTRIBUTE_BLOCK, 4, 2), MPI_ERR_ARG);
    CHECK_ERROR(make_darray(0, 8, 9999, 4, 2), MPI_ERR_ARG);
    CHECK_ERROR(make_darray(0, 8, MPI_DISTRIBUTE_BLOCK, 3, 2), MPI_ERR_ARG);
    CHECK_ERROR(make_darray(0, 8, MPI_DISTRIBUTE_BLOCK, 4, 3), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_subarray(0, &one, &one, &zero, MPI_ORDER_C, MPI_INT, &type),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_subarray(1, &one, &one, &zero, 9999, MPI_INT, &type), MPI_ERR_ARG);
    CHECK_ERROR(
        MPI_Type_create_struct(1, &one, &(MPI_Aint){0}, &(MPI_Datatype){MPI_DATATYPE_NULL}, &type),
        MPI_ERR_TYPE);
}

RUN_TESTS(TEST(negative_and_zero_strides_reverse_and_repeat),
          TEST(absolute_addresses_work_from_the_bottom),
          TEST(contents_outlive_the_types_that_they_name), TEST(a_huge_vector_needs_no_memory),
          TEST(packed_data_is_sent_and_external32_is_big_endian),
          TEST(the_16_bit_reals_of_the_mpich_abi_are_reduced),
          TEST(uncommitted_and_freed_types_are_named_as_such),
          TEST(bad_arguments_give_their_classes), TEST(a_resized_type_has_two_kinds_of_bounds),
          TEST(large_counts_come_back_only_through_the_large_calls),
          TEST(unpacking_undoes_packing_within_the_room_given),
          TEST(external32_holds_a_long_double_as_binary128), TEST(impossible_arrays_are_refused),
          TEST(a_status_refuses_more_elements_than_it_can_count_in_bytes))
