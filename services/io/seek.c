/* Converts between MPI's offsets, which count etypes, and the file pointers' positions. */
#include "services/io/seek.h"

#include "services/io/shared_pointer.h"

#include <inttypes.h>

static int find_target(struct file *file, int64_t current, int64_t offset, int whence,
                       int64_t *position)
{
    int64_t base = whence == MPI_SEEK_CUR ? current : 0;
    if (whence == MPI_SEEK_END) {
        TRY(storage_size(&file->storage, &base));
        base = view_end(&file->view, base);
    } else if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR) {
        return error_raise(MPI_ERR_ARG, "whence is not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END");
    }
    int64_t target;
    if (__builtin_add_overflow(base / file->view.etype_bytes, offset, &target))
        return error_raise(MPI_ERR_ARG, "the offset %" PRId64 " is too large", offset);
    return view_position(&file->view, target, position);
}

int file_seek(struct file *file, int64_t offset, int whence)
{
    int64_t position;
    TRY(file_check_seekable(file));
    TRY(find_target(file, file->position, offset, whence, &position));
    file->position = position;
    return MPI_SUCCESS;
}

int file_seek_shared(struct file *file, int64_t offset, int whence)
{
    TRY(file_agree_on(file, file_check_seekable(file), offset, "offset"));
    int error = MPI_SUCCESS;
    if (file->keeper) {
        int64_t position;
        error = find_target(file, shared_pointer_take(file, 0), offset, whence, &position);
        if (!error)
            shared_pointer_set(file, position);
    }
    return file_agree_on(file, error, whence, "whence");
}

int file_get_position(struct file *file, int64_t *offset)
{
    *offset = file->position / file->view.etype_bytes;
    return file_check_seekable(file);
}

int file_get_position_shared(struct file *file, int64_t *offset)
{
    *offset = shared_pointer_take(file, 0) / file->view.etype_bytes;
    return MPI_SUCCESS;
}

int file_get_byte_offset(struct file *file, int64_t offset, int64_t *displacement)
{
    int64_t position;
    TRY(view_position(&file->view, offset, &position));
    TRY(view_check_range(&file->view, position, file->view.tile->size > 0));
    *displacement = view_offset_at(&file->view, position);
    return MPI_SUCCESS;
}
