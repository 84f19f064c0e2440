"""The verbs transport on the strict stand-in for libibverbs."""

import ctypes.util
import re
import tempfile
import unittest
from pathlib import Path

from tests.network.jobs import EVENTS_ONLY, Job, limit_locked_memory, only_on_rank, program
from tests.support import BUILD, MPIEXEC, PREFIX, TOP, compiled, denying, slow

STANDIN = [TOP / "tests/standin/run", BUILD]


def run(ranks, name, *tests, prefix=(), seconds=120, hosts=None, **environment):
    launcher = [MPIEXEC, "--timeout", seconds, "-n", ranks]
    launcher += ["--launcher", "local", "-hosts", hosts] if hosts else []
    return Job([*STANDIN, *launcher, *prefix, program(name), *tests], **environment)


def all_pairs(ranks, **environment):
    return run(ranks, "traffic", "all_pairs_exchange_every_size", **environment)


def large_messages(**environment):
    return run(2, "traffic", "large_messages_arrive", **environment)


def mixed_sizes(**environment):
    return run(2, "traffic", "mixed_sizes_keep_their_order", **environment)


class StandIn(unittest.TestCase):
    def test_it_punishes_what_it_should(self):
        job = Job([BUILD / "tests/standin/strictness"]).passed()
        if "SKIPPED" in job.output:
            self.skipTest("io_uring is denied, so stale registrations would go unnoticed")


class Windows(unittest.TestCase):
    def bytes_by_rdma(self, test, *prefix, **environment):
        command = [MPIEXEC, "--timeout", 120, "-n", 2, *prefix, compiled("tests/mpi/window_data.c")]
        job = Job([*STANDIN, *command, test], **environment).passed()
        return job.counts("moved # bytes by RDMA")

    def test_contiguous_puts_and_gets_go_by_rdma(self):
        # A put and a get of 480 kB, in each of the three kinds of window that can span nodes.
        self.assertGreater(min(self.bytes_by_rdma("long_runs_arrive_whole")), 6 * 480_000)

    def test_a_window_that_cannot_be_pinned_is_reached_by_packets(self):
        test = "long_runs_arrive_in_16_megabytes"
        moved = self.bytes_by_rdma(test, *limit_locked_memory(8192), STANDIN_MEMLOCK=1)
        self.assertEqual(moved, [0, 0])


class Packets(unittest.TestCase):
    def test_no_ring_is_used_unless_the_device_keeps_bytes_in_order(self):
        job = mixed_sizes().passed()
        self.assertEqual(job.counts("# packets by ring"), [0, 0])

    def test_rings_keep_order_with_sends(self):
        job = mixed_sizes(STANDIN_IN_ORDER=1).passed()
        self.assertGreater(min(job.counts("# packets by ring")), 0)

    def test_one_ring_passes_between_many_peers(self):
        job = run(4, "traffic", STANDIN_IN_ORDER=1, TERN_VERBS_RINGS=1).passed()
        self.assertGreater(sum(job.counts("# packets by ring")), 0)

    def test_a_device_with_little_or_no_inline_room_works(self):
        for most in (0, 60):
            all_pairs(3, STANDIN_INLINE=most, STANDIN_IN_ORDER=1).passed()

    def test_a_flood_overruns_the_smallest_receive_queue_harmlessly(self):
        run(8, "traffic", "all_flood_a_computing_rank", TERN_VERBS_RECEIVE_BUFFERS=64).passed()

    def test_control_packets_wait_for_a_send_buffer(self):
        run(4, "traffic", "all_pairs_flood_each_other", STANDIN_INLINE=0,
            TERN_VERBS_RECEIVE_BUFFERS=64).passed()

    def flood_stopped_rank(self, seconds, **environment):
        test = f"all_flood_a_rank_stopped_for_{seconds}_seconds"
        job = run(8, "traffic", test, TERN_VERBS_RECEIVE_BUFFERS=64, **environment).passed()
        self.assertEqual(set(job.counts(r"at once, # evicted")), {0})

    def test_a_stopped_rank_outlasts_the_timeout(self):
        self.flood_stopped_rank(3, TERN_NETWORK_TIMEOUT=2)

    @slow
    def test_a_rank_stopped_for_30_seconds_loses_nothing(self):
        self.flood_stopped_rank(30)

    def test_a_computing_receiver_holds_no_sender_up(self):
        run(2, "traffic", "a_send_completes_while_the_receiver_computes").passed()

    def test_scattered_data_is_pipelined_and_never_pinned(self):
        job = run(2, "traffic", "a_large_strided_message_arrives").passed()
        self.assertEqual(job.counts("moved # bytes") + job.counts("# misses"), [0] * 4)

    def test_a_setting_gives_the_smallest_message_that_is_read(self):
        # The messages have 3 MiB, and 1, 2 and 3 bytes less.
        for least, read in ((3 << 20, 3 << 20), ((3 << 20) + 1, 0)):
            job = large_messages(TERN_VERBS_READ_FROM=least).passed()
            self.assertEqual(sum(job.counts("moved # bytes")), read)

    def test_buffered_sends_outlive_an_early_finalize(self):
        run(2, "late_receiver").passed()


class Exposure(unittest.TestCase):
    def test_peers_reach_only_sent_buffers_and_rings(self):
        run(2, "exposure", STANDIN_IN_ORDER=1, TERN_VERBS_RINGS=16).passed()


class Connections(unittest.TestCase):
    def test_a_cap_is_kept_by_evicting(self):
        for ranks, cap in ((10, 4), (5, 2)):
            job = all_pairs(ranks, TERN_VERBS_CONNECTIONS=cap).passed()
            self.assertEqual(max(job.counts(r"\(# at once")), cap)
            self.assertGreater(sum(job.counts("at once, # evicted")), 0)

    def test_alltoall_keeps_to_a_cap_of_4(self):
        job = run(10, "traffic", "alltoall_of_large_blocks", TERN_VERBS_CONNECTIONS=4).passed()
        self.assertEqual(max(job.counts(r"\(# at once")), 4)

    def test_eviction_with_rings_and_stripes(self):
        run(5, "traffic", TERN_VERBS_CONNECTIONS=2, STANDIN_IN_ORDER=1, STANDIN_DEVICES=2).passed()

    def test_handshakes_survive_loss_repeats_and_garbage(self):
        for seed in range(3):
            all_pairs(
                6,
                TERN_VERBS_CONNECTIONS=4,
                STANDIN_FAIL="@(loss|duplicate|garbage)",
                STANDIN_FAIL_PERCENT=25,
                STANDIN_SEED=seed,
            ).passed()

    def test_handshakes_wait_their_turn_in_a_slow_queue(self):
        job = all_pairs(4, STANDIN_FAIL="delay", STANDIN_FAIL_PERCENT=90).passed()
        self.assertEqual(job.counts("# connections"), [3] * 4)

    def test_a_link_that_dies_after_the_last_message_is_no_error(self):
        run(3, "cut_at_the_end", hosts="a,b,a", TERN_TRANSPORTS="shm,verbs",
            TERN_NETWORK_TIMEOUT=1).passed()

    def test_unanswered_requests_end_the_job(self):
        job = all_pairs(2, STANDIN_FAIL="loss", TERN_NETWORK_TIMEOUT=1)
        job.failed(r"no answer from rank \d .* requests to connect go unanswered")

    def test_a_slow_address_lookup_is_repeated(self):
        job = all_pairs(3, STANDIN_ARP_TIMEOUTS=3).passed()
        self.assertEqual(job.counts("# connections"), [2] * 3)

    def test_an_address_lookup_that_never_succeeds_is_named(self):
        job = all_pairs(2, STANDIN_ARP_TIMEOUTS=2**31 - 1, TERN_NETWORK_TIMEOUT=1)
        job.failed(r"no answer from rank \d .* Connection timed out")

    def assert_dead_link_is_named(self, test, messages):
        cut = {"STANDIN_CUT_AFTER": messages, "TERN_NETWORK_TIMEOUT": 1}
        job = run(2, "traffic", test, seconds=30, **cut)
        job.failed(
            r"rank \d \(.+\): no answer from rank \d \(.+\) over standin_0:1 to its standin_0:1, "
            r"GID fe80::\w+ -> fe80::\w+: retries ran out"
        )

    def test_a_dead_link_names_both_ends(self):
        self.assert_dead_link_is_named("two_ranks_talk_until_the_link_dies", 50)

    def test_ranks_that_only_wait_notice_a_dead_link(self):
        self.assert_dead_link_is_named("two_ranks_wait_until_the_link_dies", 12)

    def test_ranks_that_only_poll_notice_a_dead_link(self):
        self.assert_dead_link_is_named("two_ranks_poll_until_the_link_dies", 12)

    @slow
    def test_128_ranks_all_connect(self):
        job = run(128, "traffic", "all_pairs_exchange_once", seconds=300).passed()
        self.assertEqual(job.counts(r"\(# at once"), [127] * 128)

    @slow
    def test_64_ranks_share_4_connections_each(self):
        job = run(64, "traffic", "all_pairs_exchange_once", TERN_VERBS_CONNECTIONS=4, seconds=300)
        self.assertEqual(max(job.passed().counts(r"\(# at once")), 4)


class LockedMemory(unittest.TestCase):
    def limited(self, ranks, test, kibibytes):
        prefix = limit_locked_memory(kibibytes)
        return run(ranks, "traffic", test, prefix=prefix, STANDIN_MEMLOCK=1).passed()

    def test_connections_get_a_quarter(self):
        job = self.limited(16, "all_pairs_exchange_once", 1152)
        self.assertEqual(max(job.counts(r"\(# at once")), 1152 // 4 // 36)

    def test_idle_registrations_make_way_for_a_queue_pair(self):
        evicted = []
        for ranks in (2, 8):
            job = self.limited(ranks, "ranks_connect_beside_idle_registrations", 8192)
            self.assertEqual(set(job.counts("# refused")), {0})
            evicted += job.counts("rank 0 .* misses, # evicted")
        self.assertAlmostEqual(evicted[1] - evicted[0], 6 * 32 // 16, delta=1)

    def test_pending_sends_leave_room_for_queue_pairs(self):
        job = self.limited(8, "ranks_connect_beside_pending_sends", 8192)
        self.assertGreater(job.counts("rank 0 .* # refused")[0], 0)


class Ports(unittest.TestCase):
    def test_large_messages_stripe(self):
        job = large_messages(STANDIN_DEVICES=2).passed()
        self.assertGreater(max(job.counts("standin_1:1 moved #")), 1 << 20)

    def test_a_setting_limits_the_ports_that_stripe(self):
        for rails in (1, 3):
            job = large_messages(STANDIN_DEVICES=4, TERN_VERBS_RAILS=rails).passed()
            used = set(re.findall(r"(standin_\d):1 moved [1-9]", job.output))
            self.assertEqual(len(used), rails, job.output)

    def test_every_path_has_the_service_level_and_traffic_class_that_are_set(self):
        fabric = {"STANDIN_SERVICE_LEVEL": 5, "STANDIN_TRAFFIC_CLASS": 40, "STANDIN_DEVICES": 2}
        large_messages(TERN_VERBS_SERVICE_LEVEL=5, TERN_VERBS_TRAFFIC_CLASS=40, **fabric).passed()
        self.assertIn("the fabric's service level",
                      large_messages(TERN_VERBS_TRAFFIC_CLASS=40, **fabric).output)
        self.assertIn("the fabric's traffic class",
                      large_messages(TERN_VERBS_SERVICE_LEVEL=5, **fabric).output)

    def test_a_second_port_on_another_fabric_is_left_unused(self):
        job = large_messages(STANDIN_DEVICES=2, STANDIN_ISOLATED_DEVICE=1).passed()
        self.assertEqual(job.counts("standin_1:1 moved #"), [0, 0])

    def test_the_device_nearest_the_rank_is_chosen(self):
        with tempfile.TemporaryDirectory() as sysfs:
            for number, mask in enumerate(["00000000", ",".join(["ffffffff"] * 32)]):
                folder = Path(sysfs, f"{number}/device")
                folder.mkdir(parents=True)
                (folder / "local_cpus").write_text(mask + "\n")
            job = large_messages(STANDIN_DEVICES=2, STANDIN_SYSFS=sysfs).passed()
        self.assertEqual(set(re.findall(r"standin_\d", job.output)), {"standin_1"})

    def test_hosts_that_are_cabled_differently_pick_one_subnet(self):
        job = all_pairs(2, STANDIN_DEVICES=2, STANDIN_SUBNETS=2).passed()
        first_ports = re.findall(r"(standin_\d):1 moved \d+ bytes by RDMA, standin", job.output)
        self.assertEqual(sorted(first_ports), ["standin_0", "standin_1"])

    def test_a_slower_port_is_left_unused(self):
        job = large_messages(STANDIN_DEVICES=2, STANDIN_SLOW_DEVICE=0).passed()
        self.assertEqual(set(re.findall(r"standin_\d", job.output)), {"standin_1"})

    def test_a_setting_picks_the_partition(self):
        job = all_pairs(2, STANDIN_PARTITION=2, TERN_VERBS_PKEY=2).passed()
        self.assertEqual(job.counts("verbs to #"), [1, 1])
        self.assertIn("lies in the job's partition", all_pairs(2, STANDIN_PARTITION=2).output)

    def test_a_setting_picks_the_port(self):
        job = large_messages(STANDIN_DEVICES=3, TERN_VERBS_PORTS="STANDIN_2:1").passed()
        self.assertEqual(set(re.findall(r"standin_\d", job.output)), {"standin_2"})

    def test_an_unusable_device_gets_one_line_and_tcp(self):
        causes = {
            "its link is not active": {"STANDIN_FAIL": "port"},
            "neither InfiniBand nor RoCE": {"STANDIN_FAIL": "iwarp"},
            "no shared receive queues": {"STANDIN_FAIL": "no_srq"},
            "no partition that TERN_VERBS_PKEY allows": {"TERN_VERBS_PKEY": 0x7FFF},
            "no GID at TERN_VERBS_GID_INDEX": {"TERN_VERBS_GID_INDEX": 5},
            "raise ulimit -l": {"STANDIN_MEMLOCK": 1, "prefix": limit_locked_memory(64)},
        }
        for cause, environment in causes.items():
            job = all_pairs(2, TERN_TRANSPORTS="verbs,tcp", **environment).passed()
            self.assertEqual(len(re.findall(f"not using verbs: .*{cause}", job.output)), 1)
            self.assertEqual(job.counts("tcp to # rank"), [1, 1])

    def test_one_rank_alone_may_lack_the_device(self):
        only_last = only_on_rank(2, "STANDIN_FAIL=port")
        job = all_pairs(3, prefix=only_last, TERN_TRANSPORTS="verbs,tcp").passed()
        self.assertEqual(job.counts("rank # .*not using verbs"), [2])
        self.assertEqual(sorted(job.counts("tcp to # rank")), [1, 1, 2])
        self.assertEqual(job.counts("verbs to # rank"), [1, 1])

    def test_a_rank_compares_its_luck_with_its_own_node(self):
        only_last = only_on_rank(2, "STANDIN_FAIL=port")
        job = all_pairs(3, hosts="a,b:2", prefix=only_last, TERN_TRANSPORTS="shm,verbs,tcp")
        self.assertEqual(job.passed().counts("rank # .*not using verbs"), [2])

    def test_tern_info_tells_of_a_limit_on_locked_memory(self):
        info = [*limit_locked_memory(2048), PREFIX / "bin/tern-info"]
        job = Job([*STANDIN, *info], STANDIN_MEMLOCK=1)
        self.assertIn("locked memory is limited to 2048 KiB", job.output)

    def test_a_window_is_reached_over_verbs_and_tcp_at_once(self):
        only_last = only_on_rank(2, "STANDIN_FAIL=port")
        command = [*STANDIN, MPIEXEC, "--timeout", 120, "-n", 3, *only_last,
                   compiled("tests/mpi/window_data.c"), "every_rank_reaches_every_other"]
        job = Job(command, TERN_TRANSPORTS="verbs,tcp").passed()
        self.assertEqual(job.counts("verbs to # rank"), [1, 1])

    def test_tern_info_judges_each_port(self):
        job = Job([*STANDIN, PREFIX / "bin/tern-info"], STANDIN_DEVICES=2, TERN_VERBS_PORTS="*_1")
        self.assertIn("standin_1:1: usable: InfiniBand, 100 Gb/s, MTU 4096, LID", job.output)
        self.assertIn("standin_0:1: not usable: TERN_VERBS_PORTS leaves it out", job.output)

    def test_a_job_on_one_node_ignores_an_unusable_device(self):
        job = all_pairs(2, TERN_TRANSPORTS="shm,verbs,tcp", STANDIN_FAIL="port", TERN_REPORT=0)
        self.assertNotIn("tern:", job.passed().output)

    def test_a_setting_out_of_range_is_named(self):
        all_pairs(2, TERN_VERBS_CONNECTIONS=1).failed("TERN_VERBS_CONNECTIONS is 1; it takes 2")
        all_pairs(2, TERN_VERBS_MTU=1500).failed("TERN_VERBS_MTU is 1500; it takes a power")


class Roce(unittest.TestCase):
    GIDS = "v1:fe80::1 fe80::1 v1:::ffff:127.0.0.1 2001:db8::1 ::ffff:127.0.0.1 v1:2001:db8::1"

    def test_the_four_best_gids_are_kept_and_infiniband_comes_first(self):
        job = Job([*STANDIN, PREFIX / "bin/tern-info"], STANDIN_DEVICES=2,
                  STANDIN_ROCE_GIDS=self.GIDS)
        self.assertRegex(
            job.output,
            r"standin_1:1: usable: InfiniBand.*\n  standin_0:1: usable: RoCE v2, .*MTU 4096, "
            r"GID 4 127.0.0.1, GID 3 2001:db8::1, GID 1 fe80::1, GID 0 fe80::1\n",
        )

    def test_ports_of_different_kinds_are_named(self):
        job = all_pairs(2, prefix=only_on_rank(1, "STANDIN_ROCE_GIDS=2001:db8::1"))
        job.failed("the ports have no kind of GID in common")

    def all_pairs(self, ranks, **environment):
        return all_pairs(ranks, STANDIN_ROCE_GIDS=self.GIDS, STANDIN_TRAFFIC_CLASS=106,
                         **environment)

    def test_datagrams_connect_at_whichever_step_rdma_cm_fails(self):
        job = self.all_pairs(4, STANDIN_FAIL="rdma_*", STANDIN_FAIL_PERCENT=30).passed()
        self.assertEqual(job.counts("# connections"), [3] * 4)

    def test_the_trouble_of_rdma_cm_is_named_if_datagrams_fail_too(self):
        job = self.all_pairs(2, STANDIN_FAIL="@(rdma_resolve_route|loss)", TERN_NETWORK_TIMEOUT=1)
        job.failed(r"no answer from rank \d .* 127.0.0.1 -> 127.0.0.1: rdma_cm finds no route")


class RegistrationCache(unittest.TestCase):
    def test_no_entry_is_ever_stale(self):
        self.assertGreater(min(run(2, "cache").passed().counts("# hits")), 20)

    def test_events_suffice_without_guard_regions(self):
        self.assertGreater(min(run(2, "cache", **EVENTS_ONLY).passed().counts("# hits")), 40)

    def test_guard_regions_leave_no_stale_entry(self):
        tests = "the_queues_are_filled", "data_is_current_after_a_guard_region"
        job = run(2, "cache", *tests).passed()
        if "skip " in job.output:
            self.skipTest("guard regions came with Linux 6.13")
        self.assertGreater(min(job.counts("# hits")), 0)

    def test_a_buffer_may_span_mappings(self):
        job = run(2, "cache", "a_buffer_spans_three_mappings", **EVENTS_ONLY).passed()
        self.assertEqual(job.counts("# hits"), [7, 7])

    def test_freed_memory_does_not_stay_pinned(self):
        job = run(2, "cache", "freed_memory_is_unpinned_with_no_further_call").passed()
        if "skip " in job.output:
            self.skipTest("io_uring is denied, so the stand-in pins nothing")

    def test_before_linux_5_19_page_faults_always_count(self):
        disguise = compiled("tests/network/older_userfaultfd.c", "-shared", "-fPIC")
        job = run(2, "cache", "one_buffer_is_sent_1000_times", LD_PRELOAD=disguise, **EVENTS_ONLY)
        self.assertEqual(len(job.passed().counts("# of the misses are due to page faults")), 2)

    def test_the_soft_limit_on_descriptors_does_not_turn_it_off(self):
        job = run(2, "descriptors", "the_cache_meets_the_soft_limit", **EVENTS_ONLY).passed()
        self.assertEqual(job.counts("# hits"), [9, 9])

    def test_without_userfaultfd_nothing_is_cached(self):
        job = run(2, "cache", prefix=denying("userfaultfd")).passed()
        self.assertEqual(job.counts("# hits.*userfaultfd is denied"), [0, 0])

    def test_an_old_kernel_gets_fork_protection_and_no_cache(self):
        job = run(2, "cache", "data_is_current_after_free", "data_is_current_after_munmap",
                  STANDIN_OLD_KERNEL=1).passed()
        self.assertEqual(job.counts("# hits"), [0, 0])
        self.assertGreater(min(job.counts("# misses")), 0)

    def assert_registered_once(self, **environment):
        test = "one_buffer_is_sent_1000_times"
        job = run(2, "cache", test, **EVENTS_ONLY, **environment).passed()
        self.assertEqual(job.counts("# misses,"), [1, 1])
        self.assertEqual(job.counts("# hits"), [999, 999])

        # The first transfer faults in some code, and that counts where Linux has guard regions.
        job = run(2, "cache", "the_queues_are_filled", test, **environment).passed()
        after_faults = sum(map(int, re.findall(r"(\d+) of the misses are due", job.output)))
        self.assertEqual(sum(job.counts("# misses,")) - after_faults, 2)
        self.assertGreater(min(job.counts("# hits")), 990)

    def test_a_buffer_is_registered_once(self):
        self.assert_registered_once()

    @unittest.skipUnless(ctypes.util.find_library("jemalloc"), "jemalloc is not installed")
    def test_another_allocator_changes_nothing(self):
        jemalloc = ctypes.util.find_library("jemalloc")
        self.assert_registered_once(LD_PRELOAD=jemalloc)
        eager_purge = "dirty_decay_ms:0,muzzy_decay_ms:0"
        test = "data_is_current_after_free"
        run(2, "cache", test, LD_PRELOAD=jemalloc, MALLOC_CONF=eager_purge, **EVENTS_ONLY).passed()

    def assert_evicted(self, test, least, **environment):
        job = run(2, "cache", test, **environment).passed()
        self.assertGreaterEqual(min(job.counts("misses, # evicted")), least)

    def test_the_cache_is_bounded(self):
        self.assert_evicted("distinct_buffers_are_evicted", 984, TERN_VERBS_CACHE_ENTRIES=16)
        self.assert_evicted("distinct_buffers_are_evicted", 984, TERN_VERBS_CACHE_BYTES="256K")

    def test_entries_that_share_an_address_are_evicted_in_order(self):
        test = "the_older_of_two_entries_at_one_address_is_evicted"
        job = run(2, "cache", test, TERN_VERBS_CACHE_ENTRIES=16, **EVENTS_ONLY).passed()
        self.assertEqual(sorted(job.counts("misses, # evicted")), [17, 18])

    @slow
    def test_a_hundred_thousand_buffers(self):
        test = "a_hundred_thousand_buffers_are_evicted"
        self.assert_evicted(test, 99984, TERN_VERBS_CACHE_ENTRIES=16)

    def test_256_megabytes_arrive_with_8_locked(self):
        test = "a_256_megabyte_message_arrives"
        job = run(2, "traffic", test, prefix=limit_locked_memory(8192), STANDIN_MEMLOCK=1)
        self.assertGreater(sum(job.passed().counts("# refused")), 0)

    @slow
    def test_256_megabytes_arrive_without_userfaultfd(self):
        test = "a_256_megabyte_message_arrives"
        job = run(2, "traffic", test, prefix=denying("userfaultfd")).passed()
        self.assertEqual(max(job.counts("moved # bytes")), 256 << 20)


class InjectedFailures(unittest.TestCase):
    CALLS = """get_device_list open_device query_device query_port query_pkey query_gid_table
        alloc_pd reg_mr create_comp_channel create_cq req_notify_cq poll_cq create_srq modify_srq
        post_srq_recv post_recv create_ah create_qp modify_qp post_send""".split()

    def assert_right_or_explained(self, call, percent, seed):
        job = all_pairs(
            2,
            TERN_TRANSPORTS="verbs,tcp",
            TERN_NETWORK_TIMEOUT=1,
            STANDIN_DEVICES=1 + seed % 2,
            STANDIN_FAIL=f"ibv_{call}",
            STANDIN_FAIL_PERCENT=percent,
            STANDIN_SEED=seed,
        )
        with self.subTest(call=call, percent=percent, seed=seed):
            self.assertNotRegex(job.output, "FAIL|broken rule")
            if job.status != 0:
                job.failed(r"tern: rank \d .*(cannot|no answer) .*standin_\d:1")

    def test_each_call_may_fail(self):
        for call in self.CALLS:
            self.assert_right_or_explained(call, 100, 0)
            self.assert_right_or_explained(call, 30, 1)

    def test_a_call_that_fails_in_a_running_job_is_named(self):
        # The first of each are those of the start: one queue pair, 256 inboxes, and so on.
        for call, after, action in [
            ("create_qp", 1, "create queue pair 1"),
            ("post_recv", 256, "listen for requests to connect"),
            ("post_srq_recv", 1, "refill the receive queue"),
            ("req_notify_cq", 2, "arm a completion queue"),
        ]:
            with self.subTest(call=call):
                job = mixed_sizes(STANDIN_FAIL=f"ibv_{call}", STANDIN_FAIL_AFTER=after)
                job.failed(f"cannot {action} on standin_0:1: Cannot allocate memory")

    def test_a_refused_send_is_named(self):
        failing = {"STANDIN_FAIL": "ibv_post_send", "STANDIN_FAIL_AFTER": 100}
        mixed_sizes(STANDIN_INLINE=0, **failing).failed("cannot post a request on standin_0:1")
        job = run(2, "traffic", "two_ranks_talk_until_the_link_dies", **failing)
        job.failed("cannot post a (packet|request) on standin_0:1")

    def test_a_datagram_that_cannot_be_posted_counts_as_lost(self):
        job = all_pairs(2, STANDIN_FAIL="ibv_post_send", TERN_NETWORK_TIMEOUT=1)
        job.failed("requests to connect go unanswered")

    def test_a_failed_transfer_is_explained(self):
        large_messages(STANDIN_FAIL="remote_key").failed("it refused access to memory")
        large_messages(STANDIN_FAIL="local_key").failed("no answer .*: local protection error")

    def test_a_broken_device_is_named(self):
        mixed_sizes(STANDIN_FAIL="device").failed("standin_0:1 reports: local catastrophic error")

    def test_an_event_that_cannot_be_read_is_read_later(self):
        run(8, "traffic", "all_flood_a_computing_rank", TERN_VERBS_RECEIVE_BUFFERS=64,
            STANDIN_FAIL="interruption", STANDIN_FAIL_PERCENT=80).passed()

    @slow
    def test_any_call_may_fail(self):
        for seed in range(100):
            self.assert_right_or_explained("!(poll_cq)", 1 + seed % 4, seed)

    def test_refused_registrations_cost_no_data(self):
        failing = {"STANDIN_FAIL": "ibv_reg_mr", "STANDIN_FAIL_PERCENT": 20, "STANDIN_SEED": 2}
        job = run(2, "cache", TERN_VERBS_CACHE_ENTRIES=0, **failing).passed()
        self.assertGreater(min(job.counts("# refused")), 0)
