/* Starts proxies by fork, ssh or srun, and keeps the links to them. */
#include "tools/mpiexec/tree.h"

#include "core/base/memory.h"
#include "tools/mpiexec/loop.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/proxy.h"
#include "tools/mpiexec/text.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

struct child {
    struct link link;
    const struct host *host;
    pid_t pid;         /* 0 once reaped */
    int64_t kill_time; /* for a launcher that lingers after its link has closed */
};

static struct child *children;
static int child_count;
static int64_t answer_time;
static void (*send_up)(const struct message *message);

static void dismiss(struct child *child, int64_t patience)
{
    link_close(&child->link);
    child->kill_time = clock_nanoseconds() + patience;
}

static void receive(struct link *link, const struct message *message)
{
    struct child *child = CONTAINER_OF(link, struct child, link);
    if (message && message->type == MESSAGE_DONE) {
        dismiss(child, INT64_C(5) * SECOND);
    } else if (message) {
        send_up(message);
    } else {
        dismiss(child, SECOND);
        if (link->greeted || child->host->is_local)
            message_report(send_up, 1, "lost the connection to %s", child->host->name);
        else
            message_report(
                send_up, 1, "cannot start on %s: `%s` must reach it, and find this version of %s",
                child->host->name, plan.launcher == LAUNCHER_SLURM ? "srun" : plan.remote_shell,
                plan.proxy_path);
    }
}

static void become_srun(const char *host)
{
    /* These describe the job's tasks, and would confine or decorate the one proxy. */
    static const char *const unwanted[] = {
        "SLURM_CPUS_PER_TASK",   "SRUN_CPUS_PER_TASK",   "SLURM_TRES_PER_TASK",
        "SLURM_NTASKS_PER_NODE", "SLURM_DISTRIBUTION",   "SLURM_LABELIO",
        "SLURM_UNBUFFEREDIO",    "SLURM_HOSTFILE",       "SLURM_EXACT",
        "SLURM_GPUS_PER_TASK",   "SLURM_NTASKS_PER_GPU", "SLURM_STDINMODE",
        "SLURM_STDOUTMODE",      "SRUN_INPUT",           "SRUN_OUTPUT"};
    for (size_t i = 0; i < ARRAY_LENGTH(unwanted); i++)
        unsetenv(unwanted[i]);
    setpgid(0, 0);
    execlp("srun", "srun", "--nodes=1", "--ntasks=1", "--overlap", "--mpi=none", "--cpu-bind=none",
           "--export=ALL", "--quiet", "--nodelist", host, plan.proxy_path, PROXY_OPTION,
           (char *)NULL);
}

static void become_remote_shell(const char *host)
{
    /* ssh keeps the terminal, for its questions, but the terminal's signals are mpiexec's. */
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGTSTP, SIG_IGN);
    struct buffer command = {0};
    buffer_append_text(&command, "exec '");
    for (const char *next = plan.proxy_path; *next; next++)
        buffer_append(&command, *next == '\'' ? "'\\''" : next, *next == '\'' ? 4 : 1);
    buffer_append(&command, "' " PROXY_OPTION, sizeof "' " PROXY_OPTION);
    char *script = text_format("exec %s \"$@\"", plan.remote_shell);
    execl("/bin/sh", "sh", "-c", script, "mpiexec", host, command.data, (char *)NULL);
}

static _Noreturn void become_child(const struct host *host, int link_fd)
{
    dup2(link_fd, STDIN_FILENO);
    dup2(link_fd, STDOUT_FILENO);
    close(link_fd);
    tree_hang_up();
    child_count = 0;
    if (host->is_local)
        proxy_run();
    loop_restore_signals();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (plan.launcher == LAUNCHER_SLURM)
        become_srun(host->name);
    else
        become_remote_shell(host->name);
    warn("cannot run the launcher for %s", host->name);
    _exit(127);
}

static void start_child(int index, const struct buffer *packed_plan)
{
    int ends[2];
    bool is_paired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    int out_fd = is_paired ? fcntl(ends[0], F_DUPFD_CLOEXEC, 0) : -1;
    if (out_fd < 0)
        err(1, "cannot make a link to %s", plan.hosts[index].name);
    struct child *child = &children[child_count++];
    child->host = &plan.hosts[index];
    link_open(&child->link, ends[0], out_fd, receive);
    child->pid = fork();
    if (child->pid < 0)
        err(1, "cannot start a proxy for %s", child->host->name);
    if (child->pid == 0)
        become_child(child->host, ends[1]);
    close(ends[1]);
    link_send(&child->link, &(struct message){.type = MESSAGE_PLAN,
                                              .subject = index,
                                              .bytes = (uint32_t)packed_plan->length,
                                              .data = packed_plan->data});
}

void tree_set_up(int self, void (*up)(const struct message *message))
{
    send_up = up;
    answer_time = clock_nanoseconds() + plan.answer_nanoseconds;
    children = memory_zeroed((size_t)plan.host_count, sizeof *children);
    struct buffer packed_plan = {0};
    plan_pack(&packed_plan);
    for (int index = 0; index < plan.host_count; index++) {
        if (plan.hosts[index].parent == self)
            start_child(index, &packed_plan);
    }
    buffer_free(&packed_plan);
}

void tree_watch(bool takes_output)
{
    for (struct child *child = children; child < children + child_count; child++) {
        bool is_awaited = child->link.in_fd >= 0 && !child->link.greeted;
        if (is_awaited && loop_is_due(answer_time)) {
            dismiss(child, 0);
            message_report(send_up, 1, "no answer from %s in %d s (TERN_LAUNCH_SECONDS)",
                           child->host->name, (int)(plan.answer_nanoseconds / SECOND));
        }
        if (child->pid && loop_is_due(child->kill_time)) {
            kill(child->pid, SIGKILL);
            child->pid = 0;
        }
        link_watch(&child->link, takes_output);
    }
}

void tree_broadcast(const struct message *message)
{
    for (int i = 0; i < child_count; i++)
        link_send(&children[i].link, message);
}

void tree_send_to_first(const struct message *message)
{
    link_send(&children[0].link, message);
}

void tree_reaped(pid_t pid)
{
    for (int i = 0; i < child_count; i++) {
        if (children[i].pid == pid)
            children[i].pid = 0;
    }
}

void tree_hang_up(void)
{
    for (int i = 0; i < child_count; i++)
        dismiss(&children[i], children[i].host->is_local ? SECOND : 0);
}

bool tree_is_finished(void)
{
    for (int i = 0; i < child_count; i++) {
        if (children[i].pid || children[i].link.in_fd >= 0)
            return false;
    }
    return true;
}
