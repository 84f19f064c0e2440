/* The publisher holds a lock on the file, so one that a crash has left behind counts for nothing.
 */
#include "services/dynamic/names.h"

#include "core/base/descriptors.h"
#include "core/base/error.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "services/channel.h"
#include "services/dynamic/offspring.h"
#include "services/lifecycle.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FILE_PREFIX "tern-name-"

/* Locks are on two bytes: the name is taken, and its port has been written. */
enum lock_byte {
    TAKEN,
    WRITTEN
};

struct publication {
    LIST_ENTRY(publication) link;
    int fd;
    char port[MPI_MAX_PORT_NAME];
    char path[PATH_MAX];
};

static LIST_HEAD(, publication) publications;

static int find_folder(char folder[PATH_MAX], int error_class)
{
    TRY(objects_check_available());
    const char *home = getenv("HOME");
    if (*settings.name_directory)
        snprintf(folder, PATH_MAX, "%s", settings.name_directory);
    else if (home)
        snprintf(folder, PATH_MAX, "%s/.tern-names", home);
    else
        return error_raise(error_class, "HOME is not set; name a folder in TERN_NAME_DIRECTORY");
    return MPI_SUCCESS;
}

static void write_path(const char *folder, const char *service, char path[PATH_MAX])
{
    uint64_t scope = *settings.name_scope ? hash_text(settings.name_scope) : family_id();
    snprintf(path, PATH_MAX, "%.4000s/" FILE_PREFIX "%016" PRIx64 "-%016" PRIx64, folder, scope,
             hash_text(service));
}

static struct flock lock_on(enum lock_byte byte)
{
    return (struct flock){.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
}

static bool take_lock(int fd, enum lock_byte byte)
{
    struct flock lock = lock_on(byte);
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

/* Opens the file and takes its name. Only who has taken a name removes its file. Returns -1 with
 * errno set, to EAGAIN if somebody has it. */
static int take_name(const char *path, int flags)
{
    for (;;) {
        int fd = NEW_DESCRIPTOR(open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600));
        if (fd < 0)
            return -1;
        struct stat file;
        bool is_taken = take_lock(fd, TAKEN) && fstat(fd, &file) == 0;
        if (is_taken && file.st_nlink > 0 && file.st_uid == geteuid())
            return fd;
        int error = is_taken ? EACCES : errno;
        close(fd);
        errno = error;
        if (!is_taken || file.st_nlink > 0)
            return -1;
    }
}

/* A new file may be one that its publisher has yet to lock. */
static void sweep_leftovers(const char *folder)
{
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        char path[PATH_MAX];
        struct stat file;
        snprintf(path, sizeof path, "%.3800s/%s", folder, entry->d_name);
        bool is_old = strncmp(entry->d_name, FILE_PREFIX, strlen(FILE_PREFIX)) == 0 &&
                      stat(path, &file) == 0 && time(NULL) - file.st_mtime > 60;
        int fd = is_old ? take_name(path, 0) : -1;
        if (fd >= 0) {
            unlink(path);
            close(fd);
        }
    }
    if (entries)
        closedir(entries);
}

static void withdraw(struct publication *publication)
{
    LIST_REMOVE(publication, link);
    unlink(publication->path);
    close(publication->fd);
    free(publication);
}

static void withdraw_all(void)
{
    struct publication *next;
    for (struct publication *each = LIST_FIRST(&publications); each; each = next) {
        next = LIST_NEXT(each, link);
        withdraw(each);
    }
}

int name_publish(const char *service, UNUSED struct info *hints, const char *port)
{
    static bool any_published;
    char folder[PATH_MAX];
    TRY(find_folder(folder, MPI_ERR_SERVICE));
    ssize_t length = (ssize_t)strnlen(port, MPI_MAX_PORT_NAME);
    if (length == MPI_MAX_PORT_NAME)
        return error_raise(MPI_ERR_PORT, "port_name is longer than MPI_MAX_PORT_NAME");
    mkdir(folder, 0700);
    if (!any_published) {
        sweep_leftovers(folder);
        runtime_at_end(withdraw_all);
    }
    any_published = true;
    struct publication made = {0};
    memcpy(made.port, port, length);
    write_path(folder, service, made.path);
    made.fd = take_name(made.path, O_CREAT);
    if (made.fd < 0 && errno == EAGAIN)
        return error_raise(MPI_ERR_SERVICE, "\"%.100s\" is already published", service);
    if (made.fd < 0)
        return error_raise(MPI_ERR_SERVICE, "cannot publish in %.200s (TERN_NAME_DIRECTORY): %m",
                           folder);
    struct publication *publication = memory_duplicate(&made, sizeof made);
    LIST_INSERT_HEAD(&publications, publication, link);
    if (ftruncate(made.fd, 0) == 0 && write(made.fd, port, length) == length &&
        fdatasync(made.fd) == 0 && take_lock(made.fd, WRITTEN))
        return MPI_SUCCESS;
    error_record(MPI_ERR_SERVICE, "cannot write in %.200s (TERN_NAME_DIRECTORY): %m", folder);
    withdraw(publication);
    return MPI_ERR_SERVICE;
}

int name_unpublish(const char *service, UNUSED struct info *hints, const char *port)
{
    char folder[PATH_MAX];
    char path[PATH_MAX];
    TRY(find_folder(folder, MPI_ERR_SERVICE));
    write_path(folder, service, path);
    struct publication *publication;
    LIST_FOREACH (publication, &publications, link) {
        if (strcmp(publication->path, path) == 0 && strcmp(publication->port, port) == 0) {
            withdraw(publication);
            return MPI_SUCCESS;
        }
    }
    return error_raise(MPI_ERR_SERVICE, "this process has not published \"%.100s\" with this port",
                       service);
}

int name_lookup(const char *service, UNUSED struct info *hints, char *port)
{
    char folder[PATH_MAX];
    char path[PATH_MAX];
    TRY(find_folder(folder, MPI_ERR_NAME));
    write_path(folder, service, path);
    int fd = NEW_DESCRIPTOR(open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (fd < 0 && errno != ENOENT)
        return error_raise(MPI_ERR_NAME, "cannot read in %.200s (TERN_NAME_DIRECTORY): %m", folder);
    struct flock lock = lock_on(WRITTEN);
    struct stat file;
    ssize_t length = -1;
    if (fd >= 0 && fstat(fd, &file) == 0 && file.st_uid == geteuid() &&
        fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK)
        length = read(fd, port, MPI_MAX_PORT_NAME - 1);
    if (fd >= 0)
        close(fd);
    if (length < 0)
        return error_raise(MPI_ERR_NAME,
                           "\"%.100s\" is not published; jobs that were started apart see each "
                           "other's names only with the same TERN_NAME_SCOPE",
                           service);
    port[length] = '\0';
    return MPI_SUCCESS;
}
