/* Frames messages. Each ends with a newline, because Slurm forwards output by the line. */
#include "config.h"

#include "tools/mpiexec/link.h"

#include "tools/mpiexec/loop.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    HEADER_BYTES = offsetof(struct message, data),
    WINDOW_BYTES = 256 << 10,
    MAX_LOGIN_LINE = 1 << 20,
    MAX_MESSAGE = 1 << 30,
};

static const char greeting[] = "(this is a link of " PACKAGE_STRING "'s mpiexec)\n";

void link_open(struct link *link, int in_fd, int out_fd,
               void (*receive)(struct link *link, const struct message *message))
{
    *link =
        (struct link){.in_fd = in_fd, .out_fd = out_fd, .room = WINDOW_BYTES, .receive = receive};
    descriptor_unblock(in_fd);
    descriptor_unblock(out_fd);
    buffer_append_text(&link->out, greeting);
}

void link_close(struct link *link)
{
    descriptor_close(&link->in_fd);
    descriptor_close(&link->out_fd);
    buffer_free(&link->out);
    buffer_free(&link->held);
}

static size_t frame_bytes(const struct message *message)
{
    return (size_t)message->bytes + HEADER_BYTES + 1;
}

static struct message first_message(const struct buffer *buffer)
{
    struct message message = {.data = buffer->data + HEADER_BYTES};
    memcpy(&message, buffer->data, HEADER_BYTES);
    return message;
}

void link_send(struct link *link, const struct message *message)
{
    if (link->out_fd < 0)
        return;
    bool is_output = message->type == MESSAGE_OUTPUT;
    struct buffer *queue = is_output && link->room <= 0 ? &link->held : &link->out;
    buffer_append(queue, message, HEADER_BYTES);
    buffer_append(queue, message->data, message->bytes);
    buffer_append_text(queue, "\n");
    if (is_output && queue == &link->out)
        link->room -= (int64_t)frame_bytes(message);
}

/* A login script may print before the proxy starts. Its lines go to standard error. */
static void find_greeting(struct link *link)
{
    const char *end;
    while (!link->greeted && link->in.length &&
           (end = memchr(link->in.data, '\n', link->in.length))) {
        size_t length = (size_t)(end - link->in.data) + 1;
        link->greeted = memmem(link->in.data, length, greeting, strlen(greeting));
        if (!link->greeted)
            fwrite(link->in.data, 1, length, stderr);
        buffer_consume(&link->in, length);
    }
}

static void hang_up(struct link *link)
{
    link_close(link);
    link->receive(link, NULL);
}

static void take_room(struct link *link, int bytes)
{
    link->room += bytes;
    while (link->held.length && link->room > 0) {
        struct message message = first_message(&link->held);
        link_send(link, &message);
        buffer_consume(&link->held, frame_bytes(&message));
    }
}

static void deliver(struct link *link, const struct message *message)
{
    if (message->type == MESSAGE_OUTPUT)
        link->taken += (int64_t)frame_bytes(message);
    if (message->type == MESSAGE_ROOM)
        take_room(link, message->value);
    else
        link->receive(link, message);
}

static void read_messages(void *context)
{
    struct link *link = context;
    if (buffer_read(&link->in, link->in_fd) == 0) {
        hang_up(link);
        return;
    }
    find_greeting(link);
    if (!link->greeted && link->in.length > MAX_LOGIN_LINE) {
        warnx("a login script printed a line of more than %d bytes", MAX_LOGIN_LINE);
        hang_up(link);
    }
    while (link->greeted && link->in_fd >= 0 && link->in.length > HEADER_BYTES) {
        struct message message = first_message(&link->in);
        if (message.type > MESSAGE_DONE || message.bytes > MAX_MESSAGE) {
            warnx("a proxy's link carries something other than messages of up to 1 GiB");
            hang_up(link);
            return;
        }
        if (link->in.length < frame_bytes(&message))
            break;
        deliver(link, &message);
        buffer_consume(&link->in, frame_bytes(&message));
    }
}

static void write_messages(void *context)
{
    struct link *link = context;
    /* If the other end has gone, reading will tell, after its last messages. */
    if (!buffer_write(&link->out, link->out_fd, SIZE_MAX))
        buffer_free(&link->out);
}

void link_watch(struct link *link, bool takes_output)
{
    if (takes_output && link->taken >= WINDOW_BYTES / 2) {
        link_send(link, &(struct message){.type = MESSAGE_ROOM, .value = (int)link->taken});
        link->taken = 0;
    }
    if (link->out.length)
        loop_want(&link->out_fd, POLLOUT, write_messages, link);
    loop_want(&link->in_fd, POLLIN, read_messages, link);
}

void message_report(void (*send)(const struct message *message), int status, const char *format,
                    ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    send(&(struct message){.type = status ? MESSAGE_FAILURE : MESSAGE_NOTE,
                           .value = status,
                           .bytes = (uint32_t)strlen(text),
                           .data = text});
}
