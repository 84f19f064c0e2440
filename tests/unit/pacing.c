/* The choice of a delay from a frame's trials. */
#include "core/p2p/pacing.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct pacing_trial trials[PACING_TRIALS];

/* Every trial sees 1,000 packets in a slice, but for one. */
static int choose_after(int trial, int packets)
{
    for (int i = 0; i < PACING_TRIALS; i++) {
        trials[i].nanoseconds = 16000;
        trials[i].packets = i == trial ? packets : 1000;
    }
    return pacing_choose(trials);
}

static int forget(UNUSED void **state)
{
    memset(trials, 0, sizeof trials);
    return 0;
}

static void the_fastest_delay_is_chosen(UNUSED void **state)
{
    assert_int_equal(choose_after(4, 1500), 4);
}

static void one_lucky_trial_does_not_replace_a_steady_one(UNUSED void **state)
{
    for (int frame = 0; frame < 5; frame++)
        choose_after(4, 1500);
    assert_int_equal(choose_after(2, 1500), 4);
}

static void a_delay_that_stops_gaining_is_dropped(UNUSED void **state)
{
    for (int frame = 0; frame < 5; frame++)
        choose_after(4, 1500);
    choose_after(4, 600);
    assert_int_not_equal(choose_after(4, 600), 4);
    for (int frame = 0; frame < 5; frame++)
        choose_after(4, 600);
    assert_int_equal(choose_after(4, 600), 0);
}

static void a_slight_gain_is_not_worth_a_delay(UNUSED void **state)
{
    for (int frame = 0; frame < 20; frame++)
        assert_int_equal(choose_after(2, 1030), 0);
}

static void missing_trials_choose_no_delay(UNUSED void **state)
{
    assert_int_equal(choose_after(0, 0), 0);
    assert_int_equal(pacing_choose(trials), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_fastest_delay_is_chosen, forget),
        cmocka_unit_test_setup(one_lucky_trial_does_not_replace_a_steady_one, forget),
        cmocka_unit_test_setup(a_delay_that_stops_gaining_is_dropped, forget),
        cmocka_unit_test_setup(a_slight_gain_is_not_worth_a_delay, forget),
        cmocka_unit_test_setup(missing_trials_choose_no_delay, forget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
