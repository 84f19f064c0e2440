/* Runs mpiexec for a spawned job, and watches over it. */
#include "services/dynamic/offspring.h"

#include "core/base/descriptors.h"
#include "core/base/error.h"
#include "core/base/helper.h"
#include "core/base/lock.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/job/family.h"
#include "core/job/job.h"
#include "services/dynamic/wire.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct offspring {
    struct watch lifeline;
    LIST_ENTRY(offspring) link;
    pid_t launcher;
    int ranks;
    char command[128];
};

/* What mpiexec has said by the time that it hangs up. */
struct last_words {
    char cause[300];
    int status;
    bool was_ended;
};

static LIST_HEAD(, offspring) running;
static int running_ranks;
static int late_status; /* of a job that failed after it had finalized */
static pid_t spawner;   /* a forked child waits for nobody */
static bool has_finalized;

uint64_t family_id(void)
{
    const char *text = job.starter == STARTED_BY_MPIEXEC ? getenv(FAMILY_VARIABLE) : NULL;
    return text ? strtoull(text, NULL, 16) : job.id;
}

/* Blocks until mpiexec has gone. */
static struct last_words hear_out(struct offspring *offspring)
{
    struct last_words words = {.status = 1, .was_ended = true};
    FILE *lifeline = memory_require(fdopen(offspring->lifeline.fd, "r"));
    size_t length = 0;
    for (int next; (next = getc(lifeline)) > 0;) {
        if (length < sizeof words.cause - 1)
            words.cause[length++] = (char)next;
    }
    words.cause[strcspn(words.cause, "\n")] = '\0';
    struct spawn_verdict verdict;
    if (fread(&verdict.status, sizeof verdict - 1, 1, lifeline) == 1) {
        words.status = verdict.status;
        words.was_ended = verdict.was_ended;
    }
    fclose(lifeline);
    offspring->lifeline.fd = -1;
    TEMP_FAILURE_RETRY(waitpid(offspring->launcher, NULL, 0));
    running_ranks -= offspring->ranks;
    return words;
}

static void bury(struct offspring *offspring)
{
    LIST_REMOVE(offspring, link);
    struct last_words words = hear_out(offspring);
    if (words.status)
        log_line("the spawned job \"%s\" has failed with status %d", offspring->command,
                 words.status);
    if (words.status && words.was_ended && !has_finalized)
        job_abort(words.status);
    if (!late_status)
        late_status = words.status;
    helper_free_later(offspring);
}

static void on_hang_up(struct watch *lifeline, UNUSED uint32_t events)
{
    lock_acquire();
    if (lifeline->fd >= 0) {
        helper_unwatch(lifeline);
        bury(CONTAINER_OF(lifeline, struct offspring, lifeline));
    }
    lock_release();
}

/* A destructor runs after the exit handlers, one of which may be what ends the library. Only a
 * process that has ended it waits: any other has failed, and takes its jobs with it. */
static __attribute__((destructor)) void await_offspring(void)
{
    if (getpid() != spawner || !has_finalized)
        return;
    fflush(NULL);
    struct offspring *next;
    for (struct offspring *offspring = LIST_FIRST(&running); offspring; offspring = next) {
        next = LIST_NEXT(offspring, link);
        bury(offspring);
    }
    if (late_status)
        _exit(late_status);
}

void offspring_release(void)
{
    const struct offspring *offspring;
    LIST_FOREACH (offspring, &running, link)
        send(offspring->lifeline.fd, "", 1, MSG_NOSIGNAL);
    has_finalized = true;
}

/* The one that was installed with this library, whatever is on the PATH. */
static int find_mpiexec(char path[PATH_MAX])
{
    Dl_info library = {0};
    lock_release(); /* dladdr takes the loader's */
    dladdr(&running, &library);
    lock_acquire();
    char folder[PATH_MAX];
    if (!library.dli_fname || !realpath(library.dli_fname, folder))
        return error_raise(MPI_ERR_SPAWN, "cannot tell where Tern is installed");
    *strrchr(folder, '/') = '\0';
    /* The library's folder may be lib, or one like lib/x86_64-linux-gnu. */
    for (int up = 1; up <= 2; up++) {
        snprintf(path, PATH_MAX, "%.4000s/%.*sbin/mpiexec", folder, 3 * up, "../../");
        if (access(path, X_OK) == 0)
            return MPI_SUCCESS;
    }
    return error_raise(MPI_ERR_SPAWN, "Tern's mpiexec is not in %.200s/../bin", folder);
}

/* Joins two lists that end with NULL. It leaves out what `is_replaced` picks from the second. */
static char **join_lists(char *const *first, char *const *second, bool (*is_replaced)(const char *))
{
    size_t count = 0;
    for (char *const *word = first; *word; word++)
        count++;
    char **list = memory_duplicate(first, (count + 1) * sizeof *list);
    for (; second && *second; second++) {
        if (is_replaced && is_replaced(*second))
            continue;
        list = memory_resize(list, count + 2, sizeof *list);
        list[count++] = *second;
    }
    list[count] = NULL;
    return list;
}

static bool is_from_our_parent(const char *variable)
{
    return strncmp(variable, PARENT_PORT_VARIABLE "=", sizeof PARENT_PORT_VARIABLE) == 0 ||
           strncmp(variable, FAMILY_VARIABLE "=", sizeof FAMILY_VARIABLE) == 0;
}

/* Returns an errno value. */
static int run_mpiexec(char *path, char *const *words, const char *port, int lifeline, pid_t *pid)
{
    char taken[16];
    char parent[sizeof PARENT_PORT_VARIABLE + MPI_MAX_PORT_NAME];
    char family[sizeof FAMILY_VARIABLE + 17];
    snprintf(taken, sizeof taken, "%d", running_ranks);
    snprintf(parent, sizeof parent, PARENT_PORT_VARIABLE "=%s", port);
    snprintf(family, sizeof family, FAMILY_VARIABLE "=%" PRIx64, family_id());
    char **arguments = join_lists((char *[]){path, SPAWNED_OPTION, taken, NULL}, words, NULL);
    char **variables = join_lists((char *[]){parent, family, NULL}, environ, is_from_our_parent);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, lifeline, LIFELINE_FD);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int error = posix_spawn(pid, path, &files, NULL, arguments, variables);
    posix_spawn_file_actions_destroy(&files);
    free(arguments);
    free(variables);
    return error;
}

int offspring_start(char *const *words, int ranks, const char *port, struct offspring **started)
{
    char path[PATH_MAX];
    TRY(find_mpiexec(path));
    int ends[2];
    if (NEW_DESCRIPTOR(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) != 0)
        return error_raise(MPI_ERR_SPAWN, "cannot make a socket for mpiexec: %m");
    struct offspring offspring = {.lifeline = {ends[0], on_hang_up}, .ranks = ranks};
    snprintf(offspring.command, sizeof offspring.command, "%s", words[SPAWN_WORDS]);
    fflush(stdout); /* what was printed before the call comes before the children's lines */
    int error = run_mpiexec(path, words, port, ends[1], &offspring.launcher);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error_raise(MPI_ERR_SPAWN, "cannot run %.200s: %s", path, strerror(error));
    }
    running_ranks += ranks;
    *started = memory_duplicate(&offspring, sizeof offspring);
    return MPI_SUCCESS;
}

int offspring_lifeline(const struct offspring *offspring)
{
    return offspring->lifeline.fd;
}

void offspring_adopt(struct offspring *offspring)
{
    spawner = getpid();
    LIST_INSERT_HEAD(&running, offspring, link);
    helper_watch(&offspring->lifeline, EPOLLRDHUP);
}

int offspring_abandon(struct offspring *offspring)
{
    shutdown(offspring->lifeline.fd, SHUT_WR);
    wire_await(&(struct pollfd){.fd = offspring->lifeline.fd, .events = POLLRDHUP}, 1, INT64_MAX);
    struct last_words words = hear_out(offspring);
    if (words.cause[0])
        error_record(MPI_ERR_SPAWN, "%s", words.cause);
    else if (words.status)
        error_record(MPI_ERR_SPAWN, "\"%s\" failed with status %d before its MPI_Init returned",
                     offspring->command, words.status);
    else
        error_record(MPI_ERR_SPAWN, "\"%s\" ended without calling MPI_Init", offspring->command);
    free(offspring);
    return MPI_ERR_SPAWN;
}
