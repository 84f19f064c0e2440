/* What a window tells of itself, and every way to misuse one.
 * ranks: 1 3 */
#include "windows.h"

static void *attribute_of(MPI_Win win, int key)
{
    void *value;
    int found;
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(found);
    return value;
}

static int count_deletion(MPI_Win win, int key, void *value, void *deletions)
{
    CHECK(win != MPI_WIN_NULL && key != MPI_KEYVAL_INVALID && value == deletions);
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

static void attributes_describe_the_window(void)
{
    const int flavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED,
                           MPI_WIN_FLAVOR_DYNAMIC};
    int key;
    int deletions = 0;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, &deletions);
    for (enum flavour flavour = 0; flavour < FLAVOURS; flavour++) {
        struct test_window window = window_open(flavour, 24);
        MPI_Win win = window.win;
        CHECK(attribute_of(win, MPI_WIN_BASE) == (flavour == DYNAMIC ? MPI_BOTTOM : window.memory));
        CHECK_EQUAL(*(MPI_Aint *)attribute_of(win, MPI_WIN_SIZE), flavour == DYNAMIC ? 0 : 24);
        CHECK_EQUAL(*(int *)attribute_of(win, MPI_WIN_DISP_UNIT), 1);
        CHECK_EQUAL(*(int *)attribute_of(win, MPI_WIN_CREATE_FLAVOR), flavors[flavour]);
        CHECK_EQUAL(*(int *)attribute_of(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
        MPI_Win_set_attr(win, key, &deletions);
        window_close(&window);
        CHECK_EQUAL(deletions, flavour + 1);
    }
    MPI_Win_free_keyval(&key);
}

static bool hint_is(MPI_Win win, const char *key, const char *expected)
{
    MPI_Info info;
    char value[64] = "";
    int found;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &found);
    MPI_Info_free(&info);
    return strcmp(value, expected) == 0;
}

static void names_hints_and_alignment_are_kept(void)
{
    MPI_Info info;
    MPI_Win win;
    char *base;
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", " True");
    MPI_Info_set(info, "unheard_of", "1");
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
    MPI_Win_allocate(4 + 4L * rank, 4, info, MPI_COMM_WORLD, &base, &win);
    CHECK_EQUAL((uintptr_t)base % 65536, 0);
    MPI_Info_set(info, "no_locks", "perhaps");
    MPI_Info_set(info, "accumulate_ordering", "none");
    CHECK(hint_is(win, "accumulate_ordering", "rar,raw,war,waw"));
    MPI_Win_set_info(win, info);
    CHECK(hint_is(win, "no_locks", "true") && hint_is(win, "accumulate_ordering", "none"));
    CHECK(hint_is(win, "unheard_of", "") &&
          hint_is(win, "mpi_assert_memory_alloc_kinds", "system"));

    char name[MPI_MAX_OBJECT_NAME];
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, name, &(int){0});
    CHECK(strcmp(name, "halo") == 0);

    int next = (rank + 1) % size;
    MPI_Win_fence(0, win);
    MPI_Put(&next, 1, MPI_INT, next, next, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(((int *)base)[rank], rank);
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

static void shared_parts_are_contiguous(void)
{
    MPI_Comm node;
    MPI_Win win;
    int place;
    int count;
    char *own;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_size(node, &count);
    MPI_Win_allocate_shared(3L * place, place + 1, MPI_INFO_NULL, node, &own, &win);
    memset(own, place, 3UL * place);
    MPI_Win_fence(0, win);
    MPI_Aint bytes;
    int unit;
    char *next;
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &next);
    CHECK_EQUAL(bytes, count > 1 ? 3 : 0);
    for (int other = 1; other < count; other++) {
        char *base;
        MPI_Win_shared_query(win, other, &bytes, &unit, &base);
        CHECK(base == next && bytes == 3L * other && unit == other + 1);
        CHECK_EQUAL(base[bytes - 1], other);
        next += bytes;
    }
    MPI_Win_free(&win);
    MPI_Comm_free(&node);
    expect_errors();
    if (count < size)
        CHECK_ERROR(MPI_Win_allocate_shared(1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &win),
                    MPI_ERR_RMA_SHARED);
}

static void one_bad_part_fails_on_every_rank(void)
{
    MPI_Win win;
    void *base;
    bool bad = rank == size - 1;
    MPI_Comm world = MPI_COMM_WORLD;
    expect_errors();
    CHECK_ERROR(MPI_Win_allocate(bad ? -1 : 8, 1, MPI_INFO_NULL, world, &base, &win), MPI_ERR_SIZE);
    CHECK_ERROR(MPI_Win_allocate(8, !bad, MPI_INFO_NULL, world, &base, &win), MPI_ERR_DISP);
    CHECK_ERROR(MPI_Win_create(NULL, bad, 1, MPI_INFO_NULL, world, &win), MPI_ERR_BASE);
    CHECK_ERROR(MPI_Win_allocate(bad ? 1L << 46 : 8, 1, MPI_INFO_NULL, world, &base, &win),
                MPI_ERR_NO_MEM);
    CHECK_ERROR(MPI_Win_allocate(INT64_MAX, 1, MPI_INFO_NULL, world, &base, &win), MPI_ERR_NO_MEM);
    CHECK(win == MPI_WIN_NULL);
}

static void misuse_epochs(struct test_window *window)
{
    MPI_Win win = window->win;
    int value = 0;
    int next = window_rank_at(window, 1);
    MPI_Aint start = window->starts[next];
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
#define PUT() MPI_Put(&value, 1, MPI_INT, next, start, 1, MPI_INT, win)
    CHECK_ERROR(PUT(), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_flush(next, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock(next, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_lock(-1, next, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, window->size, 0, win), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Win_fence(1, win), MPI_ERR_ASSERT);

    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    if (next != window->rank)
        CHECK_ERROR(MPI_Get(&value, 1, MPI_INT, window->rank, 0, 1, MPI_INT, win),
                    MPI_ERR_RMA_SYNC);
    MPI_Win_unlock(next, win);
    CHECK_ERROR(PUT(), MPI_ERR_RMA_SYNC);

    MPI_Win_fence(0, win);
    CHECK_ERROR(PUT(), MPI_SUCCESS);
    CHECK_ERROR(MPI_Win_flush(next, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win), MPI_ERR_RMA_SYNC);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_ERROR(PUT(), MPI_ERR_RMA_SYNC);

    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    CHECK_ERROR(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_ERROR(PUT(), MPI_ERR_RMA_SYNC);
    MPI_Win_complete(win);
    CHECK_ERROR(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    MPI_Win_test(win, &value);
    CHECK(value);
}

static void calls_outside_their_epoch_are_refused(void)
{
    for_each_flavour(8, misuse_epochs);
}

static void never_called(void *left, void *right, int *count, MPI_Datatype *type)
{
    CHECK(!left && !right && !count && !type);
}

static void misuse_arguments(struct test_window *window)
{
    MPI_Win win = window->win;
    int64_t out[2] = {1, 1};
    int64_t in[2];
    MPI_Aint at = window->starts[0];
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    CHECK_ERROR(MPI_Put(out, 1, MPI_INT, window->size, at, 1, MPI_INT, win), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Put(out, -1, MPI_INT, 0, at, -1, MPI_INT, win), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Put(NULL, 1, MPI_INT, 0, at, 1, MPI_INT, win), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Put(out, 2, MPI_INT, 0, at, 1, MPI_INT, win), MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Get(in, 1, MPI_INT, 0, at, 2, MPI_INT, win), MPI_ERR_TRUNCATE);
    CHECK_ERROR(MPI_Accumulate(out, 1, MPI_INT, 0, at, 1, MPI_FLOAT, MPI_SUM, win), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Accumulate(out, 1, MPI_FLOAT, 0, at, 1, MPI_FLOAT, MPI_BOR, win), MPI_ERR_OP);
    CHECK_ERROR(MPI_Accumulate(out, 1, MPI_INT, 0, at, 1, MPI_INT, MPI_NO_OP, win), MPI_ERR_OP);
    MPI_Op own;
    MPI_Op_create(never_called, true, &own);
    CHECK_ERROR(MPI_Accumulate(out, 1, MPI_INT, 0, at, 1, MPI_INT, own, win), MPI_ERR_OP);
    MPI_Op_free(&own);
    CHECK_ERROR(MPI_Fetch_and_op(out, NULL, MPI_INT, 0, at, MPI_SUM, win), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Fetch_and_op(NULL, in, MPI_INT, 0, at, MPI_SUM, win), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Compare_and_swap(out, out, in, MPI_DOUBLE, 0, at, win), MPI_ERR_TYPE);
    CHECK_CAUSE(MPI_Put_c(out, 1, MPI_INT, 0, at, INT64_MAX, MPI_INT, win), MPI_ERR_COUNT,
                "target_count is too large");
    CHECK_CAUSE(MPI_Accumulate(out, 3, MPI_BYTE, 0, at, 1, MPI_INT, MPI_REPLACE, win), MPI_ERR_TYPE,
                "ends inside an element");
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    CHECK_CAUSE(MPI_Fetch_and_op(out, in, pair, 0, at, MPI_SUM, win), MPI_ERR_TYPE, "predefined");
    MPI_Type_free(&pair);
    CHECK_ERROR(MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, in, 0, MPI_INT, 0, at, 0, MPI_INT,
                                   MPI_SUM, win),
                MPI_SUCCESS);
    CHECK_ERROR(MPI_Put(out, 1, MPI_INT, MPI_PROC_NULL, at, 1, MPI_INT, win), MPI_SUCCESS);
    if (window->flavour != DYNAMIC) {
        CHECK_ERROR(MPI_Put(out, 1, MPI_INT, 0, -1, 1, MPI_INT, win), MPI_ERR_DISP);
        CHECK_ERROR(MPI_Win_attach(win, out, 8), MPI_ERR_RMA_FLAVOR);
    }
    MPI_Win_unlock_all(win);
    MPI_Barrier(window->comm);
    CHECK_EQUAL(*(int64_t *)window->memory, 0);
}

static void bad_arguments_are_refused(void)
{
    for_each_flavour(8, misuse_arguments);
}

/* A dynamic window tells at the next flush, and any other at once. */
static int with_flush(int error, MPI_Win win)
{
    int later = MPI_Win_flush_all(win);
    return error ? error : later;
}

static void reach_outside(struct test_window *window)
{
    MPI_Win win = window->win;
    int64_t out[3] = {1, 1, 1};
    int64_t in[3] = {0};
    int next = window_rank_at(window, 1);
    MPI_Aint at = window->starts[next];
    MPI_Datatype backwards;
    MPI_Type_vector(2, 1, -1, MPI_INT64_T, &backwards);
    MPI_Type_commit(&backwards);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
#define CHECK_OUTSIDE(call) CHECK_ERROR(with_flush(call, win), MPI_ERR_RMA_RANGE)
    CHECK_OUTSIDE(MPI_Put(out, 17, MPI_BYTE, next, at, 17, MPI_BYTE, win));
    CHECK_OUTSIDE(MPI_Put(out, 1, MPI_BYTE, next, at + 16, 1, MPI_BYTE, win));
    CHECK_OUTSIDE(MPI_Put(out, 8, MPI_BYTE, next, INT64_MAX - 2, 8, MPI_BYTE, win));
    CHECK_OUTSIDE(MPI_Put(out, 2, MPI_INT64_T, next, at, 1, backwards, win));
    CHECK_OUTSIDE(MPI_Get(in, 1, MPI_INT64_T, next, at + 9, 1, MPI_INT64_T, win));
    CHECK_OUTSIDE(MPI_Accumulate(out, 3, MPI_INT64_T, next, at, 3, MPI_INT64_T, MPI_SUM, win));
    CHECK_OUTSIDE(MPI_Fetch_and_op(out, in, MPI_INT64_T, next, at + 16, MPI_SUM, win));
    CHECK_OUTSIDE(MPI_Compare_and_swap(out, in + 1, in, MPI_INT64_T, next, at + 16, win));
    CHECK_ERROR(MPI_Get(out, 2, MPI_INT64_T, next, at + 8, 1, backwards, win), MPI_SUCCESS);
    CHECK_ERROR(MPI_Win_unlock_all(win), MPI_SUCCESS);
    CHECK(out[0] == 0 && out[1] == 0);
    MPI_Type_free(&backwards);
}

static void nothing_outside_a_window_is_touched(void)
{
    for_each_flavour(16, reach_outside);
}

static void only_attached_memory_is_reached(void)
{
    int cells[4] = {0};
    const int out[4] = {1, 2, 3, 4};
    MPI_Win win;
    MPI_Aint at;
    MPI_Request request;
    MPI_Get_address(cells, &at);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_attach(win, cells + 1, sizeof(int));
    MPI_Win_attach(win, cells, sizeof(int));
    MPI_Win_attach(win, cells + 3, sizeof(int));
    CHECK_ERROR(MPI_Win_attach(win, cells + 2, 5), MPI_ERR_RMA_ATTACH);
    CHECK_ERROR(MPI_Win_attach(win, cells + 2, -1), MPI_ERR_SIZE);
    CHECK_ERROR(MPI_Win_attach(win, NULL, 1), MPI_ERR_BASE);
    CHECK_ERROR(MPI_Win_detach(win, cells + 2), MPI_ERR_BASE);
    CHECK_ERROR(MPI_Win_shared_query(win, rank, &(MPI_Aint){0}, &(int){0}, &(void *){NULL}),
                MPI_ERR_RMA_FLAVOR);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    CHECK_ERROR(with_flush(MPI_Put(out, 2, MPI_INT, rank, at, 2, MPI_INT, win), win), MPI_SUCCESS);
    CHECK_OUTSIDE(MPI_Put(out + 1, 3, MPI_INT, rank, at + 4, 3, MPI_INT, win));
    MPI_Win_detach(win, cells);
    int error = MPI_Rget(cells + 3, 1, MPI_INT, rank, at, 1, MPI_INT, win, &request);
    CHECK_ERROR(error ? error : MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Win_unlock(rank, win), MPI_SUCCESS);
    CHECK(cells[0] == 1 && cells[1] == 2 && cells[2] == 0 && cells[3] == 0);
    MPI_Win_free(&win);
}

static void a_window_may_be_left_to_finalize(void)
{
    MPI_Win win;
    int *base;
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&size, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*base, size);
}

static void poll_for_the_end_of_an_exposure(struct test_window *window)
{
    MPI_Group group;
    int target = window_rank_at(window, 1);
    int has_ended;
    MPI_Win_get_group(window->win, &group);
    MPI_Win_fence(0, window->win);
    MPI_Win_post(group, 0, window->win);
    MPI_Win_start(group, 0, window->win);
    MPI_Put(&target, 1, MPI_INT, target, window->starts[target], 1, MPI_INT, window->win);
    MPI_Win_test(window->win, &has_ended);
    CHECK(!has_ended);
    MPI_Win_complete(window->win);
    while (!has_ended)
        MPI_Win_test(window->win, &has_ended);
    CHECK_EQUAL(*(int *)window->memory, window->rank);
    MPI_Group_free(&group);
}

static void an_exposure_can_be_polled(void)
{
    for_each_flavour(sizeof(int), poll_for_the_end_of_an_exposure);
}

/* The origin says by a message that it has flushed; the target only synchronizes its view. */
static void swap_and_tell(struct test_window *window)
{
    int target = window_rank_at(window, 1);
    MPI_Aint unaligned = window->starts[target] + 1;
    int old[2];
    int own;
    MPI_Win_lock_all(0, window->win);
    MPI_Compare_and_swap(&(int){7}, &(int){0}, &old[0], MPI_INT, target, unaligned, window->win);
    MPI_Compare_and_swap(&(int){8}, &(int){0}, &old[1], MPI_INT, target, unaligned, window->win);
    MPI_Win_flush(target, window->win);
    MPI_Barrier(window->comm);
    MPI_Win_sync(window->win);
    memcpy(&own, (char *)window->memory + 1, sizeof own);
    CHECK(old[0] == 0 && old[1] == 7 && own == 7);
    MPI_Win_unlock_all(window->win);
}

static void an_unaligned_swap_is_seen_after_a_sync(void)
{
    for_each_flavour(2 * sizeof(int), swap_and_tell);
}

static void a_window_too_large_for_the_node_is_refused(void)
{
    expect_errors();
    void *base;
    CHECK_ERROR(
        MPI_Win_allocate((MPI_Aint)1 << 50, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &(MPI_Win){0}),
        MPI_ERR_NO_MEM);
}

static void an_epoch_takes_only_members_of_the_window(void)
{
    SKIP_IF(size < 2, "needs two ranks");
    MPI_Win win;
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_CAUSE(MPI_Win_post(world, 0, win), MPI_ERR_GROUP, "is not in the window");
    CHECK_CAUSE(MPI_Win_start(world, 0, win), MPI_ERR_GROUP, "is not in the window");
    CHECK_ERROR(MPI_Win_free(&win), MPI_SUCCESS);
    MPI_Group_free(&world);
}

/* Over a network, a put of this size first asks for a key to the target's memory. */
static void a_large_put_gets_no_key_to_unattached_memory(void)
{
    enum {
        BYTES = 256 << 10
    };
    static char out[BYTES];
    struct test_window window = window_open(DYNAMIC, 16);
    MPI_Win win = window.win;
    int next = window_rank_at(&window, 1);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    CHECK_OUTSIDE(MPI_Put(out, BYTES, MPI_BYTE, next, window.starts[next], BYTES, MPI_BYTE, win));
    CHECK_ERROR(MPI_Win_unlock_all(win), MPI_SUCCESS);
    window_close(&window);
}

RUN_TESTS(TEST(attributes_describe_the_window), TEST(names_hints_and_alignment_are_kept),
          TEST(shared_parts_are_contiguous), TEST(one_bad_part_fails_on_every_rank),
          TEST(calls_outside_their_epoch_are_refused), TEST(bad_arguments_are_refused),
          TEST(nothing_outside_a_window_is_touched), TEST(only_attached_memory_is_reached),
          TEST(a_window_may_be_left_to_finalize), TEST(an_exposure_can_be_polled),
          TEST(an_unaligned_swap_is_seen_after_a_sync),
          TEST(a_window_too_large_for_the_node_is_refused),
          TEST(an_epoch_takes_only_members_of_the_window),
          TEST(a_large_put_gets_no_key_to_unattached_memory))
