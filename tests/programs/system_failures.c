/* What a call does when the system refuses it: it names the cause, and works once that is gone.
 * Limits make the real refusals. Others come from this program's own versions of libc's calls. */
#include "tests/mpi/files.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    DESCRIPTORS = 256,
    MEGABYTE = 1 << 20,
};

/* The errno with which each fails, or 0. */
static struct {
    int pwrite, fdatasync, lock, populate;
} failing;

static int fail_with(int number)
{
    errno = number;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t pwrite(int fd, const void *data, size_t bytes, off_t offset)
{
    return failing.pwrite ? fail_with(failing.pwrite)
                          : syscall(SYS_pwrite64, fd, data, bytes, offset);
}

int fdatasync(int fd)
{
    return failing.fdatasync ? fail_with(failing.fdatasync) : (int)syscall(SYS_fdatasync, fd);
}

int fcntl(int fd, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (command == F_OFD_SETLKW && failing.lock)
        return fail_with(failing.lock);
    return (int)syscall(SYS_fcntl, fd, command, argument);
}

int madvise(void *start, size_t bytes, int advice)
{
    if (advice == MADV_POPULATE_WRITE && failing.populate)
        return fail_with(failing.populate);
    return (int)syscall(SYS_madvise, start, bytes, advice);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static int hoard[DESCRIPTORS];
static int hoarded;

/* The hard limit goes down too, or the library would raise the soft one. */
static void leave_descriptors(int count)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS});
    for (int fd; (fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0;)
        hoard[hoarded++] = fd;
    while (count-- > 0)
        close(hoard[--hoarded]);
}

static void leave_address_space(long bytes)
{
    char pages[32] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    CHECK(read(fd, pages, sizeof pages - 1) > 0);
    close(fd);
    rlim_t used = strtol(pages, NULL, 10) * sysconf(_SC_PAGESIZE);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){used + bytes, RLIM_INFINITY}) == 0);
}

static void end_shortages(void)
{
    while (hoarded > 0)
        close(hoard[--hoarded]);
    setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    memset(&failing, 0, sizeof failing);
}

static MPI_File open_file(void)
{
    MPI_File file;
    create_scratch();
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    return file;
}

static int write_a_byte(MPI_File file)
{
    return MPI_File_write_at(file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
}

static void each_refusal_of_a_write_has_its_class(void)
{
    const int classes[][2] = {{EACCES, MPI_ERR_ACCESS},
                              {EROFS, MPI_ERR_READ_ONLY},
                              {EDQUOT, MPI_ERR_QUOTA},
                              {EBUSY, MPI_ERR_FILE_IN_USE}};
    MPI_File file = open_file();
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
        failing.pwrite = classes[i][0];
        CHECK_CAUSE(write_a_byte(file), classes[i][1], strerror(classes[i][0]));
    }
    end_shortages();
    CHECK_ERROR(write_a_byte(file), MPI_SUCCESS);
    MPI_File_close(&file);
}

static void atomic_mode_writes_nothing_without_its_lock(void)
{
    char text[2];
    MPI_File file = open_file();
    MPI_File_set_atomicity(file, true);
    failing.lock = ENOLCK;
    CHECK_CAUSE(write_a_byte(file), MPI_ERR_IO, "cannot lock, for atomic mode");
    end_shortages();
    CHECK_EQUAL(read_scratch(text, sizeof text, 0), 0);
    CHECK_ERROR(write_a_byte(file), MPI_SUCCESS);
    MPI_File_close(&file);
}

static int handled_class;

/* NOLINTNEXTLINE(readability-non-const-parameter): the standard's signature */
static void note_error(MPI_File *file, int *code, ...)
{
    MPI_File_get_amode(*file, &(int){0});
    handled_class = error_class_of(*code);
}

/* A file server may report a lost write as late as this. */
static void a_failed_close_reaches_the_handler_of_the_file_on_every_rank(void)
{
    MPI_Errhandler handler;
    MPI_File file = open_file();
    MPI_File_create_errhandler(note_error, &handler);
    MPI_File_set_errhandler(file, handler);
    MPI_Errhandler_free(&handler);
    write_a_byte(file);
    failing.fdatasync = rank == 1 ? EDQUOT : 0;
    CHECK_ERROR(MPI_File_close(&file), MPI_ERR_QUOTA);
    end_shortages();
    CHECK(handled_class == MPI_ERR_QUOTA && file == MPI_FILE_NULL);
}

/* Writes one item of this many characters, which fails before it reads any. */
static int write_an_item(MPI_File file, MPI_Count characters)
{
    MPI_Datatype item;
    MPI_Type_contiguous_c(characters, MPI_CHAR, &item);
    MPI_Type_commit(&item);
    int error = MPI_File_write(file, "", 1, item, MPI_STATUS_IGNORE);
    MPI_Type_free(&item);
    return error;
}

static int one_byte(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)type, (void)state;
    *extent = 1;
    return MPI_SUCCESS;
}

static int copy_bytes(void *user, MPI_Datatype type, int count, void *converted,
                      MPI_Offset position, void *state)
{
    (void)type, (void)state;
    memcpy(converted, (char *)user + position, count);
    return MPI_SUCCESS;
}

static void an_item_may_be_too_large_to_convert(void)
{
    MPI_File file = open_file();
    MPI_Register_datarep("copy", MPI_CONVERSION_FN_NULL, copy_bytes, one_byte, NULL);
    MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "copy", MPI_INFO_NULL);
    CHECK_CAUSE(write_an_item(file, INT_MAX + 1L), MPI_ERR_VALUE_TOO_LARGE, "Register_datarep_c");
    leave_address_space(64L * MEGABYTE);
    CHECK_CAUSE(write_an_item(file, 256L * MEGABYTE), MPI_ERR_NO_MEM,
                "no memory for a file buffer");
    end_shortages();
    CHECK_ERROR(write_a_byte(file), MPI_SUCCESS);
    MPI_File_close(&file);
}

static void memory_may_be_refused_or_left_to_finalize(void)
{
    expect_errors();
    static void *kept;
    CHECK_CAUSE(MPI_Alloc_mem(1L << 60, MPI_INFO_NULL, &kept), MPI_ERR_NO_MEM, "cannot allocate");
    CHECK_ERROR(MPI_Alloc_mem(8, MPI_INFO_NULL, &kept), MPI_SUCCESS);
}

static int try_window(MPI_Aint bytes)
{
    MPI_Win window;
    int error =
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &(void *){NULL}, &window);
    end_shortages();
    return error ? error : MPI_Win_free(&window);
}

/* Rank 0 creates the segment, and rank 1 maps it. */
static void a_window_fails_everywhere_if_one_rank_cannot_have_its_memory(void)
{
    expect_errors();
    for (int poor = 0; poor < 2; poor++) {
        const char *cause = rank == poor ? "bytes for the window" : "another rank";
        if (rank == poor)
            leave_address_space(16L * MEGABYTE);
        CHECK_CAUSE(try_window(32L * MEGABYTE), MPI_ERR_NO_MEM, cause);
        failing.populate = rank == poor ? EFAULT : 0;
        CHECK_CAUSE(try_window(8), MPI_ERR_NO_MEM, cause);
    }
    if (rank == 1)
        leave_descriptors(0);
    CHECK_CAUSE(try_window(8), MPI_ERR_RMA_SHARED, rank == 1 ? strerror(EMFILE) : "another rank");
    CHECK_ERROR(try_window(8), MPI_SUCCESS);
}

static int spawn(char *argument)
{
    return MPI_Comm_spawn("true", (char *[]){argument, NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF,
                          &(MPI_Comm){0}, MPI_ERRCODES_IGNORE);
}

static void other_jobs_are_out_of_reach_without_descriptors(void)
{
    expect_errors();
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm comm;
    MPI_Open_port(MPI_INFO_NULL, port);
    leave_descriptors(0);
    CHECK_CAUSE(MPI_Open_port(MPI_INFO_NULL, port), MPI_ERR_PORT, "cannot listen");
    CHECK_CAUSE(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &comm), MPI_ERR_PORT,
                "ulimit -n");
    CHECK_CAUSE(spawn(""), MPI_ERR_SPAWN, "cannot listen");
    leave_descriptors(1);
    CHECK_CAUSE(spawn(""), MPI_ERR_SPAWN, "cannot make a socket");
    CHECK_CAUSE(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &comm), MPI_ERR_PORT,
                strerror(EMFILE));
    end_shortages();
    CHECK_ERROR(MPI_Close_port(port), MPI_SUCCESS);
}

static void an_argument_may_be_too_long_to_spawn(void)
{
    expect_errors();
    static char argument[4 * MEGABYTE];
    memset(argument, 'x', sizeof argument - 1);
    CHECK_CAUSE(spawn(argument), MPI_ERR_SPAWN, strerror(E2BIG));
}

static void a_name_that_cannot_be_stored_stays_free(void)
{
    expect_errors();
    const char *service = rank ? "one" : "zero";
    failing.fdatasync = ENOSPC;
    CHECK_CAUSE(MPI_Publish_name(service, MPI_INFO_NULL, "port"), MPI_ERR_SERVICE, "cannot write");
    end_shortages();
    CHECK_ERROR(MPI_Publish_name(service, MPI_INFO_NULL, "port"), MPI_SUCCESS);
}

RUN_TESTS(TEST(each_refusal_of_a_write_has_its_class),
          TEST(atomic_mode_writes_nothing_without_its_lock),
          TEST(a_failed_close_reaches_the_handler_of_the_file_on_every_rank),
          TEST(an_item_may_be_too_large_to_convert),
          TEST(memory_may_be_refused_or_left_to_finalize),
          TEST(a_window_fails_everywhere_if_one_rank_cannot_have_its_memory),
          TEST(other_jobs_are_out_of_reach_without_descriptors),
          TEST(an_argument_may_be_too_long_to_spawn), TEST(a_name_that_cannot_be_stored_stays_free))
