/* Keeps a dynamic window's ranges in a sorted array. */
#include "services/rma/attached.h"

#include "core/base/memory.h"

#include <inttypes.h>

struct attachment {
    uintptr_t start;
    uintptr_t end;
};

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

/* Where the attachment that holds an address ends, or 0. Empty ones may lie inside others. */
static uintptr_t end_of_holder(const struct window *window, uintptr_t address)
{
    for (int index = count_up_to(window, address) - 1; index >= 0; index--) {
        struct attachment found = window->attachments[index];
        if (found.end > found.start)
            return found.end > address ? found.end : 0;
    }
    return 0;
}

static bool overlaps(const struct window *window, struct attachment range)
{
    for (int index = count_up_to(window, range.end - 1) - 1; index >= 0; index--) {
        struct attachment found = window->attachments[index];
        if (found.end > found.start)
            return found.end > range.start;
    }
    return false;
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
    struct attachment range = {(uintptr_t)base, (uintptr_t)base + size};
    if (size > 0 && overlaps(window, range))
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
        next = end_of_holder(search->window, next);
        if (!next)
            return false;
    }
    return true;
}

bool attached_holds(const struct window *window, struct buffer buffer, int64_t bytes)
{
    struct search search = {window, (uintptr_t)buffer.base};
    return datatype_walk(buffer.type, 0, bytes, holds_run, &search);
}
