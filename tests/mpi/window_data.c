/* One-sided operations of random layouts, in every kind of epoch and window, against a naive model.
 * ranks: 1 2 5 */
#include "windows.h"

enum {
    MOST = 40000, /* elements in an operation */
    ROOM = 3 * MOST + 16,
    ROUNDS = 60,
    BLOCK = 50, /* elements in a long run */
};

enum epoch {
    FENCE,
    GROUPS,
    LOCK,
    LOCK_ALL,
    EPOCHS
};

enum operation {
    PUT,
    GET,
    ADD,
    FETCH_AND_ADD,
    FETCH_AND_REPLACE,
    FETCH,
    OPERATIONS
};

/* `count` items of `type`, whose i-th int is at places[i]. */
struct layout {
    MPI_Datatype type;
    int count;
    int places[MOST];
};

static struct layout origin_layout, result_layout, target_layout;
static int origin[ROOM], result[ROOM], expected[ROOM];

static void choose_layout(struct layout *layout, int elements, uint64_t *seed)
{
    int style = random_below(seed, 6);
    for (int i = 0; i < elements; i++) {
        int scattered = 3 * (elements - 1 - i) + random_below(seed, 3);
        layout->places[i] = style < 2 ? i : style < 4 ? style * i : scattered;
        if (style == 5)
            layout->places[i] = i / BLOCK * (BLOCK + 3) + i % BLOCK;
    }
    layout->type = MPI_INT;
    layout->count = style < 3 ? elements : 1;
    if (style == 2)
        MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &layout->type);
    else if (style == 3)
        MPI_Type_vector(elements, 1, 3, MPI_INT, &layout->type);
    else if (style >= 4)
        MPI_Type_create_indexed_block(elements, 1, layout->places, MPI_INT, &layout->type);
    MPI_Type_commit(&layout->type);
}

static void free_layout(struct layout *layout)
{
    if (layout->type != MPI_INT)
        MPI_Type_free(&layout->type);
}

static MPI_Group group_at(const struct test_window *window, int distance)
{
    MPI_Group all;
    MPI_Group one;
    MPI_Win_get_group(window->win, &all);
    MPI_Group_incl(all, 1, &(int){window_rank_at(window, distance)}, &one);
    MPI_Group_free(&all);
    return one;
}

static void begin_epoch(const struct test_window *window, enum epoch epoch)
{
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window->win);
    } else if (epoch == GROUPS) {
        MPI_Group origins = group_at(window, -1);
        MPI_Group targets = group_at(window, 1);
        MPI_Win_post(origins, 0, window->win);
        MPI_Win_start(targets, 0, window->win);
        MPI_Group_free(&origins);
        MPI_Group_free(&targets);
    } else {
        MPI_Barrier(window->comm);
        if (epoch == LOCK)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, window_rank_at(window, 1), 0, window->win);
        else
            MPI_Win_lock_all(0, window->win);
    }
}

static void end_epoch(const struct test_window *window, enum epoch epoch)
{
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
    } else if (epoch == GROUPS) {
        MPI_Win_complete(window->win);
        MPI_Win_wait(window->win);
    } else {
        if (epoch == LOCK)
            MPI_Win_unlock(window_rank_at(window, 1), window->win);
        else
            MPI_Win_unlock_all(window->win);
        MPI_Barrier(window->comm);
    }
}

static void issue(const struct test_window *window, enum operation operation, int shift,
                  MPI_Request *request)
{
    int target = window_rank_at(window, 1);
    MPI_Aint disp = window->starts[target] + shift * (MPI_Aint)sizeof(int);
    MPI_Op op = operation == FETCH               ? MPI_NO_OP
                : operation == FETCH_AND_REPLACE ? MPI_REPLACE
                                                 : MPI_SUM;
#define ORIGIN origin, origin_layout.count, origin_layout.type
#define RESULT result, result_layout.count, result_layout.type
#define TARGET target, disp, target_layout.count, target_layout.type
    if (operation == PUT && request)
        MPI_Rput(ORIGIN, TARGET, window->win, request);
    else if (operation == PUT)
        MPI_Put(ORIGIN, TARGET, window->win);
    else if (operation == GET && request)
        MPI_Rget(RESULT, TARGET, window->win, request);
    else if (operation == GET)
        MPI_Get(RESULT, TARGET, window->win);
    else if (operation == ADD && request)
        MPI_Raccumulate(ORIGIN, TARGET, op, window->win, request);
    else if (operation == ADD)
        MPI_Accumulate(ORIGIN, TARGET, op, window->win);
    else if (request)
        MPI_Rget_accumulate(ORIGIN, RESULT, TARGET, op, window->win, request);
    else
        MPI_Get_accumulate(ORIGIN, RESULT, TARGET, op, window->win);
}

static int origin_value(int owner, int place)
{
    return 7 * place + owner + 1;
}

static int window_value(int owner, int place)
{
    return -11 * place - owner - 1;
}

/* What lies between the elements, and just beyond them, must not change. */
static int span_of(int elements)
{
    return 3 * elements + 16;
}

static void check_result(const struct test_window *window, enum operation operation, int elements,
                         int shift)
{
    memset(expected, 0, span_of(elements) * sizeof(int));
    for (int i = 0; i < elements && operation != PUT && operation != ADD; i++)
        expected[result_layout.places[i]] =
            window_value(window_rank_at(window, 1), shift + target_layout.places[i]);
    for (int i = 0; i < span_of(elements); i++)
        CHECK_EQUAL(result[i], expected[i]);
}

static void check_memory(const struct test_window *window, enum operation operation, int elements,
                         int shift)
{
    for (int i = 0; i < span_of(elements); i++)
        expected[i] = window_value(window->rank, i);
    for (int i = 0; i < elements && operation != GET && operation != FETCH; i++) {
        int *place = &expected[shift + target_layout.places[i]];
        *place = (operation == ADD || operation == FETCH_AND_ADD ? *place : 0) +
                 origin_value(window_rank_at(window, -1), origin_layout.places[i]);
    }
    for (int i = 0; i < span_of(elements); i++)
        CHECK_EQUAL(((int *)window->memory)[i], expected[i]);
}

static void run_round(const struct test_window *window, enum operation operation, uint64_t *seed)
{
    static const int limits[] = {2, 4, 40, 1100, 3000, MOST};
    int elements = 1 + random_below(seed, limits[random_below(seed, 6)]);
    int shift = random_below(seed, 8);
    enum epoch epoch = random_below(seed, EPOCHS);
    bool has_request = epoch >= LOCK && random_below(seed, 2);
    choose_layout(&origin_layout, elements, seed);
    choose_layout(&result_layout, elements, seed);
    choose_layout(&target_layout, elements, seed);
    for (int i = 0; i < span_of(elements); i++) {
        origin[i] = origin_value(window->rank, i);
        result[i] = 0;
        ((int *)window->memory)[i] = window_value(window->rank, i);
    }
    MPI_Request request;
    begin_epoch(window, epoch);
    issue(window, operation, shift, has_request ? &request : NULL);
    free_layout(&origin_layout);
    free_layout(&result_layout);
    free_layout(&target_layout);
    if (has_request)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    else if (epoch == LOCK_ALL)
        MPI_Win_flush_local_all(window->win);
    if (has_request || epoch == LOCK_ALL) {
        memset(origin, 0, span_of(elements) * sizeof(int));
        check_result(window, operation, elements, shift);
    }
    end_epoch(window, epoch);
    check_result(window, operation, elements, shift);
    check_memory(window, operation, elements, shift);
}

static void run_rounds(struct test_window *window)
{
    uint64_t seed = window->flavour;
    for (int round = 0; round < ROUNDS; round++)
        run_round(window, round % OPERATIONS, &seed);
}

static void operations_match_the_model(void)
{
    for_each_flavour(sizeof origin, run_rounds);
}

static void copy_each_small_size(struct test_window *window)
{
    unsigned char bytes[70];
    unsigned char back[sizeof bytes + 1];
    int target = window_rank_at(window, 1);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window->win);
    for (int count = 0; count < (int)sizeof bytes; count += 1 + count / 16) {
        for (int i = 0; i < count; i++)
            bytes[i] = 1 + count + i;
        memset(back, 0xff, sizeof back);
        MPI_Put(bytes, count, MPI_BYTE, target, window->starts[target] + 3, count, MPI_BYTE,
                window->win);
        MPI_Win_flush(target, window->win);
        MPI_Get(back, count + 1, MPI_BYTE, target, window->starts[target] + 3, count + 1, MPI_BYTE,
                window->win);
        MPI_Win_flush_local(target, window->win);
        CHECK(memcmp(back, bytes, count) == 0 && back[count] == 0 && back[count + 1] == 0xff);
    }
    MPI_Win_unlock_all(window->win);
}

static void small_copies_move_exactly_their_bytes(void)
{
    for_each_flavour(128, copy_each_small_size);
}

enum {
    PAIRS = 3000
};

struct pair {
    double value;
    int index;
};

static void find_maxima(struct test_window *window)
{
    static struct pair pairs[PAIRS];
    for (int i = 0; i < PAIRS; i++)
        pairs[i] = (struct pair){1 + (i + window->rank) % window->size, window->rank};
    MPI_Win_fence(0, window->win);
    MPI_Accumulate(pairs, PAIRS, MPI_DOUBLE_INT, 0, window->starts[0], PAIRS, MPI_DOUBLE_INT,
                   MPI_MAXLOC, window->win);
    MPI_Win_fence(0, window->win);
    const struct pair *maxima = window->memory;
    for (int i = 0; i < PAIRS && window->rank == 0; i++) {
        CHECK_EQUAL(maxima[i].value, window->size);
        CHECK_EQUAL(maxima[i].index, window->size - 1 - i % window->size);
    }
}

static void pairs_with_padding_accumulate(void)
{
    for_each_flavour(PAIRS * sizeof(struct pair), find_maxima);
}

enum {
    SCATTERED = 300
};

static void put_and_get_many(struct test_window *window)
{
    int values[SCATTERED];
    int target = window_rank_at(window, 1);
    MPI_Win_fence(0, window->win);
    for (int i = 0; i < SCATTERED; i++) {
        values[i] = origin_value(window->rank, i);
        MPI_Put(&values[i], 1, MPI_INT, target, window->starts[target] + 4L * i, 1, MPI_INT,
                window->win);
    }
    MPI_Win_fence(0, window->win);
    memset(values, 0, sizeof values);
    for (int i = 0; i < SCATTERED; i++)
        MPI_Get(&values[i], 1, MPI_INT, target, window->starts[target] + 4L * i, 1, MPI_INT,
                window->win);
    MPI_Win_fence(0, window->win);
    for (int i = 0; i < SCATTERED; i++)
        CHECK_EQUAL(values[i], origin_value(window->rank, i));
}

static void an_epoch_holds_many_operations(void)
{
    for_each_flavour(SCATTERED * sizeof(int), put_and_get_many);
}

static void put_and_get_everything(struct test_window *window)
{
    int target = window_rank_at(window, 1);
    for (int i = 0; i < ROOM; i++)
        origin[i] = origin_value(window->rank, i);
    memset(result, 0, sizeof result);
    MPI_Win_fence(0, window->win);
    MPI_Put(origin, ROOM - 1, MPI_INT, target, window->starts[target] + 4, ROOM - 1, MPI_INT,
            window->win);
    MPI_Win_fence(0, window->win);
    MPI_Get(result, ROOM, MPI_INT, target, window->starts[target], ROOM, MPI_INT, window->win);
    MPI_Win_fence(0, window->win);
    for (int i = 0; i < ROOM; i++) {
        CHECK_EQUAL(result[i], i ? origin_value(window->rank, i - 1) : 0);
        CHECK_EQUAL(((int *)window->memory)[i],
                    i ? origin_value(window_rank_at(window, -1), i - 1) : 0);
    }
}

static void long_runs_arrive_whole(void)
{
    for_each_flavour(sizeof origin, put_and_get_everything);
}

static void long_runs_arrive_in_16_megabytes(void)
{
    for_each_flavour(16 << 20, put_and_get_everything);
}

static void put_to_all(struct test_window *window)
{
    int *cells = window->memory;
    MPI_Win_fence(0, window->win);
    for (int target = 0; target < window->size; target++) {
        MPI_Aint own_cell = window->starts[target] + window->rank * (MPI_Aint)sizeof(int);
        MPI_Put(&window->rank, 1, MPI_INT, target, own_cell, 1, MPI_INT, window->win);
    }
    MPI_Win_fence(0, window->win);
    for (int other = 0; other < window->size; other++)
        CHECK_EQUAL(cells[other], other);
}

static void every_rank_reaches_every_other(void)
{
    for_each_flavour(size * (MPI_Aint)sizeof(int), put_to_all);
}

RUN_TESTS(TEST(operations_match_the_model), TEST(small_copies_move_exactly_their_bytes),
          TEST(pairs_with_padding_accumulate), TEST(an_epoch_holds_many_operations),
          TEST(long_runs_arrive_whole), SLOW_TEST(long_runs_arrive_in_16_megabytes),
          TEST(every_rank_reaches_every_other))
