/* A rank's part of the deadlock report. */
#include "services/stalls.h"

#include "core/base/clock.h"
#include "core/base/helper.h"
#include "core/base/log.h"
#include "core/base/settings.h"
#include "core/job/control.h"
#include "core/p2p/request.h"
#include "core/p2p/unexpected.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_MESSAGES_NAMED = 3
};

static bool are_threads_allowed;

void stalls_allow_threads(void)
{
    are_threads_allowed = true;
}

static bool is_our_thread(const char *name)
{
    return strcmp(name, "tern-helper\n") == 0 || strcmp(name, "tern-monitor\n") == 0;
}

static int count_application_threads(void)
{
    glob_t names;
    if (glob("/proc/self/task/*/comm", GLOB_NOSORT, NULL, &names) != 0)
        return INT_MAX;
    int count = 0;
    for (size_t i = 0; i < names.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(names.gl_pathv[i], "re");
        count += !file || !fgets(name, sizeof name, file) || !is_our_thread(name);
        if (file)
            fclose(file);
    }
    globfree(&names);
    return count;
}

/* These are often what the rank was meant to receive. */
static void describe_unreceived(FILE *text)
{
    int count = 0;
    const struct message *message;
    TAILQ_FOREACH (message, &unexpected_messages, link) {
        struct envelope envelope = message->envelope;
        if (envelope.context - envelope.context % CONTEXT_SPAN == CONTEXT_OF_JOB ||
            ++count > MOST_MESSAGES_NAMED)
            continue;
        fprintf(text, "\nhas not received %" PRId64 " bytes from rank %d, ", message->length,
                message->peer->id.rank);
        if (envelope.context % CONTEXT_SPAN == CONTEXT_USER)
            fprintf(text, "tag %d", envelope.tag);
        else
            fputs("sent by a collective call", text);
        context_describe(envelope.context, text);
    }
    if (count > MOST_MESSAGES_NAMED)
        fprintf(text, "\nand %d more messages", count - MOST_MESSAGES_NAMED);
}

static void describe_wait(const struct waiter *waiter, FILE *text)
{
    fputs("waits for ", text);
    long start = ftell(text);
    if (waiter->describe)
        waiter->describe(waiter->subject, text);
    if (ftell(text) == start)
        fputs("other ranks", text);
}

static void describe_sleepers(char *room, size_t capacity)
{
    FILE *text = fmemopen(room, capacity - 1, "w");
    if (!text)
        return;
    const struct sleeper *sleeper;
    LIST_FOREACH (sleeper, &progress_sleepers, link) {
        if (sleeper != LIST_FIRST(&progress_sleepers))
            fprintf(text, "\nalso, in %s, ", sleeper->thread->call);
        describe_wait(sleeper->waiter, text);
    }
    describe_unreceived(text);
    if (!progress_is_quiet())
        fputs("\nhas a send or a transfer that the transport has not finished", text);
    fclose(text);
}

/* A process of another job is as much outside this one as a file is. */
static void observe(struct rank_state *state)
{
    bool is_external = peers.count > job.size;
    const struct sleeper *sleeper;
    state->checks = UINT64_MAX;
    LIST_FOREACH (sleeper, &progress_sleepers, link) {
        is_external |= sleeper->waiter->external;
        state->waits += sleeper->waiter->serial;
        if (sleeper->waiter->sleeps < state->checks)
            state->checks = sleeper->waiter->sleeps;
    }
    for (int index = 0; index < peers.count; index++)
        state->packets_sent += peers.slots[index] ? peers.slots[index]->packets_sent : 0;
    state->packets_received = peers.packets_received;
    if (is_external || !progress_is_quiet())
        state->condition = RANK_WAITS_FOR_OUTSIDE;
    else if (are_threads_allowed && count_application_threads() > progress.sleepers)
        state->condition = RANK_BLOCKED_BUT_THREADED;
    else
        state->condition = RANK_BLOCKED;
}

/* Takes the loader's lock, so the library's must not be held. */
static uint64_t locate(const void *address, char *file, size_t capacity)
{
    Dl_info info;
    struct link_map *map;
    if (!dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP))
        return 0;
    if (map->l_name[0])
        snprintf(file, capacity, "%s", map->l_name);
    else if (readlink("/proc/self/exe", file, capacity - 1) < 0)
        return 0;
    return (uintptr_t)address - map->l_addr;
}

static void tell_launcher(const void *record, size_t bytes)
{
    send(job.control_fd, record, bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* A rank that is busy is not disturbed: the lock is taken only if a thread sleeps. */
static void answer(struct control_question question)
{
    struct {
        struct rank_state state;
        char text[CONTROL_TEXT_BYTES];
    } record = {{.round = question.round, .condition = RANK_RUNNING}, ""};
    char lines[CONTROL_TEXT_BYTES / 2] = "";
    char file[CONTROL_TEXT_BYTES / 4] = "";
    const char *call = "";
    const void *caller = NULL;
    if (progress.sleepers) {
        lock_acquire();
        const struct sleeper *first = LIST_FIRST(&progress_sleepers);
        if (first)
            observe(&record.state);
        if (first && question.wants_text) {
            call = first->thread->call ? first->thread->call : "MPI";
            caller = first->thread->caller;
            describe_sleepers(lines, sizeof lines);
        }
        lock_release();
    }
    if (caller)
        record.state.caller = locate(caller, file, sizeof file);
    int length = sprintf(record.text, "%.100s%c%s%c%s", call, '\0', file, '\0', lines);
    tell_launcher(&record, sizeof record.state + length + 1);
}

static void on_question(struct watch *watch, UNUSED uint32_t events)
{
    struct control_question question;
    ssize_t got = recv(watch->fd, &question, sizeof question, MSG_DONTWAIT);
    if (got == sizeof question)
        answer(question);
    else if (got == 0 || (got < 0 && errno != EAGAIN))
        helper_unwatch(watch);
}

static void on_stall(const struct waiter *waiter, int seconds)
{
    if (job.control_fd >= 0)
        tell_launcher(&(struct rank_state){.round = ROUND_OF_STALL}, sizeof(struct rank_state));
    if (seconds != settings.stall_seconds)
        return;
    char lines[CONTROL_TEXT_BYTES / 2] = "";
    FILE *text = fmemopen(lines, sizeof lines - 1, "w");
    if (!text)
        return;
    describe_wait(waiter, text);
    describe_unreceived(text);
    fclose(text);
    for (char *end = lines; (end = strchr(end, '\n'));)
        *end = ';';
    log_line("after %d s, %s still %s", seconds, this_thread.call, lines);
}

void stalls_set_up(void)
{
    static struct watch control = {.ready = on_question};
    progress.on_stall = on_stall;
    control.fd = job.control_fd;
    if (control.fd >= 0)
        helper_watch(&control, EPOLLIN);
}
