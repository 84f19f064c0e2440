/* Rank 1 waits for rank 0, which takes its time. */
#include "tests/mpi/messages.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Thread_local bool last_sleep_timed_out;

/* The library's calls come here. */
long syscall(long number, ...)
{
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    long result = real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (number == SYS_futex && (int)words[1] == FUTEX_WAIT)
        last_sleep_timed_out = result != 0 && errno == ETIMEDOUT;
    return result;
}

static char data[20000];
static int bytes;
static MPI_Win window;

static void send_a_message(void)
{
    if (rank == 0)
        MPI_Send(data, bytes, MPI_BYTE, 1, 0, WORLD);
    if (rank == 1)
        MPI_Recv(data, bytes, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void fence(void)
{
    MPI_Win_fence(0, window);
}

/* A wait that only a timeout ends is up to a quarter of a second too long. */
static void check_that_it_wakes(void (*meet)(void))
{
    enum {
        ROUNDS = 7
    };
    int timeouts = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 0)
            usleep(100000);
        last_sleep_timed_out = false;
        meet();
        timeouts += last_sleep_timed_out;
    }
    CHECK(timeouts <= ROUNDS / 2);
}

static void the_first_messages_wake_their_receiver(void)
{
    check_that_it_wakes(send_a_message);
}

/* Busy pairs get rings and shorter ways, each of which has to ring the doorbell. */
static void messages_of_a_busy_pair_wake_their_receiver(void)
{
    static const int sizes[] = {8, 100, 1000, sizeof data};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        bytes = sizes[i];
        for (int turn = 0; turn < 200; turn++)
            MPI_Sendrecv_replace(data, bytes, MPI_BYTE, NEXT, 1, NEXT, 1, WORLD, MPI_STATUS_IGNORE);
        check_that_it_wakes(send_a_message);
    }
}

static void a_fence_wakes_the_ranks_that_came_earlier(void)
{
    MPI_Win_allocate(0, 1, MPI_INFO_NULL, WORLD, &(void *){0}, &window);
    check_that_it_wakes(fence);
    MPI_Win_free(&window);
}

/* Counts processor time, which a busy machine does not stretch. */
static void a_long_wait_takes_under_one_percent(void)
{
    enum {
        SECONDS = 4
    };
    clock_t before = clock();
    if (rank == 0)
        sleep(SECONDS);
    send_a_message();
    CHECK(clock() - before < SECONDS * CLOCKS_PER_SEC / 100);
}

RUN_TESTS(TEST(the_first_messages_wake_their_receiver),
          TEST(messages_of_a_busy_pair_wake_their_receiver),
          TEST(a_fence_wakes_the_ranks_that_came_earlier),
          TEST(a_long_wait_takes_under_one_percent))
