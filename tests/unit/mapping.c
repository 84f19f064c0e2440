/* PMI's process mapping. */
#include "core/job/mapping.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void expect_nodes(const char *text, int size, const int *expected)
{
    int nodes[16];
    assert_true(mapping_parse(text, size, nodes));
    assert_memory_equal(nodes, expected, (size_t)size * sizeof *nodes);
}

static void launchers_texts_are_read(UNUSED void **state)
{
    expect_nodes("(vector,(0,2,2),(2,1,1))", 5, (int[]){0, 0, 1, 1, 2});
    expect_nodes("(vector,(0,2,1))", 5, (int[]){0, 1, 0, 1, 0});
    expect_nodes("(vector,(0,1,2),1,(0,1,2))", 5, (int[]){0, 0, 1, 0, 0});
    expect_nodes("(vector,(0,2000000000,2000000000))", 2, (int[]){0, 0});
}

static void malformed_texts_are_refused(UNUSED void **state)
{
    static const char *const texts[] = {"",
                                        "(vector)",
                                        "(vector,(0,1,2)",
                                        "(vector,(0,0,0))",
                                        "(vector,(-1,1,1))",
                                        "(vector,(4,1,1))",
                                        "(vector,(0,1,99999999999))"};
    int nodes[4];
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        assert_false(mapping_parse(texts[i], 4, nodes));
}

static void any_layout_survives_its_text(UNUSED void **state)
{
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        int size = 1 + rand_r(&seed) % 16;
        int hosts = 1 + rand_r(&seed) % size;
        int nodes[16];
        for (int rank = 0; rank < size; rank++)
            nodes[rank] = rand_r(&seed) % hosts;
        char *text = mapping_format(nodes, size);
        expect_nodes(text, size, nodes);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launchers_texts_are_read),
        cmocka_unit_test(malformed_texts_are_refused),
        cmocka_unit_test(any_layout_survives_its_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
