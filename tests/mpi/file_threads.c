/* Files under MPI_THREAD_MULTIPLE.
 * ranks: 1 3 */
#define THREAD_LEVEL MPI_THREAD_MULTIPLE
#include "files.h"

#include <pthread.h>

enum {
    THREADS = 3,
    ROUNDS = 15,
    COUNT = 3000,
};

static void run_threads(void *(*work)(void *), MPI_File *files, size_t step)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, work, files + i * step), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *write_and_read_collectively(void *file)
{
    int values[COUNT], copy[COUNT];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++)
            values[i] = (i + round) * size + rank + (int)(uint16_t)(uintptr_t)file;
        MPI_File_write_at_all(*(MPI_File *)file, round, values, COUNT, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at_all(*(MPI_File *)file, round, copy, COUNT, MPI_INT, MPI_STATUS_IGNORE);
        CHECK(memcmp(values, copy, sizeof values) == 0);
    }
    return NULL;
}

static void threads_access_different_files_collectively(void)
{
    MPI_File files[THREADS];
    for (int i = 0; i < THREADS; i++) {
        files[i] = open_scratch(MPI_MODE_RDWR);
        set_hint(files[i], "cb_buffer_size", "4096");
        interleave(files[i], 0, 3, MPI_INT, "native");
    }
    run_threads(write_and_read_collectively, files, 1);
    for (int i = 0; i < THREADS; i++)
        MPI_File_close(&files[i]);
}

static void *append_marks(void *file)
{
    for (int round = 0; round < ROUNDS; round++)
        MPI_File_write_shared(*(MPI_File *)file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    return NULL;
}

static void threads_share_the_shared_pointer(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    run_threads(append_marks, &file, 0);
    char text[COUNT] = "";
    CHECK_EQUAL(read_scratch(text, sizeof text - 1, 0), THREADS * ROUNDS * size);
    CHECK_EQUAL(strspn(text, "x"), THREADS * ROUNDS * size);
    MPI_File_close(&file);
}

RUN_TESTS(TEST(threads_access_different_files_collectively), TEST(threads_share_the_shared_pointer))
