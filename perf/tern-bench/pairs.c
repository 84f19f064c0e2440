/* Point-to-point benchmarks, which all pairs of ranks run at once. */
#include "bench.h"

enum {
    DATA,
    ACKNOWLEDGEMENT
};

static int ping_pong(struct trial *trial)
{
    if (trial->leads)
        MPI_Send(trial->out, trial->bytes, MPI_BYTE, trial->peer, DATA, MPI_COMM_WORLD);
    MPI_Recv(trial->in, trial->bytes, MPI_BYTE, trial->peer, DATA, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    if (!trial->leads)
        MPI_Send(trial->out, trial->bytes, MPI_BYTE, trial->peer, DATA, MPI_COMM_WORLD);
    return 2;
}

static int move_window(struct trial *trial, bool sends, bool receives)
{
    int count = 0;
    for (size_t i = 0; receives && i < (size_t)trial->window; i++)
        MPI_Irecv(trial->in + i * trial->bytes, trial->bytes, MPI_BYTE, trial->peer, DATA,
                  MPI_COMM_WORLD, &trial->requests[count++]);
    for (int i = 0; sends && i < trial->window; i++)
        MPI_Isend(trial->out, trial->bytes, MPI_BYTE, trial->peer, DATA, MPI_COMM_WORLD,
                  &trial->requests[count++]);
    MPI_Waitall(count, trial->requests, MPI_STATUSES_IGNORE);
    return receives ? trial->window : 0;
}

static int stream(struct trial *trial)
{
    int received = move_window(trial, trial->leads, !trial->leads);
    if (trial->leads)
        MPI_Recv(NULL, 0, MPI_BYTE, trial->peer, ACKNOWLEDGEMENT, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, trial->peer, ACKNOWLEDGEMENT, MPI_COMM_WORLD);
    return received;
}

static int stream_both_ways(struct trial *trial)
{
    return move_window(trial, true, true);
}

static bool has_message(struct trial *trial)
{
    return data_is_from(trial, 0, trial->peer, 0, trial->bytes);
}

static bool has_window(struct trial *trial)
{
    for (size_t i = 0; i < (size_t)trial->window; i++) {
        if (!data_is_from(trial, i * trial->bytes, trial->peer, 0, trial->bytes))
            return false;
    }
    return true;
}

static bool has_stream(struct trial *trial)
{
    return trial->leads || has_window(trial);
}

const struct benchmark pair_benchmarks[] = {
    {"latency", "Latency", LATENCY, ROOM_ONE, ping_pong, has_message, 1, .largest = 4 << 20},
    {"bandwidth", "Bandwidth", BANDWIDTH, ROOM_WINDOW, stream, has_stream, 1, .largest = 4 << 20},
    {"bibandwidth", "Bidirectional Bandwidth", BANDWIDTH, ROOM_WINDOW, stream_both_ways, has_window,
     1, .largest = 4 << 20},
    {"rate", "Message Rate", RATE, ROOM_WINDOW, stream, has_stream, 1, .largest = 4096},
    {0},
};
