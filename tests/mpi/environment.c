/* What the library says about itself, memory for the user, and calls out of their time.
 * ranks: 1 */
#define THREAD_LEVEL MPI_THREAD_SERIALIZED
#include "hints.h"

#include <pthread.h>

static void versions_agree_with_the_header(void)
{
    int major;
    int minor;
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_version(&major, &minor);
    CHECK(major == MPI_VERSION && minor == MPI_SUBVERSION);
    MPI_Get_library_version(text, &length);
    CHECK(strncmp(text, "Tern ", 5) == 0 && length == (int)strlen(text));
    MPI_Abi_get_version(&major, &minor);
    CHECK_EQUAL(major, strstr(text, "standard ABI") ? 1 : -1);
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);
}

static void *ask_whether_main(void *is_main)
{
    MPI_Is_thread_main(is_main);
    return NULL;
}

static void the_thread_level_and_the_main_thread_are_known(void)
{
    int answer;
    MPI_Query_thread(&answer);
    CHECK_EQUAL(answer, MPI_THREAD_SERIALIZED);
    CHECK_INFO(MPI_INFO_ENV, "thread_level", "MPI_THREAD_SERIALIZED");
    ask_whether_main(&answer);
    CHECK(answer);
    pthread_t thread;
    pthread_create(&thread, NULL, ask_whether_main, &answer);
    pthread_join(thread, NULL);
    CHECK(!answer);
}

static void arguments_are_joined_by_spaces(void)
{
    MPI_Info info;
    MPI_Info_create_env(3, (char *[]){"solve", "-n", "7", NULL}, &info);
    CHECK_INFO(info, "command", "solve");
    CHECK_INFO(info, "argv", "-n 7");
    MPI_Info_free(&info);
}

static void allocated_memory_is_aligned_and_freed_once(void)
{
    expect_errors();
    char *small;
    char *large;
    MPI_Info info = info_with("mpi_minimum_memory_alignment", "4096");
    CHECK_ERROR(MPI_Alloc_mem(10, info, &small), MPI_SUCCESS);
    CHECK_ERROR(MPI_Alloc_mem(3 << 20, MPI_INFO_NULL, &large), MPI_SUCCESS);
    CHECK_EQUAL((uintptr_t)small % 4096, 0);
    memset(large, 1, 3 << 20);
    CHECK_ERROR(MPI_Free_mem(large + 1), MPI_ERR_BASE);
    CHECK_ERROR(MPI_Free_mem(large), MPI_SUCCESS);
    CHECK_ERROR(MPI_Free_mem(small), MPI_SUCCESS);
    CHECK_ERROR(MPI_Free_mem(small), MPI_ERR_BASE);

    CHECK_ERROR(MPI_Alloc_mem(-1, MPI_INFO_NULL, &small), MPI_ERR_ARG);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "24");
    CHECK_ERROR(MPI_Alloc_mem(10, info, &small), MPI_ERR_INFO_VALUE);
    MPI_Info_free(&info);
}

static void the_abi_gives_its_sizes(void)
{
    MPI_Info info;
    MPI_Abi_get_info(&info);
    CHECK_EQUAL(strtol(info_value(info, "mpi_aint_size"), NULL, 10), sizeof(MPI_Aint));
    CHECK_EQUAL(strtol(info_value(info, "mpi_count_size"), NULL, 10), sizeof(MPI_Count));
    MPI_Info_free(&info);
}

static void facts_about_fortran_are_set_once_and_must_fit(void)
{
    expect_errors();
    MPI_Info info;
    MPI_Abi_get_fortran_info(&info);
    CHECK_INFO(info, "mpi_real8_supported", "true");
    MPI_Info_set(info, "mpi_integer_size", "8");
    CHECK_ERROR(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_set(info, "mpi_integer_size", "4");
    CHECK_ERROR(MPI_Abi_set_fortran_info(info), MPI_SUCCESS);
    CHECK_ERROR(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_free(&info);

    int yes = -1;
    int no = -1;
    int is_set;
    CHECK_ERROR(MPI_Abi_get_fortran_booleans(3, &yes, &no, &is_set), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Abi_get_fortran_booleans(4, NULL, &no, &is_set), MPI_ERR_ARG);
    MPI_Abi_get_fortran_booleans(4, &yes, &no, &is_set);
    CHECK(is_set && yes == 1 && no == 0);
    CHECK_ERROR(MPI_Abi_set_fortran_booleans(4, &(int){-1}, &no), MPI_ERR_ABI);
    CHECK_ERROR(MPI_Abi_set_fortran_booleans(4, &yes, &no), MPI_SUCCESS);
}

#ifndef MPI_ABI_VERSION
static void a_status_survives_its_way_through_fortran(void)
{
    expect_errors();
    MPI_Status status = {.MPI_SOURCE = 3, .MPI_TAG = 4};
    MPI_Fint integers[MPI_F_STATUS_SIZE];
    MPI_Status_c2f(&status, integers);
    CHECK_EQUAL(integers[MPI_F_SOURCE], 3);
    integers[MPI_F_TAG] = 5;
    MPI_Status_f2c(integers, &status);
    CHECK_EQUAL(status.MPI_TAG, 5);
    CHECK_ERROR(MPI_Status_f2c(MPI_F_STATUS_IGNORE, &status), MPI_ERR_ARG);
}
#else
static void a_status_survives_its_way_through_fortran(void)
{
    SKIP_IF(true, "the standard ABI has no MPI_Fint");
}
#endif

static int refuse_once(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value;
    return (*(int *)state)++ ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static void mpi_goes_on_after_a_second_init_and_a_failed_finalize(void)
{
    static int calls;
    int key;
    int has_ended;
    expect_errors();
    CHECK_ERROR(MPI_Init(NULL, NULL), MPI_ERR_OTHER);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, refuse_once, &key, &calls);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    CHECK_ERROR(MPI_Finalize(), MPI_ERR_OTHER);
    MPI_Finalized(&has_ended);
    CHECK(!has_ended);
}

RUN_TESTS(TEST(versions_agree_with_the_header),
          TEST(the_thread_level_and_the_main_thread_are_known),
          TEST(arguments_are_joined_by_spaces), TEST(allocated_memory_is_aligned_and_freed_once),
          TEST(the_abi_gives_its_sizes), TEST(facts_about_fortran_are_set_once_and_must_fit),
          TEST(a_status_survives_its_way_through_fortran),
          TEST(mpi_goes_on_after_a_second_init_and_a_failed_finalize))
