/* Barriers, standard input, signals and the verdict on a job. */
#include "tools/mpiexec/root.h"

#include "tools/mpiexec/deadlock.h"
#include "tools/mpiexec/loop.h"
#include "tools/mpiexec/options.h"
#include "tools/mpiexec/output.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/spawned.h"
#include "tools/mpiexec/tree.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_TIMEOUT = 124
};

static int job_status;
static bool is_ending;
static bool may_be_symptom;  /* the job ends on a library's error, which a crash may have caused */
static int64_t hang_up_time; /* for hosts that do not confirm the end */
static int64_t leave_time;   /* after a signal, even if nobody reads our output */
static bool any_joined;
static int absent_rank = -1; /* ended without starting MPI */
static bool may_send_input = true;

static void receive(const struct message *message);

static int64_t after_grace(void)
{
    return clock_nanoseconds() + plan.grace_nanoseconds + SECOND / 2;
}

static void end_job(int status, int signal)
{
    if (is_ending)
        return;
    is_ending = true;
    if (job_status == 0)
        job_status = status;
    hang_up_time = after_grace();
    tree_broadcast(&(struct message){.type = MESSAGE_END, .value = signal});
}

static const char *host_name(int rank)
{
    return plan.hosts[plan.host_of[rank]].name;
}

static void check_attendance(void)
{
    if (any_joined && absent_rank >= 0)
        message_report(receive, 1, "rank %d (%s) exited without calling MPI_Init, but others did",
                       absent_rank, host_name(absent_rank));
}

static void judge_crash(int rank, int status)
{
    int signal = WTERMSIG(status);
    if (is_ending && !may_be_symptom)
        return;
    message_report(receive, 0, "rank %d (%s) was killed by signal %d (%s)%s", rank, host_name(rank),
                   signal, strsignal(signal), WCOREDUMP(status) ? ", and dumped core" : "");
    if (may_be_symptom)
        job_status = 128 + signal;
    may_be_symptom = false;
    end_job(128 + signal, SIGTERM);
}

static void judge_exit(int rank, int status, const struct rank_exit *report)
{
    if (report->was_told)
        return;
    if (WIFSIGNALED(status)) {
        judge_crash(rank, status);
        return;
    }
    int code = WEXITSTATUS(status);
    if (report->stage == RANK_JOINED) {
        message_report(receive, code ? code : 1,
                       "rank %d (%s) exited with status %d before MPI_Finalize", rank,
                       host_name(rank), code);
    } else if (code && report->stage == RANK_STARTED) {
        message_report(receive, code, "rank %d (%s) exited with status %d", rank, host_name(rank),
                       code);
    } else if (code && job_status == 0 && !is_ending) {
        /* Nobody waits for this rank any more, so the others may finish their work. */
        message_report(receive, 0, "rank %d (%s) exited with status %d", rank, host_name(rank),
                       code);
        job_status = code;
    } else if (report->stage == RANK_STARTED && absent_rank < 0) {
        absent_rank = rank;
        check_attendance();
    }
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

/* What keeps a spawned job from starting is for its parents' error message. */
static void tell_user(const struct message *message)
{
    if (any_joined || !spawned_explain(message->data, message->bytes))
        output_note(message->data, message->bytes);
}

static void receive(const struct message *message)
{
    switch (message->type) {
    case MESSAGE_OUTPUT:
        output_add(message->subject, message->value, message->data, message->bytes);
        break;
    case MESSAGE_INPUT_TAKEN:
        may_send_input = true;
        break;
    case MESSAGE_JOINED:
        any_joined = true;
        check_attendance();
        break;
    case MESSAGE_BARRIER:
        enter_barrier(message);
        break;
    case MESSAGE_ABORT: /* the rank has said why */
        may_be_symptom |= !is_ending && job_status == 0 && message->value == 1;
        end_job(message->value, SIGTERM);
        break;
    case MESSAGE_EXIT:
        judge_exit(message->subject, message->value, (const struct rank_exit *)message->data);
        break;
    case MESSAGE_STALLED:
    case MESSAGE_ANSWER:
        if (!is_ending)
            deadlock_receive(message);
        break;
    case MESSAGE_NOTE:
        tell_user(message);
        break;
    case MESSAGE_FAILURE:
        if (!is_ending)
            tell_user(message);
        end_job(message->value, SIGTERM);
        break;
    default:
        break;
    }
}

static void forward_signal(int signal)
{
    tree_broadcast(&(struct message){.type = MESSAGE_SIGNAL, .value = signal});
}

static bool must_stop;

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
        end_job(128 + signal, signal);
        if (!leave_time)
            leave_time = after_grace() + SECOND / 4;
    }
}

static void output_failed(void)
{
    if (errno == EPIPE)
        end_job(128 + SIGPIPE, SIGTERM);
    else
        message_report(receive, 1, "cannot write the job's output: %m");
}

static void send_input(UNUSED void *context)
{
    struct buffer chunk = {0};
    if (buffer_read(&chunk, STDIN_FILENO) < 0)
        return;
    tree_send_to_first(&(struct message){
        .type = MESSAGE_INPUT, .bytes = (uint32_t)chunk.length, .data = chunk.data});
    buffer_free(&chunk);
    may_send_input = false;
}

static void watch_input(void)
{
    static const int input = STDIN_FILENO;
    if (!may_send_input)
        return;
    /* Reading the terminal from the background would stop mpiexec. */
    pid_t foreground = tcgetpgrp(input);
    if (foreground > 0 && foreground != getpgrp())
        loop_is_due(clock_nanoseconds() + SECOND / 4);
    else
        loop_want(&input, POLLIN, send_input, NULL);
}

static void end_orphans(void)
{
    end_job(128 + SIGTERM, SIGTERM);
}

/* The ranks are asked first, since a job that runs out of time has often hung. */
static void time_out(void)
{
    static bool has_asked;
    if (any_joined && !has_asked)
        deadlock_show_job();
    has_asked = true;
    deadlock_watch();
    if (!deadlock_is_showing_job())
        message_report(receive, STATUS_TIMEOUT, "the job has run for its limit of %d s",
                       options.timeout_seconds);
}

static void watch_job(int64_t timeout_time)
{
    if (!is_ending && loop_is_due(timeout_time))
        time_out();
    /* A host's last output may be waiting for our reader. */
    if (hang_up_time && !output_is_empty())
        hang_up_time = max64(hang_up_time, clock_nanoseconds() + SECOND / 2);
    if (!output_is_backed_up() && loop_is_due(hang_up_time)) {
        tree_hang_up();
        hang_up_time = 0;
    }
    if (!is_ending)
        deadlock_watch();
    tree_watch(!output_is_backed_up());
    watch_input();
    spawned_watch(end_orphans);
}

int root_run(void)
{
    int64_t timeout_time = 0;
    if (options.timeout_seconds)
        timeout_time = clock_nanoseconds() + (int64_t)options.timeout_seconds * SECOND;
    loop_start(handle_signal);
    output_start(plan.size, options.tags_output, output_failed);
    deadlock_start(receive);
    tree_start(PLAN_ROOT, receive);
    while (!loop_is_due(leave_time)) {
        if (tree_is_finished()) {
            output_finish();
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
    spawned_report(job_status, is_ending);
    return job_status;
}
