/* The values of settings, as people type them. */
#include "core/base/settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static int64_t number;
static bool flag;
static const struct setting size_setting = {.kind = SETTING_BYTES, .value = &number};
static const struct setting flag_setting = {.kind = SETTING_FLAG, .value = &flag};

static int64_t size_of(const char *text)
{
    return setting_parse(&size_setting, text) ? -1 : number;
}

static void sizes_take_units_in_any_case(UNUSED void **state)
{
    assert_int_equal(size_of("010"), 10);
    assert_int_equal(size_of(" 64k\r"), 65536);
    assert_int_equal(size_of("2 MiB"), 2 << 20);
    assert_int_equal(size_of("8GB"), INT64_C(8) << 30);
}

static void bad_sizes_are_refused(UNUSED void **state)
{
    static const char *const texts[] = {"", "K", "-1", "1.5M", "4X", "9999999999999G", "1 2"};
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        assert_int_equal(size_of(texts[i]), -1);
}

static void flags_take_the_usual_words(UNUSED void **state)
{
    assert_null(setting_parse(&flag_setting, " Yes\r"));
    assert_true(flag);
    assert_null(setting_parse(&flag_setting, "OFF"));
    assert_false(flag);
    assert_string_equal(setting_parse(&flag_setting, "yes please"), "yes or no");
}

static void a_value_past_the_limit_is_refused(UNUSED void **state)
{
    char text[SETTING_MAX_LENGTH + 2] = "";
    memset(text, '0', SETTING_MAX_LENGTH);
    assert_null(setting_parse(&size_setting, text));
    text[SETTING_MAX_LENGTH] = '0';
    assert_string_equal(setting_parse(&size_setting, text), "at most 4096 characters");
}

static void every_default_is_valid(UNUSED void **state)
{
    for (int i = 0; i < setting_count; i++)
        assert_null(setting_parse(&setting_table[i], setting_table[i].preset));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_take_units_in_any_case),
        cmocka_unit_test(bad_sizes_are_refused),
        cmocka_unit_test(flags_take_the_usual_words),
        cmocka_unit_test(a_value_past_the_limit_is_refused),
        cmocka_unit_test(every_default_is_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
