/* Sessions: before, beside and after the world model.
 * ranks: 1 3 */
#include "hints.h"

static MPI_Comm comm_of_set(MPI_Session session, const char *name)
{
    MPI_Group group;
    MPI_Comm comm;
    CHECK_ERROR(MPI_Group_from_session_pset(session, name, &group), MPI_SUCCESS);
    MPI_Comm_create_from_group(group, "tests/sessions", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Group_free(&group);
    return comm;
}

static MPI_Session open_session(void)
{
    MPI_Session session;
    CHECK_ERROR(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
    return session;
}

static void every_process_set_gives_a_communicator(void)
{
    MPI_Session session = open_session();
    int sets;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets);
    CHECK(sets >= 2);
    for (int i = 0; i < sets; i++) {
        char name[MPI_MAX_PSET_NAME_LEN], text[16];
        int found, members = 1;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &(int){sizeof name}, name);
        MPI_Info info;
        MPI_Session_get_pset_info(session, name, &info);
        MPI_Info_get_string(info, "mpi_size", &(int){sizeof text}, text, &found);
        MPI_Info_free(&info);
        MPI_Comm comm = comm_of_set(session, name);
        MPI_Allreduce(MPI_IN_PLACE, &members, 1, MPI_INT, MPI_SUM, comm);
        CHECK(found && members == strtol(text, NULL, 10));
        MPI_Comm_free(&comm);
    }
    MPI_Group group;
    CHECK_ERROR(MPI_Group_from_session_pset(session, "mpi://NOWHERE", &group), MPI_ERR_ARG);
    CHECK_CAUSE(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &(int){8}, NULL), MPI_ERR_ARG,
                "pset_name");
    CHECK_ERROR(MPI_Session_finalize(&session), MPI_SUCCESS);
    CHECK(session == MPI_SESSION_NULL);
}

static void a_session_s_buffer_serves_its_communicators(void)
{
    static char buffer[sizeof(int) + MPI_BSEND_OVERHEAD];
    MPI_Session session = open_session();
    MPI_Comm comm = comm_of_set(session, "mpi://WORLD");
    int next = (rank + 1) % size, value, bytes;
    CHECK_ERROR(MPI_Bsend(&rank, 1, MPI_INT, next, 0, comm), MPI_ERR_BUFFER);
    MPI_Session_attach_buffer(session, buffer, sizeof buffer);
    CHECK_ERROR(MPI_Bsend(&rank, 1, MPI_INT, next, 0, comm), MPI_SUCCESS);
    MPI_Request request;
    MPI_Session_iflush_buffer(session, &request);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    CHECK_EQUAL((value + 1) % size, rank);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_ERROR(MPI_Session_flush_buffer(session), MPI_SUCCESS);
    void *returned;
    MPI_Session_detach_buffer(session, &returned, &bytes);
    CHECK(returned == buffer && bytes == sizeof buffer);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

static void the_handler_passed_in_takes_the_errors_of_a_constructor(void)
{
    MPI_Group group;
    MPI_Comm_group(MPI_COMM_SELF, &group);
    CHECK_ERROR(MPI_Comm_create_from_group(group, "tag", MPI_INFO_NULL, MPI_ERRORS_RETURN, NULL),
                MPI_ERR_ARG);
    CHECK_ERROR(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, NULL), MPI_ERR_ARG);
    MPI_Group_free(&group);
}

static int count_environment_keys(int argc, char **argv)
{
    MPI_Info info;
    int count;
    MPI_Info_create_env(argc, argv, &info);
    MPI_Info_get_nkeys(info, &count);
    MPI_Info_free(&info);
    return count;
}

static void a_session_tells_the_thread_level_that_it_was_asked_for(void)
{
    MPI_Info info = info_with("thread_level", "MPI_THREAD_ANY");
    MPI_Session session;
    CHECK_ERROR(MPI_Session_init(info, MPI_ERRORS_RETURN, &session), MPI_ERR_ARG);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Session_init(info, MPI_ERRORS_RETURN, &session);
    MPI_Info_free(&info);
    MPI_Session_get_info(session, &info);
    CHECK_INFO(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Info_free(&info);
    MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    current_test = "a session before the world";
    int keys = count_environment_keys(argc, argv);
    every_process_set_gives_a_communicator();
    int initialized;
    MPI_Initialized(&initialized);
    CHECK(!initialized);
    CHECK_EQUAL(count_environment_keys(argc, argv), keys);

    const struct test tests[] = {TEST(every_process_set_gives_a_communicator),
                                 TEST(a_session_s_buffer_serves_its_communicators),
                                 TEST(the_handler_passed_in_takes_the_errors_of_a_constructor),
                                 TEST(a_session_tells_the_thread_level_that_it_was_asked_for)};
    int error = run_tests(tests, sizeof tests / sizeof *tests, argc, argv);
    current_test = "a session after the world";
    every_process_set_gives_a_communicator();
    return error;
}
