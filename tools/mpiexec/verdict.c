/* Judges how ranks end, and ends the job at the first failure. */
#include "tools/mpiexec/verdict.h"

#include "tools/mpiexec/lifeline.h"
#include "tools/mpiexec/output.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/tree.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    SCREEN_BYTES = 4096
};

struct verdict verdict;

static bool may_be_symptom;  /* the job ends on a library's error, which a crash may have caused */
static int absent_rank = -1; /* ended without starting MPI */
static struct buffer cause;  /* the line that told of the failure */
static size_t cause_position;

void verdict_end_job(int status, int signal)
{
    if (verdict.is_ending)
        return;
    verdict.is_ending = true;
    if (verdict.status == 0)
        verdict.status = status;
    tree_broadcast(&(struct message){.type = MESSAGE_END, .value = signal});
}

/* What keeps a spawned job from starting is for its parents' error message. */
static void tell_user(const struct message *message)
{
    if (!verdict.any_joined && lifeline_explain(message->data, message->bytes))
        return;
    output_note(message->data, message->bytes);
    if (message->type == MESSAGE_FAILURE) {
        buffer_append(&cause, message->data, message->bytes);
        cause_position = output_error_bytes();
    }
}

/* News of a failure passes the output that is backed up, and so may end up far from the end. */
void verdict_repeat_if_buried(void)
{
    if (cause.length && output_error_bytes() - cause_position > SCREEN_BYTES)
        output_note(cause.data, cause.length);
    buffer_free(&cause);
}

static void take_report(const struct message *message)
{
    bool is_failure = message->type == MESSAGE_FAILURE;
    if (!is_failure || !verdict.is_ending)
        tell_user(message);
    if (is_failure)
        verdict_end_job(message->value, SIGTERM);
}

static const char *host_name(int rank)
{
    return plan.hosts[plan.host_of[rank]].name;
}

static void check_attendance(void)
{
    if (verdict.any_joined && absent_rank >= 0)
        message_report(take_report, 1,
                       "rank %d (%s) exited without calling MPI_Init, but others did", absent_rank,
                       host_name(absent_rank));
}

static void judge_crash(int rank, int status)
{
    int signal = WTERMSIG(status);
    if (verdict.is_ending && !may_be_symptom)
        return;
    message_report(take_report, verdict.is_ending ? 0 : 128 + signal,
                   "rank %d (%s) was killed by signal %d (%s)%s", rank, host_name(rank), signal,
                   strsignal(signal), WCOREDUMP(status) ? ", and dumped core" : "");
    if (may_be_symptom)
        verdict.status = 128 + signal;
    may_be_symptom = false;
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
        message_report(take_report, code ? code : 1,
                       "rank %d (%s) exited with status %d before MPI_Finalize", rank,
                       host_name(rank), code);
    } else if (code && report->stage == RANK_STARTED) {
        message_report(take_report, code, "rank %d (%s) exited with status %d", rank,
                       host_name(rank), code);
    } else if (code && verdict.status == 0 && !verdict.is_ending) {
        /* Nobody waits for this rank any more, so the others may finish their work. */
        message_report(take_report, 0, "rank %d (%s) exited with status %d", rank, host_name(rank),
                       code);
        verdict.status = code;
    } else if (report->stage == RANK_STARTED && absent_rank < 0) {
        absent_rank = rank;
        check_attendance();
    }
}

void verdict_take(const struct message *message)
{
    switch (message->type) {
    case MESSAGE_JOINED:
        verdict.any_joined = true;
        check_attendance();
        break;
    case MESSAGE_ABORT: /* the rank has said why */
        may_be_symptom |= !verdict.is_ending && verdict.status == 0 && message->value == 1;
        verdict_end_job(message->value, SIGTERM);
        break;
    case MESSAGE_EXIT:
        judge_exit(message->subject, message->value, (const struct rank_exit *)message->data);
        break;
    case MESSAGE_NOTE:
    case MESSAGE_FAILURE:
        take_report(message);
        break;
    default:
        break;
    }
}
