/* A file as the operating system has it. Failures are raised as MPI's error classes. Every function
 * that may block drops the library lock meanwhile. */
#pragma once

#include "core/base/compiler.h"

#include <pthread.h>

struct storage {
    int fd; /* -1 while closed */
    char *name;
    char *absolute_name; /* once open; stays right if the working directory changes */
    bool unsynced;
    pthread_mutex_t range_holder; /* threads share the descriptor, and so its range locks */
};

/* Prepares a closed storage. A prefix that names a file system, such as "nfs:", is dropped. */
void storage_init(struct storage *storage, const char *name);
void storage_destroy(struct storage *storage);

/* Takes the flags of open(2). */
int storage_open(struct storage *storage, int flags);
int storage_close(struct storage *storage);
int storage_delete(struct storage *storage);
int storage_sync(struct storage *storage);

int storage_size(struct storage *storage, int64_t *size);
int storage_resize(struct storage *storage, int64_t size);
int storage_preallocate(struct storage *storage, int64_t size);

/* `*done` falls short of `bytes` only at the end of the file, or with an error. */
int storage_read(struct storage *storage, int64_t offset, void *data, int64_t bytes, int64_t *done);
int storage_write(struct storage *storage, int64_t offset, const void *data, int64_t bytes,
                  int64_t *done);

/* Keeps other lockers out of a range; 0 bytes reach to any end. Readers may share one. */
int storage_lock(struct storage *storage, bool writing, int64_t offset, int64_t bytes);
void storage_unlock(struct storage *storage);
