/* Rank 0 sends to rank 1 in each of the four modes. */
#include <mpi.h>
#include <stdio.h>

enum {
    MODES = 4,
    LENGTH = 16
};

static void send_in_each_mode(void)
{
    static const char words[MODES][LENGTH] = {"standard", "buffered", "synchronous", "ready"};
    MPI_Barrier(MPI_COMM_WORLD);

    /* May return before the receive is posted, or after. */
    MPI_Send(words[0], LENGTH, MPI_CHAR, 1, 0, MPI_COMM_WORLD);

    /* Never waits for the receive: the message is copied into our buffer. */
    char buffer[LENGTH + MPI_BSEND_OVERHEAD];
    void *detached;
    int bytes;
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Bsend(words[1], LENGTH, MPI_CHAR, 1, 1, MPI_COMM_WORLD);
    MPI_Buffer_detach(&detached, &bytes);

    /* Returns only once the receive has begun. */
    MPI_Ssend(words[2], LENGTH, MPI_CHAR, 1, 2, MPI_COMM_WORLD);

    /* Allowed only if the receive is posted already, which the barrier has shown. */
    MPI_Rsend(words[3], LENGTH, MPI_CHAR, 1, 3, MPI_COMM_WORLD);
}

static void receive_all(void)
{
    char words[MODES][LENGTH];
    MPI_Request requests[MODES];
    for (int tag = 0; tag < MODES; tag++)
        MPI_Irecv(words[tag], LENGTH, MPI_CHAR, 0, tag, MPI_COMM_WORLD, &requests[tag]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int tag = 0; tag < MODES; tag++) {
        MPI_Wait(&requests[tag], MPI_STATUS_IGNORE);
        printf("received a %s send\n", words[tag]);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        send_in_each_mode();
    else if (rank == 1)
        receive_all();
    else
        MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
