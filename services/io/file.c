/* Opens and closes files, and changes what all ranks of one share. */
#include "services/io/file.h"

#include "collectives/collectives.h"
#include "core/base/memory.h"
#include "core/job/job.h"
#include "core/objects/errhandler.h"
#include "services/groups.h"
#include "services/io/shared_pointer.h"
#include "services/io/transfer.h"
#include "services/lifecycle.h"

#include <fcntl.h>
#include <inttypes.h>

enum {
    DEFAULT_WINDOW_BYTES = 1 << 20,
    LARGEST_WINDOW_BYTES = 1 << 30,
    AGGREGATORS_PER_NODE = 4,
};

int file_failed_elsewhere(const struct file *file, int error)
{
    return error_raise(error, "the call failed for \"%s\" on another rank", file->storage.name);
}

int file_agree_on(struct file *file, int error, int64_t value, const char *parameter)
{
    int64_t maxima[] = {error, value, ~value};
    TRY(coll_allreduce(MPI_IN_PLACE, maxima, ARRAY_LENGTH(maxima), datatype_int64, op_of(MPI_MAX),
                       file->comm, COLL_BLOCKING));
    TRY(error);
    if (maxima[0])
        return file_failed_elsewhere(file, (int)maxima[0]);
    if (maxima[1] != ~maxima[2])
        return error_raise(MPI_ERR_NOT_SAME, "%s differs between the ranks", parameter);
    return MPI_SUCCESS;
}

int file_agree(struct file *file, int error)
{
    return file_agree_on(file, error, 0, "");
}

int file_check_writable(const struct file *file)
{
    if (file->amode & MPI_MODE_RDONLY)
        return error_raise(MPI_ERR_READ_ONLY, "\"%s\" was opened with MPI_MODE_RDONLY",
                           file->storage.name);
    return MPI_SUCCESS;
}

int file_check_seekable(const struct file *file)
{
    if (file->amode & MPI_MODE_SEQUENTIAL)
        return error_raise(MPI_ERR_UNSUPPORTED_OPERATION,
                           "\"%s\" was opened with MPI_MODE_SEQUENTIAL", file->storage.name);
    return MPI_SUCCESS;
}

static int check_amode(int amode)
{
    int direction = amode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    int options = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE |
                  MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND;
    if (__builtin_popcount(direction) != 1)
        return error_raise(MPI_ERR_AMODE, "amode needs exactly one of MPI_MODE_RDONLY, "
                                          "MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if (amode & ~(direction | options))
        return error_raise(MPI_ERR_AMODE, "amode (%#x) has bits that are no file mode", amode);
    if (direction == MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        return error_raise(MPI_ERR_AMODE,
                           "MPI_MODE_RDONLY excludes MPI_MODE_CREATE and MPI_MODE_EXCL");
    if (direction == MPI_MODE_RDWR && amode & MPI_MODE_SEQUENTIAL)
        return error_raise(MPI_ERR_AMODE, "MPI_MODE_RDWR excludes MPI_MODE_SEQUENTIAL");
    return MPI_SUCCESS;
}

/* Rank 0 goes first, so that it alone creates the file. The others may still have to, where the
 * name means another file on each node. */
static int open_everywhere(struct file *file)
{
    int amode = file->amode;
    int flags = amode & MPI_MODE_RDONLY ? O_RDONLY : amode & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
    flags |= amode & MPI_MODE_CREATE ? O_CREAT : 0;
    int exclusive = amode & MPI_MODE_CREATE && amode & MPI_MODE_EXCL ? O_EXCL : 0;
    bool first = file->comm->rank == 0;
    TRY(file_agree_on(file, check_amode(amode), amode, "amode"));
    TRY(file_agree(file, first ? storage_open(&file->storage, flags | exclusive) : MPI_SUCCESS));
    int error = first ? MPI_SUCCESS : storage_open(&file->storage, flags);
    if (!error && amode & MPI_MODE_APPEND)
        error = storage_size(&file->storage, &file->position);
    shared_pointer_set_up(file);
    shared_pointer_set(file, file->position);
    return file_agree(file, error);
}

static void destroy_file(struct object *object)
{
    struct file *file = (struct file *)object;
    shared_pointer_stop(file);
    view_destroy(&file->view);
    storage_destroy(&file->storage);
    object_release(&file->comm->object);
    object_release(&file->aggregation_comm->object);
    free(file);
}

static void reclaim_files(void)
{
    objects_reclaim(OBJECT_FILE);
}

static int create_file(struct comm *comm, const char *name, int amode, struct file **result)
{
    static bool reclaims;
    if (!reclaims)
        runtime_at_end(reclaim_files);
    reclaims = true;
    uint64_t contexts[2];
    TRY(coll_agree_context(comm, &contexts[0], COLL_BLOCKING));
    TRY(coll_agree_context(comm, &contexts[1], COLL_BLOCKING));
    struct file *file = *result = memory_zeroed(1, sizeof *file);
    object_create_hidden(&file->object, OBJECT_FILE, destroy_file);
    errhandler_inherit(&file->object, errhandler_file_default.errhandler);
    storage_init(&file->storage, name);
    file->comm = comm_new_hidden(comm->group, NULL, contexts[0]);
    file->aggregation_comm = comm_new_hidden(comm->group, NULL, contexts[1]);
    file->amode = amode;
    file->window_bytes = DEFAULT_WINDOW_BYTES;
    /* All ranks must count alike, and each job knows only its own nodes. */
    int64_t nodes = group_is_of_this_job(comm->group) ? job.node_count : 1;
    file->aggregator_count = (int)min64(comm->size, AGGREGATORS_PER_NODE * nodes);
    return view_init(&file->view, 0, datatype_byte, datatype_byte, "native", true);
}

int file_open(struct comm *comm, const char *name, int amode, struct info *hints,
              struct file **result)
{
    struct file *file;
    TRY(create_file(comm, name, amode, &file));
    int error = open_everywhere(file);
    if (!error)
        error = file_set_info(file, hints);
    if (!error) {
        object_hand_out(&file->object);
        *result = file;
    }
    object_release(&file->object);
    return error;
}

int file_close(struct file **handle)
{
    struct file *file = *handle;
    bool deleting = file->amode & MPI_MODE_DELETE_ON_CLOSE;
    transfers_await(file);
    int error = deleting ? MPI_SUCCESS : storage_sync(&file->storage);
    int close_error = storage_close(&file->storage);
    error = file_agree(file, error ? error : close_error);
    shared_pointer_stop(file);
    if (deleting && !error)
        error = file_agree(file, file->comm->rank == 0 ? storage_delete(&file->storage) : 0);
    if (error)
        errhandler_blame(&file->object);
    object_take_back(&file->object);
    *handle = NULL;
    return error;
}

int file_delete(const char *name, UNUSED struct info *hints)
{
    TRY(objects_check_available());
    struct storage storage;
    storage_init(&storage, name);
    int error = storage_delete(&storage);
    storage_destroy(&storage);
    return error;
}

/* The agreement covers the bytes that aggregators wrote for other ranks. */
int file_sync(struct file *file)
{
    transfers_await(file);
    return file_agree(file, storage_sync(&file->storage));
}

static int check_new_size(const struct file *file, int64_t size)
{
    if (size < 0)
        return error_raise(MPI_ERR_ARG, "size is negative (%" PRId64 ")", size);
    TRY(file_check_seekable(file));
    return file_check_writable(file);
}

static int change_size(struct file *file, int64_t size, int (*change)(struct storage *, int64_t))
{
    transfers_await(file);
    TRY(file_agree_on(file, check_new_size(file, size), size, "size"));
    return file_agree(file, file->comm->rank == 0 ? change(&file->storage, size) : MPI_SUCCESS);
}

int file_set_size(struct file *file, int64_t size)
{
    return change_size(file, size, storage_resize);
}

int file_preallocate(struct file *file, int64_t size)
{
    return change_size(file, size, storage_preallocate);
}

int file_get_size(struct file *file, int64_t *size)
{
    return storage_size(&file->storage, size);
}

int file_get_amode(struct file *file, int *amode)
{
    *amode = file->amode;
    return MPI_SUCCESS;
}

int file_get_group(struct file *file, struct group **group)
{
    *group = file->comm->group;
    object_hand_out(&(*group)->object);
    return MPI_SUCCESS;
}

int file_set_atomicity(struct file *file, int flag)
{
    transfers_await(file);
    TRY(file_agree_on(file, MPI_SUCCESS, flag != 0, "flag"));
    file->atomic = flag;
    return MPI_SUCCESS;
}

int file_get_atomicity(struct file *file, int *flag)
{
    *flag = file->atomic;
    return MPI_SUCCESS;
}

/* A hint that is no positive number is ignored, as the standard wants. */
static int64_t numeric_hint(const struct info *hints, const char *key, int64_t old, int64_t limit)
{
    const char *text = info_lookup(hints, key);
    if (!text)
        return old;
    char *end;
    int64_t value = strtoll(text, &end, 10);
    return value > 0 && !end[strspn(end, " \t\r\n")] ? min64(value, limit) : old;
}

/* Rank 0's hints hold for all. */
int file_set_info(struct file *file, struct info *hints)
{
    int64_t values[] = {
        numeric_hint(hints, "cb_buffer_size", file->window_bytes, LARGEST_WINDOW_BYTES),
        numeric_hint(hints, "cb_nodes", file->aggregator_count, file->comm->size),
    };
    TRY(coll_bcast(values, ARRAY_LENGTH(values), datatype_int64, 0, file->comm, COLL_BLOCKING));
    file->window_bytes = values[0];
    file->aggregator_count = (int)values[1];
    return MPI_SUCCESS;
}

int file_get_info(struct file *file, struct info **hints)
{
    *hints = info_new();
    info_put_number(*hints, "cb_buffer_size", file->window_bytes);
    info_put_number(*hints, "cb_nodes", file->aggregator_count);
    info_put(*hints, "mpi_memory_alloc_kinds", INFO_MEMORY_KINDS);
    if (strlen(file->storage.name) < MPI_MAX_INFO_VAL)
        info_put(*hints, "filename", file->storage.name);
    return MPI_SUCCESS;
}

/* Collective. MPI_DISPLACEMENT_CURRENT becomes the offset of the shared file pointer. */
static int resolve_displacement(struct file *file, int64_t *displacement)
{
    if (!(file->amode & MPI_MODE_SEQUENTIAL)) {
        if (*displacement == MPI_DISPLACEMENT_CURRENT)
            return error_raise(MPI_ERR_ARG, "MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL");
        return MPI_SUCCESS;
    }
    int64_t position;
    TRY(shared_pointer_take_ordered(file, 0, &position));
    if (*displacement != MPI_DISPLACEMENT_CURRENT)
        return error_raise(MPI_ERR_ARG, "MPI_MODE_SEQUENTIAL needs MPI_DISPLACEMENT_CURRENT");
    *displacement = view_offset_at(&file->view, position);
    return MPI_SUCCESS;
}

int file_set_view(struct file *file, int64_t displacement, struct datatype *etype,
                  struct datatype *filetype, const char *datarep, struct info *hints)
{
    transfers_await(file);
    struct view view = {0};
    int error = resolve_displacement(file, &displacement);
    if (!error)
        error = view_init(&view, displacement, etype, filetype, datarep,
                          !(file->amode & MPI_MODE_RDONLY));
    error = file_agree(file, error);
    view_destroy(error ? &view : &file->view);
    TRY(error);
    file->view = view;
    file->position = 0;
    shared_pointer_set(file, 0);
    return file_set_info(file, hints); /* which no rank leaves before rank 0 is here */
}

int file_get_view(struct file *file, int64_t *displacement, struct datatype **etype,
                  struct datatype **filetype, char *datarep)
{
    const struct view *view = &file->view;
    *displacement = view->displacement;
    *etype = view->etype;
    *filetype = view->filetype;
    object_hand_out(&view->etype->object);
    object_hand_out(&view->filetype->object);
    stpcpy(datarep, view->representation->name);
    return MPI_SUCCESS;
}

int file_get_type_extent(struct file *file, struct datatype *type, int64_t *extent)
{
    struct datatype *layout;
    TRY(representation_layout(file->view.representation, type, &layout));
    *extent = layout->extent;
    object_release(&layout->object);
    return MPI_SUCCESS;
}
