/* What a TCP stream does with frames that are too large or reach too far, and with a dead socket.
 */
#include "transports/tcp/stream.h"

#include "tests/unit/fatal.h"
#include "transports/tcp/exposed.h"

#include <errno.h>
#include <sys/socket.h>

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

void stream_want(struct stream *stream)
{
    assert_false(stream->ended);
}

void stream_watch_room(struct stream *stream, bool watch)
{
    stream->watches_room = watch;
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

static void connect_streams(struct stream streams[2])
{
    static struct peer peer;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    for (int i = 0; i < 2; i++) {
        streams[i] = (struct stream){.endpoint.peer = &peer, .fd = ends[i]};
        STAILQ_INIT(&streams[i].unsent);
    }
}

static void write_beyond_a_region(void)
{
    static char memory[16];
    struct stream streams[2];
    struct transfer transfer = {.local = memory, .remote = (uintptr_t)memory, .bytes = 9};
    connect_streams(streams);
    exposed_acquire(memory, 8, REGION_WRITE, &transfer.key);
    stream_write(&streams[0].endpoint, &transfer);
    stream_receive(&streams[1]);
}

static void only_exposed_memory_is_written(UNUSED void **state)
{
    assert_fatal(write_beyond_a_region, "asks over TCP for memory that is not exposed to it");
}

static void bytes_that_wait_for_a_dead_socket_are_dropped(UNUSED void **state)
{
    struct stream streams[2];
    connect_streams(streams);
    streams_unfinished = 0;
    while (!streams->watches_room)
        stream_commit(&streams->endpoint, PACKET_EAGER, TCP_PACKET_BYTES);
    assert_int_equal(streams_unfinished, 1);
    close(streams[1].fd);
    assert_false(stream_flush(streams));
    assert_int_equal(seen.error, EPIPE);
    stream_discard(streams);
    assert_int_equal(streams_unfinished, 0);
    close(streams[0].fd);
}

int main(void)
{
    progress.helper_ticking = true; /* or the stream would wake a helper thread */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_packet_arrives),
        cmocka_unit_test(an_oversized_frame_ends_the_stream),
        cmocka_unit_test(only_exposed_memory_is_written),
        cmocka_unit_test(bytes_that_wait_for_a_dead_socket_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
