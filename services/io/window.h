/* An aggregator's copy of one range of a file, and which of its bytes the ranks have asked for. */
#pragma once

#include "core/datatype/datatype.h"
#include "services/io/storage.h"

/* Start with zeroes. */
struct file_window {
    char *data;
    uint64_t *marks; /* a bit for each byte; all are clear between uses */
    int64_t low;     /* the bounds of the bytes in use */
    int64_t high;
};

void file_window_allocate(struct file_window *window, int64_t capacity);
void file_window_free(struct file_window *window);

/* Notes the bytes that one item of a type takes in `data`. */
void file_window_claim(struct file_window *window, const struct datatype *layout, bool writing);

/* These move the claimed bytes, for a window that starts at `offset`, and forget the claims. No
 * other byte is written. */
int file_window_read(struct file_window *window, struct storage *storage, int64_t offset);
int file_window_write(struct file_window *window, struct storage *storage, int64_t offset);
