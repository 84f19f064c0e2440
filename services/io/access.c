/* Checks an access, moves its file pointer, and gives it the form that was called. */
#include "services/io/access.h"

#include "services/io/shared_pointer.h"
#include "services/io/transfer.h"

#include <inttypes.h>

static int check_mode(enum access access, const struct file *file)
{
    if (!(access & ACCESS_SHARED))
        TRY(file_check_seekable(file));
    if (access & ACCESS_WRITE)
        return file_check_writable(file);
    if (file->amode & MPI_MODE_WRONLY)
        return error_raise(MPI_ERR_ACCESS, "\"%s\" was opened with MPI_MODE_WRONLY",
                           file->storage.name);
    return MPI_SUCCESS;
}

/* The bytes that a buffer takes in the file. `*bytes` is left alone if there is an error. */
static int measure(enum access access, const struct file *file, struct buffer buffer,
                   int64_t *bytes)
{
    const struct view *view = &file->view;
    int64_t total;
    TRY(check_mode(access, file));
    TRY(representation_size(view->representation, buffer.type, &total));
    if (__builtin_mul_overflow(total, buffer.count, &total))
        return error_raise(MPI_ERR_COUNT, "the data is too large for a file");
    if (total % view->etype_bytes != 0)
        return error_raise(MPI_ERR_TYPE,
                           "the data has %" PRId64 " bytes, which is no multiple of the %" PRId64
                           " of the view's etype",
                           total, view->etype_bytes);
    /* To a reader, an empty view is an empty file. */
    *bytes = view->tile->size == 0 && (access & ACCESS_READ) ? 0 : total;
    return MPI_SUCCESS;
}

static int locate(enum access access, int64_t offset, struct file_transfer *transfer)
{
    struct file *file = transfer->file;
    int error = measure(access, file, transfer->buffer, &transfer->bytes);
    if ((access & ACCESS_SHARED) && (access & ACCESS_COLLECTIVE))
        TRY(shared_pointer_take_ordered(file, transfer->bytes, &transfer->position));
    else if ((access & ACCESS_SHARED) && transfer->bytes > 0)
        transfer->position = shared_pointer_take(file, transfer->bytes);
    TRY(error);
    bool individual = !(access & (ACCESS_SHARED | ACCESS_EXPLICIT));
    if (individual)
        transfer->position = file->position;
    if (access & ACCESS_EXPLICIT)
        TRY(view_position(&file->view, offset, &transfer->position));
    TRY(view_check_range(&file->view, transfer->position, transfer->bytes));
    if (individual)
        file->position += transfer->bytes;
    return MPI_SUCCESS;
}

int file_start_access_at(enum access access, struct file *file, int64_t offset, const void *buf,
                         int64_t count, struct datatype *type, struct request **request)
{
    struct file_transfer transfer = {
        .file = file, .writing = access & ACCESS_WRITE, .buffer = {(void *)buf, count, type}};
    int error = locate(access, offset, &transfer);
    if (access & ACCESS_COLLECTIVE) {
        *request = transfer_collectively(&transfer, error);
        return MPI_SUCCESS;
    }
    int64_t moved;
    TRY(error);
    TRY(transfer_independently(&transfer, &moved));
    *request = transfer_finished(file, moved);
    return MPI_SUCCESS;
}

static int conclude(struct request *request, MPI_Status *status)
{
    request_await(request);
    int error = request->class->conclude(request, status);
    request_destroy(request);
    return error;
}

int file_access_at(enum access access, struct file *file, int64_t offset, const void *buf,
                   int64_t count, struct datatype *type, MPI_Status *status)
{
    struct request *request;
    TRY(file_start_access_at(access, file, offset, buf, count, type, &request));
    return conclude(request, status);
}

/* The standard lets the first half of a split collective do all the work. */
int file_begin_access_at(enum access access, struct file *file, int64_t offset, const void *buf,
                         int64_t count, struct datatype *type)
{
    if (file->split.access)
        return error_raise(MPI_ERR_IO, "a split collective access to \"%s\" has not been ended",
                           file->storage.name);
    MPI_Status status = {0};
    TRY(file_access_at(access, file, offset, buf, count, type, &status));
    file->split.access = access;
    file->split.bytes = status_bytes(&status);
    return MPI_SUCCESS;
}

int file_end_access(enum access access, struct file *file, UNUSED const void *buf,
                    MPI_Status *status)
{
    if (file->split.access != (int)access)
        return error_raise(MPI_ERR_IO, "no matching split collective access to \"%s\" has begun",
                           file->storage.name);
    file->split.access = 0;
    return conclude(transfer_finished(file, file->split.bytes), status);
}
