/* Operators on derived and Fortran types, without communication.
 * ranks: 1 */
#include "harness.h"

static void a_sum_leaves_the_gaps_of_a_vector_alone(void)
{
    int left[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    int right[9] = {0};
    MPI_Datatype thirds;
    MPI_Type_vector(3, 2, 3, MPI_INT, &thirds);
    MPI_Type_commit(&thirds);
    MPI_Reduce_local(left, right, 1, thirds, MPI_SUM);
    for (int i = 0; i < 9; i++)
        CHECK_EQUAL(right[i], i % 3 < 2 ? left[i] : 0);
    MPI_Type_free(&thirds);
}

/* Pairs have padding, so they are reduced in stages. */
static void scattered_pairs_keep_their_locations(void)
{
    enum {
        COUNT = 4000
    };
    static struct {
        double value;
        int index;
    } left[COUNT], right[COUNT];
    for (int i = 0; i < COUNT; i++) {
        left[i].value = i % 3;
        left[i].index = i;
        right[i].value = 1.5;
        right[i].index = -1;
    }
    MPI_Datatype evens;
    MPI_Type_vector(COUNT / 2, 1, 2, MPI_DOUBLE_INT, &evens);
    MPI_Type_commit(&evens);
    MPI_Reduce_local(left, right, 1, evens, MPI_MAXLOC);
    for (int i = 0; i < COUNT; i++)
        CHECK(i % 6 == 2 ? right[i].index == i && right[i].value == 2
                         : right[i].index == -1 && right[i].value == 1.5);
    MPI_Type_free(&evens);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the standard's signature */
static void subtract(void *left, void *right, MPI_Count *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_INT);
    for (MPI_Count i = 0; i < *count; i++)
        ((int *)right)[i] = ((int *)left)[i] - ((int *)right)[i];
}

static void an_operator_for_large_counts_gets_its_operands_in_order(void)
{
    MPI_Op op;
    int commutes;
    int right[] = {1, 2};
    MPI_Op_create_c(subtract, false, &op);
    MPI_Op_commutative(op, &commutes);
    MPI_Reduce_local((int[]){10, 20}, right, 2, MPI_INT, op);
    CHECK(!commutes && right[0] == 9 && right[1] == 18);
    MPI_Op_free(&op);
}

static void fortran_kinds_are_made_once_and_can_be_summed(void)
{
    MPI_Datatype type;
    MPI_Datatype again;
    double real = 1.5;
    int16_t integer = 3;
    int bytes;
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &type);
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &again);
    MPI_Reduce_local(&(double){2}, &real, 1, type, MPI_SUM);
    CHECK(type == again && real == 3.5);
    MPI_Type_create_f90_integer(4, &type);
    MPI_Reduce_local(&(int16_t){-5}, &integer, 1, type, MPI_PROD);
    CHECK_EQUAL(integer, -15);
    MPI_Type_create_f90_complex(6, 30, &type);
    MPI_Type_size(type, &bytes);
    CHECK_EQUAL(bytes, 8);
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type);
    CHECK(type == MPI_REAL8);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
    CHECK(type == MPI_DOUBLE_INT);

    expect_errors();
    CHECK_ERROR(MPI_Type_create_f90_integer(39, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_f90_real(34, 1, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_create_f90_real(MPI_UNDEFINED, MPI_UNDEFINED, &type), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 3, &type), MPI_ERR_ARG);
}

static void misused_operators_are_refused(void)
{
    expect_errors();
    int left[2] = {0};
    int right[2] = {0};
    MPI_Datatype mixed;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4},
                           (MPI_Datatype[]){MPI_INT, MPI_FLOAT}, &mixed);
    MPI_Type_commit(&mixed);
    CHECK_ERROR(MPI_Reduce_local(left, right, 1, mixed, MPI_SUM), MPI_ERR_OP);
    CHECK_ERROR(MPI_Allreduce(left, right, 1, MPI_INT, MPI_REPLACE, MPI_COMM_SELF), MPI_ERR_OP);
    CHECK_ERROR(MPI_Reduce_local(left, left, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Op_create(NULL, true, &(MPI_Op){0}), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Op_free(&(MPI_Op){MPI_SUM}), MPI_ERR_OP);
    MPI_Type_free(&mixed);
}

RUN_TESTS(TEST(a_sum_leaves_the_gaps_of_a_vector_alone), TEST(scattered_pairs_keep_their_locations),
          TEST(an_operator_for_large_counts_gets_its_operands_in_order),
          TEST(fortran_kinds_are_made_once_and_can_be_summed), TEST(misused_operators_are_refused))
