/* Shares a node's processors among its ranks. Used by mpiexec, and by the library under launchers
 * that bind nothing. */
#pragma once

#include "core/base/compiler.h"

#include <hwloc.h>
#include <sched.h>

/* In place of an hwloc type: nothing was asked for. */
#define PLACEMENT_DEFAULT ((hwloc_obj_type_t)HWLOC_OBJ_TYPE_MAX)

struct placement {
    hwloc_obj_type_t map_by;  /* ranks are dealt to these in turn; by default, spread evenly */
    hwloc_obj_type_t bind_to; /* a rank gets one of these; by default, its whole share */
    int ranks_per_object;     /* dealt to each map_by object at a time; 0 means 1 */
    int cores_per_rank;       /* 0 means an even share */
};

/* Loads processors and memory nodes alone: plugins are slow, and one of them probes X displays.
 * Returns NULL on failure. */
hwloc_topology_t placement_load_topology(void);

/* The objects of a type to which ranks can be dealt. */
int placement_count_objects(hwloc_topology_t topology, hwloc_obj_type_t type);

/* Fills in cpus[0..ranks) from the allowed CPUs, or from all if that is NULL. Returns false if the
 * ranks are to stay unbound. Cuts the topology down to what is allowed. */
bool placement_compute(hwloc_topology_t topology, const cpu_set_t *allowed,
                       const struct placement *placement, int ranks, cpu_set_t *cpus);

/* The CPUs that the calling thread may use. */
void placement_allowed(cpu_set_t *cpus);

/* Whether this many ranks outnumber these CPUs, or the CPU quota of this process's cgroup. */
bool placement_is_crowded(int ranks, const cpu_set_t *cpus);
