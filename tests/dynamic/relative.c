/* Plays a parent, a child, a server or a client. Each argument is a step; "spawn" takes the words
 * up to "end" as the steps of two children. */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;
static const char *program;
static MPI_Comm others;
static MPI_Info hints;
static char port[MPI_MAX_PORT_NAME];

static char **spawn(char **words)
{
    char **end = words;
    while (strcmp(*end, "end") != 0)
        end++;
    *end = NULL;
    MPI_Comm_spawn(program, words, 2, hints, 0, MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
    return end + 1;
}

static void tell_place(void)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    char directory[4096];
    MPI_Get_processor_name(host, &(int){0});
    printf("%d on %s in %s\n", rank, host, getcwd(directory, sizeof directory));
}

static void tell_sum(void)
{
    int sum;
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, others);
    if (rank == 0)
        printf("met %d\n", sum);
}

static void tell_mappings(void)
{
    int count = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "memfd:tern") != NULL;
    fclose(maps);
    printf("%d mappings\n", count);
}

static void tell_handlers(void)
{
    char name[MPI_MAX_INFO_VAL];
    MPI_Info_get_string(MPI_INFO_ENV, "mpi_initial_errhandler", &(int){sizeof name}, name,
                        &(int){0});
    int returning = 0;
    MPI_Comm predefined[] = {MPI_COMM_WORLD, MPI_COMM_SELF, others};
    for (int i = 0; i < 3 && predefined[i] != MPI_COMM_NULL; i++) {
        MPI_Errhandler handler;
        MPI_Comm_get_errhandler(predefined[i], &handler);
        returning += handler == MPI_ERRORS_RETURN;
        MPI_Errhandler_free(&handler);
    }
    printf("%s %d\n", name, returning);
}

static bool is(const char *word, const char *step)
{
    return strcmp(word, step) == 0;
}

static void meet(const char *step)
{
    if (is(step, "open") && rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("service", MPI_INFO_NULL, port);
        printf("%s\n", port);
    } else if (is(step, "lookup")) {
        MPI_Lookup_name("service", MPI_INFO_NULL, port);
    } else if (is(step, "accept")) {
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others);
    } else if (is(step, "connect")) {
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others);
    } else if (is(step, "sum")) {
        tell_sum();
    } else if (is(step, "disconnect")) {
        MPI_Comm_disconnect(&others);
    }
}

int main(int argc, char **argv)
{
    program = argv[0];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&others);
    MPI_Info_create(&hints);
    for (char **words = argv + 1; *words; fflush(stdout)) {
        const char *step = *words++;
        if (is(step, "spawn")) {
            words = spawn(words);
        } else if (is(step, "hint")) {
            MPI_Info_set(hints, words[0], words[1]);
            words += 2;
        } else if (is(step, "program")) {
            program = *words++;
        } else if (is(step, "port")) {
            snprintf(port, sizeof port, "%s", *words++);
        } else if (is(step, "remove")) {
            unlink(*words++);
        } else if (is(step, "say")) {
            puts(*words++);
        } else if (is(step, "pid")) {
            printf("pid %d\n", getpid());
        } else if (is(step, "place")) {
            tell_place();
        } else if (is(step, "mappings")) {
            tell_mappings();
        } else if (is(step, "handlers")) {
            tell_handlers();
        } else if (is(step, "late")) {
            MPI_Finalize();
            printf("error %d\n", MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS);
            return 0;
        } else if (is(step, "nap")) {
            usleep(300 * 1000);
        } else if (is(step, "sleep")) {
            sleep(20);
        } else if (is(step, "crash")) {
            raise(SIGKILL);
        } else if (is(step, "fail")) {
            MPI_Finalize();
            return 7;
        } else if (is(step, "finalize")) {
            MPI_Finalize();
            puts("finalized");
            return 0;
        } else {
            meet(step);
        }
    }
    return MPI_Finalize();
}
