/* Reads and writes by one process. A write touches only bytes of the view, so it needs no lock
 * outside atomic mode. A read fetches short runs together with the gaps between them. */
#include "core/base/memory.h"
#include "services/io/transfer.h"

#include <inttypes.h>

enum {
    STAGE_BYTES = 1 << 20,
    SIEVED_GAP_BYTES = 4096, /* copying more than this costs more than another system call */
};

static int allocate_stage(int64_t bytes, char **block)
{
    *block = malloc(max64(bytes, 1));
    if (!*block)
        return error_raise(MPI_ERR_NO_MEM, "no memory for a file buffer of %" PRId64 " bytes",
                           bytes);
    return MPI_SUCCESS;
}

struct run_mover {
    struct file *file;
    bool writing;
    char *data;
    int64_t moved;
    int error;
};

static bool move_run(void *context, int64_t displacement, int64_t bytes)
{
    struct run_mover *mover = context;
    struct storage *storage = &mover->file->storage;
    int64_t offset = mover->file->view.displacement + displacement;
    char *data = mover->data + mover->moved;
    int64_t done;
    mover->error = mover->writing ? storage_write(storage, offset, data, bytes, &done)
                                  : storage_read(storage, offset, data, bytes, &done);
    mover->moved += done;
    return done == bytes;
}

static bool suits_sieving(const struct view *view, int64_t bytes)
{
    int64_t run = view_run_bytes(view);
    if (!view->ascending || run >= bytes / 2)
        return false;
    int64_t runs_per_tile = view->tile->size / run;
    return view->tile->extent / runs_per_tile - run <= SIEVED_GAP_BYTES;
}

static int read_by_sieving(struct file *file, int64_t position, char *data, int64_t bytes,
                           int64_t *moved)
{
    const struct view *view = &file->view;
    int64_t end = position + bytes;
    int64_t end_offset = view_offset_at(view, end - 1) + 1;
    char *sieve;
    TRY(allocate_stage(min64(STAGE_BYTES, end_offset - view_offset_at(view, position)), &sieve));
    int error = MPI_SUCCESS;
    for (bool goes_on = true; goes_on && position < end;) {
        int64_t offset = view_offset_at(view, position);
        int64_t wanted = min64(STAGE_BYTES, end_offset - offset);
        int64_t done;
        error = storage_read(&file->storage, offset, sieve, wanted, &done);
        int64_t part = view_position_at(view, offset + done, position, end) - position;
        uintptr_t origin = (uintptr_t)sieve - (offset - view->displacement);
        datatype_pack(view->tile, (void *)origin, position, data + *moved, part);
        *moved += part;
        position += part;
        goes_on = done == wanted;
    }
    free(sieve);
    return error;
}

/* Between part of the view's stream and one run of memory. */
static int move_packed(const struct file_transfer *transfer, int64_t start, char *data,
                       int64_t bytes, int64_t *moved)
{
    struct file *file = transfer->file;
    *moved = 0;
    if (!transfer->writing && suits_sieving(&file->view, bytes))
        return read_by_sieving(file, transfer->position + start, data, bytes, moved);
    struct run_mover mover = {.file = file, .writing = transfer->writing, .data = data};
    datatype_walk(file->view.tile, transfer->position + start, bytes, move_run, &mover);
    *moved = mover.moved;
    return mover.error;
}

static int move_unconverted(const struct file_transfer *transfer, int64_t *moved)
{
    struct buffer buffer = transfer->buffer;
    int64_t bytes = min64(transfer->bytes, buffer_bytes(buffer));
    void *run;
    if (buffer_is_contiguous(buffer, &run))
        return move_packed(transfer, 0, run, bytes, moved);
    char *stage;
    TRY(allocate_stage(min64(STAGE_BYTES, bytes), &stage));
    int error = MPI_SUCCESS;
    for (int64_t part = 0, done = 0; !error && done == part && *moved < bytes; *moved += done) {
        part = min64(STAGE_BYTES, bytes - *moved);
        if (transfer->writing)
            datatype_pack(buffer.type, buffer.base, *moved, stage, part);
        error = move_packed(transfer, *moved, stage, part, &done);
        if (!transfer->writing)
            datatype_unpack(buffer.type, buffer.base, *moved, stage, done);
    }
    free(stage);
    return error;
}

static int move_items(const struct file_transfer *transfer, int64_t first, int64_t count,
                      char *stage, int64_t *moved)
{
    const struct representation *representation = transfer->file->view.representation;
    struct buffer buffer = transfer->buffer;
    int64_t each = transfer->bytes / buffer.count;
    struct prefix prefix = {count * buffer.type->basic_count, count * buffer.type->size};
    if (transfer->writing)
        TRY(representation_convert(representation, true, buffer, first, prefix, stage));
    int64_t done;
    TRY(move_packed(transfer, first * each, stage, count * each, &done));
    if (done < count * each) {
        memset(stage + done, 0, count * each - done);
        TRY(representation_measure(representation, buffer.type, done, &prefix));
    }
    if (!transfer->writing)
        TRY(representation_convert(representation, false, buffer, first, prefix, stage));
    *moved += prefix.memory_bytes;
    return MPI_SUCCESS;
}

static int move_converted(const struct file_transfer *transfer, int64_t *moved)
{
    struct buffer buffer = transfer->buffer;
    int64_t each = transfer->bytes / buffer.count;
    int64_t batch = min64(max64(STAGE_BYTES / each, 1), buffer.count);
    char *stage;
    TRY(allocate_stage(batch * each, &stage));
    int error = MPI_SUCCESS;
    for (int64_t first = 0; !error && first < buffer.count && *moved == first * buffer.type->size;
         first += batch)
        error = move_items(transfer, first, min64(batch, buffer.count - first), stage, moved);
    free(stage);
    return error;
}

static int lock_range(const struct file_transfer *transfer)
{
    struct file *file = transfer->file;
    if (!file->view.ascending)
        return storage_lock(&file->storage, transfer->writing, 0, 0);
    int64_t first = view_offset_at(&file->view, transfer->position);
    int64_t last = view_offset_at(&file->view, transfer->position + transfer->bytes - 1);
    return storage_lock(&file->storage, transfer->writing, first, last - first + 1);
}

int transfer_independently(const struct file_transfer *transfer, int64_t *moved)
{
    struct file *file = transfer->file;
    bool atomic = file->atomic;
    *moved = 0;
    if (transfer->bytes == 0)
        return MPI_SUCCESS;
    if (atomic)
        TRY(lock_range(transfer));
    /* Another thread may free the type while the library lock is dropped. */
    struct object *type = &transfer->buffer.type->object;
    object_retain(type);
    int error = representation_converts(file->view.representation, transfer->writing)
                    ? move_converted(transfer, moved)
                    : move_unconverted(transfer, moved);
    object_release(type);
    if (atomic)
        storage_unlock(&file->storage);
    return error;
}
