/* Published names, in the folder under HOME. */
#include "tests/mpi/harness.h"

static int look_up(const char *service, const char *expected)
{
    char port[MPI_MAX_PORT_NAME];
    int error = MPI_Lookup_name(service, MPI_INFO_NULL, port);
    CHECK(error || strcmp(port, expected) == 0);
    return error;
}

static void a_name_holds_until_it_is_withdrawn_with_its_port(void)
{
    expect_errors();
    CHECK_ERROR(MPI_Publish_name("ocean", MPI_INFO_NULL, "first"), MPI_SUCCESS);
    CHECK_CAUSE(MPI_Publish_name("ocean", MPI_INFO_NULL, "second"), MPI_ERR_SERVICE, "already");
    CHECK_CAUSE(MPI_Unpublish_name("ocean", MPI_INFO_NULL, "second"), MPI_ERR_SERVICE,
                "with this port");
    CHECK_ERROR(look_up("ocean", "first"), MPI_SUCCESS);
    CHECK_ERROR(MPI_Unpublish_name("ocean", MPI_INFO_NULL, "first"), MPI_SUCCESS);
    CHECK_CAUSE(look_up("ocean", ""), MPI_ERR_NAME, "is not published");
    CHECK_ERROR(MPI_Publish_name("ocean", MPI_INFO_NULL, "second"), MPI_SUCCESS);
    CHECK_ERROR(look_up("ocean", "second"), MPI_SUCCESS);
}

static void a_port_name_must_fit_the_reader(void)
{
    expect_errors();
    char port[MPI_MAX_PORT_NAME + 1] = "";
    memset(port, 'x', sizeof port - 1);
    CHECK_CAUSE(MPI_Publish_name("long", MPI_INFO_NULL, port), MPI_ERR_PORT, "longer");
    CHECK_ERROR(MPI_Publish_name("long", MPI_INFO_NULL, port + 1), MPI_SUCCESS);
    CHECK_ERROR(look_up("long", port + 1), MPI_SUCCESS);
}

static void an_unusable_folder_is_named(void)
{
    expect_errors();
    setenv("HOME", "/dev/null", true);
    CHECK_CAUSE(MPI_Publish_name("ice", MPI_INFO_NULL, "port"), MPI_ERR_SERVICE,
                "cannot publish in /dev/null/.tern-names");
    CHECK_CAUSE(look_up("ice", ""), MPI_ERR_NAME, "cannot read in /dev/null/.tern-names");
    unsetenv("HOME");
    CHECK_CAUSE(look_up("ice", ""), MPI_ERR_NAME, "HOME is not set");
}

RUN_TESTS(TEST(a_name_holds_until_it_is_withdrawn_with_its_port),
          TEST(a_port_name_must_fit_the_reader), TEST(an_unusable_folder_is_named))
