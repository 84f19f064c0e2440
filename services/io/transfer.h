/* The two ways in which data moves between a buffer and a file. */
#pragma once

#include "services/io/file.h"

/* One checked read or write. */
struct file_transfer {
    struct file *file;
    bool writing;
    struct buffer buffer;
    int64_t position; /* in the view's stream */
    int64_t bytes;    /* of that stream */
};

/* By this process alone. `*moved` counts bytes of the buffer. */
int transfer_independently(const struct file_transfer *transfer, int64_t *moved);

/* Starts this process's part of a collective access, and returns an active request with a handle.
 * `error` is one that the caller found: the process then takes part with no data. */
struct request *transfer_collectively(const struct file_transfer *transfer, int error);

/* Blocks until no collective access to the file is in flight. */
void transfers_await(const struct file *file);

/* A request with a handle, for an access that is over. */
struct request *transfer_finished(struct file *file, int64_t moved);
