/* Surveys the ranks, and judges their answers. */
#include "tools/mpiexec/deadlock.h"

#include "core/base/memory.h"
#include "core/base/settings.h"
#include "tools/mpiexec/loop.h"
#include "tools/mpiexec/picture.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/tree.h"

enum {
    SURVEYS_FOR_PROOF = 3,
    SURVEY_GAP = 600 * MILLISECOND, /* more than two of a rank's longest sleeps */
    SHOW_PATIENCE = SECOND,
};

static void (*send_up)(const struct message *message);
static struct answer *answers; /* to the last survey, by rank */
static struct rank_state *earlier;
static int survey_number;
static int answer_count;
static bool is_surveying;
static int64_t next_survey;
static int64_t patience_end;
static int equal_surveys; /* in a row */
static int64_t quiet_since;
static bool must_show;
static bool has_told; /* of this quiet spell */

void deadlock_set_up(void (*up)(const struct message *message))
{
    send_up = up;
}

static void begin_survey(void)
{
    if (!answers) {
        answers = memory_zeroed((size_t)plan.size, sizeof *answers);
        earlier = memory_zeroed((size_t)plan.size, sizeof *earlier);
    }
    for (int rank = 0; rank < plan.size; rank++) {
        earlier[rank] = answers[rank].state;
        free(answers[rank].text);
        answers[rank] = (struct answer){0};
    }
    is_surveying = true;
    answer_count = 0;
    next_survey = 0;
    patience_end = clock_nanoseconds() + (must_show ? SHOW_PATIENCE : 5 * (int64_t)SECOND);
    bool wants_text = must_show || (equal_surveys >= SURVEYS_FOR_PROOF - 1 && !has_told);
    tree_broadcast(&(struct message){MESSAGE_QUESTION, ++survey_number, wants_text, 0, NULL});
}

/* The weakest condition among the ranks, or RANK_RUNNING if a packet is under way. */
static enum rank_condition condition_of_job(void)
{
    int weakest = RANK_BLOCKED;
    uint64_t under_way = 0;
    for (int rank = 0; rank < plan.size; rank++) {
        weakest = (int)min64(weakest, answers[rank].state.condition);
        under_way += answers[rank].state.packets_sent - answers[rank].state.packets_received;
    }
    return under_way ? RANK_RUNNING : weakest;
}

static bool has_nothing_changed(void)
{
    for (int rank = 0; rank < plan.size; rank++) {
        const struct rank_state *now = &answers[rank].state;
        const struct rank_state *then = &earlier[rank];
        if (now->condition != then->condition || now->waits != then->waits ||
            now->packets_sent != then->packets_sent ||
            now->packets_received != then->packets_received || now->checks == then->checks)
            return false;
    }
    return true;
}

static void give_verdict(enum rank_condition condition)
{
    int seconds = (int)((clock_nanoseconds() - quiet_since) / SECOND);
    if (condition != RANK_BLOCKED && seconds < settings.suspect_seconds)
        return;
    has_told = true;
    if (condition == RANK_BLOCKED)
        message_report(send_up, 0,
                       "deadlock: every rank waits in MPI, and no message is under way");
    else
        message_report(
            send_up, 0,
            "possible deadlock: every rank has waited in MPI for %d s, but another thread "
            "may still call it",
            seconds);
    picture_print(answers, send_up);
    if (condition == RANK_BLOCKED && settings.keep_deadlocked)
        message_report(send_up, 0, "the job is kept alive, as TERN_KEEP_DEADLOCKED asks");
    else if (condition == RANK_BLOCKED)
        message_report(send_up, 1,
                       "ending the job; TERN_KEEP_DEADLOCKED=1 keeps it for a debugger");
}

static void end_survey(void)
{
    is_surveying = false;
    if (must_show) {
        must_show = false;
        equal_surveys = 0;
        message_report(send_up, 0, "this is what the job's ranks are doing");
        picture_print(answers, send_up);
        return;
    }
    enum rank_condition condition = condition_of_job();
    if (condition < RANK_BLOCKED_BUT_THREADED) {
        equal_surveys = 0;
        return;
    }
    if (equal_surveys == 0 || !has_nothing_changed()) {
        equal_surveys = 0;
        quiet_since = clock_nanoseconds();
        has_told = false;
    }
    if (++equal_surveys >= SURVEYS_FOR_PROOF && !has_told)
        give_verdict(condition);
    if (!has_told || condition != RANK_BLOCKED)
        next_survey = clock_nanoseconds() + SURVEY_GAP;
    else
        next_survey = INT64_MAX;
}

static void take_answer(const struct message *message)
{
    struct answer *answer = &answers[message->subject];
    struct rank_state state;
    memcpy(&state, message->data, sizeof state);
    if (state.round != survey_number || answer->text)
        return;
    answer->state = state;
    /* Three more terminators make the three strings whole, whatever was sent. */
    answer->text = memory_zeroed(message->bytes - sizeof state + 3, 1);
    memcpy(answer->text, message->data + sizeof state, message->bytes - sizeof state);
    if (++answer_count == plan.size)
        end_survey();
}

void deadlock_receive(const struct message *message)
{
    if (message->type == MESSAGE_ANSWER && is_surveying)
        take_answer(message);
    else if (message->type == MESSAGE_STALLED && !is_surveying && !next_survey)
        next_survey = clock_nanoseconds() + SURVEY_GAP / 2;
}

void deadlock_watch(void)
{
    if (next_survey != INT64_MAX && loop_is_due(next_survey))
        begin_survey();
    if (is_surveying && loop_is_due(patience_end))
        end_survey();
}

void deadlock_show_job(void)
{
    must_show = true;
    begin_survey();
}

bool deadlock_is_showing_job(void)
{
    return must_show;
}
