/* Random valid programs: all send modes, wildcards, collectives, threads and delays. Every rank
 * derives the same program from the seed. CHAOS_SECONDS and CHAOS_SEED make it a soak test.
 * ranks: 2 5
 * settings: TERN_EAGER_LIMIT=0 TERN_SPIN_MICROSECONDS=0
 * settings: TERN_EAGER_LIMIT=5000 TERN_UNEXPECTED_LIMIT=2K
 * settings: TERN_SHM_SLOTS=2 TERN_VERBS_RECEIVE_BUFFERS=64 TERN_VERBS_CONNECTIONS=4 */
#define THREAD_LEVEL MPI_THREAD_MULTIPLE
#include "messages.h"

#include <pthread.h>
#include <unistd.h>

enum {
    THREADS = 2,
    MOST_MESSAGES = 48,
    TAGS = 3,
    LARGEST = 300000,
    QUICK_ROUNDS = 25,
};

struct planned {
    int source;
    int destination;
    int tag;
    int bytes;
    int mode;
    bool is_matched;
};

struct round {
    MPI_Comm comm;
    uint64_t shared; /* the generator that all ranks step alike */
    uint64_t own;
    struct planned plan[MOST_MESSAGES];
    int count;
    int wildcards; /* one pattern for all of a rank's receives, so that each finds a message */
    int started;
    MPI_Request requests[2 * MOST_MESSAGES];
    MPI_Status statuses[2 * MOST_MESSAGES];
    unsigned char *buffers[2 * MOST_MESSAGES];
    bool is_receive[2 * MOST_MESSAGES];
};

static void plan_round(struct round *round)
{
    static const int limits[] = {1, 48, 48, 3000, 3000, 70000, LARGEST};
    round->count = 1 + random_below(&round->shared, MOST_MESSAGES);
    for (struct planned *next = round->plan; next < round->plan + round->count; next++) {
        next->source = random_below(&round->shared, size);
        next->destination = random_below(&round->shared, size);
        next->tag = random_below(&round->shared, TAGS);
        int limit = limits[random_below(&round->shared, sizeof limits / sizeof *limits)];
        next->bytes = random_below(&round->shared, limit);
        next->mode = random_below(&round->shared, 4);
        next->is_matched = false;
    }
    round->wildcards = random_below(&round->own, 4);
    round->started = 0;
}

static void start_send(struct round *round, int index)
{
    const struct planned *send = &round->plan[index];
    MPI_Request *request = &round->requests[round->started];
    unsigned char *data = round->buffers[round->started] = message_new(index, send->bytes);
    round->is_receive[round->started++] = false;
    *request = MPI_REQUEST_NULL;
    if (send->mode == 0)
        MPI_Bsend(data, send->bytes, MPI_BYTE, send->destination, send->tag, round->comm);
    else
        (send->mode == 1 ? MPI_Issend : MPI_Isend)(data, send->bytes, MPI_BYTE, send->destination,
                                                   send->tag, round->comm, request);
}

static void start_receive(struct round *round, const struct planned *like)
{
    MPI_Request *request = &round->requests[round->started];
    unsigned char *data = round->buffers[round->started] = malloc(LARGEST);
    round->is_receive[round->started++] = true;
    int source = round->wildcards & 1 ? MPI_ANY_SOURCE : like->source;
    int tag = round->wildcards & 2 ? MPI_ANY_TAG : like->tag;
    int found = false;
    MPI_Message message;
    if (random_below(&round->own, 3) == 0)
        MPI_Improbe(source, tag, round->comm, &found, &message, MPI_STATUS_IGNORE);
    if (found)
        MPI_Imrecv(data, LARGEST, MPI_BYTE, &message, request);
    else
        MPI_Irecv(data, LARGEST, MPI_BYTE, source, tag, round->comm, request);
}

/* Sends keep their order. Receives come in another, and the two mix at random. */
static void start_all(struct round *round)
{
    int first_receive = random_below(&round->own, round->count);
    for (int sends = 0, receives = 0; sends < round->count || receives < round->count;) {
        if (random_below(&round->own, 200) == 0)
            usleep(random_below(&round->own, 3000));
        if (receives == round->count || (sends < round->count && random_below(&round->own, 2))) {
            if (round->plan[sends++].source == rank)
                start_send(round, sends - 1);
            continue;
        }
        const struct planned *like = &round->plan[(first_receive + receives++) % round->count];
        if (like->destination == rank)
            start_receive(round, like);
    }
}

static void finish_all(struct round *round)
{
    int way = random_below(&round->own, 4);
    int flag = false;
    if (way == 0)
        MPI_Waitall(round->started, round->requests, round->statuses);
    while (way == 1 && !flag)
        MPI_Testall(round->started, round->requests, &flag, round->statuses);
    for (int i = round->started - 1; way == 2 && i >= 0; i--)
        MPI_Wait(&round->requests[i], &round->statuses[i]);
    for (int index = 0; way == 3 && index != MPI_UNDEFINED;) {
        MPI_Status status;
        MPI_Waitany(round->started, round->requests, &index, &status);
        if (index != MPI_UNDEFINED)
            round->statuses[index] = status;
    }
}

/* In the order of posting, each receive got the earliest message left that it could match. */
static void check_receive(struct round *round, const MPI_Status *status, const unsigned char *data)
{
    struct planned *message = round->plan;
    while (message->is_matched || message->destination != rank ||
           message->source != status->MPI_SOURCE ||
           (!(round->wildcards & 2) && message->tag != status->MPI_TAG))
        CHECK(++message < round->plan + round->count);
    message->is_matched = true;
    CHECK_EQUAL(status->MPI_TAG, message->tag);
    CHECK_EQUAL(bytes_in(status), message->bytes);
    message_check(data, (int)(message - round->plan), message->bytes);
}

static void play_round(struct round *round)
{
    int count = random_below(&round->shared, random_below(&round->shared, 4) ? 10 : 20000);
    int root = random_below(&round->shared, size);
    int *sums = malloc(sizeof *sums * (count + 1));
    unsigned char *news = message_new(rank, count);
    for (int i = 0; i < count; i++)
        sums[i] = rank + i;
    MPI_Request reduction;
    plan_round(round);
    MPI_Iallreduce(MPI_IN_PLACE, sums, count, MPI_INT, MPI_SUM, round->comm, &reduction);
    start_all(round);
    MPI_Bcast(news, count, MPI_BYTE, root, round->comm);
    finish_all(round);
    MPI_Wait(&reduction, MPI_STATUS_IGNORE);

    message_check(news, root, count);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(sums[i], size * i + size * (size - 1) / 2);
    for (int i = 0; i < round->started; i++) {
        if (round->is_receive[i])
            check_receive(round, &round->statuses[i], round->buffers[i]);
        free(round->buffers[i]);
    }
    free(sums);
    free(news);
}

static long number_from(const char *variable)
{
    return getenv(variable) ? strtol(getenv(variable), NULL, 10) : 0;
}

static void *play(void *argument)
{
    struct round *round = argument;
    double end = MPI_Wtime() + (double)number_from("CHAOS_SECONDS");
    long rounds = 0;
    for (int goes_on = true; goes_on;) {
        /* A new communicator keeps wildcards from taking the next round's messages. */
        MPI_Comm old = round->comm;
        MPI_Comm_dup(old, &round->comm);
        MPI_Comm_free(&old);
        play_round(round);
        goes_on = ++rounds < QUICK_ROUNDS || MPI_Wtime() < end;
        MPI_Bcast(&goes_on, 1, MPI_INT, 0, round->comm);
    }
    if (rank == 0 && rounds > QUICK_ROUNDS)
        printf("played %ld rounds\n", rounds);
    return NULL;
}

static void play_in_threads(int count)
{
    static struct round rounds[THREADS];
    pthread_t threads[THREADS];
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int i = 0; i < count; i++) {
        rounds[i].shared = number_from("CHAOS_SEED") * 100 + count * 10 + i;
        rounds[i].own = ~rounds[i].shared * (rank + 1);
        MPI_Comm_dup(WORLD, &rounds[i].comm);
        CHECK(pthread_create(&threads[i], NULL, play, &rounds[i]) == 0);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&rounds[i].comm);
    }
    MPI_Buffer_detach(&(void *){0}, &(int){0});
}

static void random_programs_in_one_thread(void)
{
    play_in_threads(1);
}

static void random_programs_in_two_threads(void)
{
    play_in_threads(THREADS);
}

RUN_TESTS(TEST(random_programs_in_one_thread), TEST(random_programs_in_two_threads))
