/* Which receive gets which message, and what happens to those that nobody receives yet.
 * ranks: 1 2 4 */
#include "messages.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
    MESSAGES = 2000,
    TAGS = 12
};

/* The naive rule: each receive in turn takes the earliest message left that it matches. */
static int take_earliest(int *tags, int wanted)
{
    for (int message = 0;; message++) {
        if (tags[message] >= 0 && (wanted == MPI_ANY_TAG || wanted == tags[message])) {
            tags[message] = -1;
            return message;
        }
    }
}

static void match_at_random(bool posts_first)
{
    static int tags[MESSAGES];
    static int left[MESSAGES];
    static int expected[MESSAGES];
    static int got[MESSAGES];
    static MPI_Request requests[MESSAGES];
    uint64_t seed = 7;
    for (int i = 0; i < MESSAGES; i++)
        left[i] = tags[i] = random_below(&seed, TAGS);
    for (int i = 0; !posts_first && i < MESSAGES; i++)
        MPI_Send(&i, 1, MPI_INT, NEXT, tags[i], WORLD);
    MPI_Barrier(WORLD);
    for (int i = 0; i < MESSAGES; i++) {
        int some = random_below(&seed, MESSAGES);
        while (left[some] < 0)
            some = (some + 1) % MESSAGES;
        int tag = random_below(&seed, 5) ? left[some] : MPI_ANY_TAG;
        int source = random_below(&seed, 3) ? PREVIOUS : MPI_ANY_SOURCE;
        expected[i] = take_earliest(left, tag);
        MPI_Irecv(&got[i], 1, MPI_INT, source, tag, WORLD, &requests[i]);
    }
    MPI_Barrier(WORLD);
    for (int i = 0; posts_first && i < MESSAGES; i++)
        MPI_Send(&i, 1, MPI_INT, NEXT, tags[i], WORLD);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MESSAGES; i++)
        CHECK_EQUAL(got[i], expected[i]);
}

static void wildcards_keep_order_among_posted_receives(void)
{
    match_at_random(true);
}

static void wildcards_keep_order_among_early_messages(void)
{
    match_at_random(false);
}

static void small_messages_do_not_overtake_large_ones(void)
{
    enum {
        COUNT = 40
    };
    MPI_Request requests[COUNT];
    unsigned char *message = message_new(rank, 400000);
    for (int i = 0; i < COUNT; i++)
        MPI_Isend(message, i % 2 ? i : 10000 * i, MPI_BYTE, NEXT, 0, WORLD, &requests[i]);
    for (int i = 0; i < COUNT; i++)
        receive_and_check(PREVIOUS, MPI_ANY_TAG, PREVIOUS, i % 2 ? i : 10000 * i);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    free(message);
}

static void receive_in_reverse(int count)
{
    MPI_Request *requests = malloc(count * sizeof(MPI_Request));
    int *values = malloc(count * sizeof *values);
    for (int tag = 0; tag < count; tag++) {
        values[tag] = tag;
        MPI_Isend(&values[tag], 1, MPI_INT, NEXT, tag, WORLD, &requests[tag]);
    }
    for (int tag = count - 1; tag >= 0; tag--) {
        int value;
        MPI_Recv(&value, 1, MPI_INT, tag % 7 ? PREVIOUS : MPI_ANY_SOURCE, tag, WORLD,
                 MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, tag);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    free(requests);
    free(values);
}

static void the_last_of_many_sends_can_be_received_first(void)
{
    receive_in_reverse(10000);
}

static void the_last_of_a_million_sends_can_be_received_first(void)
{
    SKIP_IF(size != 2, "needs two ranks");
    receive_in_reverse(1000000);
}

static long peak_kibibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* Held whole, these would take over a gigabyte. */
static void a_flood_does_not_exhaust_its_receiver(void)
{
    SKIP_IF(size != 2, "needs two ranks");
    enum {
        FLOOD = 10000000
    };
    long before = peak_kibibytes();
    for (int polls = 0; rank == 1 && polls < 20000; polls++) {
        int found;
        for (int i = 0; i < 100; i++)
            MPI_Iprobe(0, 1, WORLD, &found, MPI_STATUS_IGNORE);
        usleep(10);
    }
    CHECK(peak_kibibytes() - before < 400L * 1024);
    for (int i = 0; i < FLOOD; i++) {
        int value = i;
        if (rank == 0)
            MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
        else
            MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, i);
    }
}

static void a_matched_probe_hides_its_message(void)
{
    for (int bytes = 3; bytes < 1000000; bytes *= 50) {
        MPI_Request request;
        MPI_Message matched;
        MPI_Status status;
        int found;
        unsigned char *out = message_new(rank, bytes);
        unsigned char *in = malloc(bytes);
        MPI_Isend(out, bytes, MPI_BYTE, NEXT, bytes, WORLD, &request);
        MPI_Mprobe(MPI_ANY_SOURCE, bytes, WORLD, &matched, &status);
        CHECK_EQUAL(bytes_in(&status), bytes);
        MPI_Iprobe(MPI_ANY_SOURCE, bytes, WORLD, &found, &status);
        CHECK(!found);
        MPI_Mrecv(in, bytes, MPI_BYTE, &matched, &status);
        CHECK(matched == MPI_MESSAGE_NULL);
        message_check(in, PREVIOUS, bytes);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(in);
        free(out);
    }
}

/* MPI_Finalize has to free it, or the leak checker fails this program. */
static void a_message_may_stay_unreceived(void)
{
    MPI_Status status;
    MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Probe(0, 0, MPI_COMM_SELF, &status);
    CHECK_EQUAL(bytes_in(&status), sizeof rank);
}

RUN_TESTS(TEST(wildcards_keep_order_among_posted_receives),
          TEST(wildcards_keep_order_among_early_messages),
          TEST(small_messages_do_not_overtake_large_ones),
          TEST(the_last_of_many_sends_can_be_received_first),
          SLOW_TEST(a_flood_does_not_exhaust_its_receiver),
          SLOW_TEST(the_last_of_a_million_sends_can_be_received_first),
          TEST(a_matched_probe_hides_its_message), TEST(a_message_may_stay_unreceived))
