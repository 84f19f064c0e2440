/* The framing of a TCP stream, with what surrounds it replaced. */
#include "fuzz.h"

#include "core/base/log.h"
#include "transports/tcp/stream.h"

#include <setjmp.h>

static jmp_buf refused;
static struct stream stream;

void log_fatal(UNUSED const char *format, ...)
{
    longjmp(refused, 1);
}

const char *peer_name(UNUSED const struct peer *peer)
{
    return "the fuzzer";
}

void stream_end(struct stream *ended, UNUSED int error)
{
    ended->ended = true;
}

static enum read_advice take_packet(UNUSED struct peer *peer, const void *packet, size_t bytes)
{
    static char copy[TCP_PACKET_BYTES];
    memcpy(copy, packet, bytes);
    return READ_ON;
}

void stream_want(UNUSED struct stream *wanted)
{
}

void stream_watch_room(UNUSED struct stream *watched, UNUSED bool watch)
{
}

void progress_start_ticking(void)
{
}

void peer_await_answer(UNUSED struct peer *peer)
{
}

void peer_answered(UNUSED struct peer *peer)
{
}

struct progress progress;
struct peer_table peers;
packet_handler *packet_handlers[PACKET_KINDS];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    for (int kind = 0; kind < PACKET_KINDS; kind++)
        packet_handlers[kind] = take_packet;
    stream = (struct stream){.fd = socket_with("", data, bytes)};
    STAILQ_INIT(&stream.unsent);
    if (!setjmp(refused)) {
        while (!stream.ended)
            stream_receive(&stream);
    }
    stream_discard(&stream);
    close(stream.fd);
    return 0;
}
