/* Atomicity, locks and progress, when ranks and threads use one window at once.
 * ranks: 2 5
 * settings: TERN_SPIN_MICROSECONDS=0
 * not rdma: its thousands of round trips are too slow on an emulated device */
#define THREAD_LEVEL MPI_THREAD_MULTIPLE
#include "windows.h"

#include <pthread.h>
#include <unistd.h>

enum {
    COUNTERS = 64,
    ROUNDS = 40,
    THREADS = 3,
};

/* Mapped memory is quick enough to be tried until the ranks really collide. */
static int rounds_for(const struct test_window *window)
{
    return window->flavour == SHARED ? 500 * ROUNDS : ROUNDS;
}

static void add_by_swapping(const struct test_window *window, MPI_Aint disp)
{
    int64_t seen = 0;
    int64_t guess;
    do {
        guess = seen;
        int64_t next = guess + 1;
        MPI_Compare_and_swap(&next, &guess, &seen, MPI_INT64_T, 0, disp, window->win);
        MPI_Win_flush(0, window->win);
    } while (seen != guess);
}

static void add_in_every_way(struct test_window *window)
{
    int64_t ones[COUNTERS];
    for (int i = 0; i < COUNTERS; i++)
        ones[i] = 1;
    int rounds = rounds_for(window);
    MPI_Aint start = window->starts[0];
    int64_t last = -1;
    MPI_Win_lock_all(0, window->win);
    for (int round = 0; round < rounds; round++) {
        int64_t old;
        MPI_Accumulate(ones, COUNTERS, MPI_INT64_T, 0, start, COUNTERS, MPI_INT64_T, MPI_SUM,
                       window->win);
        MPI_Accumulate(ones, 2, MPI_INT64_T, 0, start, 2, MPI_INT64_T, MPI_SUM, window->win);
        MPI_Fetch_and_op(ones, &old, MPI_INT64_T, 0, start, MPI_SUM, window->win);
        MPI_Win_flush(0, window->win);
        CHECK(old >= last + 3 - (round == 0)); /* it follows the two before it */
        last = old;
        add_by_swapping(window, start + 16);
    }
    MPI_Win_unlock_all(window->win);
    MPI_Barrier(window->comm);
    const int64_t *counters = window->memory;
    for (int i = 0; i < COUNTERS && window->rank == 0; i++)
        CHECK_EQUAL(counters[i], (i == 0 ? 3 : i < 3 ? 2 : 1) * rounds * window->size);
}

static void long_and_single_updates_lose_nothing(void)
{
    for_each_flavour(COUNTERS * sizeof(int64_t), add_in_every_way);
}

static void add_odd_elements(struct test_window *window)
{
    int rounds = rounds_for(window) / 4;
    MPI_Aint start = window->starts[0];
    struct {
        double real;
        float narrow;
        int unaligned;
        short small;
    } one = {1, 1, 1, 1}, old;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->win);
    for (int round = 0; round < rounds; round++) {
        MPI_Fetch_and_op(&one.real, &old.real, MPI_DOUBLE, 0, start, MPI_SUM, window->win);
        MPI_Fetch_and_op(&one.narrow, &old.narrow, MPI_FLOAT, 0, start + 8, MPI_SUM, window->win);
        MPI_Fetch_and_op(&one.small, &old.small, MPI_SHORT, 0, start + 12, MPI_SUM, window->win);
        MPI_Fetch_and_op(&one.unaligned, &old.unaligned, MPI_INT, 0, start + 62, MPI_SUM,
                         window->win);
        MPI_Win_flush_all(window->win);
    }
    MPI_Barrier(window->comm);
    MPI_Fetch_and_op(NULL, &old.real, MPI_DOUBLE, 0, start, MPI_NO_OP, window->win);
    MPI_Fetch_and_op(NULL, &old.narrow, MPI_FLOAT, 0, start + 8, MPI_NO_OP, window->win);
    MPI_Fetch_and_op(NULL, &old.small, MPI_SHORT, 0, start + 12, MPI_NO_OP, window->win);
    MPI_Fetch_and_op(NULL, &old.unaligned, MPI_INT, 0, start + 62, MPI_NO_OP, window->win);
    MPI_Win_unlock(0, window->win);
    CHECK_EQUAL(old.real, rounds * window->size);
    CHECK_EQUAL(old.narrow, rounds * window->size);
    CHECK_EQUAL(old.small, (short)(rounds * window->size));
    CHECK_EQUAL(old.unaligned, rounds * window->size);
}

static void real_small_and_unaligned_elements_are_atomic(void)
{
    for_each_flavour(128, add_odd_elements);
}

/* Each rank trades its token for the one in the window, so none may be lost or doubled. */
static void trade_tokens(struct test_window *window)
{
    MPI_Aint start = window->starts[0];
    int narrow = 1 << window->rank;
    int64_t wide = (int64_t)narrow << 32;
    MPI_Win_lock_all(0, window->win);
    for (int round = 0; round < rounds_for(window) / 4; round++) {
        int narrow_out = narrow;
        int64_t wide_out = wide;
        MPI_Fetch_and_op(&narrow_out, &narrow, MPI_INT, 0, start, MPI_REPLACE, window->win);
        MPI_Fetch_and_op(&wide_out, &wide, MPI_INT64_T, 0, start + 8, MPI_REPLACE, window->win);
        MPI_Win_flush(0, window->win);
    }
    MPI_Accumulate(&narrow, 1, MPI_INT, 0, start + 4, 1, MPI_INT, MPI_BXOR, window->win);
    MPI_Accumulate(&wide, 1, MPI_INT64_T, 0, start + 16, 1, MPI_INT64_T, MPI_SUM, window->win);
    MPI_Win_unlock_all(window->win);
    MPI_Barrier(window->comm);
    const int *narrows = window->memory;
    const int64_t *wides = window->memory;
    if (window->rank == 0) {
        CHECK_EQUAL(narrows[0] + narrows[1], (1 << window->size) - 1);
        CHECK_EQUAL((wides[1] + wides[2]) >> 32, (1 << window->size) - 1);
    }
}

static void replacing_loses_no_value(void)
{
    for_each_flavour(24, trade_tokens);
}

static int get_int(const struct test_window *window, int target, int index)
{
    int value;
    MPI_Get(&value, 1, MPI_INT, target, window->starts[target] + 4L * index, 1, MPI_INT,
            window->win);
    MPI_Win_flush(target, window->win);
    return value;
}

static void put_int(const struct test_window *window, int target, int index, int value)
{
    MPI_Put(&value, 1, MPI_INT, target, window->starts[target] + 4L * index, 1, MPI_INT,
            window->win);
    MPI_Win_flush(target, window->win);
}

/* Writers raise two counters one after the other, which no reader may see. */
static void write_and_read_under_locks(struct test_window *window)
{
    int last = window->size - 1;
    for (int round = 0; round < ROUNDS / 2; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, window->win);
        int value = get_int(window, last, 0);
        put_int(window, last, 0, value + 1);
        if (round % 8 == 0)
            usleep(1500);
        put_int(window, last, 1, value + 1);
        MPI_Win_unlock(last, window->win);

        if (round % 2)
            MPI_Win_lock(MPI_LOCK_SHARED, last, 0, window->win);
        else
            MPI_Win_lock_all(0, window->win);
        CHECK_EQUAL(get_int(window, last, 0), get_int(window, last, 1));
        if (round % 2)
            MPI_Win_unlock(last, window->win);
        else
            MPI_Win_unlock_all(window->win);
    }
    MPI_Barrier(window->comm);
    if (window->rank == last)
        CHECK_EQUAL(*(int *)window->memory, ROUNDS / 2 * window->size);
}

static void an_exclusive_lock_excludes_all_others(void)
{
    for_each_flavour(2 * sizeof(int), write_and_read_under_locks);
}

static void poll_under_own_lock(struct test_window *window)
{
    for (int count = 0; window->rank == 0 && count < window->size - 1;) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
        count = *(volatile int *)window->memory;
        MPI_Win_unlock(0, window->win);
        CHECK(count < window->size);
    }
    if (window->rank > 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
        put_int(window, 0, 0, get_int(window, 0, 0) + 1);
        MPI_Win_unlock(0, window->win);
    }
}

static void a_loop_of_locks_starves_nobody(void)
{
    for_each_flavour(sizeof(int), poll_under_own_lock);
}

enum {
    BLOCK = 100000 /* ints: more than a transport's buffers hold */
};

/* The target enters MPI again only when every origin has finished an epoch and said so in another.
 */
static void work_on_absent_target(struct test_window *window)
{
    static int block[BLOCK];
    int target = window->size - 1;
    MPI_Aint start = window->starts[target];
    if (window->rank == target) {
        while (__atomic_load_n((int *)window->memory, __ATOMIC_ACQUIRE) < window->size - 1)
            usleep(1000);
        CHECK_EQUAL(((int *)window->memory)[BLOCK], window->size - 1);
        return;
    }
    usleep(5000);
    for (int i = 0; i < BLOCK; i++)
        block[i] = 1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window->win);
    MPI_Accumulate(block, BLOCK, MPI_INT, target, start + 4, BLOCK, MPI_INT, MPI_SUM, window->win);
    MPI_Win_flush(target, window->win);
    MPI_Get(block, BLOCK, MPI_INT, target, start + 4, BLOCK, MPI_INT, window->win);
    MPI_Win_unlock(target, window->win);
    CHECK(block[0] > 0 && block[BLOCK - 1] == block[0]);
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window->win);
    MPI_Accumulate(&(int){1}, 1, MPI_INT, target, start, 1, MPI_INT, MPI_SUM, window->win);
    MPI_Win_unlock(target, window->win);
}

static void epochs_end_while_the_target_stays_out_of_mpi(void)
{
    for_each_flavour((BLOCK + 1) * sizeof(int), work_on_absent_target);
}

static void *count_everywhere(void *argument)
{
    const struct test_window *window = argument;
    for (int round = 0; round < ROUNDS / 4; round++) {
        for (int target = 0; target < window->size; target++) {
            int one = 1;
            int old = -1;
            MPI_Fetch_and_op(&one, &old, MPI_INT, target, window->starts[target], MPI_SUM,
                             window->win);
            MPI_Win_flush(target, window->win);
            CHECK(old >= round);
            CHECK_EQUAL(get_int(window, target, 1), 0);
        }
    }
    return NULL;
}

static void count_in_threads(struct test_window *window)
{
    pthread_t threads[THREADS];
    MPI_Win_lock_all(0, window->win);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count_everywhere, window);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Win_unlock_all(window->win);
    MPI_Barrier(window->comm);
    CHECK_EQUAL(*(int *)window->memory, THREADS * (ROUNDS / 4) * window->size);
}

static void threads_share_an_epoch(void)
{
    for_each_flavour(2 * sizeof(int), count_in_threads);
}

RUN_TESTS(TEST(long_and_single_updates_lose_nothing),
          TEST(real_small_and_unaligned_elements_are_atomic), TEST(replacing_loses_no_value),
          TEST(an_exclusive_lock_excludes_all_others), TEST(a_loop_of_locks_starves_nobody),
          TEST(epochs_end_while_the_target_stays_out_of_mpi), TEST(threads_share_an_epoch))
