/* A TCP stream takes frames up to the largest packet, and refuses a larger one by its header. */
#include "transports/tcp/stream.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

static struct seen {
    int error;
    size_t delivered;
} seen;

/* These three stand in for tcp.c. */

void stream_end(struct stream *stream, int error)
{
    stream->ended = true;
    seen.error = error;
}

void stream_want(UNUSED struct stream *stream)
{
    fail();
}

void stream_watch_room(UNUSED struct stream *stream, UNUSED bool watch)
{
    fail();
}

static enum read_advice take_packet(UNUSED struct peer *peer, UNUSED const void *packet,
                                    size_t bytes)
{
    seen.delivered += bytes;
    return READ_ON;
}

/* Sends a header that announces so many bytes, and then as many as the largest packet has. */
static void receive_frame(uint32_t announced)
{
    static const char body[TCP_PACKET_BYTES];
    struct frame frame = {PACKET_EAGER, announced};
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    assert_int_equal(write(ends[1], &frame, sizeof frame), sizeof frame);
    assert_int_equal(write(ends[1], body, sizeof body), sizeof body);

    seen = (struct seen){0};
    packet_handlers[PACKET_EAGER] = take_packet;
    progress.helper_ticking = true; /* or the stream would wake a helper thread */
    struct stream stream = {.fd = ends[0]};
    while (!stream.ended && stream_receive(&stream))
        continue;
    stream_discard(&stream);
    close(ends[0]);
    close(ends[1]);
}

static void the_largest_packet_arrives(UNUSED void **state)
{
    receive_frame(TCP_PACKET_BYTES);
    assert_int_equal(seen.error, 0);
    assert_int_equal(seen.delivered, TCP_PACKET_BYTES);
}

static void an_oversized_frame_ends_the_stream(UNUSED void **state)
{
    const uint32_t sizes[] = {TCP_PACKET_BYTES + 1, INT32_MAX, UINT32_MAX};
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        receive_frame(sizes[i]);
        assert_int_equal(seen.error, EPROTO);
        assert_int_equal(seen.delivered, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_packet_arrives),
        cmocka_unit_test(an_oversized_frame_ends_the_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
