/* The descriptors, environment, directory and CPUs that a rank starts with. */
#include "tools/mpiexec/rank_exec.h"

#include "core/base/descriptors.h"
#include "core/job/control.h"
#include "tools/mpiexec/drop_in.h"
#include "tools/mpiexec/loop.h"
#include "tools/mpiexec/pmi_server.h"
#include "tools/mpiexec/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static struct rlimit file_limit;

void rank_exec_raise_file_limit(void)
{
    file_limit = descriptors_raise_limit();
}

/* Whether a variable describes the root's host or login, and would be wrong on another host. */
static bool stays_behind(const char *variable)
{
    static const char *const patterns[] = {"HOSTNAME=*",        "HOST=*",       "DISPLAY=*",
                                           "XAUTHORITY=*",      "SSH_*",        "XDG_SESSION_*",
                                           "XDG_RUNTIME_DIR=*", "KRB5CCNAME=*", "DBUS_SESSION_*"};
    for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++) {
        if (fnmatch(patterns[i], variable, 0) == 0)
            return true;
    }
    return false;
}

static void set_number(const char *name, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(name, text, true);
}

static void set_environment(const struct rank_exec *exec, const struct program *program)
{
    /* A fork has the root's environment, and srun has passed it on with this host's own values. */
    if (!exec->host->is_local && plan.launcher == LAUNCHER_SSH) {
        for (int i = 0; i < plan.environment.count; i++) {
            if (!stays_behind(plan.environment.items[i]))
                putenv(plan.environment.items[i]);
        }
    }
    setenv("PWD", program->directory, true);
    for (int i = 0; i < plan.variables.count; i++)
        putenv(plan.variables.items[i]);
    for (int i = 0; i < program->variables.count; i++)
        putenv(program->variables.items[i]);
    set_number("PMI_FD", exec->fds.pmi);
    set_number(CONTROL_FD_VARIABLE, exec->fds.control);
    set_number("PMI_RANK", exec->rank);
    set_number("PMI_SIZE", plan.size);
    set_number("MPI_LOCALRANKID", exec->local_rank);
    set_number("MPI_LOCALNRANKS", exec->local_size);
}

static _Noreturn void give_up(const struct rank_exec *exec, const char *verb, const char *object)
{
    dprintf(exec->fds.pmi, PMI_CANNOT_START "cannot %s %.*s on %s: %m\n", verb,
            (int)min64((int64_t)strcspn(object, "\n"), 1000), object, exec->host->name);
    _exit(127);
}

void rank_exec(const struct rank_exec *exec)
{
    const struct program *program = &plan.programs[plan_program_of(exec->rank)];
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != exec->proxy)
        _exit(1);
    dup2(exec->fds.in >= 0 ? exec->fds.in : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(exec->fds.out, STDOUT_FILENO);
    dup2(exec->fds.error, STDERR_FILENO);
    fcntl(exec->fds.pmi, F_SETFD, 0);
    fcntl(exec->fds.control, F_SETFD, 0);
    if (exec->cpus)
        sched_setaffinity(0, sizeof *exec->cpus, exec->cpus);
    if (chdir(program->directory) != 0)
        give_up(exec, "enter the directory", program->directory);
    set_environment(exec, program);
    const char *missing = plan.drops_in ? drop_in_set_environment() : NULL;
    if (missing)
        give_up(exec, "read", missing);
    setrlimit(RLIMIT_NOFILE, &file_limit);
    loop_restore_signals();

    char **arguments = program->arguments.items;
    execvp(arguments[0], arguments);
    /* Other launchers also look in the working directory. */
    if (errno == ENOENT && !strchr(arguments[0], '/')) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "./%s", arguments[0]);
        execvp(path, arguments);
    }
    if (errno == ENOENT && access(arguments[0], X_OK) == 0)
        give_up(exec, "find the interpreter (are the line ends CRLF?) of", arguments[0]);
    bool is_relative = arguments[0][0] != '/' && strchr(arguments[0], '/');
    give_up(exec, "run",
            is_relative ? text_format("%s in %s", arguments[0], program->directory) : arguments[0]);
}
