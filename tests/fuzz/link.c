/* The framing between mpiexec and a proxy. */
#include "config.h"

#include "fuzz.h"

#include "tools/mpiexec/link.h"
#include "tools/mpiexec/loop.h"

static void receive(UNUSED struct link *link, const struct message *message)
{
    if (message && message->type > MESSAGE_DONE)
        abort();
    if (message)
        free(strndup(message->data, message->bytes));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct link link;
    const char *greeting = "(this is a link of " PACKAGE_STRING "'s mpiexec)\n";
    int fd = socket_with(bytes % 8 ? greeting : "", data, bytes);
    link_open(&link, fd, dup(fd), receive);
    buffer_free(&link.out);
    while (link.in_fd >= 0) {
        link_watch(&link, true);
        loop_turn();
    }
    buffer_free(&link.in);
    return 0;
}
