/* A growing queue of bytes. A zeroed one is empty. */
#pragma once

#include "core/base/compiler.h"

#include <sys/types.h>

struct buffer {
    char *data; /* the first byte that is still queued */
    size_t length;
    char *block;
    size_t capacity;
};

void buffer_append(struct buffer *buffer, const void *data, size_t bytes);
void buffer_append_text(struct buffer *buffer, const char *text); /* without its terminator */
void buffer_consume(struct buffer *buffer, size_t bytes);
void buffer_free(struct buffer *buffer);

/* One read. Returns the bytes added, 0 at the end or on an error, and -1 if none are ready. */
ssize_t buffer_read(struct buffer *buffer, int fd);

/* One write, which consumes what it wrote. Returns false if the descriptor has failed. */
bool buffer_write(struct buffer *buffer, int fd, size_t at_most);
