/* Partitioned sends and receives.
 * ranks: 1 2 */
#include "messages.h"

static MPI_Request requests[2];

static void partitions_travel_as_they_are_ready(void)
{
    enum {
        PARTS = 4,
        BYTES = 120000
    };
    unsigned char *out = message_new(rank, BYTES);
    unsigned char *in = malloc(BYTES);
    MPI_Psend_init(out, PARTS, BYTES / PARTS, MPI_BYTE, NEXT, 0, WORLD, MPI_INFO_NULL,
                   &requests[0]);
    MPI_Precv_init(in, 3, BYTES / 3, MPI_BYTE, PREVIOUS, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    for (int round = 0; round < 2; round++) {
        int arrived = false;
        memset(in, 0, BYTES);
        MPI_Startall(2, requests);
        MPI_Pready_range(0, 1, requests[0]);
        while (!arrived)
            MPI_Parrived(requests[1], 0, &arrived);
        message_check(in, PREVIOUS, BYTES / 3);
        MPI_Parrived(requests[1], 2, &arrived);
        CHECK(!arrived);
        MPI_Barrier(WORLD);
        MPI_Pready_list(2, (int[]){3, 2}, requests[0]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        message_check(in, PREVIOUS, BYTES);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    free(out);
    free(in);
}

static void an_empty_partition_arrives_only_when_it_is_ready(void)
{
    int arrived;
    MPI_Psend_init(NULL, 2, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(NULL, 2, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready(1, requests[0]);
    do
        MPI_Parrived(requests[1], 1, &arrived);
    while (!arrived);
    MPI_Parrived(requests[1], 0, &arrived);
    CHECK(!arrived);
    MPI_Pready(0, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void partitions_are_ready_once_and_land_in_a_strided_buffer(void)
{
    expect_errors();
    int out[2] = {rank + 10, rank + 20};
    int in[4] = {0};
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Psend_init(out, 2, 1, MPI_INT, NEXT, 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, 2, 1, spaced, PREVIOUS, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    CHECK_ERROR(MPI_Pready(0, requests[0]), MPI_ERR_REQUEST);
    MPI_Startall(2, requests);
    CHECK_ERROR(MPI_Pready(2, requests[0]), MPI_ERR_ARG);
    MPI_Pready(1, requests[0]);
    CHECK_ERROR(MPI_Pready(1, requests[0]), MPI_ERR_ARG);
    MPI_Pready(0, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(in[0] == PREVIOUS + 10 && in[1] == 0 && in[2] == PREVIOUS + 20 && in[3] == 0);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Type_free(&spaced);
}

static void partitions_of_the_null_process_arrive_at_once(void)
{
    int value = 7;
    int arrived = false;
    MPI_Status statuses[2];
    MPI_Psend_init(&rank, 1, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(&value, 1, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Parrived(requests[1], 0, &arrived);
    CHECK(arrived);
    MPI_Pready(0, requests[0]);
    MPI_Waitall(2, requests, statuses);
    CHECK(value == 7 && statuses[1].MPI_SOURCE == MPI_PROC_NULL);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    arrived = false;
    MPI_Parrived(MPI_REQUEST_NULL, 0, &arrived);
    CHECK(arrived);
}

static void bad_counts_and_requests_are_refused(void)
{
    expect_errors();
    int value;
    CHECK_ERROR(
        MPI_Precv_init(&value, 4, INT64_MAX / 2, MPI_BYTE, rank, 0, WORLD, MPI_INFO_NULL, requests),
        MPI_ERR_COUNT);
    MPI_Psend_init(&rank, 1, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, requests);
    MPI_Start(requests);
    CHECK_ERROR(MPI_Cancel(requests), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Request_free(requests), MPI_ERR_REQUEST);
    MPI_Pready(0, requests[0]);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request stale = requests[0];
    MPI_Request_free(requests);
    CHECK_ERROR(MPI_Parrived(stale, 0, &value), MPI_ERR_REQUEST);
}

RUN_TESTS(TEST(partitions_travel_as_they_are_ready),
          TEST(an_empty_partition_arrives_only_when_it_is_ready),
          TEST(partitions_are_ready_once_and_land_in_a_strided_buffer),
          TEST(partitions_of_the_null_process_arrive_at_once),
          TEST(bad_counts_and_requests_are_refused))
