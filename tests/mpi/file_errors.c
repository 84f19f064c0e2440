/* Opening, sizing and closing files, and the error class of each thing that can go wrong.
 * ranks: 1 3 */
#include "files.h"
#include "hints.h"

#include <signal.h>
#include <sys/resource.h>

static int try_open(const char *name, int amode)
{
    MPI_File file;
    int error = MPI_File_open(MPI_COMM_WORLD, name, amode, MPI_INFO_NULL, &file);
    CHECK_EQUAL(file == MPI_FILE_NULL, error != MPI_SUCCESS);
    return error ? error : MPI_File_close(&file);
}

static void a_failed_open_returns_its_class_on_every_rank(void)
{
    create_scratch();
    int exclusive = MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL;
    CHECK_ERROR(try_open(path, exclusive), MPI_ERR_FILE_EXISTS);
    CHECK_ERROR(try_open(path, MPI_MODE_RDONLY | MPI_MODE_CREATE), MPI_ERR_AMODE);
    CHECK_ERROR(try_open(path, MPI_MODE_RDONLY | MPI_MODE_RDWR), MPI_ERR_AMODE);
    CHECK_ERROR(try_open(path, rank ? MPI_MODE_RDWR : MPI_MODE_RDONLY),
                size > 1 ? MPI_ERR_NOT_SAME : MPI_SUCCESS);
    CHECK_ERROR(try_open(rank == size - 1 ? "" : path, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    char prefixed[sizeof path + 4];
    snprintf(prefixed, sizeof prefixed, "UFS:%s", path);
    CHECK_ERROR(try_open(prefixed, MPI_MODE_RDONLY), MPI_SUCCESS);
    CHECK_ERROR(try_open(".", MPI_MODE_RDONLY), MPI_ERR_BAD_FILE);
    CHECK_ERROR(try_open(path, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE), MPI_SUCCESS);
    CHECK_ERROR(try_open(path, MPI_MODE_RDWR), MPI_ERR_NO_SUCH_FILE);
    CHECK_ERROR(try_open(path, exclusive | MPI_MODE_DELETE_ON_CLOSE), MPI_SUCCESS);
    CHECK_ERROR(MPI_File_delete(path, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
}

static void the_access_mode_is_enforced(void)
{
    char byte = 0;
    MPI_File file = open_scratch(MPI_MODE_RDONLY);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_write_all(file, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    CHECK_ERROR(MPI_File_set_size(file, 1), MPI_ERR_READ_ONLY);
    MPI_File_close(&file);
    file = open_scratch(MPI_MODE_WRONLY);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_read(file, &byte, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
    MPI_File stale = file;
    MPI_File_close(&file);
    CHECK_ERROR(MPI_File_sync(stale), MPI_ERR_FILE);
}

static void bad_arguments_change_nothing(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_seek(file, 5, MPI_SEEK_SET);
    MPI_Info none = MPI_INFO_NULL;
    CHECK_ERROR(MPI_File_set_view(file, rank ? 0 : -8, MPI_INT, MPI_INT, "native", none),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", none), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "ebcdic", none),
                MPI_ERR_UNSUPPORTED_DATAREP);
    const int unordered[][2] = {{-2, 2}, {4, 0}, {0, 1}};
    for (int i = 0; i < 3; i++) {
        MPI_Datatype type;
        MPI_Type_create_indexed_block(2, 2, unordered[i], MPI_INT, &type);
        MPI_Type_commit(&type);
        CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, type, "native", none), MPI_ERR_IO);
        MPI_Type_free(&type);
    }
    CHECK_ERROR(MPI_File_seek(file, -6, MPI_SEEK_CUR), MPI_ERR_ARG);
    CHECK_CAUSE(MPI_File_seek(file, INT64_MAX, MPI_SEEK_CUR), MPI_ERR_ARG, "too large");
    CHECK_ERROR(MPI_File_seek(file, 0, 12345), MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_write(file, "abc", 3, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_File_write_at(file, INT64_MAX / 4, &rank, 1, MPI_INT, MPI_STATUS_IGNORE),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_write_at_all(file, -rank - 1, &rank, 1, MPI_INT, MPI_STATUS_IGNORE),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_write_all_end(file, &rank, MPI_STATUS_IGNORE), MPI_ERR_IO);
    MPI_File_write_all_begin(file, &rank, 0, MPI_INT);
    CHECK_CAUSE(MPI_File_write_all_begin(file, &rank, 1, MPI_INT), MPI_ERR_IO, "not been ended");
    CHECK_ERROR(MPI_File_write_all_end(file, &rank, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_ERROR(MPI_File_set_size(file, -1), MPI_ERR_ARG);
    MPI_Offset offset;
    MPI_File_get_position(file, &offset);
    CHECK_EQUAL(offset, 5);
    MPI_File_get_size(file, &offset);
    CHECK_EQUAL(offset, 0);
    MPI_File_close(&file);
}

static void preallocation_only_grows_a_file(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    fill_scratch("abcdef", 6);
    char text[16];
    MPI_File_preallocate(file, 2);
    CHECK_EQUAL(read_scratch(text, sizeof text, 0), 6);
    MPI_File_set_size(file, 3);
    MPI_File_preallocate(file, 5);
    MPI_File_sync(file);
    CHECK_EQUAL(read_scratch(text, sizeof text, 0), 5);
    CHECK(memcmp(text, "abc\0", 5) == 0);
    MPI_File_close(&file);
}

static void a_full_disk_is_reported_to_every_writer(void)
{
    SKIP_IF(access("/dev/full", W_OK) != 0, "there is no /dev/full");
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    set_hint(file, "cb_nodes", "1");
    interleave(file, 0, 1, MPI_INT, "native");
    int values[4] = {0};
    CHECK_ERROR(MPI_File_write(file, values, 4, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    MPI_Request request;
    CHECK_ERROR(MPI_File_iwrite_all(file, values, 4, MPI_INT, &request), MPI_SUCCESS);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE);
    MPI_File_close(&file);
}

/* The kernel cuts the first write short without an error, and refuses the one that continues it. */
static void a_short_write_is_not_taken_for_success(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, old.rlim_max});
    int error = MPI_File_write(file, "abcdefgh", 8, MPI_CHAR, MPI_STATUS_IGNORE);
    setrlimit(RLIMIT_FSIZE, &old);
    CHECK_ERROR(error, MPI_ERR_IO);
    MPI_File_close(&file);
}

static void a_file_tells_how_it_was_opened(void)
{
    MPI_File file = open_scratch(MPI_MODE_RDWR);
    MPI_Group group;
    MPI_Info info;
    int answer;
    MPI_File_get_amode(file, &answer);
    CHECK_EQUAL(answer, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
    MPI_File_get_group(file, &group);
    MPI_Group_size(group, &answer);
    CHECK_EQUAL(answer, size);
    MPI_Group_free(&group);
    MPI_File_set_atomicity(file, true);
    MPI_File_get_atomicity(file, &answer);
    CHECK(answer);
    set_hint(file, "cb_buffer_size", "65536");
    MPI_File_get_info(file, &info);
    CHECK_INFO(info, "cb_buffer_size", "65536");
    CHECK_INFO(info, "filename", path);
    MPI_Info_free(&info);
    MPI_File_close(&file);
}

static void impossible_modes_and_views_are_refused(void)
{
    MPI_File file;
    MPI_Datatype empty;
    CHECK_ERROR(MPI_File_open(MPI_COMM_WORLD, "x", MPI_MODE_RDWR | 1 << 20, MPI_INFO_NULL, &file),
                MPI_ERR_AMODE);
    CHECK_ERROR(MPI_File_open(MPI_COMM_WORLD, "x", MPI_MODE_RDWR | MPI_MODE_SEQUENTIAL,
                              MPI_INFO_NULL, &file),
                MPI_ERR_AMODE);
    file = open_scratch(MPI_MODE_RDWR);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    CHECK_ERROR(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native",
                                  MPI_INFO_NULL),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_set_view(file, 0, empty, empty, "native", MPI_INFO_NULL), MPI_ERR_TYPE);
    MPI_File_set_view(file, 0, MPI_INT, empty, "native", MPI_INFO_NULL);
    CHECK_ERROR(MPI_File_write(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_IO);
    MPI_Type_free(&empty);
    MPI_File_close(&file);
}

static void a_file_is_deleted_on_close_after_a_change_of_directory(void)
{
    MPI_File file;
    int home = open(".", O_PATH);
    create_scratch();
    char *folder = strndup(path, strrchr(path, '/') - path);
    CHECK(chdir(folder) == 0);
    MPI_File_open(MPI_COMM_WORLD, path + strlen(folder) + 1,
                  MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    CHECK(fchdir(home) == 0);
    CHECK_ERROR(MPI_File_close(&file), MPI_SUCCESS);
    CHECK(access(path, F_OK) != 0);
    free(folder);
    close(home);
}

RUN_TESTS(TEST(a_failed_open_returns_its_class_on_every_rank), TEST(the_access_mode_is_enforced),
          TEST(bad_arguments_change_nothing), TEST(preallocation_only_grows_a_file),
          TEST(a_full_disk_is_reported_to_every_writer),
          TEST(a_short_write_is_not_taken_for_success), TEST(a_file_tells_how_it_was_opened),
          TEST(impossible_modes_and_views_are_refused),
          TEST(a_file_is_deleted_on_close_after_a_change_of_directory))
