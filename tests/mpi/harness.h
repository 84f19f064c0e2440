/* The frame of one program of the MPI suite, which runs unchanged over every transport.
 *
 * A program names the job sizes that it wants in a comment line such as "ranks: 1 2 5", defines
 * its tests as functions, and ends with RUN_TESTS(TEST(one), SLOW_TEST(two)). Arguments select
 * tests by name, and --full adds the slow ones. Rank 0 prints "ok NAME" or "skip NAME: why". */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef THREAD_LEVEL
#define THREAD_LEVEL MPI_THREAD_SINGLE
#endif

struct test {
    const char *name;
    void (*run)(void);
    bool slow;
};

static int rank;
static int size;
static const char *current_test;
static const char *skip_reason;

static inline void check_equal(long long actual, long long expected, const char *text,
                               const char *file, int line)
{
    if (actual == expected)
        return;
    fprintf(stderr, "FAIL %s on rank %d of %d: %s:%d: %s is %lld, expected %lld\n", current_test,
            rank, size, file, line, text, actual, expected);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

static inline int error_class_of(int code)
{
    int error_class;
    MPI_Error_class(code, &error_class);
    return error_class;
}

static inline void check_cause(int code, int error_class, const char *words, const char *call,
                               const char *file, int line)
{
    char text[MPI_MAX_ERROR_STRING];
    check_equal(error_class_of(code), error_class, call, file, line);
    MPI_Error_string(code, text, &(int){0});
    check_equal(strstr(text, words) != NULL, true, text, file, line);
}

#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define CHECK_ERROR(call, expected)                                                                \
    check_equal(error_class_of(call), expected, #call, __FILE__, __LINE__)
/* The error's message must also have these words. */
#define CHECK_CAUSE(call, expected, words)                                                         \
    check_cause(call, expected, words, #call, __FILE__, __LINE__)

/* Leaves the test, on all ranks alike. */
#define SKIP_IF(condition, reason)                                                                 \
    do {                                                                                           \
        if (condition) {                                                                           \
            skip_reason = (reason);                                                                \
            return;                                                                                \
        }                                                                                          \
    } while (0)

/* Until the end of the test, failing calls return their error. */
static inline void expect_errors(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

/* A seeded generator (SplitMix64), which gives the same numbers on every rank and machine. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static inline int random_below(uint64_t *state, int limit)
{
    return (int)(random_next(state) % (uint64_t)limit);
}

static inline bool is_selected(const struct test *test, int argc, char **argv)
{
    bool full = false;
    bool any_named = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], test->name) == 0)
            return true;
        full |= strcmp(argv[i], "--full") == 0;
        any_named |= argv[i][0] != '-';
    }
    if (!any_named && test->slow && !full && rank == 0)
        printf("skip %s: slow, runs with --full\n", test->name);
    return !any_named && (full || !test->slow);
}

static inline int run_tests(const struct test *tests, size_t count, int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, THREAD_LEVEL, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (const struct test *test = tests; test < tests + count; test++) {
        if (!is_selected(test, argc, argv))
            continue;
        current_test = test->name;
        skip_reason = NULL;
        test->run();
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0 && skip_reason)
            printf("skip %s: %s\n", test->name, skip_reason);
        else if (rank == 0)
            printf("ok %s\n", test->name);
        fflush(stdout);
    }
    return MPI_Finalize();
}

#define TEST(function) ((struct test){#function, function, false})
#define SLOW_TEST(function) ((struct test){#function, function, true})
#define RUN_TESTS(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct test tests[] = {__VA_ARGS__};                                                 \
        return run_tests(tests, sizeof tests / sizeof *tests, argc, argv);                         \
    }
