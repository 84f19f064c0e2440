/* Times the calls, and sums the ranks' figures into one screen. */
#include "services/profile.h"

#include "collectives/collectives.h"
#include "core/base/clock.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "core/p2p/operation.h"
#include "services/traffic_map.h"
#include "transports/transports.h"

#include <inttypes.h>

enum {
    SLOTS = 2048, /* far more than there are functions */
    CALLS_SHOWN = 10,
    NAME_BYTES = 48,
};

static struct tally {
    const char *name;
    int64_t calls;
    int64_t nanoseconds;
} * tallies; /* NULL while there is no profile */

static int64_t start_time;

/* A callback's calls count towards the call that it runs in. */
static _Thread_local struct {
    const char *name;
    int64_t since;
    int depth;
} current;

void profile_enter(const char *name)
{
    if (tallies && current.depth++ == 0) {
        current.name = name;
        current.since = clock_nanoseconds();
    }
}

void profile_leave(void)
{
    if (!tallies || current.depth == 0 || --current.depth > 0)
        return;
    size_t slot = (uintptr_t)current.name % SLOTS;
    while (tallies[slot].name && tallies[slot].name != current.name)
        slot = (slot + 1) % SLOTS;
    tallies[slot].name = current.name;
    tallies[slot].calls++;
    tallies[slot].nanoseconds += clock_nanoseconds() - current.since;
}

void profile_set_up(void)
{
    if (!settings.profile)
        return;
    tallies = memory_zeroed(SLOTS, sizeof *tallies);
    start_time = clock_nanoseconds();
}

static void reduce(void *values, int count, MPI_Datatype type, MPI_Op op, struct comm *comm)
{
    coll_allreduce(MPI_IN_PLACE, values, count, datatype_of(type), op_of(op), comm, COLL_BLOCKING);
}

struct extreme {
    double value;
    int rank;
};

static struct extreme extreme_of(double value, MPI_Op op, struct comm *comm)
{
    struct extreme extreme = {value, comm->rank};
    reduce(&extreme, 1, MPI_DOUBLE_INT, op, comm);
    return extreme;
}

static double sum_of(double value, struct comm *comm)
{
    reduce(&value, 1, MPI_DOUBLE, MPI_SUM, comm);
    return value;
}

/* Reports the call that took longest on any rank, and forgets it. Returns false if none is left. */
static bool report_next_call(FILE *report, double all_time, struct comm *comm)
{
    const struct tally *longest = tallies;
    for (const struct tally *tally = tallies; tally < tallies + SLOTS; tally++) {
        if (tally->name && (!longest->name || tally->nanoseconds > longest->nanoseconds))
            longest = tally;
    }
    struct extreme most = extreme_of(longest->name ? longest->nanoseconds : -1, MPI_MAXLOC, comm);
    if (most.value < 0)
        return false;
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s", longest->name ? longest->name : "");
    coll_bcast(name, sizeof name, datatype_byte, most.rank, comm, COLL_BLOCKING);

    struct tally own = {0};
    for (struct tally *tally = tallies; tally < tallies + SLOTS; tally++) {
        if (tally->name && strcmp(tally->name, name) == 0) {
            own = *tally;
            tally->name = NULL;
        }
    }
    double time = sum_of(own.nanoseconds, comm);
    fprintf(report, "  %-26s %12.0f %6.1f%% %10.4f %10.4f  %d\n", name, sum_of(own.calls, comm),
            100 * time / all_time, time / comm->size / SECOND, most.value / SECOND, most.rank);
    return true;
}

static void report_time(FILE *report, double elapsed, struct comm *comm)
{
    double inside = 0;
    for (int slot = 0; slot < SLOTS; slot++)
        inside += tallies[slot].nanoseconds;
    double all_time = sum_of(elapsed, comm);
    struct extreme least = extreme_of(inside / elapsed, MPI_MINLOC, comm);
    struct extreme most = extreme_of(inside / elapsed, MPI_MAXLOC, comm);
    fprintf(report, "tern: profile of %d ranks over %.3f s\n", comm->size,
            all_time / comm->size / SECOND);
    fprintf(report,
            "In MPI: %.1f%% of the time; least on rank %d (%.1f%%), most on rank %d (%.1f%%)\n",
            100 * sum_of(inside, comm) / all_time, least.rank, 100 * least.value, most.rank,
            100 * most.value);
    fprintf(report, "  %-26s %12s %7s %10s %10s  %s\n", "call", "calls", "time", "mean s", "most s",
            "on rank");
    for (int shown = 0; shown < CALLS_SHOWN && report_next_call(report, all_time, comm);)
        shown++;
}

static void report_sizes(FILE *report, uint64_t *counts, struct comm *comm)
{
    static const char *const names[SIZE_CLASSES] = {"under 16 B",    "under 256 B", "under 4 KiB",
                                                    "under 64 KiB",  "under 1 MiB", "under 16 MiB",
                                                    "16 MiB or more"};
    reduce(counts, SIZE_CLASSES, MPI_UINT64_T, MPI_SUM, comm);
    fputs("Messages, those of collectives included:\n", report);
    for (int i = 0; i < SIZE_CLASSES; i++) {
        if (counts[i])
            fprintf(report, "  %-26s %12" PRIu64 "\n", names[i], counts[i]);
    }
}

static void report_transports(FILE *report, const uint64_t *bytes_to, struct comm *comm)
{
    const struct transport *transports[] = {&shm_transport, &verbs_transport, &tcp_transport};
    fputs("Bytes sent:\n", report);
    for (size_t i = 0; i < ARRAY_LENGTH(transports); i++) {
        double own = 0;
        for (int rank = 0; rank < job.size; rank++) {
            if (bytes_to[rank] && peers.slots[rank]->endpoint->transport == transports[i])
                own += bytes_to[rank];
        }
        double bytes = sum_of(own, comm);
        if (bytes == 0)
            continue;
        fprintf(report, "  %-26s %12.0f", transports[i]->name, bytes);
        if (own > 0 && transports[i]->report) {
            fputs("  rank 0: ", report);
            transports[i]->report(report);
        }
        fputc('\n', report);
    }
}

void profile_finish(struct comm *everyone)
{
    if (!tallies)
        return;
    /* The report's own messages must not count. */
    double elapsed = clock_nanoseconds() - start_time;
    uint64_t sizes[SIZE_CLASSES];
    memcpy(sizes, sends_by_size, sizeof sizes);
    uint64_t *bytes_to = memory_zeroed(job.size, sizeof *bytes_to);
    for (int rank = 0; rank < job.size; rank++) {
        if (peers.slots[rank])
            bytes_to[rank] = peers.slots[rank]->bytes_sent + peers.slots[rank]->bytes_offered;
    }

    char *text;
    FILE *report = memory_require(open_memstream(&text, &(size_t){0}));
    report_time(report, elapsed, everyone);
    report_sizes(report, sizes, everyone);
    report_transports(report, bytes_to, everyone);
    fclose(report);
    if (job.rank == 0)
        fputs(text, stderr);
    if (settings.profile_svg[0])
        traffic_map_write(settings.profile_svg, bytes_to, everyone);
    free(text);
    free(bytes_to);
    free(tallies);
    tallies = NULL;
}
