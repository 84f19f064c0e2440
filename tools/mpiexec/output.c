/* Writes the job's output without ever blocking, so that signals and timeouts are still served. */
#include "tools/mpiexec/output.h"

#include "core/base/memory.h"
#include "tools/mpiexec/link.h"
#include "tools/mpiexec/loop.h"

#include <limits.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATIENCE = SECOND,
    MAX_HELD_BYTES = 64 << 20,
    FULL_BUFFER_BYTES = 2048 /* so much at once is taken for a program's buffer that ran full */
};

struct source {
    struct buffer cut; /* the start of a line whose rest is still in the program's buffer */
    struct buffer held;
    int64_t held_since;
    TAILQ_ENTRY(source) in_line; /* while it holds bytes */
    bool has_ended;
};

struct sink {
    int fd;
    bool is_file;
    struct buffer queued;
    const struct source *unfinished; /* wrote the last byte, which was no newline */
    TAILQ_HEAD(, source) waiting;
    size_t held_bytes;
    size_t bytes_added;
};

static struct sink sinks[2];
static struct sink *error_sink; /* the first, if both streams go to the same file */
static struct source *sources;  /* two for each rank */
static int rank_count;
static struct source own_source;
static bool is_tagged;
static bool is_finished;
static int64_t last_backed_up;
static void (*report_failure)(void);

void output_set_up(int ranks, bool tagged, void (*failed)(void))
{
    struct stat files[2] = {0};
    for (int i = 0; i < 2; i++) {
        sinks[i].fd = i + 1;
        fstat(sinks[i].fd, &files[i]);
        sinks[i].is_file = S_ISREG(files[i].st_mode);
        TAILQ_INIT(&sinks[i].waiting);
    }
    bool same = files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino;
    error_sink = &sinks[same ? 0 : 1];
    sources = memory_zeroed(2 * (size_t)ranks, sizeof *sources);
    rank_count = ranks;
    is_tagged = tagged;
    report_failure = failed;
}

/* Moves the first bytes that a source holds into the sink's queue. */
static void release(struct sink *sink, struct source *source, size_t bytes)
{
    char tag[16] = "";
    if (is_tagged && source != &own_source)
        snprintf(tag, sizeof tag, "[%d] ", (int)((source - sources) / 2));
    if (sink->unfinished && sink->unfinished != source)
        buffer_append_text(&sink->queued, "\n");
    const char *end = source->held.data + bytes;
    for (const char *next = source->held.data; next < end;) {
        const char *newline = *tag ? memchr(next, '\n', (size_t)(end - next)) : NULL;
        const char *stop = newline ? newline + 1 : end;
        if (sink->unfinished != source)
            buffer_append_text(&sink->queued, tag);
        buffer_append(&sink->queued, next, (size_t)(stop - next));
        sink->unfinished = stop[-1] == '\n' ? NULL : source;
        next = stop;
    }
    buffer_consume(&source->held, bytes);
    sink->held_bytes -= bytes;
    if (source->held.length == 0) {
        TAILQ_REMOVE(&sink->waiting, source, in_line);
        buffer_free(&source->held);
    }
}

static void release_lines(struct sink *sink, struct source *source)
{
    const char *last = memrchr(source->held.data, '\n', source->held.length);
    source->held_since = last ? clock_nanoseconds() : source->held_since;
    if (last)
        release(sink, source, (size_t)(last - source->held.data) + 1);
}

/* While the reader is slow, the rest of the unfinished line may be stuck behind other output. */
static bool may_interrupt(const struct sink *sink, const struct source *source)
{
    return !sink->unfinished || sink->unfinished->has_ended || is_finished ||
           sink->held_bytes > MAX_HELD_BYTES ||
           loop_is_due(max64(source->held_since, last_backed_up) + PATIENCE);
}

static void serve_waiting(struct sink *sink)
{
    while (!TAILQ_EMPTY(&sink->waiting) && may_interrupt(sink, TAILQ_FIRST(&sink->waiting))) {
        for (struct source *source = TAILQ_FIRST(&sink->waiting), *next; source; source = next) {
            next = TAILQ_NEXT(source, in_line);
            release_lines(sink, source);
        }
        struct source *first = TAILQ_FIRST(&sink->waiting);
        if (first)
            release(sink, first, first->held.length);
    }
}

static void add(struct sink *sink, struct source *source, const char *data, size_t bytes)
{
    source->has_ended = bytes == 0;
    sink->bytes_added += bytes;
    if (bytes && source->held.length == 0) {
        source->held_since = clock_nanoseconds();
        TAILQ_INSERT_TAIL(&sink->waiting, source, in_line);
    }
    buffer_append(&source->held, data, bytes);
    sink->held_bytes += bytes;
    if (bytes && sink->unfinished == source) {
        release_lines(sink, source);
        if (sink->unfinished == source)
            release(sink, source, bytes);
    }
    serve_waiting(sink);
}

static void let_go(struct sink *sink, struct source *source)
{
    if (source->cut.length)
        add(sink, source, source->cut.data, source->cut.length);
    buffer_free(&source->cut);
}

/* The rest of a cut line may be long in coming, and other ranks would then break the line. */
void output_add(int rank, int stream, const char *data, size_t bytes)
{
    struct sink *sink = stream == STDOUT_FILENO ? &sinks[0] : error_sink;
    struct source *source = &sources[2 * rank + stream - 1];
    bool may_be_prompt = rank == 0 && !sink->is_file;
    bool may_be_cut = bytes >= FULL_BUFFER_BYTES && rank_count > 1 && !may_be_prompt;
    const char *last = may_be_cut ? memrchr(data, '\n', bytes) : NULL;
    size_t whole = last ? (size_t)(last - data) + 1 : bytes;
    let_go(sink, source);
    add(sink, source, data, whole);
    buffer_append(&source->cut, data + whole, bytes - whole);
}

void output_note(const char *text, size_t bytes)
{
    struct buffer line = {0};
    buffer_append_text(&line, "mpiexec: ");
    buffer_append(&line, text, bytes);
    buffer_append_text(&line, "\n");
    add(error_sink, &own_source, line.data, line.length);
    buffer_free(&line);
}

size_t output_error_bytes(void)
{
    return error_sink->bytes_added;
}

void output_finish(void)
{
    /* A lost host has not ended its streams. */
    for (int index = 0; index < 2 * rank_count && !is_finished; index++) {
        if (sources[index].cut.length)
            output_add(index / 2, index % 2 + 1, "", 0);
    }
    is_finished = true;
    serve_waiting(&sinks[0]);
    serve_waiting(&sinks[1]);
}

static void write_queued(void *context)
{
    struct sink *sink = context;
    if (output_is_backed_up())
        last_backed_up = clock_nanoseconds();
    /* A pipe that polls ready takes only so much without blocking. */
    if (!buffer_write(&sink->queued, sink->fd, sink->is_file ? SIZE_MAX : PIPE_BUF)) {
        sink->fd = -1;
        report_failure();
    }
}

void output_watch(void)
{
    for (struct sink *sink = sinks; sink < sinks + 2; sink++) {
        if (!output_is_backed_up())
            serve_waiting(sink);
        if (sink->fd < 0)
            buffer_free(&sink->queued);
        if (sink->queued.length)
            loop_want(&sink->fd, POLLOUT, write_queued, sink);
    }
}

static size_t queued_bytes(void)
{
    return (sinks[0].fd < 0 ? 0 : sinks[0].queued.length) +
           (sinks[1].fd < 0 ? 0 : sinks[1].queued.length);
}

bool output_is_backed_up(void)
{
    return queued_bytes() >= BACKLOG_BYTES;
}

bool output_is_empty(void)
{
    return queued_bytes() == 0;
}
