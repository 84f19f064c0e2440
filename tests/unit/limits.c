/* What ends the job, though no test program could bring it about. */
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "services/rma/packets.h"
#include "services/rma/serve.h"
#include "tests/unit/fatal.h"

static void get_nothing_from_libc(void)
{
    memory_require(NULL);
}

static void a_failed_allocation_in_libc_is_named(UNUSED void **state)
{
    assert_fatal(get_nothing_from_libc, "out of memory");
}

static void make_one_handle_too_many(void)
{
    static uint32_t record;
    handle_create(OBJECT_GROUP, &record);
    handle_tables[OBJECT_GROUP].last_slot = HANDLE_INDEX_MASK;
    handle_tables[OBJECT_GROUP].used = HANDLE_INDEX_MASK + 1;
    handle_create(OBJECT_GROUP, &record);
}

static void a_full_table_of_handles_is_named(UNUSED void **state)
{
    assert_fatal(make_one_handle_too_many, "more than 67108863 group handles are in use");
}

static void be_asked_about_a_missing_window(void)
{
    struct notice_packet packet = {.window = HANDLE_FIRST_USER_INDEX, .notice = NOTICE_LOCK};
    settings_load();
    job = (struct job){.size = 2};
    peers_set_up(NULL);
    serve_set_up();
    packet_deliver(peer_at(1), PACKET_NOTICE, &packet, sizeof packet);
}

static void the_user_of_a_freed_window_is_named(UNUSED void **state)
{
    assert_fatal(be_asked_about_a_missing_window, "rank 1 uses a window that has been freed here");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_allocation_in_libc_is_named),
        cmocka_unit_test(a_full_table_of_handles_is_named),
        cmocka_unit_test(the_user_of_a_freed_window_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
