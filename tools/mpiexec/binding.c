/* Applies the plan's placement to one host. */
#include "tools/mpiexec/binding.h"

#include "core/base/memory.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/proxy.h"

#include <stdio.h>

static cpu_set_t *shares; /* NULL: unbound */

/* Reading the topology is the slowest step of a launch, so it is left out where it cannot matter.
 */
static bool needs_topology(int ranks, const cpu_set_t *allowed)
{
    const struct placement *asked = &plan.placement;
    if (asked->bind_to != PLACEMENT_DEFAULT || asked->map_by != PLACEMENT_DEFAULT ||
        asked->cores_per_rank || plan.reports_bindings)
        return true;
    return ranks > 1 && ranks <= CPU_COUNT(allowed);
}

static void share_out(int host, int ranks, const cpu_set_t *allowed)
{
    hwloc_topology_t topology = placement_load_topology();
    if (!topology) {
        message_report(proxy_send, 0, "hwloc cannot read the topology of %s; ranks stay unbound",
                       plan.hosts[host].name);
        return;
    }
    /* The CPUs of a synthetic machine (HWLOC_SYNTHETIC) have nothing to do with our own. */
    if (!hwloc_topology_is_thissystem(topology))
        allowed = NULL;
    shares = memory_zeroed((size_t)ranks, sizeof *shares);
    if (!placement_compute(topology, allowed, &plan.placement, ranks, shares)) {
        free(shares);
        shares = NULL;
        if (plan.placement.cores_per_rank)
            message_report(proxy_send, 0,
                           "%d cores for each rank do not fit on %s; ranks stay unbound",
                           plan.placement.cores_per_rank, plan.hosts[host].name);
    }
    hwloc_topology_destroy(topology);
}

bool binding_compute(int host, int local_size)
{
    /* Pretend hosts share one machine. */
    int ranks = plan.launcher == LAUNCHER_LOCAL ? plan.size : local_size;
    cpu_set_t used;
    placement_allowed(&used);
    if (plan.binds && needs_topology(ranks, &used))
        share_out(host, ranks, &used);
    if (shares)
        CPU_ZERO(&used);
    for (int i = 0; shares && i < ranks; i++)
        CPU_OR(&used, &used, &shares[i]);
    return placement_is_crowded(ranks + plan.other_ranks, &used);
}

static void report(int rank, const cpu_set_t *cpus)
{
    char list[1024] = "";
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    for (unsigned cpu = 0; cpus && cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, cpus))
            hwloc_bitmap_set(set, cpu);
    }
    hwloc_bitmap_list_snprintf(list, sizeof list, set);
    hwloc_bitmap_free(set);
    message_report(proxy_send, 0, "rank %d (%s) is %s%s", rank, plan.hosts[plan.host_of[rank]].name,
                   cpus ? "bound to CPUs " : "not bound", list);
}

const cpu_set_t *binding_of(int rank, int local_rank)
{
    const cpu_set_t *cpus = NULL;
    if (shares)
        cpus = &shares[plan.launcher == LAUNCHER_LOCAL ? rank : local_rank];
    if (plan.reports_bindings)
        report(rank, cpus);
    return cpus;
}
