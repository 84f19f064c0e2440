/* The choice of a delay from a frame's trials. */
#include "core/p2p/pacing.h"

#include <setjmp.h>
#include <stdarg.h>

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

static void a_delay_must_gain_twice_in_a_row(UNUSED void **state)
{
    assert_int_equal(choose_after(3, 1500), 0);
    assert_int_equal(choose_after(4, 1500), 0);
    assert_int_equal(choose_after(4, 1500), 4);
    assert_int_equal(choose_after(4, 900), 0);
}

static void a_slight_gain_is_not_worth_a_delay(UNUSED void **state)
{
    assert_int_equal(choose_after(2, 1030), 0);
    assert_int_equal(choose_after(2, 1030), 0);
}

static void an_interrupted_first_trial_chooses_nothing(UNUSED void **state)
{
    assert_int_equal(choose_after(0, 1000), 0);
    assert_int_equal(choose_after(0, 100), 0);
    assert_int_equal(choose_after(0, 0), 0);
}

static void a_frame_without_trials_ends_the_delay(UNUSED void **state)
{
    choose_after(5, 2000);
    assert_int_equal(choose_after(5, 2000), 5);
    assert_int_equal(pacing_choose(trials), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_delay_must_gain_twice_in_a_row),
        cmocka_unit_test(a_slight_gain_is_not_worth_a_delay),
        cmocka_unit_test(an_interrupted_first_trial_chooses_nothing),
        cmocka_unit_test(a_frame_without_trials_ends_the_delay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
