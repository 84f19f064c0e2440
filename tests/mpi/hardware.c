/* Communicators split by hardware or process set.
 * ranks: 1 2 4 */
#include "hints.h"

/* How many ranks are in this one's part, or 0 if it is in none. */
static int size_of_part(MPI_Comm comm, int kind, const char *key, const char *value)
{
    MPI_Info info = info_with(key, value);
    MPI_Comm part;
    int members = 0;
    MPI_Comm_split_type(comm, kind, 0, info, &part);
    MPI_Info_free(&info);
    if (part != MPI_COMM_NULL) {
        MPI_Comm_size(part, &members);
        MPI_Comm_free(&part);
    }
    return members;
}

static int sharing(const char *resource)
{
    return size_of_part(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", resource);
}

static void a_guided_split_follows_the_named_resource(void)
{
    int neighbours = size_of_part(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, "no", "hint");
    CHECK_EQUAL(sharing("mpi_shared_memory"), neighbours);
    CHECK_EQUAL(sharing("hwloc://Machine"), neighbours);
    CHECK_EQUAL(sharing("teapot"), 0);
    CHECK_EQUAL(size_of_part(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, "no", "hint"), 0);
    CHECK_EQUAL(size_of_part(MPI_COMM_WORLD, MPI_UNDEFINED, "no", "hint"), 0);

    MPI_Info confined;
    MPI_Get_hw_resource_info(&confined);
    CHECK_INFO(confined, "hwloc://Machine", "true");
    CHECK_INFO(confined, "hwloc://PU", sharing("hwloc://PU") ? "true" : "false");
    MPI_Info_free(&confined);
}

static void an_unguided_split_divides_and_names_its_resource(void)
{
    MPI_Info info = info_with("no", "hint");
    MPI_Comm part;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_UNGUIDED, 0, info, &part);
    int members = 0;
    if (part != MPI_COMM_NULL) {
        MPI_Comm_size(part, &members);
        MPI_Comm_free(&part);
    }
    CHECK(members < size);
    CHECK_EQUAL(sharing(info_value(info, "mpi_hw_resource_type")), members);
    MPI_Info_free(&info);
}

static void a_process_set_guides_a_split_within_its_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    int kind = MPI_COMM_TYPE_RESOURCE_GUIDED;
    CHECK_EQUAL(size_of_part(comm, kind, "mpi_pset_name", "mpi://WORLD"), size);
    CHECK_EQUAL(size_of_part(comm, kind, "mpi_pset_name", "mpi://SELF"), 1);
    CHECK_EQUAL(size_of_part(comm, kind, "mpi_pset_name", "mpi://NONE"), 0);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

static void an_unknown_kind_is_refused(void)
{
    expect_errors();
    CHECK_ERROR(MPI_Comm_split_type(MPI_COMM_WORLD, 9999, 0, MPI_INFO_NULL, &(MPI_Comm){0}),
                MPI_ERR_ARG);
}

RUN_TESTS(TEST(a_guided_split_follows_the_named_resource),
          TEST(an_unguided_split_divides_and_names_its_resource),
          TEST(a_process_set_guides_a_split_within_its_session), TEST(an_unknown_kind_is_refused))
