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

static const struct placement evenly = {.map_by = PLACEMENT_DEFAULT, .bind_to = PLACEMENT_DEFAULT};

static bool place(const struct placement *placement, unsigned mask, int ranks, unsigned *shares)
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
    cpu_set_t cpus[CORES + 1];
    bool bound = placement_compute(topology, &allowed, placement, ranks, cpus);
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
        assert_true(place(&evenly, mask, ranks, shares));
        unsigned taken = 0;
        for (int rank = 0; rank < ranks; rank++) {
            assert_int_not_equal(shares[rank], 0);
            assert_int_equal(cores_of(shares[rank]) & cores_of(taken), 0);
            taken |= shares[rank];
        }
        assert_int_equal(taken, mask);
        assert_false(place(&evenly, mask, cores + 1, shares));
    }
}

static void any_options_stay_inside_any_mask(UNUSED void **state)
{
    const hwloc_obj_type_t types[] = {PLACEMENT_DEFAULT, HWLOC_OBJ_PU, HWLOC_OBJ_CORE,
                                      HWLOC_OBJ_NUMANODE, HWLOC_OBJ_PACKAGE};
    unsigned seed = 1;
    int bound = 0;
    for (int round = 0; round < 1000; round++) {
        unsigned mask = 1 + (unsigned)rand_r(&seed) % 0xffff;
        struct placement placement;
        placement.map_by = types[rand_r(&seed) % ARRAY_LENGTH(types)];
        placement.bind_to = types[rand_r(&seed) % ARRAY_LENGTH(types)];
        placement.ranks_per_object = rand_r(&seed) % 3;
        placement.cores_per_rank = rand_r(&seed) % 3;
        int ranks = 1 + rand_r(&seed) % CORES;
        unsigned shares[CORES] = {0};
        if (!place(&placement, mask, ranks, shares))
            continue;
        bound++;
        for (int rank = 0; rank < ranks; rank++) {
            assert_int_not_equal(shares[rank], 0);
            assert_int_equal(shares[rank] & ~mask, 0);
        }
    }
    assert_in_range(bound, 500, 1000);
}

static void a_core_with_one_allowed_thread_is_used(UNUSED void **state)
{
    unsigned shares[2] = {0};
    assert_true(place(&evenly, 0x0e, 2, shares));
    assert_int_equal(shares[0], 0x02);
    assert_int_equal(shares[1], 0x0c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_mask_is_split_into_whole_cores),
        cmocka_unit_test(any_options_stay_inside_any_mask),
        cmocka_unit_test(a_core_with_one_allowed_thread_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
