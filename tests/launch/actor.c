/* An MPI program that does what a test of the launcher tells it: actor ACTION [RANK [NUMBER]]. */
#include <glob.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;
static int size;

static int attribute(int key)
{
    int *value;
    int found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    return found ? *value : -1;
}

static void describe(void)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(host, &length);
    MPI_Comm node;
    int neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("rank=%d size=%d sum=%d host=%s neighbours=%d appnum=%d universe=%d\n", rank, size, sum,
           host, neighbours, attribute(MPI_APPNUM), attribute(MPI_UNIVERSE_SIZE));
}

static void tell_cpus_of_threads(void)
{
    glob_t threads;
    glob("/proc/self/task/*/status", 0, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char line[4096];
        FILE *status = fopen(threads.gl_pathv[i], "r");
        while (fgets(line, sizeof line, status)) {
            if (strstr(line, "Cpus_allowed_list"))
                printf("%d %s", rank, line);
        }
        fclose(status);
    }
    globfree(&threads);
}

/* Each line leaves in many writes. */
static void chatter(int lines)
{
    for (int line = 0; line < lines; line++) {
        FILE *stream = line % 2 ? stderr : stdout;
        for (int piece = 0; piece < 20; piece++) {
            char text[501] = "";
            memset(text, 'a' + rank, sizeof text - 1);
            fputs(text, stream);
            fflush(stream);
        }
        fputs("\n", stream);
    }
}

static void ask(void)
{
    char answer[64];
    printf("Name? ");
    if (fgets(answer, sizeof answer, stdin))
        printf("Hello, %s", answer);
}

static void misbehave(const char *action, int number)
{
    if (strcmp(action, "exit") == 0)
        exit(number);
    if (strcmp(action, "raise") == 0)
        raise(number);
    if (strcmp(action, "abort") == 0 || strcmp(action, "chatter") == 0)
        MPI_Abort(MPI_COMM_WORLD, number);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char *action = argc > 1 ? argv[1] : "describe";
    bool is_chosen = argc > 2 && strtol(argv[2], NULL, 10) == rank;
    int number = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;

    if (strcmp(action, "describe") == 0)
        describe();
    if (strcmp(action, "threads") == 0)
        tell_cpus_of_threads();
    if (strcmp(action, "ask") == 0 && rank == 0)
        ask();
    if (strcmp(action, "again") == 0 && system(argv[0]) != 0)
        return 1;
    if (strcmp(action, "chatter") == 0)
        chatter(50);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_chosen)
        misbehave(action, number);
    if (strcmp(action, "hang") == 0) {
        printf("ready\n");
        if (is_chosen)
            sleep(60);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();

    if (strcmp(action, "return") == 0 && !is_chosen) {
        usleep(200000);
        printf("finished\n");
    }
    return is_chosen ? number : 0;
}
