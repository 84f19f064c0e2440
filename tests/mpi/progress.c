/* Transfers finish while the rank that started them stays outside MPI.
 * ranks: 2 3 */
#include "flag.h"
#include "messages.h"

/* Rank 0 calls MPI again only once the last rank's request has completed. */
static void complete_without_rank_0(MPI_Request *request)
{
    if (rank == 0)
        flag_await();
    MPI_Wait(request, MPI_STATUS_IGNORE);
    if (rank == size - 1)
        flag_raise();
}

static void a_send_of_64_megabytes_progresses(void)
{
    enum {
        COUNT = (64 << 20) / sizeof(uint64_t)
    };
    NEED_FLAG();
    uint64_t *words = calloc(COUNT, sizeof *words);
    MPI_Request request = MPI_REQUEST_NULL;
    for (size_t i = 0; rank == 0 && i < COUNT; i++)
        words[i] = ~i;
    if (rank == 0)
        MPI_Isend(words, COUNT, MPI_UINT64_T, size - 1, 0, WORLD, &request);
    if (rank == size - 1)
        MPI_Irecv(words, COUNT, MPI_UINT64_T, 0, 0, WORLD, &request);
    complete_without_rank_0(&request);
    for (size_t i = 0; rank == size - 1 && i < COUNT; i++)
        CHECK_EQUAL(words[i], ~i);
    free(words);
}

static void a_reduction_progresses(void)
{
    for (int count = 1; count <= 1 << 20; count <<= 10) {
        NEED_FLAG();
        int *values = malloc(count * sizeof *values);
        MPI_Request request;
        for (int i = 0; i < count; i++)
            values[i] = i + rank;
        /* Rank 0 comes first, so that the call itself cannot do its share. */
        usleep(rank == 0 ? 0 : 20000);
        MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, WORLD, &request);
        complete_without_rank_0(&request);
        for (int i = 0; i < count; i++)
            CHECK_EQUAL(values[i], i * size + size * (size - 1) / 2);
        free(values);
    }
}

static void a_broadcast_progresses(void)
{
    enum {
        BYTES = 4 << 20
    };
    NEED_FLAG();
    unsigned char *message = message_new(rank, BYTES);
    MPI_Request request;
    MPI_Ibcast(message, BYTES, MPI_BYTE, 0, WORLD, &request);
    complete_without_rank_0(&request);
    message_check(message, 0, BYTES);
    free(message);
}

RUN_TESTS(TEST(a_send_of_64_megabytes_progresses), TEST(a_reduction_progresses),
          TEST(a_broadcast_progresses))
