/* The shared-memory ring. */
#include "core/ring.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    PACKETS = 30000
};

static struct ring ring;

static size_t size_of(unsigned *seed)
{
    int choice = rand_r(seed);
    return choice % 50 ? choice % 70 : choice % 33000;
}

/* Positions start just short of wrapping around. */
static struct ring_position start_ring(void)
{
    uint32_t slot = UINT32_MAX - 1000;
    uint32_t data = UINT32_MAX - 10 * RING_DATA_BYTES + 1;
    memset(&ring, 0, sizeof ring);
    ring.slots_freed = slot;
    ring.data_freed = data;
    for (int i = 0; i < RING_SLOTS; i++)
        ring.slots[i].stamp = (uint64_t)slot << 32;
    return (struct ring_position){slot, data, slot, data, .stays_compact = true};
}

static void *write_packets(void *position)
{
    unsigned seed = 1;
    for (int number = 0; number < PACKETS; number++) {
        size_t bytes = size_of(&seed);
        void *room;
        while (!(room = ring_reserve(&ring, position, bytes)))
            sched_yield();
        memset(room, number, bytes);
        ring_commit(&ring, position, number % 256, bytes);
    }
    return NULL;
}

static void packets_cross_between_threads_whole_and_in_order(UNUSED void **state)
{
    struct ring_position position = start_ring();
    uint32_t taken = position.slots_used;
    pthread_t writer;
    assert_int_equal(pthread_create(&writer, NULL, write_packets, &position), 0);
    unsigned seed = 1;
    static char expected[33000];
    for (int number = 0; number < PACKETS; number++) {
        struct ring_packet packet;
        while (!ring_peek(&ring, taken, &packet))
            sched_yield();
        assert_int_equal(packet.bytes, size_of(&seed));
        assert_int_equal(packet.kind, number % 256);
        assert_int_equal(memcmp(packet.data, memset(expected, number, packet.bytes), packet.bytes),
                         0);
        ring_free(&ring, &taken, &packet);
    }
    pthread_join(writer, NULL);
}

static void a_full_ring_refuses_until_a_packet_is_freed(UNUSED void **state)
{
    struct ring_position position = start_ring();
    uint32_t taken = position.slots_used;
    struct ring_packet packet;
    assert_false(ring_peek(&ring, taken, &packet));
    int count = 0;
    for (; ring_reserve(&ring, &position, 8); count++)
        ring_commit(&ring, &position, 0, 8);
    assert_int_equal(count, RING_SLOTS);
    assert_true(ring_peek(&ring, taken, &packet));
    ring_free(&ring, &taken, &packet);
    assert_non_null(ring_reserve(&ring, &position, 8));
}

static void withheld_slots_are_never_used(UNUSED void **state)
{
    struct ring_position position = start_ring();
    position.slots_withheld = RING_SLOTS - 3;
    int count = 0;
    for (; ring_reserve(&ring, &position, 8); count++)
        ring_commit(&ring, &position, 0, 8);
    assert_int_equal(count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packets_cross_between_threads_whole_and_in_order),
        cmocka_unit_test(a_full_ring_refuses_until_a_packet_is_freed),
        cmocka_unit_test(withheld_slots_are_never_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
