/* Jobs that hang, and jobs that only seem to. The argument names one. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum {
    LONGER_THAN_A_PROOF = 4 /* seconds */
};

static int rank;
static int size;
static char data[1 << 20];

static void send_first(void)
{
    MPI_Send(data, sizeof data, MPI_BYTE, (rank + 1) % size, 7, WORLD);
    MPI_Recv(data, sizeof data, MPI_BYTE, MPI_ANY_SOURCE, 7, WORLD, MPI_STATUS_IGNORE);
}

static void mistake_the_tag(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    if (rank == 0)
        MPI_Send(data, 4, MPI_BYTE, 0, 5, reversed);
    else
        MPI_Recv(data, 4, MPI_BYTE, 1, 6, reversed, MPI_STATUS_IGNORE);
}

static void mismatch_collectives(void)
{
    if (rank == 1)
        MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD);
    else
        MPI_Barrier(WORLD);
}

static void compute(void)
{
    puts("started");
    if (rank == 0)
        sleep(LONGER_THAN_A_PROOF);
    MPI_Barrier(WORLD);
}

static void stop(void)
{
    printf("%d\n", getpid());
    MPI_Barrier(WORLD);
    if (rank == 0)
        raise(SIGSTOP);
    MPI_Barrier(WORLD);
}

static void *send_late(void *unused)
{
    pthread_setname_np(pthread_self(), "tern-app"); /* as in a program of that name */
    sleep(LONGER_THAN_A_PROOF + 1);
    MPI_Send(data, 1, MPI_BYTE, rank, 0, WORLD);
    return unused;
}

static void wait_for_a_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, send_late, NULL);
    MPI_Recv(data + 1, 1, MPI_BYTE, rank, 0, WORLD, MPI_STATUS_IGNORE);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } jobs[] = {{"send", send_first}, {"tag", mistake_the_tag}, {"mismatch", mismatch_collectives},
                {"compute", compute}, {"stop", stop},           {"thread", wait_for_a_thread}};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        if (strcmp(argv[1], jobs[i].name) == 0)
            jobs[i].run();
    }
    return MPI_Finalize();
}
