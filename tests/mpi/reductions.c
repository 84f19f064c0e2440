/* Reductions and scans, against serial references.
 * ranks: 2 9 */
#include "collective_cases.h"

#include <math.h>

/* x -> ax + b in 16 bits, as one int. Composing these is associative and not commutative. */
static int compose(int first, int second)
{
    unsigned a = (unsigned)first >> 16 | 1;
    unsigned c = (unsigned)second >> 16 | 1;
    return (int)(a * c << 16 | ((c * ((unsigned)first & 0xffff) + (unsigned)second) & 0xffff));
}

static void compose_all(void *left, void *right, int *count, MPI_Datatype *type)
{
    int stride = *type == MPI_INT ? 1 : 2;
    for (int i = 0; i < *count * stride; i += stride)
        ((int *)right)[i] = compose(((int *)left)[i], ((int *)right)[i]);
}

static MPI_Op op;

static int reference(int ranks, int index)
{
    int result = value_of(0, 0, index);
    for (int member = 1; member < ranks; member++) {
        int value = value_of(member, 0, index);
        result = op == MPI_SUM ? result + value : compose(result, value);
    }
    return result;
}

struct vectors {
    int *in;
    int *out;
    const void *sent;
};

static struct vectors vectors_new(int count, bool in_place)
{
    if (op == MPI_SUM) {
        now.stride = 1;
        now.type = MPI_INT;
    }
    struct vectors vectors = {ints_new(count), ints_new(count), MPI_IN_PLACE};
    ints_fill(in_place ? vectors.out : vectors.in, 0, count, now.rank, 0);
    if (!in_place)
        vectors.sent = vectors.in;
    return vectors;
}

/* The result should be items from `first` on, reduced over the lowest `ranks`. */
static void vectors_check(struct vectors vectors, int length, int ranks, int first, int count)
{
    for (int i = 0; ranks > 0 && i < count; i++) {
        CHECK_EQUAL(vectors.out[i * now.stride], reference(ranks, first + i));
        vectors.out[i * now.stride] = UNTOUCHED;
    }
    if (vectors.sent == MPI_IN_PLACE) {
        free(vectors.out);
    } else {
        ints_take(vectors.in, 0, length, now.rank, 0);
        ints_free(vectors.out, length);
    }
    ints_free(vectors.in, length);
}

static void check_reduce(void)
{
    bool is_root = now.rank == now.root;
    struct vectors vectors = vectors_new(now.count, now.in_place && is_root);
    IN_FORM(Reduce, reduce, vectors.sent, is_root ? vectors.out : NULL, now.count, now.type, op,
            now.root, now.comm);
    vectors_check(vectors, now.count, is_root ? now.size : 0, 0, now.count);
}

static void check_allreduce(void)
{
    struct vectors vectors = vectors_new(now.count, now.in_place);
    IN_FORM(Allreduce, allreduce, vectors.sent, vectors.out, now.count, now.type, op, now.comm);
    vectors_check(vectors, now.count, now.size, 0, now.count);
}

static void check_reduce_scatter(void)
{
    int count = now.count < 1000 ? now.count : 2 * now.count / now.size;
    struct vectors vectors = vectors_new(count * now.size, now.in_place);
    IN_FORM(Reduce_scatter_block, reduce_scatter_block, vectors.sent, vectors.out, count, now.type,
            op, now.comm);
    vectors_check(vectors, count * now.size, now.size, count * now.rank, count);

    int *counts = malloc(sizeof *counts * now.size);
    int total = 0;
    int first = 0;
    for (int member = 0; member < now.size; member++) {
        first = member == now.rank ? total : first;
        total += counts[member] = count * ((member + now.root) % 3) / 2;
    }
    vectors = vectors_new(total, now.in_place);
    IN_FORM(Reduce_scatter, reduce_scatter, vectors.sent, vectors.out, counts, now.type, op,
            now.comm);
    vectors_check(vectors, total, now.size, first, counts[now.rank]);
    free(counts);
}

static void check_scans(void)
{
    struct vectors vectors = vectors_new(now.count, now.in_place);
    IN_FORM(Scan, scan, vectors.sent, vectors.out, now.count, now.type, op, now.comm);
    vectors_check(vectors, now.count, now.rank + 1, 0, now.count);
    vectors = vectors_new(now.count, now.in_place);
    bool omits_result = now.rank == 0 && !now.in_place && now.count % 2;
    IN_FORM(Exscan, exscan, vectors.sent, omits_result ? NULL : vectors.out, now.count, now.type,
            op, now.comm);
    vectors_check(vectors, now.count, now.rank, 0, now.count);
}

static void sweep_operators(void (*check)(void))
{
    op = MPI_SUM;
    sweep(check);
    MPI_Op_create(compose_all, false, &op);
    sweep(check);
    MPI_Op_free(&op);
}

static void reduce_combines_in_rank_order(void)
{
    sweep_operators(check_reduce);
}

static void allreduce_combines_in_rank_order(void)
{
    sweep_operators(check_allreduce);
}

static void reduce_scatter_combines_in_rank_order(void)
{
    sweep_operators(check_reduce_scatter);
}

static void scans_combine_in_rank_order(void)
{
    sweep_operators(check_scans);
}

/* Magnitudes differ so widely that any other order of additions rounds differently. */
static double wild_value(int world_rank, int index)
{
    uint64_t seed = world_rank * 64 + index % 64;
    return ldexp(random_below(&seed, 1 << 30) / 3.0 - 1e8, random_below(&seed, 30));
}

static double sum_by_the_tree(double *values, int count)
{
    int places = 1;
    while (2 * places <= count)
        places *= 2;
    int pairs = count - places;
    for (int place = 0; place < places; place++)
        values[place] =
            place < pairs ? values[2 * place] + values[2 * place + 1] : values[place + pairs];
    for (int distance = 1; distance < places; distance *= 2) {
        for (int place = 0; place < places; place += 2 * distance)
            values[place] += values[place + distance];
    }
    return values[0];
}

/* The documented order: within each node and then among the nodes. `leaders` names each rank's. */
static double expected_sum(const int *leaders, int index)
{
    double *sums = malloc(2 * sizeof *sums * size);
    double *values = sums + size;
    int nodes = 0;
    for (int leader = 0; leader < size; leader++) {
        int count = 0;
        for (int member = 0; member < size; member++) {
            if (leaders[member] == leader)
                values[count++] = wild_value(member, index);
        }
        if (count)
            sums[nodes++] = sum_by_the_tree(values, count);
    }
    double sum = sum_by_the_tree(sums, nodes);
    free(sums);
    return sum;
}

static int *find_leaders(void)
{
    MPI_Comm node;
    int leader = rank;
    int *leaders = calloc(size, sizeof *leaders);
    const char *order = getenv("TERN_REDUCE_ORDER");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);
    if (!order || strcmp(order, "ranks") != 0)
        MPI_Allgather(&leader, 1, MPI_INT, leaders, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Comm_free(&node);
    return leaders;
}

static void sums_have_the_same_bits_in_every_call(void)
{
    int *leaders = find_leaders();
    double expected[64];
    for (int i = 0; i < 64; i++)
        expected[i] = expected_sum(leaders, i);
    for (int share = 1; share <= 4096; share *= 16) {
        int count = share * size;
        double *in = malloc(2 * sizeof *in * count);
        double *out = in + count;
        for (int i = 0; i < count; i++)
            in[i] = wild_value(rank, i);
        now.form = share % FORMS;
        IN_FORM(Allreduce, allreduce, in, out, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        for (int i = 0; i < count; i++)
            CHECK(out[i] == expected[i % 64]);
        for (int root = 0; root < size; root++)
            MPI_Reduce(in, out, count, MPI_DOUBLE, MPI_SUM, root, MPI_COMM_WORLD);
        for (int i = 0; i < count; i++)
            CHECK(out[i] == expected[i % 64]);
        MPI_Reduce_scatter_block(in, out, share, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        for (int i = 0; i < share; i++)
            CHECK(out[i] == expected[(rank * share + i) % 64]);
        free(in);
    }
    free(leaders);
}

static int reduce_int(int value, MPI_Op operator)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, operator, MPI_COMM_WORLD);
    return value;
}

static void the_twelve_predefined_operators_work(void)
{
    int all_bits = (1 << size) - 1;
    CHECK_EQUAL(reduce_int(rank, MPI_MAX), size - 1);
    CHECK_EQUAL(reduce_int(-rank, MPI_MIN), 1 - size);
    CHECK_EQUAL(reduce_int(rank, MPI_SUM), size * (size - 1) / 2);
    CHECK_EQUAL(reduce_int(2, MPI_PROD), 1 << size);
    CHECK_EQUAL(reduce_int(rank, MPI_LAND), 0);
    CHECK_EQUAL(reduce_int(rank == 0, MPI_LOR), 1);
    CHECK_EQUAL(reduce_int(1, MPI_LXOR), size % 2);
    CHECK_EQUAL(reduce_int(~(1 << rank), MPI_BAND), ~all_bits);
    CHECK_EQUAL(reduce_int(1 << rank, MPI_BOR), all_bits);
    CHECK_EQUAL(reduce_int(3 << rank, MPI_BXOR), 1 << size | 1);

    struct {
        double value;
        int index;
    } pairs[2] = {{rank % 2, rank}, {-rank, rank}}, most[2], least[2];
    MPI_Allreduce(pairs, most, 2, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    MPI_Allreduce(pairs, least, 2, MPI_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD);
    CHECK_EQUAL(most[0].index, size > 1);
    CHECK_EQUAL(most[1].index, 0);
    CHECK_EQUAL(least[0].index, 0);
    CHECK_EQUAL(least[1].value, 1 - size);
}

RUN_TESTS(TEST(reduce_combines_in_rank_order), TEST(allreduce_combines_in_rank_order),
          TEST(reduce_scatter_combines_in_rank_order), TEST(scans_combine_in_rank_order),
          TEST(sums_have_the_same_bits_in_every_call), TEST(the_twelve_predefined_operators_work))
