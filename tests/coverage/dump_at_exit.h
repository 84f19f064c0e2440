/* scripts/coverage includes this in every file. gcov writes its counts at exit() and exec(), but
 * not at _exit(), with which fatal errors and most of mpiexec's processes end, nor at SIGTERM, with
 * which mpiexec ends the ranks of a job that has failed. */
#pragma once

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void __gcov_dump(void);

/* Each library and program has a gcov of its own, and one copy of these. */
__attribute__((weak, visibility("hidden"))) int coverage_is_set_up;
__attribute__((weak, visibility("hidden"))) struct sigaction coverage_earlier_action;

/* gcov must not be cut short, and needs a descriptor even if the process ends for lack of them. */
static void coverage_prepare(void)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    close(STDIN_FILENO);
}

static void coverage_dump(void)
{
    coverage_prepare();
    __gcov_dump();
}

/* gcov allocates, and the signal may have come inside malloc. So a silent child takes the risk. */
static void coverage_dump_and_pass_on(int number)
{
    pid_t child = _Fork();
    if (child == 0) {
        close(STDERR_FILENO);
        coverage_dump();
        _Exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    sigaction(number, &coverage_earlier_action, NULL);
    raise(number);
}

static __attribute__((constructor)) void coverage_set_up(void)
{
    if (coverage_is_set_up)
        return;
    coverage_is_set_up = 1;
    atexit(coverage_prepare);
    at_quick_exit(coverage_dump);
    sigaction(SIGTERM, NULL, &coverage_earlier_action);
    if (coverage_earlier_action.sa_handler != SIG_IGN)
        signal(SIGTERM, coverage_dump_and_pass_on);
}

#define _exit quick_exit
