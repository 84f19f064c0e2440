/* The choice of GIDs and paths, on ports that soft-RoCE cannot show. */
#include "core/base/name_list.h"
#include "core/base/settings.h"
#include "transports/verbs/lane.h"

#include <arpa/inet.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct gid gid_of(enum gid_kind kind, const char *text, int prefix_bits)
{
    struct gid gid = {.kind = kind, .prefix_bits = prefix_bits};
    assert_int_equal(inet_pton(AF_INET6, text, &gid.value), 1);
    return gid;
}

static void assert_pair(const struct gid ours[2], const struct gid theirs[2], int our, int their)
{
    int our_choice = -1;
    int their_choice = -1;
    assert_int_equal(gids_choose_pair(ours, 2, theirs, 2, &our_choice, &their_choice), our >= 0);
    assert_int_equal(our_choice, our);
    assert_int_equal(their_choice, their);
}

static void a_shared_subnet_wins(UNUSED void **state)
{
    assert_pair((struct gid[]){gid_of(GID_IPV4, "::ffff:198.51.100.1", 120),
                               gid_of(GID_IPV4, "::ffff:192.0.2.1", 121)},
                (struct gid[]){gid_of(GID_IPV4, "::ffff:192.0.2.130", 121),
                               gid_of(GID_IPV4, "::ffff:192.0.2.2", 121)},
                1, 1);
}

static void a_routed_address_beats_a_link_local_one(UNUSED void **state)
{
    assert_pair((struct gid[]){gid_of(GID_LINK_LOCAL, "fe80::1", 64),
                               gid_of(GID_IPV4, "::ffff:192.0.2.1", 120)},
                (struct gid[]){gid_of(GID_IPV4, "::ffff:198.51.100.1", 120),
                               gid_of(GID_LINK_LOCAL, "fe80::2", 64)},
                1, 0);
}

static void different_kinds_make_no_pair(UNUSED void **state)
{
    assert_pair(
        (struct gid[]){gid_of(GID_IPV6, "2001:db8::1", 64), gid_of(GID_ROCE_V1, "fe80::1", 64)},
        (struct gid[]){gid_of(GID_INFINIBAND, "fe80::2", 64),
                       gid_of(GID_LINK_LOCAL, "fe80::2", 64)},
        -1, -1);
}

static struct ibv_ah_attr path_from(struct gid own, const char *to, unsigned port_flags)
{
    struct rail rail = {
        .port = {.number = 1, .gids = {own}, .gid_indices = {3}, .attributes.flags = port_flags}};
    struct gid remote = gid_of(own.kind, to, 64);
    return rail_path(&rail, 0, &remote.value, 17);
}

static void infiniband_adds_a_global_header_only_where_needed(UNUSED void **state)
{
    struct gid own = gid_of(GID_INFINIBAND, "fe80::1", 64);
    assert_int_equal(path_from(own, "fe80::2", 0).dlid, 17);
    assert_false(path_from(own, "fe80::2", 0).is_global);
    assert_true(path_from(own, "fe80::2", IBV_QPF_GRH_REQUIRED).is_global);
    assert_true(path_from(own, "fec0::2", 0).is_global);
}

static void roce_paths_follow_the_settings(UNUSED void **state)
{
    struct gid own = gid_of(GID_IPV4, "::ffff:192.0.2.1", 120);
    struct ibv_ah_attr path = path_from(own, "::ffff:192.0.2.2", 0);
    assert_true(path.is_global);
    assert_int_equal(path.grh.sgid_index, 3);
    assert_int_equal(path.grh.traffic_class, 106);
    settings.verbs_traffic_class = 40;
    settings.verbs_service_level = 5;
    path = path_from(own, "::ffff:192.0.2.2", 0);
    assert_int_equal(path.grh.traffic_class, 40);
    assert_int_equal(path.sl, 5);
}

static void the_mtu_is_the_smaller_of_the_ports_and_the_setting(UNUSED void **state)
{
    struct rail rail = {.port.attributes.active_mtu = IBV_MTU_2048};
    struct lane lane = {.rail = &rail, .qp = &(struct ibv_qp){0}};
    assert_int_equal(lane_address(&lane).mtu, IBV_MTU_2048);
    settings.verbs_mtu = 512;
    assert_int_equal(lane_address(&lane).mtu, IBV_MTU_512);
}

static void lists_of_names_take_spaces_case_and_patterns(UNUSED void **state)
{
    assert_int_equal(name_list_find(" ib0 ,, ETH*\r\n", "eth1"), 1);
    assert_int_equal(name_list_find("mlx5_1", "mlx5_10"), -1);
    assert_int_equal(name_list_find("", "eth0"), -1);
}

int main(void)
{
    settings_load();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_subnet_wins),
        cmocka_unit_test(a_routed_address_beats_a_link_local_one),
        cmocka_unit_test(different_kinds_make_no_pair),
        cmocka_unit_test(infiniband_adds_a_global_header_only_where_needed),
        cmocka_unit_test(roce_paths_follow_the_settings),
        cmocka_unit_test(the_mtu_is_the_smaller_of_the_ports_and_the_setting),
        cmocka_unit_test(lists_of_names_take_spaces_case_and_patterns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
