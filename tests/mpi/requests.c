/* Waiting for and testing requests, and the requests that are not one message.
 * ranks: 1 2 */
#include "messages.h"

enum {
    COUNT = 6
};

static int values[COUNT];
static MPI_Request requests[COUNT];

static void post_receives(void)
{
    for (int tag = 0; tag < COUNT; tag++)
        MPI_Irecv(&values[tag], 1, MPI_INT, PREVIOUS, tag, WORLD, &requests[tag]);
}

static void send_tag(int tag)
{
    MPI_Barrier(WORLD);
    MPI_Send(&tag, 1, MPI_INT, NEXT, tag, WORLD);
}

static void each_form_reports_just_what_has_finished(void)
{
    int index;
    int flag;
    int count;
    int indices[COUNT];
    MPI_Status statuses[COUNT];
    post_receives();
    MPI_Testany(COUNT, requests, &index, &flag, statuses);
    CHECK(!flag && index == MPI_UNDEFINED);

    send_tag(4);
    MPI_Waitany(COUNT, requests, &index, statuses);
    CHECK(index == 4 && statuses->MPI_TAG == 4 && requests[4] == MPI_REQUEST_NULL);
    send_tag(1);
    MPI_Waitsome(COUNT, requests, &count, indices, statuses);
    CHECK(count == 1 && indices[0] == 1 && values[1] == 1);
    send_tag(5);
    do
        MPI_Request_get_status_any(COUNT, requests, &index, &flag, statuses);
    while (!flag);
    CHECK(index == 5 && requests[5] != MPI_REQUEST_NULL);
    MPI_Testall(COUNT, requests, &flag, statuses);
    CHECK(!flag && requests[5] != MPI_REQUEST_NULL);
    MPI_Testsome(COUNT, requests, &count, indices, statuses);
    CHECK(count == 1 && indices[0] == 5);

    send_tag(0);
    send_tag(2);
    send_tag(3);
    MPI_Waitall(COUNT, requests, statuses);
    CHECK(statuses[3].MPI_TAG == 3 && statuses[4].MPI_TAG == MPI_ANY_TAG);
    MPI_Waitsome(COUNT, requests, &count, indices, statuses);
    CHECK_EQUAL(count, MPI_UNDEFINED);
}

static void one_failure_among_many_shows_in_its_status(void)
{
    expect_errors();
    MPI_Status statuses[COUNT];
    int pair[2] = {0};
    post_receives();
    for (int tag = 0; tag < COUNT; tag++)
        MPI_Send(pair, tag == 3 ? 2 : 1, MPI_INT, NEXT, tag, WORLD);
    CHECK_ERROR(MPI_Waitall(COUNT, requests, statuses), MPI_ERR_IN_STATUS);
    for (int tag = 0; tag < COUNT; tag++)
        CHECK_ERROR(statuses[tag].MPI_ERROR, tag == 3 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
}

static void a_failure_shows_among_some_requests(void)
{
    expect_errors();
    int count;
    int index;
    MPI_Status status;
    MPI_Irecv(values, 1, MPI_INT, PREVIOUS, 0, WORLD, requests);
    MPI_Send((int[2]){0}, 2, MPI_INT, NEXT, 0, WORLD);
    CHECK_ERROR(MPI_Waitsome(1, requests, &count, &index, &status), MPI_ERR_IN_STATUS);
    CHECK(count == 1 && index == 0);
    CHECK_ERROR(status.MPI_ERROR, MPI_ERR_TRUNCATE);
}

static void null_statuses_are_refused(void)
{
    MPI_Status *statuses = NULL;
    SKIP_IF(statuses == MPI_STATUSES_IGNORE, "in this ABI they mean MPI_STATUSES_IGNORE");
    expect_errors();
    requests[0] = MPI_REQUEST_NULL;
    CHECK_ERROR(MPI_Waitall(1, requests, statuses), MPI_ERR_ARG);
}

static void a_freed_receive_still_fills_its_buffer(void)
{
    values[0] = -1;
    MPI_Irecv(values, 1, MPI_INT, PREVIOUS, 0, WORLD, requests);
    MPI_Request_free(requests);
    MPI_Send(&rank, 1, MPI_INT, NEXT, 0, WORLD);
    MPI_Sendrecv_replace(NULL, 0, MPI_BYTE, NEXT, 0, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(values[0], PREVIOUS);
}

static void a_freed_send_still_arrives(void)
{
    MPI_Request request;
    unsigned char *message = message_new(rank, 300000);
    MPI_Isend(message, 300000, MPI_BYTE, NEXT, 0, WORLD, &request);
    MPI_Request_free(&request);
    receive_and_check(PREVIOUS, 0, PREVIOUS, 300000);
    MPI_Barrier(WORLD);
    free(message);
}

static int query(void *calls, MPI_Status *status)
{
    *(int *)calls += 1;
    MPI_Status_set_cancelled(status, false);
    return MPI_Status_set_elements(status, MPI_BYTE, 5);
}

static int release(void *calls)
{
    *(int *)calls += 10;
    return MPI_SUCCESS;
}

static int cancel(void *calls, int is_complete)
{
    *(int *)calls += is_complete ? 1000 : 100;
    return MPI_SUCCESS;
}

static void a_generalized_request_calls_back(void)
{
    int calls = 0;
    int flag;
    MPI_Request request;
    MPI_Status status;
    MPI_Grequest_start(query, release, cancel, &calls, &request);
    MPI_Test(&request, &flag, &status);
    CHECK(!flag);
    MPI_Cancel(&request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    CHECK_EQUAL(calls, 111);
    CHECK_EQUAL(bytes_in(&status), 5);
}

static void of_a_few_finished_requests_the_first_is_chosen(void)
{
    for (int round = 0; round < 2; round++) {
        int index;
        for (int i = 0; i < 2; i++)
            MPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[i]);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        CHECK_EQUAL(index, 0);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    }
}

static void a_communicator_has_its_own_send_buffer(void)
{
    enum {
        BYTES = 300000
    };
    expect_errors();
    void *room = malloc(BYTES + MPI_BSEND_OVERHEAD);
    unsigned char *message = message_new(rank, BYTES);
    MPI_Comm_attach_buffer(WORLD, room, BYTES + MPI_BSEND_OVERHEAD);
    CHECK_ERROR(MPI_Bsend(message, BYTES, MPI_BYTE, NEXT, 0, WORLD), MPI_SUCCESS);
    CHECK_ERROR(MPI_Bsend(message, BYTES, MPI_BYTE, NEXT, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Bsend(message, 1, MPI_BYTE, 0, 0, MPI_COMM_SELF), MPI_ERR_BUFFER);
    free(message);
    MPI_Comm_iflush_buffer(WORLD, requests);
    MPI_Barrier(WORLD);
    receive_and_check(PREVIOUS, 0, PREVIOUS, BYTES);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_Bsend(&rank, 1, MPI_INT, NEXT, 0, WORLD), MPI_SUCCESS);
    MPI_Recv(values, 1, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_Comm_flush_buffer(WORLD), MPI_SUCCESS);
    void *detached;
    int bytes;
    MPI_Comm_detach_buffer(WORLD, &detached, &bytes);
    CHECK(detached == room && bytes == BYTES + MPI_BSEND_OVERHEAD);
    free(room);
}

static void requests_in_the_wrong_state_are_refused(void)
{
    expect_errors();
    MPI_Request plain;
    MPI_Request persistent;
    MPI_Irecv(NULL, 0, MPI_BYTE, rank, 0, WORLD, &plain);
    MPI_Recv_init(NULL, 0, MPI_BYTE, rank, 0, WORLD, &persistent);
    CHECK_ERROR(MPI_Start(&plain), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Grequest_complete(plain), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Pready(0, plain), MPI_ERR_REQUEST);
    CHECK_ERROR(MPI_Cancel(&persistent), MPI_ERR_REQUEST);
    MPI_Start(&persistent);
    CHECK_ERROR(MPI_Start(&persistent), MPI_ERR_REQUEST);
    MPI_Cancel(&plain);
    MPI_Cancel(&persistent);
    MPI_Wait(&plain, MPI_STATUS_IGNORE);
    MPI_Wait(&persistent, MPI_STATUS_IGNORE);
    MPI_Request_free(&persistent);

    MPI_Bsend_init(&rank, 1, MPI_INT, rank, 0, WORLD, &persistent);
    CHECK_ERROR(MPI_Start(&persistent), MPI_ERR_BUFFER);
    MPI_Request_free(&persistent);
    CHECK_ERROR(MPI_Request_free(&persistent), MPI_ERR_REQUEST);
}

static void a_nonblocking_exchange_may_replace_its_buffer(void)
{
    MPI_Request request;
    unsigned char *message = message_new(rank, 300000);
    MPI_Isendrecv_replace(message, 300000, MPI_BYTE, NEXT, 0, PREVIOUS, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    message_check(message, PREVIOUS, 300000);
    free(message);
}

static void an_exchange_with_no_memory_for_its_copy_is_refused(void)
{
    expect_errors();
    MPI_Datatype repeated;
    MPI_Type_create_resized(MPI_INT, 0, 0, &repeated);
    MPI_Type_commit(&repeated);
    CHECK_ERROR(MPI_Sendrecv_replace_c(values, (MPI_Count)1 << 58, repeated, NEXT, 0, PREVIOUS, 0,
                                       WORLD, MPI_STATUS_IGNORE),
                MPI_ERR_NO_MEM);
    MPI_Type_free(&repeated);
}

static void a_type_of_no_bytes_counts_only_an_empty_message(void)
{
    int count;
    MPI_Status status;
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    for (int bytes = 0; bytes < 2; bytes++) {
        MPI_Status_set_elements(&status, MPI_BYTE, bytes);
        MPI_Get_count(&status, empty, &count);
        CHECK_EQUAL(count, bytes ? MPI_UNDEFINED : 0);
    }
    MPI_Type_free(&empty);
}

static void a_flush_empties_the_one_attached_buffer(void)
{
    expect_errors();
    static char room[sizeof(int) + MPI_BSEND_OVERHEAD];
    CHECK_ERROR(MPI_Buffer_attach(room, -1), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Buffer_attach(NULL, 8), MPI_ERR_BUFFER);
    MPI_Buffer_attach(room, sizeof room);
    CHECK_ERROR(MPI_Buffer_attach(room, sizeof room), MPI_ERR_BUFFER);
    for (int turn = 0; turn < 3; turn++) {
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        int got;
        MPI_Irecv(&got, 1, MPI_INT, PREVIOUS, 0, WORLD, &requests[0]);
        CHECK_ERROR(MPI_Bsend(&turn, 1, MPI_INT, NEXT, 0, WORLD), MPI_SUCCESS);
        CHECK_ERROR(turn % 2 ? MPI_Buffer_iflush(&requests[1]) : MPI_Buffer_flush(), MPI_SUCCESS);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK_EQUAL(got, turn);
    }
    MPI_Buffer_detach(&(void *){0}, &(int){0});
}

static void the_null_process_can_be_probed_and_received(void)
{
    MPI_Message message;
    MPI_Request request;
    MPI_Status status;
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC && status.MPI_SOURCE == MPI_PROC_NULL);
    MPI_Imrecv(NULL, 0, MPI_BYTE, &message, &request);
    MPI_Wait(&request, &status);
    int source;
    MPI_Status_get_source(&status, &source);
    CHECK_EQUAL(source, MPI_PROC_NULL);
    MPI_Status_set_tag(&status, 5);
    CHECK_EQUAL(status.MPI_TAG, 5);
}

RUN_TESTS(TEST(each_form_reports_just_what_has_finished),
          TEST(one_failure_among_many_shows_in_its_status),
          TEST(a_failure_shows_among_some_requests), TEST(null_statuses_are_refused),
          TEST(a_freed_receive_still_fills_its_buffer), TEST(a_freed_send_still_arrives),
          TEST(a_generalized_request_calls_back),
          TEST(of_a_few_finished_requests_the_first_is_chosen),
          TEST(a_communicator_has_its_own_send_buffer),
          TEST(requests_in_the_wrong_state_are_refused),
          TEST(a_nonblocking_exchange_may_replace_its_buffer),
          TEST(an_exchange_with_no_memory_for_its_copy_is_refused),
          TEST(a_type_of_no_bytes_counts_only_an_empty_message),
          TEST(a_flush_empties_the_one_attached_buffer),
          TEST(the_null_process_can_be_probed_and_received))
