/* Lays out, creates and maps a window's segment. */
#include "services/rma/layout.h"

#include "core/base/memory.h"
#include "core/job/resources.h"
#include "transports/shm/segment.h"
#include "transports/transports.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SURVEY_FROM_BYTES = 1 << 20,
    LARGEST_ALIGNMENT = 1 << 30,
};

static int64_t page_bytes(void)
{
    return sysconf(_SC_PAGESIZE);
}

static bool allocates(const struct window *window)
{
    return window->flavor == MPI_WIN_FLAVOR_ALLOCATE || window->flavor == MPI_WIN_FLAVOR_SHARED;
}

int64_t layout_alignment(int flavor, const struct info *hints)
{
    if (flavor == MPI_WIN_FLAVOR_SHARED && info_flag(hints, "alloc_shared_noncontig") != 1)
        return 1;
    const char *text = info_lookup(hints, "mpi_minimum_memory_alignment");
    int64_t wanted = text ? strtoll(text, NULL, 10) : 0;
    bool is_valid = wanted > 0 && wanted <= LARGEST_ALIGNMENT && !(wanted & (wanted - 1));
    return max64(is_valid ? wanted : 0, page_bytes());
}

/* A shared window needs shared memory whatever the transports are. Whether a process of another job
 * is on this node shows when it tries to map the segment. */
static bool is_neighbour(const struct window *window, int rank)
{
    int index = group_peer_index(window->comm->group, rank);
    bool must_share = window->flavor == MPI_WIN_FLAVOR_SHARED;
    if (index >= job.size)
        return must_share;
    return index == job.rank || (job_node_of(index) == job_node_of(job.rank) &&
                                 (must_share || transports_share_memory()));
}

static int find_neighbours(struct window *window)
{
    int *ranks = memory_zeroed(window->size, sizeof *ranks);
    for (int rank = 0; rank < window->size; rank++) {
        if (is_neighbour(window, rank))
            ranks[window->neighbour_count++] = rank;
    }
    window->neighbours = memory_resize(ranks, window->neighbour_count, sizeof *ranks);
    if (window->flavor == MPI_WIN_FLAVOR_SHARED && window->neighbour_count < window->size)
        return error_raise(MPI_ERR_RMA_SHARED, "the ranks are on several nodes; split the "
                                               "communicator with MPI_COMM_TYPE_SHARED");
    return MPI_SUCCESS;
}

static size_t control_bytes(const struct window *window)
{
    return round_up(sizeof(struct control) + window->neighbour_count, _Alignof(struct control));
}

/* Writes where each neighbour's room starts, and where the last ends. Each process maps the segment
 * at some page, so a larger alignment needs room to move in. */
static int place_parts(const struct window *window, const struct part *parts, int64_t *starts)
{
    int64_t page = page_bytes();
    int64_t end = (int64_t)round_up(window->neighbour_count * control_bytes(window), page);
    for (int place = 0; place < window->neighbour_count; place++) {
        struct part part =
            allocates(window) ? parts[window->neighbours[place]] : (struct part){.alignment = 1};
        starts[place] = (int64_t)round_up(end, min64(part.alignment, page));
        end = starts[place] + max64(part.alignment - page, 0);
        if (part.size > INT64_MAX / 2 - end)
            return error_raise(MPI_ERR_NO_MEM, "no node can hold %" PRId64 " bytes", part.size);
        end += max64(part.size, 0);
    }
    starts[window->neighbour_count] = end;
    return MPI_SUCCESS;
}

static int refuse_memory(const struct window *window)
{
    return error_raise(MPI_ERR_NO_MEM, "cannot get %zu bytes for the window on this node: %m",
                       window->segment_bytes);
}

/* The kernel grants shared memory of any size, and kills whoever touches too much of it. */
static int create_segment(struct window *window, struct segment_offer **offer)
{
    size_t bytes = window->segment_bytes;
    int64_t available = bytes < SURVEY_FROM_BYTES ? INT64_MAX : resources_available_memory();
    if ((int64_t)bytes > available)
        return error_raise(MPI_ERR_NO_MEM,
                           "the window needs %zu bytes on this node, which has %" PRId64 " to give",
                           bytes, available);
    if (window->neighbour_count > 1) {
        window->segment = segment_create(window->comm->context, bytes, offer);
    } else {
        void *own = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        window->segment = own == MAP_FAILED ? NULL : own;
    }
    return window->segment ? MPI_SUCCESS : refuse_memory(window);
}

static int map_segment(struct window *window)
{
    struct process_id owner = window_peer(window, window_neighbour(window, 0))->id;
    window->segment = segment_map(owner, window->comm->context, &window->segment_bytes);
    if (window->segment)
        return MPI_SUCCESS;
    if (errno == ENOMEM)
        return refuse_memory(window);
    return error_raise(MPI_ERR_RMA_SHARED, "cannot map the memory of rank %d: %m",
                       window->neighbours[0]);
}

/* Takes the pages now, so that they lie near their owner and a shortage is an error and no signal.
 * Kernels before 5.14 do not know the request. */
static int populate(const struct window *window, void *memory, int64_t bytes)
{
    uintptr_t skew = (uintptr_t)memory % page_bytes();
    char *start = (char *)memory - skew;
    madvise(start, bytes + skew, MADV_HUGEPAGE);
    if (madvise(start, bytes + skew, MADV_POPULATE_WRITE) == 0 || errno == EINVAL)
        return MPI_SUCCESS;
    errno = ENOMEM;
    return refuse_memory(window);
}

static int settle(struct window *window, const struct part *parts, const int64_t *starts)
{
    if (!window->segment)
        TRY(map_segment(window));
    char *segment = window->segment;
    bool can_fence = lock_can_fence_node();
    for (int place = 0; place < window->neighbour_count; place++) {
        struct target *target = window_neighbour(window, place);
        target->neighbour = place;
        target->control = (struct control *)(segment + place * control_bytes(window));
        if (!can_fence)
            target->control->updates = UPDATES_MIXED;
    }
    struct target *self = window_self(window);
    window->control = self->control;
    window->is_shared = allocates(window) && window->neighbour_count > 1;
    TRY(populate(window, self->control, (int64_t)control_bytes(window)));
    if (allocates(window)) {
        char *room = segment + starts[self->neighbour];
        self->control->padding = (int64_t)(-(uintptr_t)room % parts[self->rank].alignment);
        self->memory = room + self->control->padding;
        TRY(populate(window, self->memory, self->size));
    }
    window->exposure.start = (uintptr_t)self->memory;
    window->exposure.end = window->exposure.start + self->size;
    return MPI_SUCCESS;
}

/* An empty part has an address only among contiguous ones, where others count from it. */
static void find_memory(struct window *window, const struct part *parts, const int64_t *starts)
{
    for (int place = 0; place < window->neighbour_count; place++) {
        struct target *target = window_neighbour(window, place);
        target->is_mapped = true;
        if (target->size == 0 && parts[target->rank].alignment > 1)
            target->memory = NULL;
        else if (target != window_self(window))
            target->memory = (char *)window->segment + starts[place] + target->control->padding;
    }
}

int layout_share(struct window *window, const struct part *parts, int error)
{
    if (!error)
        error = find_neighbours(window);
    int64_t *starts = memory_zeroed(window->neighbour_count + 1, sizeof *starts);
    if (!error)
        error = place_parts(window, parts, starts);
    window->segment_bytes = starts[window->neighbour_count];
    struct segment_offer *offer = NULL;
    if (!error && window->neighbours[0] == window->comm->rank)
        error = create_segment(window, &offer);
    error = window_agree(window, error);
    if (!error)
        error = window_agree(window, settle(window, parts, starts));
    if (offer)
        segment_withdraw(offer);
    if (!error && allocates(window))
        find_memory(window, parts, starts);
    free(starts);
    return error;
}

void layout_release(struct window *window)
{
    if (window->segment)
        munmap(window->segment, window->segment_bytes);
    free(window->neighbours);
}
