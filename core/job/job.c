/* Finds the launcher and learns the shape of the job. */
#include "core/job/job.h"

#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "core/job/control.h"
#include "core/job/launcher.h"
#include "core/job/mapping.h"
#include "core/job/placement.h"
#include "core/job/survey.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Tells a program that a rank starts that the launcher's variables are not meant for it. */
#define RANK_TAKEN_VARIABLE "MPIEXEC_RANK_TAKEN"

struct job job;

static const struct launcher *launcher; /* NULL in a singleton */
static int *nodes;                      /* by rank; NULL if there is one node */

static const struct launcher *find_launcher(void)
{
    if (getenv("PMI_FD"))
        return &pmi_launcher;
    if (getenv("PMIX_NAMESPACE"))
        return &pmix_launcher;
    if (getenv("PMI_PORT"))
        log_fatal("the launcher offers PMI on a TCP port, which Tern does not use; leave out "
                  "-pmi-port, or start the program with Tern's mpiexec");
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    if (tasks && strtol(tasks, NULL, 10) > 1 && !getenv(RANK_TAKEN_VARIABLE))
        log_fatal("srun started %.20s tasks with no PMI, so they cannot find each other; use "
                  "`srun --mpi=pmix` or `srun --mpi=pmi2`",
                  tasks);
    return NULL;
}

/* A launcher's numbers may have gaps. Ours count the nodes in the order of their first ranks. */
static void count_nodes(void)
{
    int *renamed = memory_zeroed((size_t)job.size, sizeof *renamed);
    job.node_count = 0;
    for (int rank = 0; rank < job.size; rank++) {
        if (!renamed[nodes[rank]])
            renamed[nodes[rank]] = ++job.node_count;
        nodes[rank] = renamed[nodes[rank]] - 1;
    }
    free(renamed);
    job.local_size = 0;
    for (int rank = 0; rank < job.size; rank++) {
        if (rank == job.rank)
            job.local_rank = job.local_size;
        job.local_size += nodes[rank] == nodes[job.rank];
    }
}

static void learn_nodes(void)
{
    nodes = memory_zeroed((size_t)job.size, sizeof *nodes);
    char *text = launcher->mapping();
    if (!text || !mapping_parse(text, job.size, nodes))
        survey_nodes(launcher, nodes);
    free(text);
    count_nodes();
    if (job.node_count == 1) {
        free(nodes);
        nodes = NULL;
    }
}

/* A launcher puts a pipe where the terminal was. Lines should still show as they are printed, and
 * not be lost in a buffer when another rank ends the job. */
static void keep_output_flowing(void)
{
    struct stat output;
    if (fstat(STDOUT_FILENO, &output) == 0 && !S_ISREG(output.st_mode) && !isatty(STDOUT_FILENO) &&
        __fbufsize(stdout) != 1) {
        static char buffer[BUFSIZ];
        fflush(stdout);
        setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
    }
    /* Only then does a read show the prompt first. Another thread may be waiting in one now. */
    if (job.rank == 0 && ftrylockfile(stdin) == 0) {
        if (__fbufsize(stdin) != 1)
            setvbuf(stdin, NULL, _IOLBF, 0);
        funlockfile(stdin);
    }
}

/* A wrapper around the program may have closed it, and the number may now mean something else. */
static void take_control_socket(void)
{
    const char *number = getenv(CONTROL_FD_VARIABLE);
    int fd = number ? (int)strtol(number, NULL, 10) : -1;
    int type;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 &&
        type == SOCK_SEQPACKET && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0)
        job.control_fd = fd;
}

void job_set_up(void)
{
    if (job.size)
        return;
    settings_load();
    job = (struct job){.size = 1,
                       .appnum = -1,
                       .universe_size = -1,
                       .node_count = 1,
                       .local_size = 1,
                       .control_fd = -1};
    gethostname(job.host, sizeof job.host - 1);
    if (getentropy(&job.id, sizeof job.id) != 0 || getentropy(job.secret, sizeof job.secret) != 0)
        log_fatal("cannot get random bytes for the job's secret: %m");

    launcher = find_launcher();
    bool is_ours = launcher && launcher->start();
    log_identify(job.rank, job.host, job_abort);
    if (!launcher) {
        cpu_set_t cpus;
        placement_allowed(&cpus);
        job.universe_size = CPU_COUNT(&cpus);
        return;
    }
    if (getenv("SLURM_STEP_NUM_TASKS"))
        setenv(RANK_TAKEN_VARIABLE, "yes", true);
    job.starter = is_ours ? STARTED_BY_MPIEXEC : STARTED_BY_OTHER_LAUNCHER;
    job.lacks_cpu = job.crowded;
    keep_output_flowing();
    if (is_ours)
        take_control_socket();
    if (job.size == 1)
        return;
    learn_nodes();
    if (!is_ours)
        survey_job(launcher);
}

int job_node_of(int rank)
{
    return nodes ? nodes[rank] : 0;
}

void job_publish_card(const void *card, size_t bytes)
{
    if (job.size == 1)
        return;
    /* Launchers mishandle empty values, so a byte is added. */
    char value[LAUNCHER_VALUE_BYTES] = {0};
    memory_copy(value, card, bytes);
    launcher->put("card", value, bytes + 1);
    launcher->fence();
}

size_t job_fetch_card(int rank, void *card)
{
    char value[LAUNCHER_VALUE_BYTES];
    size_t bytes = launcher->get(rank, "card", value, sizeof value);
    if (bytes == 0)
        log_fatal("the launcher has a malformed card of rank %d", rank);
    memory_copy(card, value, bytes - 1);
    return bytes - 1;
}

void job_tear_down(void)
{
    if (launcher)
        launcher->finish();
}

/* Other launchers drop what is still in a rank's pipes when it aborts, and with it the cause. */
static void let_launcher_read(int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISFIFO(file.st_mode))
        return;
    int unread;
    for (int tries = 0; tries < 250 && ioctl(fd, FIONREAD, &unread) == 0 && unread > 0; tries++)
        usleep(1000);
}

void job_abort(int status)
{
    /* Only the low byte reaches the shell, and a failure must not read as success. */
    if (status != 0 && (status & 0xff) == 0)
        status = 1;
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    if (launcher && launcher->abort) {
        let_launcher_read(STDOUT_FILENO);
        let_launcher_read(STDERR_FILENO);
        launcher->abort(status);
    }
    _exit(status);
}
