/* The shared file pointer.
 * ranks: 1 2 5 */
#include "files.h"

#include <sys/stat.h>

enum {
    RECORDS = 50,
    MAX_RANKS = 64,
};

static void shared_writes_each_get_a_place_of_their_own(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    for (int i = 0; i < RECORDS; i++)
        MPI_File_write_shared(file, (int[]){rank, i}, 2, MPI_INT, MPI_STATUS_IGNORE);
    static int records[MAX_RANKS * RECORDS][2];
    int next[MAX_RANKS] = {0};
    CHECK_EQUAL(read_scratch(records, sizeof records, 0), sizeof *records * RECORDS * size);
    for (int i = 0; i < RECORDS * size; i++)
        CHECK_EQUAL(records[i][1], next[records[i][0]]++);
    MPI_Offset position;
    MPI_File_get_position_shared(file, &position);
    CHECK_EQUAL(position, 2 * RECORDS * size);
    MPI_File_close(&file);
}

static void ordered_accesses_go_by_rank(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    char own[MAX_RANKS];
    memset(own, 'a' + rank, sizeof own);
    MPI_File_write_ordered(file, own, rank, MPI_CHAR, MPI_STATUS_IGNORE);
    char all[MAX_RANKS * MAX_RANKS];
    int total = size * (size - 1) / 2;
    CHECK_EQUAL(read_scratch(all, sizeof all, 0), total);
    CHECK(memcmp(all + rank * (rank - 1) / 2, own, rank) == 0);
    MPI_File_seek_shared(file, -total, MPI_SEEK_END);
    MPI_Status status;
    MPI_File_read_ordered_begin(file, all, rank, MPI_CHAR);
    MPI_File_read_ordered_end(file, all, &status);
    CHECK_EQUAL(elements_of(&status, MPI_CHAR), rank);
    CHECK(memcmp(all, own, rank) == 0);
    MPI_File_close(&file);
}

static void the_pointer_moves_while_rank_0_computes(void)
{
    MPI_File file = open_scratch(MPI_MODE_WRONLY);
    MPI_Barrier(MPI_COMM_WORLD);
    struct stat status = {0};
    if (rank > 0) {
        usleep(50000);
        MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    }
    for (int tries = 0; tries < 20000 && status.st_size < size - 1; tries++) {
        usleep(1000);
        stat(path, &status);
    }
    CHECK_EQUAL(status.st_size, size - 1);
    MPI_File_close(&file);
}

static void a_sequential_file_is_appended_to_and_viewed_from_its_pointer(void)
{
    create_scratch();
    fill_scratch("head", 4);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_SEQUENTIAL,
                  MPI_INFO_NULL, &file);
    MPI_File_write_shared(file, "-", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK_CAUSE(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG,
                "needs MPI_DISPLACEMENT_CURRENT");
    MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_File_seek(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_ERROR(MPI_File_close(&file), MPI_SUCCESS);
    int value;
    CHECK_EQUAL(read_scratch(&value, sizeof value, 4 + size + 4 * rank), sizeof value);
    CHECK_EQUAL(value, rank);
    if (rank == 0)
        CHECK_ERROR(MPI_File_delete(path, MPI_INFO_NULL), MPI_SUCCESS);
}

RUN_TESTS(TEST(shared_writes_each_get_a_place_of_their_own), TEST(ordered_accesses_go_by_rank),
          TEST(the_pointer_moves_while_rank_0_computes),
          TEST(a_sequential_file_is_appended_to_and_viewed_from_its_pointer))
