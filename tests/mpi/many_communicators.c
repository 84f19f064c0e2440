/* Context ids do not run out.
 * ranks: 2
 * not rdma: it sends too many messages for an emulated device */
#include "harness.h"

static void a_hundred_thousand_communicators_keep_their_messages_apart(void)
{
    enum {
        COUNT = 100000,
        STEP = 97
    };
    static MPI_Comm comms[COUNT];
    for (int i = 0; i < COUNT; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < COUNT; i += STEP)
        MPI_Send(&i, 1, MPI_INT, (rank + 1) % size, 0, comms[i]);
    for (int i = (COUNT - 1) / STEP * STEP, value; i >= 0; i -= STEP) {
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, i);
    }
    for (int i = 0; i < COUNT; i++)
        MPI_Comm_free(&comms[i]);
}

RUN_TESTS(TEST(a_hundred_thousand_communicators_keep_their_messages_apart))
