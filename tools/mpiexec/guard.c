/* Two nested subreapers: whichever survives inherits the ranks and all that they started. */
#include "tools/mpiexec/guard.h"

#include "core/base/clock.h"
#include "core/base/compiler.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void kill_children(void)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        /* Only for a living child of ours is the answer 0. */
        if (pid > 0 && waitpid(pid, NULL, WNOHANG) == 0)
            kill(pid, SIGKILL);
    }
    closedir(processes);
}

bool guard_has_wards(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void guard_sweep(void)
{
    /* A process that is stuck in the kernel must not hold up the end of the job. */
    int64_t limit = clock_nanoseconds() + SECOND;
    while (waitpid(-1, NULL, WNOHANG) >= 0 && clock_nanoseconds() < limit) {
        kill_children();
        usleep(1000);
    }
}

void guard_start(void)
{
    /* Away from the terminal, whose signals would reach the ranks a second time. */
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t proxy = fork();
    if (proxy < 0)
        err(1, "cannot start a proxy");
    if (proxy == 0) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        return;
    }
    prctl(PR_SET_NAME, "tern-guard"); /* to outlive `killall -9 mpiexec` */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    int status = 1;
    TEMP_FAILURE_RETRY(waitpid(proxy, &status, 0));
    if (status != 0)
        guard_sweep();
    _exit(0);
}
