/* Keeps a dynamic window's ranges in a sorted array. */
#include "services/rma/attached.h"

#include "core/base/memory.h"
#include "services/rma/rdma.h"

#include <inttypes.h>

/* The number of attachments that start at or below the address. */
static int count_up_to(const struct window *window, uintptr_t address)
{
    int low = 0;
    int high = window->attachment_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (window->attachments[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last attachment with any bytes that starts at or below the address. */
static struct exposure *find_below(const struct window *window, uintptr_t address)
{
    for (int index = count_up_to(window, address) - 1; index >= 0; index--) {
        if (window->attachments[index].end > window->attachments[index].start)
            return &window->attachments[index];
    }
    return NULL;
}

struct exposure *attached_at(const struct window *window, uintptr_t address)
{
    struct exposure *found = find_below(window, address);
    return found && found->end > address ? found : NULL;
}

static int check_dynamic(const struct window *window)
{
    if (window->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return error_raise(MPI_ERR_RMA_FLAVOR, "the window is not from MPI_Win_create_dynamic");
    return MPI_SUCCESS;
}

int window_attach(struct window *window, void *base, int64_t size)
{
    TRY(check_dynamic(window));
    if (size < 0)
        return error_raise(MPI_ERR_SIZE, "size is %" PRId64 "; it must not be negative", size);
    if (!base && size > 0)
        return error_raise(MPI_ERR_BASE, "base is a null pointer, but size is %" PRId64, size);
    struct exposure range = {.start = (uintptr_t)base, .end = (uintptr_t)base + size};
    const struct exposure *below = size > 0 ? find_below(window, range.end - 1) : NULL;
    if (below && below->end > range.start)
        return error_raise(MPI_ERR_RMA_ATTACH,
                           "the %" PRId64 " bytes at %p overlap attached memory", size, base);
    int index = count_up_to(window, range.start);
    int count = window->attachment_count++;
    window->attachments = memory_resize(window->attachments, count + 1, sizeof range);
    memmove(window->attachments + index + 1, window->attachments + index,
            (count - index) * sizeof range);
    window->attachments[index] = range;
    return MPI_SUCCESS;
}

int window_detach(struct window *window, const void *base)
{
    TRY(check_dynamic(window));
    int index = count_up_to(window, (uintptr_t)base) - 1;
    if (index < 0 || window->attachments[index].start != (uintptr_t)base)
        return error_raise(MPI_ERR_BASE, "no attached memory starts at %p", base);
    rdma_withdraw(&window->attachments[index]);
    memmove(window->attachments + index, window->attachments + index + 1,
            (--window->attachment_count - index) * sizeof *window->attachments);
    return MPI_SUCCESS;
}

struct search {
    const struct window *window;
    uintptr_t base;
};

/* A run may go on from one attachment into the next. */
static bool holds_run(void *context, int64_t displacement, int64_t bytes)
{
    const struct search *search = context;
    uintptr_t start = search->base + displacement;
    for (uintptr_t next = start; next - start < (uint64_t)bytes;) {
        const struct exposure *holder = attached_at(search->window, next);
        if (!holder)
            return false;
        next = holder->end;
    }
    return true;
}

bool attached_holds(const struct window *window, struct buffer buffer, int64_t bytes)
{
    struct search search = {window, (uintptr_t)buffer.base};
    return datatype_walk(buffer.type, 0, bytes, holds_run, &search);
}
