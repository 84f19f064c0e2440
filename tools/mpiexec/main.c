/* mpiexec: starts an MPI job. A launch reads in this order:
 *
 *   options, hosts, layout   make the plan (for MPI_Comm_spawn, spawned replaces options)
 *   root, tree, link         start a proxy for each host, and send it the plan
 *   proxy, ranks, rank_exec  start that host's ranks; pmi_server introduces them to each other
 *   input, output, verdict   at the root: the standard streams, and how the job ends
 */
#include "core/base/clock.h"
#include "core/base/settings.h"
#include "core/job/family.h"
#include "tools/mpiexec/layout.h"
#include "tools/mpiexec/lifeline.h"
#include "tools/mpiexec/options.h"
#include "tools/mpiexec/proxy.h"
#include "tools/mpiexec/rank_exec.h"
#include "tools/mpiexec/root.h"
#include "tools/mpiexec/spawned.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* A closed standard descriptor would be given to the first link. */
static void fill_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            err(1, "/dev/null");
    }
}

static int64_t nanoseconds(int64_t count, int64_t unit)
{
    return min64(max64(count, 0), INT32_MAX) * unit;
}

/* What neither the options nor the layout decide. */
static void complete_plan(char *own_name)
{
    if (getentropy(&plan.id, sizeof plan.id) != 0 ||
        getentropy(plan.secret, sizeof plan.secret) != 0)
        err(1, "cannot get random bytes for the job's secret");
    plan.answer_nanoseconds = nanoseconds(max64(settings.launch_seconds, 1), SECOND);
    plan.grace_nanoseconds = nanoseconds(settings.grace_milliseconds, MILLISECOND);
    for (char **variable = environ; *variable; variable++)
        words_add(&plan.environment, *variable);
    plan.proxy_path = realpath("/proc/self/exe", NULL);
    if (!plan.proxy_path)
        plan.proxy_path = own_name;
}

int main(int argc, char **argv)
{
    fill_standard_descriptors();
    rank_exec_raise_file_limit();
    if (argc == 2 && strcmp(argv[1], PROXY_OPTION) == 0) {
        /* The remote shell was told to ignore these, and may have handed that down. */
        signal(SIGINT, SIG_DFL);
        signal(SIGQUIT, SIG_DFL);
        signal(SIGTSTP, SIG_DFL);
        proxy_run();
    }

    if (argc > 1 && strcmp(argv[1], SPAWNED_OPTION) == 0)
        spawned_parse(argc - 2, argv + 2);
    else
        options_parse(argc, argv);
    options_load_settings();
    layout_job();
    spawned_hand_down();
    complete_plan(argv[0]);
    lifeline_restore_errors();
    return root_run();
}
