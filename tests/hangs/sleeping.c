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

static void pass_a_message_after(useconds_t microseconds)
{
    if (rank == 0) {
        usleep(microseconds);
        MPI_Ssend(NULL, 0, MPI_BYTE, 1, 0, WORLD);
    } else {
        last_sleep_timed_out = true;
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

/* Counts processor time, which a busy machine does not stretch. */
static void a_long_wait_takes_under_one_percent(void)
{
    enum {
        SECONDS = 4
    };
    pass_a_message_after(0);
    clock_t before = clock();
    pass_a_message_after(SECONDS * 1000000);
    CHECK(clock() - before < SECONDS * CLOCKS_PER_SEC / 100);
}

/* A message that only a timeout discovers is up to a quarter of a second late. */
static void the_message_ends_the_sleep(void)
{
    enum {
        ROUNDS = 9
    };
    int timeouts = 0;
    for (int round = 0; round < ROUNDS; round++) {
        pass_a_message_after(200000);
        timeouts += rank == 1 && last_sleep_timed_out;
    }
    CHECK(timeouts <= ROUNDS / 2);
}

RUN_TESTS(TEST(a_long_wait_takes_under_one_percent), TEST(the_message_ends_the_sleep))
