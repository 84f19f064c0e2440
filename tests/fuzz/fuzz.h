/* What the libFuzzer targets share. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

/* A socket that gives these bytes and then ends. */
static inline int socket_with(const char *prefix, const uint8_t *data, size_t bytes)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0 ||
        write(ends[1], prefix, strlen(prefix)) < 0 || write(ends[1], data, bytes) < 0)
        abort();
    close(ends[1]);
    return ends[0];
}
