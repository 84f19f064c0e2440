/* A growing queue of bytes. */
#include "tools/mpiexec/buffer.h"

#include "core/base/memory.h"

#include <errno.h>
#include <unistd.h>

static void make_room(struct buffer *buffer, size_t bytes)
{
    size_t consumed = (size_t)(buffer->data - buffer->block);
    if (consumed + buffer->length + bytes <= buffer->capacity)
        return;
    buffer->capacity = 2 * (buffer->length + bytes);
    char *block = memory_allocate(buffer->capacity);
    memory_copy(block, buffer->data, buffer->length);
    free(buffer->block);
    buffer->data = buffer->block = block;
}

void buffer_append(struct buffer *buffer, const void *data, size_t bytes)
{
    if (bytes == 0)
        return;
    make_room(buffer, bytes);
    memcpy(buffer->data + buffer->length, data, bytes);
    buffer->length += bytes;
}

void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_consume(struct buffer *buffer, size_t bytes)
{
    buffer->length -= bytes;
    buffer->data = buffer->length ? buffer->data + bytes : buffer->block;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->block);
    *buffer = (struct buffer){0};
}

ssize_t buffer_read(struct buffer *buffer, int fd)
{
    char chunk[64 << 10];
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
    if (got < 0)
        return errno == EAGAIN ? -1 : 0;
    buffer_append(buffer, chunk, (size_t)got);
    return got;
}

bool buffer_write(struct buffer *buffer, int fd, size_t at_most)
{
    ssize_t written = write(fd, buffer->data, buffer->length < at_most ? buffer->length : at_most);
    if (written < 0)
        return errno == EAGAIN || errno == EINTR;
    buffer_consume(buffer, (size_t)written);
    return true;
}
