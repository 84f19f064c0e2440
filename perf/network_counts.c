/* Counts what the network costs, in portable MPI. perf/count-packets and perf/count-memory run it.
 *
 *   network_counts packets   two ranks on one soft-RoCE device: its counters for each message
 *   network_counts memory    rank 0's memory when idle, and after a message to every rank */
#include <malloc.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNTERS "/sys/class/infiniband/rxe0/ports/1/hw_counters/"

static int rank;
static int size;

static double number_after(const char *label, const char *path)
{
    char text[4096] = "";
    FILE *file = fopen(path, "r");
    const char *found = file && fread(text, 1, sizeof text - 1, file) ? strstr(text, label) : NULL;
    if (!found) {
        fprintf(stderr, "network_counts: cannot read %s\n", path);
        exit(1);
    }
    fclose(file);
    return strtod(found + strlen(label), NULL);
}

static void ping_pong(char *buffer, int bytes, int messages)
{
    for (int i = 0; i < messages; i++) {
        if (i % 2 == rank)
            MPI_Send(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

/* The kernel keeps the counters' values for 10 ms. */
static double count_of(const char *path)
{
    usleep(30000);
    return number_after("", path);
}

static void count_packets(void)
{
    static const int sizes[] = {8, 1024, 32 << 10, 128 << 10, 1 << 20};
    char *buffer = calloc(1, 1 << 20);
    if (rank == 0)
        puts("   bytes  packets  sends");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        int messages = sizes[i] <= 1024 ? 1000 : 100;
        ping_pong(buffer, sizes[i], 20);
        double packets = rank ? 0 : count_of(COUNTERS "sent_pkts");
        double sends = rank ? 0 : count_of(COUNTERS "rdma_recvs");
        ping_pong(buffer, sizes[i], messages);
        if (rank == 0) {
            packets = count_of(COUNTERS "sent_pkts") - packets;
            sends = count_of(COUNTERS "rdma_recvs") - sends;
            printf("%8d %8.2f %6.2f\n", sizes[i], packets / messages, sends / messages);
        }
    }
    free(buffer);
}

static double resident_kibibytes(void)
{
    return number_after("RssAnon:", "/proc/self/status");
}

/* The others only answer, so that rank 0 has no connection at the first count. */
static void count_memory(double before_init)
{
    double idle = resident_kibibytes();
    size_t heap = mallinfo2().uordblks;
    for (int peer = 1; peer < size && rank == 0; peer++)
        MPI_Ssend(NULL, 0, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%5d %9.0f %11zu %13.1f\n", size, idle - before_init, heap,
               (resident_kibibytes() - idle) / (size - 1));
    else
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    double before_init = resident_kibibytes();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc == 2 && size == 2 && strcmp(argv[1], "packets") == 0) {
        count_packets();
    } else if (argc == 2 && size > 1 && strcmp(argv[1], "memory") == 0) {
        count_memory(before_init);
    } else {
        fputs("usage: network_counts packets (2 ranks) | memory (2 or more)\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    return MPI_Finalize();
}
