/* Large copies into a ring give the right bytes, whichever way they take. */
#include "transports/shm/filling.h"

#include "core/base/compiler.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    ROOM = 40000
};

static _Alignas(CACHE_LINE) char source[ROOM], target[ROOM], expected[ROOM];

static void check_copies(struct filling *filling, int count)
{
    unsigned seed = 1;
    for (int i = 0; i < ROOM; i++)
        source[i] = (char)(1 + i % 251);
    for (int i = 0; i < count; i++) {
        size_t to = rand_r(&seed) % 8 ? CACHE_LINE : 24;
        size_t from = rand_r(&seed) % 100;
        size_t bytes = 2049 + rand_r(&seed) % 32768;
        memset(target, 0, ROOM);
        memcpy((char *)memset(expected, 0, ROOM) + to, source + from, bytes);
        filling_copy(filling, target + to, source + from, bytes);
        assert_int_equal(memcmp(target, expected, ROOM), 0);
    }
}

static void ordinary_copies_and_trials_are_right(UNUSED void **state)
{
    struct filling filling = {0};
    check_copies(&filling, 600);
    assert_true(filling.bypass_cost > 0);
}

static void a_spell_of_bypassing_is_right_and_ends(UNUSED void **state)
{
    struct filling filling = {.bypass_left = 2000000};
    for (int i = 0; i < 1000 && filling.bypass_left > 0; i++)
        check_copies(&filling, 10);
    assert_true(filling.bypass_left <= 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_copies_and_trials_are_right),
        cmocka_unit_test(a_spell_of_bypassing_is_right_and_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
