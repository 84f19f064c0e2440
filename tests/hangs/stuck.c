/* Jobs that hang or fail, and jobs that only seem to. The argument names one. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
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

static void idle(void)
{
    printf("%d\n", getpid());
    pause();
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

static void *sleep_for_ever(void *unused)
{
    pause();
    return unused;
}

/* At MPI_THREAD_FUNNELED the other thread may not call MPI, so it is no excuse. */
static void send_first_beside_a_thread(void)
{
    pthread_create(&(pthread_t){0}, NULL, sleep_for_ever, NULL);
    send_first();
}

static void poll_in_vain(void)
{
    for (int found = 0; rank == 0 && !found; usleep(100000))
        MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

static void await_a_client(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &(MPI_Comm){0});
}

static void await_a_server(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, WORLD, &(MPI_Comm){0});
}

/* A pipe with no writer stands for a file server that does not answer. */
static void await_a_file(void)
{
    mkfifo("pipe", 0600);
    MPI_File_open(WORLD, "pipe", MPI_MODE_RDONLY, MPI_INFO_NULL, &(MPI_File){0});
}

static int ignore_query(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int ignore_free(void *state)
{
    return ignore_query(state, NULL);
}

static int ignore_cancel(void *state, int is_complete)
{
    (void)is_complete;
    return ignore_query(state, NULL);
}

static void await_a_generalized_request(void)
{
    MPI_Request request;
    MPI_Grequest_start(ignore_query, ignore_free, ignore_cancel, NULL, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Each of eleven ranks waits in its own way for others, which never oblige. */
static void wait_in_every_way(void)
{
    MPI_Win window;
    MPI_File file;
    MPI_Group group;
    MPI_Request requests[2];
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_Comm_group(WORLD, &group);
    requests[0] = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Win_start(group, 0, window);
    if (rank == 2)
        MPI_Comm_idup(WORLD, &comm, requests);
    if (rank == 3)
        MPI_File_iwrite_all(file, data, 1, MPI_BYTE, requests);
    if (rank == 4)
        MPI_Isendrecv(data, 1, MPI_BYTE, 5, 1, data + 1, 1, MPI_BYTE, 5, 2, WORLD, requests);
    if (rank == 5) {
        MPI_Precv_init(data, 1, 1, MPI_BYTE, 6, 3, WORLD, MPI_INFO_NULL, requests);
        MPI_Start(requests);
        MPI_Waitall(1, requests, MPI_STATUSES_IGNORE);
    }
    if (rank == 6) {
        MPI_Irecv(data, 1, MPI_BYTE, 7, 4, WORLD, &requests[0]);
        MPI_Irecv(data + 1, 1, MPI_BYTE, 7, 4, WORLD, &requests[1]);
        MPI_Waitany(2, requests, &(int){0}, MPI_STATUS_IGNORE);
    }
    if (rank == 7 || rank == 8) {
        MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
        MPI_Bsend(data, sizeof data, MPI_BYTE, 0, 5, WORLD);
    }
    if (rank == 7)
        MPI_Buffer_flush();
    if (rank == 9) {
        MPI_Ibcast(data, 12, MPI_BYTE, 8, comm, requests);
        MPI_Waitsome(1, requests, &(int){0}, &(int){0}, MPI_STATUSES_IGNORE);
    }
    if (rank == 10) {
        MPI_Isend(data, sizeof data, MPI_BYTE, 0, 6, WORLD, requests);
        MPI_Request_free(requests);
    }
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void *await_the_release(void *unused)
{
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 9, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

/* Rank 1 lets five messages lie while two of its threads wait, and takes them in the end. */
static void leave_messages_lying(void)
{
    MPI_Request broadcast;
    if (rank == 0) {
        MPI_Ibcast(data, 2, MPI_BYTE, 0, WORLD, &broadcast);
        for (int tag = 1; tag <= 4; tag++)
            MPI_Send(data, tag, MPI_BYTE, 1, tag, WORLD);
        sleep(LONGER_THAN_A_PROOF);
        for (int thread = 0; thread < 2; thread++)
            MPI_Send(NULL, 0, MPI_BYTE, 1, 9, WORLD);
    } else {
        pthread_t thread;
        MPI_Probe(0, 4, WORLD, MPI_STATUS_IGNORE);
        pthread_create(&thread, NULL, await_the_release, NULL);
        await_the_release(NULL);
        pthread_join(thread, NULL);
        for (int tag = 1; tag <= 4; tag++)
            MPI_Recv(data, tag, MPI_BYTE, 0, tag, WORLD, MPI_STATUS_IGNORE);
        MPI_Ibcast(data, 2, MPI_BYTE, 0, WORLD, &broadcast);
    }
    MPI_Wait(&broadcast, MPI_STATUS_IGNORE);
}

/* Rank 1's access needs rank 0, and so does the call that has to wait for it. */
static void sync_behind_an_access(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "synced", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    if (rank == 0)
        sleep(LONGER_THAN_A_PROOF);
    MPI_File_iwrite_all(file, data, 1, MPI_BYTE, &request);
    MPI_File_sync(file);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* The test stops rank 1, and then gives rank 0 a line to read. */
static void get_from_a_stopped_rank(void)
{
    MPI_Win window;
    MPI_Request request;
    MPI_Win_create(data, 1, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    MPI_Get(data + 1, 1, MPI_BYTE, 1, 0, 1, MPI_BYTE, window);
    MPI_Win_flush_all(window);
    MPI_Barrier(WORLD);
    if (rank == 1)
        printf("%d\n", getpid());
    if (rank == 0 && getchar() != EOF) {
        MPI_Rget(data + 1, 1, MPI_BYTE, 1, 0, 1, MPI_BYTE, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void overfill_a_buffer(void)
{
    if (rank == 0)
        MPI_Send(data, 4096, MPI_BYTE, 1, 7, WORLD);
    else
        MPI_Recv(data, 1024, MPI_BYTE, 0, 7, WORLD, MPI_STATUS_IGNORE);
}

static void crash(void)
{
    MPI_Barrier(WORLD);
    puts("started");
    if (rank == size - 1)
        raise(SIGSEGV);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } jobs[] = {
        {"send", send_first},
        {"funneled", send_first_beside_a_thread},
        {"tag", mistake_the_tag},
        {"mismatch", mismatch_collectives},
        {"various", wait_in_every_way},
        {"compute", compute},
        {"stop", stop},
        {"idle", idle},
        {"thread", wait_for_a_thread},
        {"poll", poll_in_vain},
        {"accept", await_a_client},
        {"connect", await_a_server},
        {"file", await_a_file},
        {"generalized", await_a_generalized_request},
        {"lying", leave_messages_lying},
        {"sync", sync_behind_an_access},
        {"get", get_from_a_stopped_rank},
        {"overfill", overfill_a_buffer},
        {"crash", crash},
    };
    int level = strcmp(argv[1], "funneled") == 0 ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE;
    MPI_Init_thread(&argc, &argv, level, &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        if (strcmp(argv[1], jobs[i].name) == 0)
            jobs[i].run();
    }
    return MPI_Finalize();
}
