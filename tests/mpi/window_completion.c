/* When a call says that a put is complete, the data is in the target's memory. The target learns of
 * it outside MPI, since a message would merely queue behind the put.
 * ranks: 2 4 */
#include "flag.h"
#include "windows.h"

enum ending {
    FLUSH,
    FLUSH_ALL,
    UNLOCK_ALL,
    UNLOCK,
    ENDINGS
};

static void put_and_raise_the_flag(struct test_window *window, enum ending ending, int assertion)
{
    int value = 1 + (int)ending;
    if (ending == UNLOCK)
        MPI_Win_lock(MPI_LOCK_SHARED, 0, assertion, window->win);
    else
        MPI_Win_lock_all(assertion, window->win);
    usleep(2000); /* until the target has left MPI */
    MPI_Put(&value, 1, MPI_INT, 0, window->starts[0], 1, MPI_INT, window->win);
    if (ending == FLUSH)
        MPI_Win_flush(0, window->win);
    if (ending == FLUSH_ALL)
        MPI_Win_flush_all(window->win);
    if (ending == UNLOCK_ALL)
        MPI_Win_unlock_all(window->win);
    if (ending == UNLOCK)
        MPI_Win_unlock(0, window->win);
    flag_raise();
    if (ending == FLUSH || ending == FLUSH_ALL) {
        usleep(2000);
        MPI_Win_unlock_all(window->win);
    }
}

static void flushes_and_unlocks_complete_at_the_target(void)
{
    NEED_FLAG();
    flag_raise();
    struct test_window window = window_open(CREATED, sizeof(int));
    for (int turn = 0; turn < 2 * ENDINGS; turn++) {
        enum ending ending = turn % ENDINGS;
        CHECK(flag_create());
        if (rank == size - 1)
            put_and_raise_the_flag(&window, ending, turn < ENDINGS ? 0 : MPI_MODE_NOCHECK);
        if (rank == 0) {
            flag_await();
            CHECK_EQUAL(*(volatile int *)window.memory, 1 + ending);
        }
    }
    window_close(&window);
}

/* A barrier alone would let the fence end before a backlog of puts had drained. */
static void a_fence_completes_the_puts_of_every_origin(void)
{
    enum {
        COUNT = 3000
    };
    static int values[COUNT];
    struct test_window window = window_open(CREATED, sizeof values);
    for (int origin = 1; origin < size; origin++) {
        MPI_Win_fence(0, window.win);
        for (int i = 0; rank == origin && i < COUNT; i++) {
            values[i] = origin;
            MPI_Put(&values[i], 1, MPI_INT, 0, i * (MPI_Aint)sizeof(int), 1, MPI_INT, window.win);
        }
        MPI_Win_fence(0, window.win);
        CHECK(rank != 0 || ((int *)window.memory)[COUNT - 1] == origin);
    }
    window_close(&window);
}

static void freeing_a_window_waits_for_late_origins(void)
{
    int value = 0;
    MPI_Win window;
    MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    if (rank == size - 1) {
        usleep(50000);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Put(&size, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_unlock(0, window);
    }
    MPI_Win_free(&window);
    CHECK_EQUAL(value, rank == 0 ? size : 0);
}

RUN_TESTS(TEST(flushes_and_unlocks_complete_at_the_target),
          TEST(a_fence_completes_the_puts_of_every_origin),
          TEST(freeing_a_window_waits_for_late_origins))
