/* System calls on one file, and the error classes of their failures. */
#include "services/io/storage.h"

#include "core/base/error.h"
#include "core/base/lock.h"
#include "core/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <tern/abi.h>
#include <unistd.h>

/* Makes a system call without the library lock. Yields its result, or minus errno. */
#define UNLOCKED(call)                                                                             \
    ({                                                                                             \
        lock_release();                                                                            \
        int64_t result_ = TEMP_FAILURE_RETRY(call);                                                \
        result_ = result_ < 0 ? -errno : result_;                                                  \
        lock_acquire();                                                                            \
        result_;                                                                                   \
    })

static int class_of(int number)
{
    switch (number) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EBUSY:
    case ETXTBSY:
        return MPI_ERR_FILE_IN_USE;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
        return MPI_ERR_BAD_FILE;
    default:
        return MPI_ERR_IO;
    }
}

static int check(const struct storage *storage, const char *action, int64_t result)
{
    if (result >= 0)
        return MPI_SUCCESS;
    int number = (int)-result;
    return error_raise(class_of(number), "cannot %s \"%.300s\": %s", action, storage->name,
                       strerror(number));
}

/* Programs written for other MPI libraries use these to choose a driver. */
static const char *without_prefix(const char *name)
{
    static const char *const prefixes[] = {"ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "panfs:"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

void storage_init(struct storage *storage, const char *name)
{
    *storage = (struct storage){.fd = -1, .name = memory_string(without_prefix(name))};
    pthread_mutex_init(&storage->range_holder, NULL);
}

void storage_destroy(struct storage *storage)
{
    if (storage->fd >= 0)
        close(storage->fd);
    free(storage->name);
    free(storage->absolute_name);
    pthread_mutex_destroy(&storage->range_holder);
}

int storage_open(struct storage *storage, int flags)
{
    int64_t fd = UNLOCKED(open(storage->name, flags | O_CLOEXEC, 0666));
    TRY(check(storage, "open", fd));
    storage->fd = (int)fd;
    struct stat status;
    if (fstat(storage->fd, &status) == 0 && S_ISDIR(status.st_mode))
        return check(storage, "open", -EISDIR);
    char *directory = storage->name[0] == '/' ? NULL : get_current_dir_name();
    if (directory) {
        storage->absolute_name = memory_allocate(strlen(directory) + strlen(storage->name) + 2);
        sprintf(storage->absolute_name, "%s/%s", directory, storage->name);
    }
    free(directory);
    return MPI_SUCCESS;
}

int storage_close(struct storage *storage)
{
    int fd = storage->fd;
    storage->fd = -1;
    return check(storage, "close", close(fd) < 0 && errno != EINTR ? -errno : 0);
}

int storage_delete(struct storage *storage)
{
    const char *name = storage->absolute_name ? storage->absolute_name : storage->name;
    return check(storage, "delete", UNLOCKED(unlink(name)));
}

int storage_sync(struct storage *storage)
{
    if (!storage->unsynced)
        return MPI_SUCCESS;
    storage->unsynced = false;
    int64_t result = UNLOCKED(fdatasync(storage->fd));
    bool keeps_nothing = result == -EINVAL; /* as /dev/null */
    return check(storage, "synchronize", keeps_nothing ? 0 : result);
}

int storage_size(struct storage *storage, int64_t *size)
{
    *size = UNLOCKED(lseek(storage->fd, 0, SEEK_END));
    return check(storage, "find the size of", *size);
}

int storage_resize(struct storage *storage, int64_t size)
{
    storage->unsynced = true;
    return check(storage, "resize", UNLOCKED(ftruncate(storage->fd, size)));
}

int storage_preallocate(struct storage *storage, int64_t size)
{
    if (size == 0)
        return MPI_SUCCESS;
    storage->unsynced = true;
    return check(storage, "preallocate",
                 UNLOCKED((errno = posix_fallocate(storage->fd, 0, size)) ? -1 : 0));
}

int storage_read(struct storage *storage, int64_t offset, void *data, int64_t bytes, int64_t *done)
{
    for (*done = 0; *done < bytes;) {
        int64_t part =
            UNLOCKED(pread(storage->fd, (char *)data + *done, bytes - *done, offset + *done));
        if (part <= 0)
            return check(storage, "read", part);
        *done += part;
    }
    return MPI_SUCCESS;
}

int storage_write(struct storage *storage, int64_t offset, const void *data, int64_t bytes,
                  int64_t *done)
{
    for (*done = 0; *done < bytes;) {
        int64_t part = UNLOCKED(
            pwrite(storage->fd, (const char *)data + *done, bytes - *done, offset + *done));
        if (part <= 0)
            return check(storage, "write", part ? part : -ENOSPC);
        storage->unsynced = true;
        *done += part;
    }
    return MPI_SUCCESS;
}

int storage_lock(struct storage *storage, bool writing, int64_t offset, int64_t bytes)
{
    struct flock range = {.l_type = writing ? F_WRLCK : F_RDLCK, .l_start = offset, .l_len = bytes};
    UNLOCKED(pthread_mutex_lock(&storage->range_holder));
    int64_t result = UNLOCKED(fcntl(storage->fd, F_OFD_SETLKW, &range));
    if (result < 0)
        pthread_mutex_unlock(&storage->range_holder);
    return check(storage, "lock, for atomic mode,", result);
}

void storage_unlock(struct storage *storage)
{
    fcntl(storage->fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    pthread_mutex_unlock(&storage->range_holder);
}
