/* MPI_THREAD_MULTIPLE.
 * ranks: 1 2 3 */
#define THREAD_LEVEL MPI_THREAD_MULTIPLE
#include "messages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    THREADS = 8
};

static MPI_Comm comms[THREADS];

static void in_threads(void *(*run)(void *))
{
    static int numbers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        MPI_Comm_dup(WORLD, &comms[i]);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, run, &numbers[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
}

static void *pass_messages(void *number)
{
    int tag = *(int *)number;
    uint64_t seed = tag;
    for (int round = 0; round < 100; round++) {
        MPI_Request request;
        int bytes = random_below(&seed, round % 10 ? 100 : 100000);
        unsigned char *message = message_new(rank + round, bytes);
        MPI_Isend(message, bytes, MPI_BYTE, NEXT, tag, WORLD, &request);
        receive_and_check(PREVIOUS, tag, PREVIOUS + round, bytes);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(message);
    }
    return NULL;
}

static void threads_pass_messages_side_by_side(void)
{
    in_threads(pass_messages);
}

/* No thread stops messaging until each has had its turns, so one that starves hangs the test. */
static void *message_until_all_have_had_turns(void *number)
{
    static atomic_int satisfied;
    int tag = *(int *)number;
    for (int turn = 1; satisfied < THREADS; turn++) {
        int got;
        MPI_Sendrecv(&turn, 1, MPI_INT, rank, tag, &got, 1, MPI_INT, rank, tag, WORLD,
                     MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, turn);
        satisfied += turn == 1000;
    }
    return NULL;
}

static void no_thread_starves(void)
{
    in_threads(message_until_all_have_had_turns);
}

/* A token visits every thread of every rank, while all the others block in MPI_Recv. */
static void *pass_token(void *number)
{
    int thread = *(int *)number;
    int token = 0;
    if (rank > 0 || thread > 0)
        MPI_Recv(&token, 1, MPI_INT, MPI_ANY_SOURCE, thread, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(token++, rank * THREADS + thread);
    if (token < size * THREADS)
        MPI_Ssend(&token, 1, MPI_INT, token / THREADS, token % THREADS, WORLD);
    return NULL;
}

static void a_blocked_thread_holds_up_no_other(void)
{
    for (int round = 0; round < 10; round++)
        in_threads(pass_token);
}

static void add_after_calling_mpi(void *left, void *right, int *count, MPI_Datatype *type)
{
    int bytes;
    MPI_Type_size(*type, &bytes);
    CHECK(*count == 1 && bytes == sizeof(int));
    *(int *)right += *(int *)left;
}

static void *build_and_reduce(void *number)
{
    int thread = *(int *)number;
    MPI_Op op;
    MPI_Op_create(add_after_calling_mpi, true, &op);
    for (int round = 0; round < 20; round++) {
        MPI_Comm comm;
        MPI_Request request;
        int sum = thread + round;
        if (round % 2)
            MPI_Comm_dup(comms[thread], &comm);
        else
            MPI_Comm_split(comms[thread], 0, -rank, &comm);
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQUAL(sum, size * (thread + round));
        MPI_Comm_free(&comm);
    }
    MPI_Op_free(&op);
    return NULL;
}

static void threads_make_communicators_and_reduce_at_once(void)
{
    in_threads(build_and_reduce);
}

static void *take_any_messages(void *number)
{
    MPI_Send(number, 1, MPI_INT, NEXT, *(int *)number, WORLD);
    int value;
    MPI_Message message;
    MPI_Status status;
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status);
    MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, status.MPI_TAG);
    return NULL;
}

static void matched_probes_give_each_thread_one_message(void)
{
    for (int round = 0; round < 10; round++)
        in_threads(take_any_messages);
}

static void *wait_until_cancelled(void *request)
{
    int cancelled;
    MPI_Status status;
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
    return NULL;
}

/* The usual way to stop a listening thread. Both name the request by the same variable. */
static void a_thread_cancels_what_another_waits_for(void)
{
    int unsent;
    pthread_t listener;
    MPI_Request request;
    MPI_Irecv(&unsent, 1, MPI_INT, PREVIOUS, THREADS, WORLD, &request);
    CHECK(pthread_create(&listener, NULL, wait_until_cancelled, &request) == 0);
    usleep(50000);
    CHECK_EQUAL(MPI_Cancel(&request), MPI_SUCCESS);
    pthread_join(listener, NULL);
    CHECK(request == MPI_REQUEST_NULL);
}

RUN_TESTS(TEST(threads_pass_messages_side_by_side), TEST(no_thread_starves),
          TEST(a_blocked_thread_holds_up_no_other),
          TEST(threads_make_communicators_and_reduce_at_once),
          TEST(matched_probes_give_each_thread_one_message),
          TEST(a_thread_cancels_what_another_waits_for))
