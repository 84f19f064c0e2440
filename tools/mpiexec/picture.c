/* Groups the ranks' answers, and names the places in the program where they wait. */
#include "tools/mpiexec/picture.h"

#include "core/base/memory.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MOST_GROUPS = 10,
    MOST_RANGES = 6,
    MOST_DETAILED = 3, /* ranks of one group */
};

enum text_field {
    CALL,
    CALLER_FILE,
    LINES
};

static const char *field(const struct answer *answer, enum text_field which)
{
    const char *text = answer->text;
    for (unsigned i = 0; text && i < which; i++)
        text += strlen(text) + 1;
    return text ? text : "";
}

static bool are_alike(const struct answer *a, const struct answer *b)
{
    return !a->text == !b->text && a->state.caller == b->state.caller &&
           strcmp(field(a, CALL), field(b, CALL)) == 0 &&
           strcmp(field(a, CALLER_FILE), field(b, CALLER_FILE)) == 0;
}

/* Returns addr2line's output, or NULL. The root's loop reaps the process. */
static FILE *look_up(const char *file, uint64_t offset)
{
    char address[24];
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    snprintf(address, sizeof address, "%" PRIx64, offset);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *arguments[] = {"addr2line", "-Cfs", "-e", (char *)file, address, NULL};
    posix_spawnp(&(pid_t){0}, *arguments, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return fdopen(ends[0], "r");
}

static void print_caller(const struct answer *answer, struct buffer *line)
{
    const char *file = field(answer, CALLER_FILE);
    if (!answer->state.caller)
        return;
    char function[200] = "?";
    char source[200] = "?";
    FILE *found = look_up(file, answer->state.caller - 1); /* within the call instruction */
    if (found && fscanf(found, "%199[^\n] %199[^ \n]", function, source) != 2)
        source[0] = '?';
    if (found)
        fclose(found);
    if (function[0] == '?')
        text_append(line, ", called from %s+0x%" PRIx64, basename(file), answer->state.caller);
    else
        text_append(line, ", called from %s (%s)", function,
                    strchr(source, '?') ? basename(file) : source);
}

static void print_ranks(const int *ranks, int count, struct buffer *line)
{
    text_append(line, count == 1 ? "rank " : "ranks ");
    int next = 0;
    for (int ranges = 0; next < count && ranges < MOST_RANGES; ranges++) {
        int first = next++;
        while (next < count && ranks[next] == ranks[next - 1] + 1)
            next++;
        text_append(line, "%s%d", ranges ? "," : "", ranks[first]);
        if (next - first > 1)
            text_append(line, "-%d", ranks[next - 1]);
    }
    if (next < count)
        text_append(line, " and %d more", count - next);
}

static void print_group(const struct answer *answers, const int *ranks, int count,
                        void (*up)(const struct message *message))
{
    const struct answer *first = &answers[ranks[0]];
    struct buffer heading = {0};
    print_ranks(ranks, count, &heading);
    if (first->state.condition == RANK_SILENT)
        text_append(&heading, ": no answer; stopped, or before MPI_Init or after MPI_Finalize");
    else if (first->state.condition == RANK_RUNNING)
        text_append(&heading, ": computing, or in a call that is making progress");
    else
        text_append(&heading, ": in %s", field(first, CALL));
    print_caller(first, &heading);
    message_report(up, 0, "  %.*s", (int)heading.length, heading.data);
    buffer_free(&heading);

    for (int i = 0; i < count && i < MOST_DETAILED; i++) {
        for (const char *text = field(&answers[ranks[i]], LINES); *text;) {
            int length = (int)strcspn(text, "\n");
            message_report(up, 0, "    rank %d (%s) %.*s", ranks[i],
                           plan.hosts[plan.host_of[ranks[i]]].name, length, text);
            text += length + (text[length] == '\n');
        }
    }
}

void picture_print(const struct answer *answers, void (*up)(const struct message *message))
{
    int *left = memory_zeroed(2 * (size_t)plan.size, sizeof *left);
    int *group = left + plan.size;
    int left_count = plan.size;
    for (int rank = 0; rank < plan.size; rank++)
        left[rank] = rank;
    for (int groups = 0; left_count && groups < MOST_GROUPS; groups++) {
        const struct answer *model = &answers[left[0]];
        int count = 0;
        int kept = 0;
        for (int i = 0; i < left_count; i++) {
            if (are_alike(model, &answers[left[i]]))
                group[count++] = left[i];
            else
                left[kept++] = left[i];
        }
        left_count = kept;
        print_group(answers, group, count, up);
    }
    if (left_count)
        message_report(up, 0, "  %d more ranks are at other places", left_count);
    free(left);
}
