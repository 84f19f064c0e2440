/* Sends and receives: every mode, size and layout.
 * ranks: 1 2 3
 * settings: TERN_SPIN_MICROSECONDS=0 */
#include "messages.h"

#include <sys/mman.h>
#include <unistd.h>

/* Around each place where a transport or a protocol changes its way. */
static const int sizes[] = {0,    1,    7,     8,     17,    40,    41,    1024,   1025,   2048,
                            2049, 4097, 16384, 32768, 32769, 65536, 65537, 262145, 1500001};

#define EACH_SIZE(bytes)                                                                           \
    for (int i_ = 0, bytes; i_ < (int)(sizeof sizes / sizeof *sizes) && (bytes = sizes[i_], 1);    \
         i_++)

typedef int nonblocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);

static void messages_arrive_before_their_receive(void)
{
    nonblocking_send *modes[] = {MPI_Isend, MPI_Issend, MPI_Ibsend};
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (int mode = 0; mode < 3; mode++) {
        EACH_SIZE (bytes) {
            MPI_Request request;
            MPI_Status status;
            unsigned char *message = message_new(rank, bytes);
            modes[mode](message, bytes, MPI_BYTE, NEXT, 5, WORLD, &request);
            MPI_Probe(PREVIOUS, MPI_ANY_TAG, WORLD, &status);
            CHECK_EQUAL(bytes_in(&status), bytes);
            receive_and_check(PREVIOUS, status.MPI_TAG, PREVIOUS, bytes);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            free(message);
        }
    }
    MPI_Buffer_detach(&(void *){0}, &(int){0});
}

static void messages_arrive_after_their_receive(void)
{
    blocking_send *modes[] = {MPI_Send, MPI_Ssend, MPI_Rsend};
    for (int mode = 0; mode < 3; mode++) {
        EACH_SIZE (bytes) {
            MPI_Request request;
            MPI_Status status;
            unsigned char *out = message_new(rank, bytes);
            unsigned char *in = message_new(-1, bytes + 3);
            MPI_Irecv(in + 3, bytes, MPI_BYTE, MPI_ANY_SOURCE, bytes, WORLD, &request);
            MPI_Barrier(WORLD);
            modes[mode](out, bytes, MPI_BYTE, NEXT, bytes, WORLD);
            MPI_Wait(&request, &status);
            CHECK_EQUAL(status.MPI_SOURCE, PREVIOUS);
            CHECK_EQUAL(status.MPI_TAG, bytes);
            message_check(in + 3, PREVIOUS, bytes);
            free(out);
            free(in);
        }
    }
}

static void persistent_requests_start_again(void)
{
    nonblocking_send *modes[] = {MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init, MPI_Rsend_init};
    char room[3 * (sizeof(int) + MPI_BSEND_OVERHEAD)];
    MPI_Buffer_attach(room, sizeof room);
    for (int mode = 0; mode < 4; mode++) {
        int out = 0;
        int in;
        MPI_Request requests[2];
        MPI_Recv_init(&in, 1, MPI_INT, PREVIOUS, 0, WORLD, &requests[0]);
        modes[mode](&out, 1, MPI_INT, NEXT, 0, WORLD, &requests[1]);
        for (out = 0; out < 3; out++) {
            MPI_Start(&requests[0]);
            MPI_Barrier(WORLD);
            MPI_Startall(1, &requests[1]);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
            CHECK_EQUAL(in, out);
        }
        MPI_Request_free(&requests[0]);
        MPI_Request_free(&requests[1]);
    }
    MPI_Buffer_detach(&(void *){0}, &(int){0});
}

static void a_synchronous_send_waits_for_its_receive(void)
{
    MPI_Request request;
    int is_done;
    MPI_Issend(NULL, 0, MPI_BYTE, NEXT, 0, WORLD, &request);
    MPI_Probe(PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    CHECK(!is_done);
    MPI_Barrier(WORLD);
    receive_and_check(PREVIOUS, 0, 0, 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void sends_of_64_kib_need_no_receive(void)
{
    unsigned char *message = message_new(rank, 65536);
    for (int i = 0; i < 20; i++)
        MPI_Send(message, 65536, MPI_BYTE, NEXT, i, WORLD);
    for (int i = 19; i >= 0; i--)
        receive_and_check(PREVIOUS, i, PREVIOUS, 65536);
    free(message);
}

static void strided_data_meets_dense_data(void)
{
    EACH_SIZE (bytes) {
        MPI_Datatype thirds;
        MPI_Type_vector(bytes, 1, 3, MPI_BYTE, &thirds);
        MPI_Type_commit(&thirds);
        unsigned char *dense = message_new(rank, bytes);
        unsigned char *sparse = calloc(3, bytes + 1);
        MPI_Sendrecv(dense, bytes, MPI_BYTE, NEXT, 0, sparse, 1, thirds, PREVIOUS, 0, WORLD,
                     MPI_STATUS_IGNORE);
        for (int i = 0; i < 3 * bytes; i++)
            CHECK_EQUAL(sparse[i], i % 3 ? 0 : byte_of(PREVIOUS, i / 3));
        MPI_Sendrecv_replace(sparse, 1, thirds, PREVIOUS, 1, NEXT, 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Request request;
        MPI_Isendrecv(sparse, 1, thirds, NEXT, 2, dense, bytes, MPI_BYTE, PREVIOUS, 2, WORLD,
                      &request);
        MPI_Type_free(&thirds);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        message_check(dense, PREVIOUS, bytes);
        free(dense);
        free(sparse);
    }
}

static void a_long_message_is_cut_and_named(void)
{
    expect_errors();
    EACH_SIZE (bytes) {
        unsigned char *out = message_new(1, 2 * bytes + 1);
        unsigned char *in = message_new(2, bytes);
        CHECK_ERROR(MPI_Sendrecv(out, 2 * bytes + 1, MPI_BYTE, NEXT, 0, in, bytes, MPI_BYTE,
                                 PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE),
                    MPI_ERR_TRUNCATE);
        CHECK_EQUAL(in[bytes], byte_of(2, bytes));
        free(out);
        free(in);
    }
}

static void the_null_process_takes_and_gives_nothing(void)
{
    MPI_Status status;
    int value = 1;
    MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    CHECK_EQUAL(status.MPI_SOURCE, MPI_PROC_NULL);
    CHECK_EQUAL(status.MPI_TAG, MPI_ANY_TAG);
    CHECK_EQUAL(bytes_in(&status), 0);
    CHECK_EQUAL(value, 1);
}

static void an_empty_message_needs_no_datatype(void)
{
    MPI_Status status;
    MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, NEXT, 0, NULL, 0, MPI_DATATYPE_NULL, PREVIOUS, 0,
                 WORLD, &status);
    CHECK_EQUAL(status.MPI_SOURCE, PREVIOUS);
}

/* By now both the ring and the lock are on their shortest ways. */
static void every_small_size_arrives_whole(void)
{
    for (int turn = 0; turn < 600; turn++) {
        int bytes = turn % 60;
        unsigned char *out = message_new(rank + turn, bytes);
        unsigned char *in = message_new(-1, bytes);
        MPI_Request request;
        MPI_Status status;
        MPI_Send(out, bytes, MPI_BYTE, NEXT, turn, WORLD);
        MPI_Irecv(in, bytes + 1, MPI_BYTE, PREVIOUS, turn, WORLD, &request);
        MPI_Wait(&request, &status);
        CHECK(status.MPI_TAG == turn && bytes_in(&status) == bytes);
        message_check(in, PREVIOUS + turn, bytes);
        CHECK_EQUAL(in[bytes], byte_of(-1, bytes));
        free(out);
        free(in);
    }
}

/* Bursts in either direction move a pair's buffers from one side to the other. */
static void uneven_bursts_keep_their_data(void)
{
    SKIP_IF(size < 2, "needs two ranks");
    uint64_t seed = 5;
    for (int burst = 0; rank < 2 && burst < 40; burst++) {
        int sender = random_below(&seed, 2);
        for (int left = random_below(&seed, 6); left >= 0; left--) {
            int bytes = random_below(&seed, 50000);
            unsigned char *message = message_new(burst + left, bytes);
            if (rank == sender)
                MPI_Send(message, bytes, MPI_BYTE, 1 - rank, 0, WORLD);
            else
                receive_and_check(sender, 0, burst + left, bytes);
            free(message);
        }
    }
}

static void bad_arguments_have_their_classes(void)
{
    expect_errors();
    int value = 0;
    MPI_Request request;
    CHECK_ERROR(MPI_Send(&value, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Send(&value, 1, MPI_INT, 0, -5, WORLD), MPI_ERR_TAG);
    CHECK_ERROR(MPI_Send(&value, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Bsend(&value, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Irecv(&value, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);

    MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    MPI_Request stale = request;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_Wait(&stale, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
}

enum {
    TILE = 16 << 20
};

/* All tiles but the last share their memory. */
static unsigned char *map_tiles(size_t tiles)
{
    FILE *file = tmpfile();
    CHECK(file && ftruncate(fileno(file), 2L * TILE) == 0);
    unsigned char *base = mmap(NULL, TILE * tiles, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t tile = 0; tile < tiles; tile++)
        CHECK(mmap(base + tile * TILE, TILE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                   fileno(file), tile == tiles - 1 ? TILE : 0) != MAP_FAILED);
    fclose(file);
    return base;
}

static void send_and_broadcast_tiles(size_t tiles)
{
    SKIP_IF(size != 2, "needs two ranks");
    MPI_Count bytes = (MPI_Count)tiles * TILE;
    unsigned char *base = map_tiles(tiles);
    unsigned char *last = base + bytes - TILE;
    for (int is_bcast = 0; is_bcast < 2; is_bcast++) {
        for (size_t i = 0; rank == 0 && i < TILE; i++) {
            base[i] = byte_of(is_bcast, i);
            last[i] = byte_of(is_bcast + 2, i);
        }
        MPI_Status status;
        MPI_Count received = bytes;
        if (is_bcast) {
            MPI_Bcast(base, (int)(bytes / 4), MPI_INT, 0, WORLD);
        } else if (rank == 0) {
            MPI_Send_c(base, bytes, MPI_BYTE, 1, 0, WORLD);
        } else {
            MPI_Recv_c(base, bytes, MPI_BYTE, 0, 0, WORLD, &status);
            MPI_Get_count_c(&status, MPI_BYTE, &received);
            CHECK_EQUAL(bytes_in(&status), MPI_UNDEFINED);
        }
        CHECK_EQUAL(received, bytes);
        message_check(base, is_bcast, TILE);
        message_check(last, is_bcast + 2, TILE);
    }
    munmap(base, bytes);
}

static void a_message_can_pass_2_gib(void)
{
    send_and_broadcast_tiles(129);
}

static void a_message_can_pass_4_gib(void)
{
    send_and_broadcast_tiles(257);
}

RUN_TESTS(TEST(messages_arrive_before_their_receive), TEST(messages_arrive_after_their_receive),
          TEST(persistent_requests_start_again), TEST(a_synchronous_send_waits_for_its_receive),
          TEST(sends_of_64_kib_need_no_receive), TEST(strided_data_meets_dense_data),
          TEST(a_long_message_is_cut_and_named), TEST(the_null_process_takes_and_gives_nothing),
          TEST(an_empty_message_needs_no_datatype), TEST(every_small_size_arrives_whole),
          TEST(uneven_bursts_keep_their_data), TEST(bad_arguments_have_their_classes),
          SLOW_TEST(a_message_can_pass_2_gib), SLOW_TEST(a_message_can_pass_4_gib))
