/* The userfaultfd monitor. Mappings are registered for write protection and nothing is protected,
 * which gives events and no faults. A thread that unmaps watched memory sleeps until its event is
 * read, perhaps inside free() or the library lock, so the reader needs neither. */
#include "transports/verbs/monitor.h"

#include "core/base/clock.h"
#include "core/base/descriptors.h"
#include "core/base/thread.h"
#include "transports/ticker.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    QUEUE_LENGTH = 256,
    REMEMBERED_MAPPINGS = 16,
    /* UFFD_FEATURE_WP_HUGETLBFS_SHMEM. It came in Linux 5.19, as did pins that outlast mprotect. */
    FEATURE_OF_5_19 = 1 << 12
};

static const struct range EVERYTHING = {0, UINTPTR_MAX};

static int events_fd = -1;
static int stop_fd = -1;
static bool denied;
static bool misses_copies;
static void (*changed)(struct range range);
static pthread_t reader;
static atomic_bool distrusts_everything;

/* Memory that the program has freed is not free while it is pinned. */
static struct ticker reporter;

/* Held from before an event is read until it is queued, since its thread runs on at the read.
 * Nothing that can unmap memory is called under it. */
static pthread_mutex_t queue_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct range queue[QUEUE_LENGTH];
static int queue_count;

/* Watched lately, to spare most misses a reading of /proc. */
static struct range mappings[REMEMBERED_MAPPINGS];
static unsigned mapping_count;

static void enqueue_range(uintptr_t start, uintptr_t end)
{
    if (queue_count < QUEUE_LENGTH) {
        queue[queue_count++] = (struct range){start, end};
    } else {
        queue[0] = EVERYTHING;
        queue_count = 1;
    }
}

/* Where pages move to, others may have left with no event, by shmat and shmdt. */
static void enqueue(const struct uffd_msg *message)
{
    if (message->event == UFFD_EVENT_REMAP) {
        enqueue_range(message->arg.remap.from, message->arg.remap.from + message->arg.remap.len);
        enqueue_range(message->arg.remap.to, message->arg.remap.to + message->arg.remap.len);
    } else {
        enqueue_range(message->arg.remove.start, message->arg.remove.end);
    }
}

static void *read_events(UNUSED void *argument)
{
    pthread_setname_np(pthread_self(), "tern-monitor");
    struct pollfd sources[] = {{.fd = events_fd, .events = POLLIN},
                               {.fd = stop_fd, .events = POLLIN}};
    while (!sources[1].revents) {
        poll(sources, ARRAY_LENGTH(sources), -1);
        struct uffd_msg message;
        pthread_mutex_lock(&queue_mutex);
        bool was_empty = queue_count == 0;
        while (read(events_fd, &message, sizeof message) == sizeof message)
            enqueue(&message);
        if (was_empty)
            ticker_run_once(&reporter);
        pthread_mutex_unlock(&queue_mutex);
    }
    /* Before this thread ends and discards its stack, which may lie in a watched mapping. */
    close(events_fd);
    return NULL;
}

void monitor_distrust_everything(void)
{
    distrusts_everything = true;
}

/* A child's copy of the descriptor would keep our mappings watched after the reader has gone. */
static void after_fork_in_child(void)
{
    if (events_fd >= 0)
        close(events_fd);
    events_fd = -1;
    denied = true;
}

static void install_fork_handler(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void report(struct range range)
{
    for (struct range *mapping = mappings; mapping < mappings + REMEMBERED_MAPPINGS; mapping++) {
        if (mapping->start < range.end && range.start < mapping->end)
            *mapping = (struct range){0};
    }
    changed(range);
}

static void report_changes(void)
{
    static struct range taken[QUEUE_LENGTH];
    pthread_mutex_lock(&queue_mutex);
    int count = queue_count;
    memcpy(taken, queue, count * sizeof *queue);
    queue_count = 0;
    pthread_mutex_unlock(&queue_mutex);
    for (int i = 0; i < count; i++)
        report(taken[i]);
    if (distrusts_everything && atomic_exchange(&distrusts_everything, false))
        report(EVERYTHING);
}

/* An address can be mapped again before its event is read. This request fails with EAGAIN while any
 * event is unread, with ENOENT unless one watched mapping holds the range, and only then with
 * EINVAL for anonymous memory. An empty UFFDIO_WRITEPROTECT tells as much, but it splits huge
 * pages, and on older kernels it makes the pages read-only, so that the next store replaces them.
 */
static bool is_settled(struct range range)
{
    uintptr_t page = getpagesize();
    uintptr_t first = range.start & -page;
    struct uffdio_continue request = {.range = {first, round_up(range.end, page) - first},
                                      .mode = UFFDIO_CONTINUE_MODE_DONTWAKE};
    ioctl(events_fd, UFFDIO_CONTINUE, &request);
    if (request.mapped != -ENOENT || request.range.len == page)
        return request.mapped == -EINVAL;
    uintptr_t middle = first + (request.range.len / 2 & -page);
    return is_settled((struct range){first, middle}) &&
           is_settled((struct range){middle, range.end});
}

static bool start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_fork_handler);
    struct uffdio_api api = {.api = UFFD_API,
                             .features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE |
                                         UFFD_FEATURE_EVENT_REMAP};
    events_fd =
        NEW_DESCRIPTOR((int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY));
    stop_fd = NEW_DESCRIPTOR(eventfd(0, EFD_CLOEXEC));
    reporter = (struct ticker){.period = 10 * MILLISECOND, .tick = report_changes};
    /* No manual promises the order of the errors that is_settled reads. */
    struct range unwatched = {(uintptr_t)&api, (uintptr_t)&api + 1};
    if (events_fd >= 0 && stop_fd >= 0 && ioctl(events_fd, UFFDIO_API, &api) == 0 &&
        !is_settled(unwatched) && ticker_set_up(&reporter) &&
        thread_start(&reader, read_events) == 0) {
        misses_copies = !(api.features & FEATURE_OF_5_19);
        return true;
    }
    close(events_fd);
    close(stop_fd);
    events_fd = -1;
    return false;
}

void monitor_set_up(void (*listener)(struct range range))
{
    changed = listener;
}

bool monitor_confirm(struct range range)
{
    bool settled = is_settled(range);
    report_changes();
    return settled;
}

static bool is_remembered(struct range range)
{
    for (int i = 0; i < REMEMBERED_MAPPINGS; i++) {
        if (mappings[i].start <= range.start && range.end <= mappings[i].end)
            return true;
    }
    return false;
}

/* Watching a part would split the mapping, and the user's mremap of it would then fail. */
static bool watch_mapping(struct range mapping, const char *details)
{
    char permissions[5];
    char inode[3];
    if (sscanf(details, "%4s %*s %*s %2s", permissions, inode) != 2 || permissions[3] != 'p' ||
        strcmp(inode, "0") != 0)
        return false;
    /* shmat and shmdt replace watched pages with no event. Once this mapping is watched, nothing
     * would show that it is new. */
    if (!is_settled((struct range){mapping.start, mapping.start + 1}))
        report(mapping);
    struct uffdio_register request = {.range = {mapping.start, mapping.end - mapping.start},
                                      .mode = UFFDIO_REGISTER_MODE_WP};
    if (ioctl(events_fd, UFFDIO_REGISTER, &request) != 0)
        return false;
    mappings[mapping_count++ % REMEMBERED_MAPPINGS] = mapping;
    return true;
}

static bool watch_mappings(struct range range)
{
    FILE *list = NEW_STREAM(fopen("/proc/self/maps", "re"));
    if (!list)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    while (range.start < range.end && getline(&line, &capacity, list) > 0) {
        char *rest;
        struct range mapping = {.start = strtoumax(line, &rest, 16)};
        mapping.end = strtoumax(rest + 1, &rest, 16);
        if (mapping.end <= range.start)
            continue;
        if (mapping.start > range.start || !watch_mapping(mapping, rest))
            break;
        range.start = mapping.end;
    }
    free(line);
    fclose(list);
    return range.start >= range.end;
}

bool monitor_watch(struct range range)
{
    if (events_fd < 0 && !denied)
        denied = !start();
    if (denied)
        return false;
    if (is_remembered(range) && monitor_confirm(range) && is_remembered(range))
        return true;
    report_changes();
    return watch_mappings(range);
}

bool monitor_misses_copies(void)
{
    return misses_copies;
}

bool monitor_is_denied(void)
{
    return denied;
}

void monitor_stop(void)
{
    if (events_fd >= 0) {
        eventfd_write(stop_fd, 1);
        pthread_join(reader, NULL);
        close(stop_fd);
    }
    ticker_tear_down(&reporter);
    events_fd = -1;
    queue_count = 0;
    memset(mappings, 0, sizeof mappings);
}
