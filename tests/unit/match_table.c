/* The match table, against a scan of all entries. */
#include "core/p2p/match_table.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    ENTRIES = 1500
};

static struct match_entry entries[ENTRIES];
static int added_at[ENTRIES]; /* 0 while it is not in the table */

static struct match_entry *scan_for_oldest(struct envelope envelope)
{
    int oldest = -1;
    for (int i = 0; i < ENTRIES; i++) {
        if (added_at[i] && envelope_equal(&entries[i].envelope, &envelope) &&
            (oldest < 0 || added_at[i] < added_at[oldest]))
            oldest = i;
    }
    return oldest < 0 ? NULL : &entries[oldest];
}

static void the_oldest_entry_is_found_through_adds_and_removals(UNUSED void **state)
{
    struct match_table table = {0};
    unsigned seed = 1;
    for (int step = 1; step < 10000; step++) {
        int i = rand_r(&seed) % ENTRIES;
        if (added_at[i]) {
            match_table_remove(&table, &entries[i]);
        } else {
            entries[i].envelope =
                (struct envelope){rand_r(&seed) % 2, rand_r(&seed) % 6 - 2, rand_r(&seed) % 40};
            match_table_add(&table, &entries[i]);
        }
        added_at[i] = added_at[i] ? 0 : step;
        assert_ptr_equal(match_table_oldest(&table, entries[i].envelope),
                         scan_for_oldest(entries[i].envelope));
    }
    match_table_clear(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oldest_entry_is_found_through_adds_and_removals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
