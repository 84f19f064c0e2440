/* Reads and writes through views, in every form, against the bytes that must result.
 * ranks: 1 2 5 */
#include "files.h"

enum {
    FILE_BYTES = 60000,
    UNTOUCHED = 0xee,
};

enum form {
    INDEPENDENT,
    NONBLOCKING,
    COLLECTIVE,
    NONBLOCKING_COLLECTIVE,
    SPLIT,
    FORMS,
};

static int access_in_form(enum form form, bool writing, MPI_File file, MPI_Offset offset,
                          void *data, int count, MPI_Datatype type)
{
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
#define EITHER(write, read, ...)                                                                   \
    (writing ? MPI_File_##write(file, __VA_ARGS__) : MPI_File_##read(file, __VA_ARGS__))
    if (form == INDEPENDENT)
        EITHER(write_at, read_at, offset, data, count, type, &status);
    if (form == NONBLOCKING)
        EITHER(iwrite_at, iread_at, offset, data, count, type, &request);
    if (form == COLLECTIVE)
        EITHER(write_at_all, read_at_all, offset, data, count, type, &status);
    if (form == NONBLOCKING_COLLECTIVE)
        EITHER(iwrite_at_all, iread_at_all, offset, data, count, type, &request);
    if (form == SPLIT) {
        EITHER(write_at_all_begin, read_at_all_begin, offset, data, count, type);
        EITHER(write_at_all_end, read_at_all_end, data, &status);
    }
    if (request != MPI_REQUEST_NULL)
        MPI_Wait(&request, &status);
    return elements_of(&status, type);
}

/* Random runs of a repeated tile, each owned by one rank or by none. */
struct pattern {
    int displacement;
    int tile_bytes;
    int owners[FILE_BYTES];
};

static MPI_Datatype draw_pattern(uint64_t *seed, struct pattern *pattern)
{
    static int lengths[FILE_BYTES];
    static int starts[FILE_BYTES];
    int count = 0;
    int longest = 1 << random_below(seed, 12);
    pattern->displacement = random_below(seed, 5000);
    pattern->tile_bytes = 0;
    for (int runs = size + random_below(seed, 20), run = 0; run < runs; run++) {
        int length = 1 + random_below(seed, longest);
        int owner = run < size ? run : random_below(seed, size + 1);
        lengths[count] = length;
        starts[count] = pattern->tile_bytes;
        count += owner == rank;
        while (length-- > 0)
            pattern->owners[pattern->tile_bytes++] = owner;
    }
    MPI_Datatype runs, tile;
    MPI_Type_indexed(count, lengths, starts, MPI_BYTE, &runs);
    MPI_Type_create_resized(runs, 0, pattern->tile_bytes, &tile);
    MPI_Type_commit(&tile);
    MPI_Type_free(&runs);
    return tile;
}

static unsigned char value_at(int offset)
{
    return (unsigned char)(offset * 7 % 199);
}

static void check_random_view(MPI_File file, uint64_t seed, enum form form, MPI_Datatype spaced)
{
    static struct pattern pattern;
    static unsigned char expected[FILE_BYTES], actual[FILE_BYTES + 1];
    static unsigned char data[2 * FILE_BYTES], copy[4 * FILE_BYTES];
    MPI_Datatype tile = draw_pattern(&seed, &pattern);
    MPI_File_set_view(file, pattern.displacement, MPI_BYTE, tile, "native", MPI_INFO_NULL);
    MPI_Type_free(&tile);
    set_hint(file, "cb_buffer_size",
             (const char *[]){"1", "9000", "99999"}[random_below(&seed, 3)]);
    set_hint(file, "cb_nodes", (const char *[]){"1", "2", "9"}[random_below(&seed, 3)]);
    memset(expected, UNTOUCHED, FILE_BYTES);
    fill_scratch(expected, FILE_BYTES);

    int start = random_below(&seed, FILE_BYTES / 2);
    size_t step = 1 + (random_below(&seed, 2) + rank) % 2;
    int skipped = 0;
    int count = 0;
    for (int offset = pattern.displacement; offset < FILE_BYTES; offset++) {
        int owner = pattern.owners[(offset - pattern.displacement) % pattern.tile_bytes];
        if (owner < size && offset >= start)
            expected[offset] = value_at(offset);
        if (owner == rank && offset >= start)
            data[step * count++] = value_at(offset);
        skipped += owner == rank && offset < start;
    }
    MPI_Datatype type = step == 2 ? spaced : MPI_BYTE;
    CHECK_EQUAL(access_in_form(form, true, file, skipped, data, count, type), count);
    CHECK_EQUAL(read_scratch(actual, sizeof actual, 0), FILE_BYTES);
    CHECK(memcmp(actual, expected, FILE_BYTES) == 0);

    memset(copy, UNTOUCHED, sizeof copy);
    CHECK_EQUAL(access_in_form(form, false, file, skipped, copy, count + 500, type), count);
    for (size_t i = 0; i < step * (count + 500); i++)
        CHECK_EQUAL(copy[i], i % step == 0 && i / step < (size_t)count ? data[i] : UNTOUCHED);
}

static void random_views_move_their_bytes_and_no_others(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &spaced);
    MPI_Type_commit(&spaced);
    for (int round = 0; round < 60; round++)
        check_random_view(file, round, round % FORMS, spaced);
    MPI_Type_free(&spaced);
    MPI_File_close(&file);
}

static void offsets_past_4_gib_work_and_gaps_cost_nothing(void)
{
    const MPI_Offset gap = (MPI_Offset)5 << 30;
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    MPI_Datatype far_apart;
    MPI_Type_create_resized(MPI_INT, 0, gap, &far_apart);
    MPI_Type_commit(&far_apart);
    MPI_File_set_view(file, 4L * rank, MPI_INT, far_apart, "native", MPI_INFO_NULL);
    MPI_Type_free(&far_apart);
    MPI_File_write_all(file, (int[]){rank, rank + 100, rank + 200}, 3, MPI_INT, MPI_STATUS_IGNORE);
    int values[3];
    CHECK_EQUAL(read_scratch(values, sizeof(int), 2 * gap + 4L * rank), sizeof(int));
    CHECK_EQUAL(values[0], rank + 200);
    MPI_File_read_at_all(file, 1, values, 2, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(values[0] == rank + 100 && values[1] == rank + 200);
    MPI_Offset bytes;
    MPI_File_get_size(file, &bytes);
    CHECK_EQUAL(bytes, 2 * gap + 4L * size);
    MPI_File_close(&file);
}

static void the_individual_pointer_counts_etypes_of_the_view(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    interleave(file, 10, 2, MPI_INT, "native");
    MPI_File_write(file, (int[]){1, 2, 3}, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_all(file, (int[]){4}, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Offset offset;
    MPI_File_get_position(file, &offset);
    CHECK_EQUAL(offset, 4);
    MPI_File_get_byte_offset(file, 3, &offset);
    CHECK_EQUAL(offset, 10 + 8 * (size + rank) + 4);
    int value;
    MPI_File_seek(file, -3, MPI_SEEK_CUR);
    MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, 2);
    MPI_File_seek(file, -1, MPI_SEEK_END);
    MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, 4);

    MPI_Datatype etype, filetype;
    char datarep[MPI_MAX_DATAREP_STRING];
    MPI_File_get_view(file, &offset, &etype, &filetype, datarep);
    CHECK(offset == 10 && etype == MPI_INT && strcmp(datarep, "native") == 0);
    MPI_Type_size(filetype, &value);
    CHECK_EQUAL(value, 8);
    MPI_Type_free(&filetype);
    MPI_File_close(&file);
}

static void a_nonblocking_collective_does_not_wait_for_other_ranks(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    interleave(file, 0, 1, MPI_INT, "native");
    int values[3][2];
    MPI_Request requests[3];
    if (rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 3; i++) {
        values[i][0] = 2 * i * size + rank;
        values[i][1] = values[i][0] + size;
        MPI_File_iwrite_all(file, values[i], 2, MPI_INT, &requests[i]);
    }
    if (rank + 1 < size)
        MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    for (int i = 2; i >= 0; i--)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    static int all[1000];
    CHECK_EQUAL(read_scratch(all, sizeof all, 0), 6 * sizeof(int) * size);
    for (int i = 0; i < 6 * size; i++)
        CHECK_EQUAL(all[i], i);
    MPI_File_close(&file);
}

static void a_view_may_read_bytes_twice(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDONLY);
    fill_scratch("abcdefgh", 8);
    MPI_Datatype overlapping;
    MPI_Type_vector(3, 3, 2, MPI_CHAR, &overlapping);
    MPI_Type_commit(&overlapping);
    MPI_File_set_view(file, 0, MPI_CHAR, overlapping, "native", MPI_INFO_NULL);
    MPI_Type_free(&overlapping);
    char text[10] = "";
    MPI_File_read_all(file, text, 9, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK(strcmp(text, "abccdeefg") == 0);
    MPI_File_close(&file);
}

static void atomic_mode_never_mixes_two_writes(void)
{
    enum {
        COUNT = 300
    };
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, 0, MPI_INT, spaced, "native", MPI_INFO_NULL);
    MPI_Type_free(&spaced);
    MPI_File_set_atomicity(file, true);
    int values[COUNT];
    for (int round = 0; round < 40; round++) {
        for (int i = 0; i < COUNT; i++)
            values[i] = round * size + rank;
        access_in_form(round % 8 ? INDEPENDENT : COLLECTIVE, true, file, 0, values, COUNT, MPI_INT);
        MPI_File_read_at(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE);
        for (int i = 0; i < COUNT; i++)
            CHECK_EQUAL(values[i], values[0]);
    }
    MPI_File_close(&file);
}

static void an_atomic_read_follows_a_view_that_overlaps_itself(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDONLY);
    MPI_Datatype pairs;
    char text[5] = "";
    fill_scratch("abc", 3);
    MPI_Type_vector(2, 2, 1, MPI_CHAR, &pairs);
    MPI_Type_commit(&pairs);
    MPI_File_set_view(file, 0, MPI_CHAR, pairs, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, true);
    MPI_File_read(file, text, 4, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK(strcmp(text, "abbc") == 0);
    MPI_Type_free(&pairs);
    MPI_File_close(&file);
}

RUN_TESTS(TEST(random_views_move_their_bytes_and_no_others),
          TEST(offsets_past_4_gib_work_and_gaps_cost_nothing),
          TEST(the_individual_pointer_counts_etypes_of_the_view),
          TEST(a_nonblocking_collective_does_not_wait_for_other_ranks),
          TEST(a_view_may_read_bytes_twice), TEST(atomic_mode_never_mixes_two_writes),
          TEST(an_atomic_read_follows_a_view_that_overlaps_itself))
