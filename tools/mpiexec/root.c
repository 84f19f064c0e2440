/* The root's loop: the proxies' messages, signals and time limits. */
#include "tools/mpiexec/root.h"

#include "tools/mpiexec/deadlock.h"
#include "tools/mpiexec/input.h"
#include "tools/mpiexec/lifeline.h"
#include "tools/mpiexec/loop.h"
#include "tools/mpiexec/options.h"
#include "tools/mpiexec/output.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/tree.h"
#include "tools/mpiexec/verdict.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_TIMEOUT = 124
};

static int64_t hang_up_time; /* for hosts that do not confirm the end */
static int64_t leave_time;   /* after a signal, even if nobody reads our output */
static bool must_stop;

static int64_t after_grace(void)
{
    return clock_nanoseconds() + plan.grace_nanoseconds + SECOND / 2;
}

static void enter_barrier(const struct message *message)
{
    static struct buffer pairs;
    static int hosts;
    buffer_append(&pairs, message->data, message->bytes);
    if (++hosts < plan.host_count)
        return;
    tree_broadcast(&(struct message){
        .type = MESSAGE_RELEASE, .bytes = (uint32_t)pairs.length, .data = pairs.data});
    buffer_free(&pairs);
    hosts = 0;
}

static void count_finished_host(void)
{
    static int hosts;
    if (++hosts == plan.host_count)
        tree_broadcast(&(struct message){.type = MESSAGE_OVER, .value = verdict.status});
}

static void receive(const struct message *message)
{
    switch (message->type) {
    case MESSAGE_OUTPUT:
        output_add(message->subject, message->value, message->data, message->bytes);
        break;
    case MESSAGE_INPUT_TAKEN:
        input_was_taken();
        break;
    case MESSAGE_BARRIER:
        enter_barrier(message);
        break;
    case MESSAGE_FINISHED:
        count_finished_host();
        break;
    case MESSAGE_STALLED:
    case MESSAGE_ANSWER:
        if (!verdict.is_ending)
            deadlock_receive(message);
        break;
    default:
        verdict_take(message);
        break;
    }
}

static void forward_signal(int signal)
{
    tree_broadcast(&(struct message){.type = MESSAGE_SIGNAL, .value = signal});
}

static void handle_signal(int signal)
{
    if (signal == SIGCHLD) {
        for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) > 0;)
            tree_reaped(pid);
    } else if (signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGCONT) {
        forward_signal(signal);
    } else if (signal == SIGQUIT) {
        deadlock_show_job();
    } else if (signal == SIGTSTP) {
        forward_signal(SIGSTOP);
        must_stop = true;
    } else {
        verdict_end_job(128 + signal, signal);
        if (!leave_time)
            leave_time = after_grace() + SECOND / 4;
    }
}

static void output_failed(void)
{
    if (errno == EPIPE)
        verdict_end_job(128 + SIGPIPE, SIGTERM);
    else
        message_report(verdict_take, 1, "cannot write the job's output: %m");
}

static void end_orphans(void)
{
    verdict_end_job(128 + SIGTERM, SIGTERM);
}

/* The ranks are asked first, since a job that runs out of time has often hung. */
static void time_out(void)
{
    static bool has_asked;
    if (verdict.any_joined && !has_asked)
        deadlock_show_job();
    has_asked = true;
    deadlock_watch();
    if (!deadlock_is_showing_job())
        message_report(verdict_take, STATUS_TIMEOUT, "the job has run for its limit of %d s",
                       options.timeout_seconds);
}

static void watch_job(int64_t timeout_time)
{
    if (!verdict.is_ending && loop_is_due(timeout_time))
        time_out();
    if (verdict.is_ending && !hang_up_time)
        hang_up_time = after_grace();
    /* A host's last output may be waiting for our reader. */
    if (hang_up_time && !output_is_empty())
        hang_up_time = max64(hang_up_time, clock_nanoseconds() + SECOND / 2);
    if (!output_is_backed_up() && loop_is_due(hang_up_time)) {
        tree_hang_up();
        hang_up_time = INT64_MAX;
    }
    if (!verdict.is_ending)
        deadlock_watch();
    tree_watch(!output_is_backed_up());
    input_watch();
    lifeline_watch(end_orphans);
}

int root_run(void)
{
    int64_t timeout_time = 0;
    if (options.timeout_seconds)
        timeout_time = clock_nanoseconds() + (int64_t)options.timeout_seconds * SECOND;
    loop_set_up(handle_signal);
    output_set_up(plan.size, options.tags_output, output_failed);
    deadlock_set_up(verdict_take);
    tree_set_up(PLAN_ROOT, receive);
    while (!loop_is_due(leave_time)) {
        if (tree_is_finished()) {
            output_finish();
            verdict_repeat_if_buried();
            if (output_is_empty())
                break;
        } else {
            watch_job(timeout_time);
        }
        output_watch();
        /* This turn writes the message that stops the ranks. */
        bool stops_now = must_stop;
        must_stop = false;
        loop_turn();
        if (stops_now)
            raise(SIGSTOP);
    }
    lifeline_report(verdict.status, verdict.is_ending);
    return verdict.status;
}
