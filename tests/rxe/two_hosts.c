/* Sets up connections between two hosts from both ends at once, and moves data over them.
 * ranks: 4 */
#include "tests/mpi/harness.h"

static void ranks_alternate_between_hosts(void)
{
    char name[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(name, &length);
    CHECK(strcmp(name, rank % 2 ? "node1" : "node0") == 0);
}

static void exchange(int peer, int count)
{
    uint64_t *sent = calloc(2 * (size_t)count, sizeof *sent);
    uint64_t *received = sent + count;
    uint64_t state = (uint64_t)rank;
    for (int i = 0; i < count; i++)
        sent[i] = random_next(&state);
    MPI_Sendrecv(sent, count, MPI_UINT64_T, peer, 0, received, count, MPI_UINT64_T, peer, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    state = (uint64_t)peer;
    for (int i = 0; i < count; i++)
        CHECK(received[i] == random_next(&state));
    free(sent);
}

static void every_pair_connects_at_once(void)
{
    for (int distance = 1; distance < size; distance++)
        exchange(rank ^ distance, 1);
}

static void messages_of_every_protocol_arrive(void)
{
    for (int count = 4; count <= 1 << 17; count *= 8)
        exchange(rank ^ 1, count);
}

RUN_TESTS(TEST(every_pair_connects_at_once), TEST(ranks_alternate_between_hosts),
          TEST(messages_of_every_protocol_arrive))
