/* The biased lock. */
#include "core/base/lock.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    VISITS = 200
};

static volatile long count;
static atomic_int visitors_left;

static void count_once(void)
{
    lock_acquire();
    count = count + 1;
    lock_release();
}

/* It behaves as the helper does, so the bias returns after each visit. */
static void *visit(UNUSED void *argument)
{
    this_thread.is_helper = true;
    for (int i = 0; i < VISITS; i++) {
        count_once();
        usleep(20);
    }
    visitors_left--;
    return NULL;
}

static void a_lone_thread_earns_the_bias(UNUSED void **state)
{
    for (int i = 0; i < 1000; i++)
        count_once();
    assert_true(this_thread.biased);
}

static void visitors_exclude_the_biased_thread(UNUSED void **state)
{
    pthread_t threads[2];
    long own = 0;
    count = 0;
    visitors_left = 2;
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, visit, NULL), 0);
    for (; visitors_left; own++)
        count_once();
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(count, own + 2 * VISITS);
}

int main(void)
{
    lock_enable_bias();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_thread_earns_the_bias),
        cmocka_unit_test(visitors_exclude_the_biased_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
