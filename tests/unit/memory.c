/* Copies, at every length and distance that changes how they are made. */
#include "core/base/memory.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    ROOM = 3 * 4096,
    MARGIN = 128
};

static _Alignas(4096) unsigned char source[ROOM], target[ROOM], expected[ROOM];

static void check_copy(size_t to, size_t from, size_t bytes)
{
    memset(target, 0, ROOM);
    memset(expected, 0, ROOM);
    memcpy(expected + MARGIN + to, source + MARGIN + from, bytes);
    memory_copy(target + MARGIN + to, source + MARGIN + from, bytes);
    assert_int_equal(memcmp(target, expected, ROOM), 0);
}

static void a_copy_changes_exactly_its_bytes(UNUSED void **state)
{
    for (size_t i = 0; i < ROOM; i++)
        source[i] = 1 + i % 251;
    for (size_t to = 0; to < 70; to++) {
        for (size_t bytes = 0; bytes < 140; bytes++) {
            check_copy(to, 5, bytes);
            check_copy(to, to > 16 ? to - 16 : 0, MEMORY_STRING_BYTES - 8 + bytes);
        }
        check_copy(to, 0, 8192);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_copy_changes_exactly_its_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
