/* Calls MPI in the order that the letters of its argument give. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void pass_through_a_session(void)
{
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_finalize(&session);
}

/* It needs an initial error handler that returns. */
static void *open_a_session_when_the_world_goes(void *unused)
{
    while (MPI_Comm_size(MPI_COMM_WORLD, &(int){0}) == MPI_SUCCESS)
        usleep(1000);
    pass_through_a_session();
    return unused;
}

static void finalize_beside_a_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, open_a_session_when_the_world_goes, NULL);
    MPI_Finalize();
    pthread_join(thread, NULL);
}

static void fork_a_child_that_exits(void)
{
    if (fork() == 0)
        exit(0);
    wait(NULL);
}

int main(int argc, char **argv)
{
    for (const char *step = argc > 1 ? argv[1] : ""; *step; step++) {
        if (*step == 'i')
            MPI_Init(&argc, &argv);
        if (*step == 'f')
            MPI_Finalize();
        if (*step == 'b')
            MPI_Barrier(MPI_COMM_WORLD);
        if (*step == 'q')
            MPI_Query_thread(&(int){0});
        if (*step == 's')
            MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &(MPI_Session){0});
        if (*step == 'h')
            MPI_Comm_call_errhandler(MPI_COMM_WORLD, -3);
        if (*step == 't')
            finalize_beside_a_thread();
        if (*step == 'p')
            pass_through_a_session();
        if (*step == 'k')
            fork_a_child_that_exits();
        if (*step == 'z')
            usleep(200 * 1000);
    }
}
