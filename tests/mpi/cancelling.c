/* An operation is either cancelled or carried out, never both and never neither.
 * ranks: 1 2 */
#include "messages.h"

static bool is_cancelled(MPI_Request *request)
{
    int cancelled;
    MPI_Status status;
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

static bool cancel(MPI_Request *request)
{
    MPI_Cancel(request);
    return is_cancelled(request);
}

static void unmatched_operations_can_be_cancelled(void)
{
    MPI_Request request;
    int value = 0;
    MPI_Irecv(&value, 1, MPI_INT, PREVIOUS, 0, WORLD, &request);
    CHECK(cancel(&request));
    MPI_Barrier(WORLD);
    MPI_Issend(&value, 1, MPI_INT, NEXT, 0, WORLD, &request);
    CHECK(cancel(&request));
    MPI_Barrier(WORLD);
    MPI_Sendrecv(&size, 1, MPI_INT, NEXT, 0, &value, 1, MPI_INT, PREVIOUS, 0, WORLD,
                 MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, size);
}

/* Some have left, some are offered and some still queue, and they are cancelled out of order. */
static void of_many_sends_just_the_uncancelled_arrive(void)
{
    enum {
        SENDS = 3000,
        STRIDE = 7
    };
    static MPI_Request requests[SENDS];
    static int numbers[SENDS];
    static char kept[SENDS];
    for (int i = 0; i < SENDS; i++) {
        numbers[i] = i;
        MPI_Issend(&numbers[i], 1, MPI_INT, NEXT, 0, WORLD, &requests[i]);
    }
    for (int i = SENDS - 2; i >= 0; i -= STRIDE)
        MPI_Cancel(&requests[i]);
    for (int i = 0; i < SENDS; i++)
        kept[i] = (SENDS - 2 - i) % STRIDE != 0 || !is_cancelled(&requests[i]);
    MPI_Sendrecv_replace(kept, SENDS, MPI_CHAR, NEXT, 1, PREVIOUS, 1, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < SENDS; i++) {
        int number = i;
        if (kept[i])
            MPI_Recv(&number, 1, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(number, i);
    }
    MPI_Waitall(SENDS, requests, MPI_STATUSES_IGNORE);
}

enum {
    LONG_BYTES = 300000 /* such a send waits for its receive */
};

static void an_unmatched_exchange_can_be_cancelled(void)
{
    MPI_Request request;
    unsigned char *message = message_new(rank, LONG_BYTES);
    MPI_Isendrecv(message, LONG_BYTES, MPI_BYTE, NEXT, 0, NULL, 0, MPI_BYTE, PREVIOUS, 1, WORLD,
                  &request);
    CHECK(cancel(&request));
    free(message);
}

static void an_exchange_that_has_received_still_sends(void)
{
    MPI_Request request;
    unsigned char *message = message_new(rank, LONG_BYTES);
    MPI_Isendrecv(message, LONG_BYTES, MPI_BYTE, NEXT, 0, NULL, 0, MPI_BYTE, PREVIOUS, 1, WORLD,
                  &request);
    MPI_Ssend(NULL, 0, MPI_BYTE, NEXT, 1, WORLD);
    MPI_Barrier(WORLD);
    MPI_Cancel(&request);
    MPI_Barrier(WORLD);
    MPI_Sendrecv_replace(NULL, 0, MPI_BYTE, NEXT, 2, PREVIOUS, 2, WORLD, MPI_STATUS_IGNORE);
    receive_and_check(PREVIOUS, 0, PREVIOUS, LONG_BYTES);
    CHECK(!is_cancelled(&request));
    free(message);
}

RUN_TESTS(TEST(unmatched_operations_can_be_cancelled),
          TEST(of_many_sends_just_the_uncancelled_arrive),
          TEST(an_unmatched_exchange_can_be_cancelled),
          TEST(an_exchange_that_has_received_still_sends))
