/* The buffer of a collective access, with a bitmap that finds the holes in it. */
#include "services/io/window.h"

#include "core/base/memory.h"

enum {
    WORD_BITS = 64
};

void file_window_allocate(struct file_window *window, int64_t capacity)
{
    window->data = memory_allocate(capacity);
    window->marks = memory_zeroed(capacity / WORD_BITS + 1, sizeof *window->marks);
}

void file_window_free(struct file_window *window)
{
    free(window->data);
    free(window->marks);
}

static bool mark_run(void *context, int64_t start, int64_t bytes)
{
    uint64_t *marks = context;
    uint64_t first = start;
    uint64_t last = start + bytes - 1;
    uint64_t bits = UINT64_MAX << first % WORD_BITS;
    for (uint64_t word = first / WORD_BITS; word < last / WORD_BITS; word++) {
        marks[word] |= bits;
        bits = UINT64_MAX;
    }
    marks[last / WORD_BITS] |= bits & UINT64_MAX >> (WORD_BITS - 1 - last % WORD_BITS);
    return true;
}

void file_window_claim(struct file_window *window, const struct datatype *layout, bool writing)
{
    window->low = window->high ? min64(window->low, layout->true_lb) : layout->true_lb;
    window->high = max64(window->high, layout->true_lb + layout->true_extent);
    if (writing)
        datatype_walk(layout, 0, layout->size, mark_run, window->marks);
}

int file_window_read(struct file_window *window, struct storage *storage, int64_t offset)
{
    char *data = window->data + window->low;
    int64_t bytes = window->high - window->low;
    int64_t done;
    int error = storage_read(storage, offset + window->low, data, bytes, &done);
    memset(data + done, 0, bytes - done);
    window->low = window->high = 0;
    return error;
}

/* The first byte from `start` on that is marked, or that is not; `high` if there is none. */
static int64_t find(const struct file_window *window, int64_t start, bool marked)
{
    uint64_t flip = marked ? 0 : UINT64_MAX;
    int64_t word = start / WORD_BITS;
    uint64_t bits = (window->marks[word] ^ flip) & UINT64_MAX << start % WORD_BITS;
    while (!bits && ++word * WORD_BITS < window->high)
        bits = window->marks[word] ^ flip;
    return bits ? min64(word * WORD_BITS + __builtin_ctzll(bits), window->high) : window->high;
}

int file_window_write(struct file_window *window, struct storage *storage, int64_t offset)
{
    int error = MPI_SUCCESS;
    for (int64_t start = window->low, done; !error && start < window->high;) {
        int64_t end = find(window, start, false);
        error = storage_write(storage, offset + start, window->data + start, end - start, &done);
        start = find(window, end, true);
    }
    memset(window->marks, 0, (window->high / WORD_BITS + 1) * sizeof *window->marks);
    window->low = window->high = 0;
    return error;
}
