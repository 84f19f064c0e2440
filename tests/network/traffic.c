/* Patterns of traffic that strain a network transport. The drivers name the ones that they want. */
#include "tests/network/pattern.h"

#include <unistd.h>

static const int SIZES[] = {0, 8, 100, 170, 200, 3000, 8192, 9000, 70000, 300000};

enum {
    SIZE_COUNT = sizeof SIZES / sizeof *SIZES,
    LARGEST = 300000,
};

static void receive_and_check(void *buffer, int bytes, int source, unsigned seed)
{
    MPI_Status status;
    int count;
    MPI_Recv(buffer, bytes, MPI_BYTE, source, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQUAL(status.MPI_TAG, seed);
    CHECK_EQUAL(count, bytes);
    CHECK_EQUAL(pattern_count_wrong(buffer, bytes, seed), 0);
}

static void fill_and_send(void *buffer, int bytes, int target, unsigned seed)
{
    pattern_fill(buffer, bytes, seed);
    MPI_Send(buffer, bytes, MPI_BYTE, target, (int)seed, MPI_COMM_WORLD);
}

/* Every send starts at once, so calls cross and more peers are wanted than any cap allows. */
static void exchange_with_all(int bytes)
{
    char *out = malloc(bytes + 1);
    char *in = malloc(bytes + 1);
    MPI_Request *requests = calloc(size, sizeof(MPI_Request));
    pattern_fill(out, bytes, rank);
    for (int step = 0; step < size; step++)
        MPI_Isend(out, bytes, MPI_BYTE, (rank + step) % size, rank, MPI_COMM_WORLD,
                  &requests[step]);
    for (int step = 0; step < size; step++) {
        int source = (rank + size - step) % size;
        receive_and_check(in, bytes, source, source);
    }
    for (int step = 0; step < size; step++)
        MPI_Wait(&requests[step], MPI_STATUS_IGNORE);
    free(requests);
    free(in);
    free(out);
}

static void all_pairs_exchange_every_size(void)
{
    for (int i = 0; i < SIZE_COUNT; i++)
        exchange_with_all(SIZES[i]);
}

static void all_pairs_exchange_once(void)
{
    exchange_with_all(1000);
}

static void alltoall_of_large_blocks(void)
{
    const size_t bytes = 70000;
    char *out = malloc(size * bytes);
    char *in = malloc(size * bytes);
    for (int peer = 0; peer < size; peer++)
        pattern_fill(out + peer * bytes, bytes, rank * size + peer);
    MPI_Alltoall(out, (int)bytes, MPI_BYTE, in, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
    for (int peer = 0; peer < size; peer++)
        CHECK_EQUAL(pattern_count_wrong(in + peer * bytes, bytes, peer * size + rank), 0);
    free(in);
    free(out);
}

static void a_large_strided_message_arrives(void)
{
    static unsigned char buffer[LARGEST];
    MPI_Datatype even_bytes;
    MPI_Type_vector(LARGEST / 2, 1, 2, MPI_BYTE, &even_bytes);
    MPI_Type_commit(&even_bytes);
    pattern_fill(buffer, LARGEST, rank);
    if (rank == 0)
        MPI_Send(buffer, 1, even_bytes, 1, 0, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(buffer, 1, even_bytes, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < LARGEST && rank == 1; i++)
        CHECK_EQUAL(buffer[i], pattern_at(i, i % 2));
    MPI_Type_free(&even_bytes);
}

/* Mostly small ones, which earn a ring. Pauses make the receiver sleep and recall it. */
static void mixed_sizes_keep_their_order(void)
{
    static char buffer[LARGEST];
    uint64_t state = 1;
    for (unsigned i = 0; i < 4000 && rank < 2; i++) {
        int bytes = random_below(&state, 20) ? random_below(&state, 180)
                                             : SIZES[random_below(&state, SIZE_COUNT)];
        int sender = (int)(i / 500 % 2);
        if (rank == sender && i % 500 == 400)
            usleep(5000);
        if (rank == sender)
            fill_and_send(buffer, bytes, 1 - rank, i);
        else
            receive_and_check(buffer, bytes, sender, i);
    }
}

static void flood(useconds_t pause, unsigned messages)
{
    static char buffer[LARGEST];
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        usleep(pause);
    for (unsigned i = 0; i < messages; i++) {
        int bytes = SIZES[i % (SIZE_COUNT - 2)];
        for (int source = 1; source < size && rank == 0; source++)
            receive_and_check(buffer, bytes, source, i + source);
        if (rank != 0)
            fill_and_send(buffer, bytes, 0, i + rank);
    }
}

static void all_flood_a_computing_rank(void)
{
    flood(300000, 400);
}

/* More than the send buffers hold, so that none is free when credits are due. */
static void all_pairs_flood_each_other(void)
{
    enum {
        MESSAGES = 600,
        BYTES = 1000
    };
    char out[BYTES];
    char in[BYTES];
    MPI_Request requests[MESSAGES];
    pattern_fill(out, BYTES, rank);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Isend(out, BYTES, MPI_BYTE, (rank + i) % size, rank, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < MESSAGES; i++) {
        int source = (rank + size - i % size) % size;
        receive_and_check(in, BYTES, source, source);
    }
    for (int i = 0; i < MESSAGES; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

/* No thread of a stopped process runs, so its receive queue stays empty. Needs one machine. */
static void flood_stopped_rank(unsigned seconds)
{
    char command[128];
    int target = getpid();
    flood(0, 1);
    MPI_Bcast(&target, 1, MPI_INT, 0, MPI_COMM_WORLD);
    snprintf(command, sizeof command, "sleep 0.1; kill -STOP %d; sleep %u; kill -CONT %d", target,
             seconds, target);
    FILE *stopper = rank == 1 ? popen(command, "r") : NULL; /* NOLINT(cert-env33-c) */
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(500000);
    static char buffer[LARGEST];
    for (unsigned i = 0; i < 300; i++) {
        for (int source = 1; source < size && rank == 0; source++)
            receive_and_check(buffer, 3000, source, i + source);
        if (rank != 0)
            fill_and_send(buffer, 3000, 0, i + rank);
    }
    CHECK(!stopper || pclose(stopper) == 0);
}

static void all_flood_a_rank_stopped_for_3_seconds(void)
{
    flood_stopped_rank(3);
}

static void all_flood_a_rank_stopped_for_30_seconds(void)
{
    flood_stopped_rank(30);
}

static void large_messages_arrive(void)
{
    const size_t bytes = 3 << 20;
    char *buffer = malloc(bytes);
    for (int round = 0; round < 4; round++)
        pattern_transfer(buffer + round, bytes - round);
    free(buffer);
}

/* For 8 MiB of locked memory. Rank 0 offers rank 1 more than that, in pieces that each pin less
 * than a queue pair does, and calls the other ranks while they are pending or once they are idle.
 */
static void connect_beside_pinned_buffers(bool are_pending)
{
    enum {
        PIECES = 512,
        BYTES = 16 << 10
    };
    static _Alignas(4096) char pieces[PIECES][BYTES];
    MPI_Request requests[PIECES];
    for (int i = 0; i < PIECES && rank == 0; i++) {
        pattern_fill(pieces[i], BYTES, i);
        MPI_Issend(pieces[i], BYTES, MPI_BYTE, 1, i, MPI_COMM_WORLD, &requests[i]);
        if (!are_pending)
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < PIECES && rank == 1 && !are_pending; i++)
        receive_and_check(pieces[i], BYTES, 0, i);
    for (int peer = size - 1; peer > 0 && rank == 0; peer--)
        MPI_Ssend(NULL, 0, MPI_BYTE, peer, PIECES, MPI_COMM_WORLD);
    if (rank != 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, PIECES, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < PIECES && rank == 1 && are_pending; i++)
        receive_and_check(pieces[i], BYTES, 0, i);
    for (int i = 0; i < PIECES && rank == 0; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void ranks_connect_beside_idle_registrations(void)
{
    connect_beside_pinned_buffers(false);
}

static void ranks_connect_beside_pending_sends(void)
{
    connect_beside_pinned_buffers(true);
}

static void a_256_megabyte_message_arrives(void)
{
    char *buffer = malloc(256 << 20);
    pattern_transfer(buffer, 256 << 20);
    free(buffer);
}

/* The receiver stays outside MPI until the sender says, by a file, that its send has completed. */
static void a_send_completes_while_the_receiver_computes(void)
{
    static char buffer[LARGEST];
    char path[] = "/tmp/tern-sent-XXXXXX";
    if (rank == 0)
        close(mkstemp(path));
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 1)
        MPI_Irecv(buffer, LARGEST, MPI_BYTE, 0, 5, MPI_COMM_WORLD, &request);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        fill_and_send(buffer, LARGEST, 1, 5);
        unlink(path);
    }
    while (rank == 1 && access(path, F_OK) == 0)
        usleep(1000);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(rank != 1 || pattern_count_wrong(buffer, LARGEST, 5) == 0);
}

/* For a driver that cuts the link. Nothing is being sent then, and neither rank will send again. */
static void connect_and_fall_silent(void)
{
    char buffer[64];
    pattern_transfer(buffer, sizeof buffer);
    usleep(100000);
    if (rank == 0)
        puts("connected");
}

static void two_ranks_wait_until_the_link_dies(void)
{
    connect_and_fall_silent();
    MPI_Recv(NULL, 0, MPI_BYTE, 1 - rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void two_ranks_poll_until_the_link_dies(void)
{
    connect_and_fall_silent();
    for (int found = 0; !found; usleep(10000))
        MPI_Iprobe(1 - rank, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

/* Unlike those, this has bytes under way, and so TCP's keepalive does not apply. */
static void two_ranks_send_and_poll_until_the_link_dies(void)
{
    connect_and_fall_silent();
    for (int found = 0; !found; usleep(10000)) {
        MPI_Send(NULL, 0, MPI_BYTE, 1 - rank, 2, MPI_COMM_WORLD);
        MPI_Iprobe(1 - rank, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
}

/* For a driver that cuts the link: it ends only when the library gives up. */
static void two_ranks_talk_until_the_link_dies(void)
{
    char buffer[64];
    pattern_transfer(buffer, sizeof buffer);
    if (rank == 0)
        puts("connected");
    for (double start = MPI_Wtime(); MPI_Wtime() - start < 60; usleep(1000))
        pattern_transfer(buffer, sizeof buffer);
    CHECK(!"the link stayed up");
}

RUN_TESTS(TEST(all_pairs_exchange_every_size), TEST(mixed_sizes_keep_their_order),
          TEST(all_flood_a_computing_rank), TEST(large_messages_arrive),
          SLOW_TEST(a_send_completes_while_the_receiver_computes),
          SLOW_TEST(alltoall_of_large_blocks), SLOW_TEST(a_large_strided_message_arrives),
          SLOW_TEST(all_pairs_exchange_once), SLOW_TEST(all_pairs_flood_each_other),
          SLOW_TEST(all_flood_a_rank_stopped_for_3_seconds),
          SLOW_TEST(all_flood_a_rank_stopped_for_30_seconds),
          SLOW_TEST(ranks_connect_beside_idle_registrations),
          SLOW_TEST(ranks_connect_beside_pending_sends), SLOW_TEST(a_256_megabyte_message_arrives),
          SLOW_TEST(two_ranks_wait_until_the_link_dies),
          SLOW_TEST(two_ranks_poll_until_the_link_dies),
          SLOW_TEST(two_ranks_send_and_poll_until_the_link_dies),
          SLOW_TEST(two_ranks_talk_until_the_link_dies))
