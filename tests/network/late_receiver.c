/* Rank 0 finalizes straight after buffered sends on a new connection, and rank 1 comes late. */
#include "tests/network/pattern.h"

#include <unistd.h>

enum {
    BYTES = 200000
};

int main(int argc, char **argv)
{
    static char attached[2 * BYTES];
    static char buffer[BYTES];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    current_test = "late_receiver";
    if (rank == 0)
        MPI_Buffer_attach(attached, sizeof attached);
    else
        usleep(300000);
    for (int bytes = 2; bytes <= BYTES; bytes *= 10) {
        if (rank == 0) {
            pattern_fill(buffer, bytes, bytes);
            MPI_Bsend(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(buffer, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK_EQUAL(pattern_count_wrong(buffer, bytes, bytes), 0);
        }
    }
    return MPI_Finalize();
}
