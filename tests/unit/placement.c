/* Placement inside the CPU masks that containers and schedulers give. */
#include "core/job/placement.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    CORES = 8,
    CPUS = 2 * CORES
};

static bool place(unsigned mask, int ranks, unsigned *shares)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (int cpu = 0; cpu < CPUS; cpu++) {
        if (mask >> cpu & 1)
            CPU_SET(cpu, &allowed);
    }
    hwloc_topology_t topology;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(topology, "package:2 [numa] core:4 pu:2"), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    struct placement evenly = {.map_by = PLACEMENT_DEFAULT, .bind_to = PLACEMENT_DEFAULT};
    cpu_set_t cpus[CORES + 1];
    bool bound = placement_compute(topology, &allowed, &evenly, ranks, cpus);
    hwloc_topology_destroy(topology);
    for (int rank = 0; bound && rank < ranks; rank++) {
        shares[rank] = 0;
        for (int cpu = 0; cpu < CPUS; cpu++)
            shares[rank] |= CPU_ISSET(cpu, &cpus[rank]) ? 1U << cpu : 0;
    }
    return bound;
}

/* The first thread of each core that has any in the mask. */
static unsigned cores_of(unsigned mask)
{
    return (mask | mask >> 1) & 0x5555;
}

static void any_mask_is_split_into_whole_cores(UNUSED void **state)
{
    unsigned seed = 1;
    for (int round = 0; round < 1000; round++) {
        unsigned mask = 1 + (unsigned)rand_r(&seed) % 0xffff;
        if (round % 2)
            mask = 3 * cores_of(mask);
        int cores = __builtin_popcount(cores_of(mask));
        int ranks = 1 + rand_r(&seed) % cores;
        unsigned shares[CORES + 1] = {0};
        assert_true(place(mask, ranks, shares));
        unsigned taken = 0;
        for (int rank = 0; rank < ranks; rank++) {
            assert_int_not_equal(shares[rank], 0);
            assert_int_equal(cores_of(shares[rank]) & cores_of(taken), 0);
            taken |= shares[rank];
        }
        assert_int_equal(taken, mask);
        assert_false(place(mask, cores + 1, shares));
    }
}

static void a_core_with_one_allowed_thread_is_used(UNUSED void **state)
{
    unsigned shares[2] = {0};
    assert_true(place(0x0e, 2, shares));
    assert_int_equal(shares[0], 0x02);
    assert_int_equal(shares[1], 0x0c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_mask_is_split_into_whole_cores),
        cmocka_unit_test(a_core_with_one_allowed_thread_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
