/* Placement with hwloc, and the CPU limits of a container. */
#include "core/job/placement.h"

#include "core/base/memory.h"
#include "core/job/resources.h"

#include <hwloc/glibc-sched.h>
#include <limits.h>
#include <stdio.h>

hwloc_topology_t placement_load_topology(void)
{
    /* hwloc has no other way to leave its plugins unloaded. */
    static const char plugins[] = "HWLOC_PLUGINS_PATH";
    bool is_users = getenv(plugins);
    setenv(plugins, "", false);
    hwloc_topology_t topology;
    int failed = hwloc_topology_init(&topology);
    if (!is_users)
        unsetenv(plugins);
    if (failed)
        return NULL;
    /* It visits every CPU to learn little that Linux has not said. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(topology) == 0)
        return topology;
    hwloc_topology_destroy(topology);
    return NULL;
}

/* A machine that lacks a level has the next best: threads for cores, itself for the rest. */
static hwloc_obj_type_t present_type(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    if (hwloc_get_nbobjs_by_type(topology, type) > 0)
        return type;
    return type == HWLOC_OBJ_CORE ? HWLOC_OBJ_PU : HWLOC_OBJ_MACHINE;
}

/* Fills in one part of an object's CPUs for each of `count` ranks, in whole units. */
static void split(hwloc_topology_t topology, hwloc_obj_t object, hwloc_obj_type_t unit, int count,
                  hwloc_bitmap_t *parts)
{
    while (hwloc_obj_type_is_memory(object->type))
        object = object->parent;
    int depth = hwloc_get_type_depth(topology, unit);
    int units = hwloc_get_nbobjs_inside_cpuset_by_depth(topology, object->cpuset, depth);
    /* hwloc_distrib weighs by threads, so it gives a core to two ranks where cores differ. */
    if (units * (int)hwloc_bitmap_weight(hwloc_get_obj_by_depth(topology, depth, 0)->cpuset) !=
            hwloc_bitmap_weight(object->cpuset) &&
        count <= units) {
        for (int i = 0; i < count; i++)
            parts[i] = hwloc_bitmap_alloc();
        hwloc_obj_t next = NULL;
        for (int i = 0; i < units; i++) {
            next = hwloc_get_next_obj_inside_cpuset_by_depth(topology, object->cpuset, depth, next);
            hwloc_bitmap_t part = parts[(int64_t)i * count / units];
            hwloc_bitmap_or(part, part, next->cpuset);
        }
        return;
    }
    hwloc_distrib(topology, &object, 1, parts, (unsigned)count, depth, 0);
}

/* Gives each of `count` ranks the next `width` units of an object, which has enough of them. */
static void deal(hwloc_topology_t topology, hwloc_obj_t object, hwloc_obj_type_t unit, int count,
                 int width, hwloc_bitmap_t *parts)
{
    hwloc_obj_t next = NULL;
    for (int i = 0; i < count; i++) {
        parts[i] = hwloc_bitmap_alloc();
        for (int k = 0; k < width; k++) {
            next = hwloc_get_next_obj_inside_cpuset_by_type(topology, object->cpuset, unit, next);
            hwloc_bitmap_or(parts[i], parts[i], next->cpuset);
        }
    }
}

/* Widens or narrows a share to the object of this type that holds its first CPU. */
static void fit_to(hwloc_topology_t topology, hwloc_obj_type_t type, hwloc_bitmap_t share)
{
    hwloc_bitmap_singlify(share);
    hwloc_obj_t object = hwloc_get_next_obj_covering_cpuset_by_type(topology, share, type, NULL);
    hwloc_bitmap_copy(share, (object ? object : hwloc_get_root_obj(topology))->cpuset);
}

static bool restrict_to(hwloc_topology_t topology, const cpu_set_t *allowed)
{
    hwloc_bitmap_t set = hwloc_bitmap_dup(hwloc_get_root_obj(topology)->cpuset);
    if (allowed)
        hwloc_cpuset_from_glibc_sched_affinity(topology, set, allowed, sizeof *allowed);
    int failed = hwloc_topology_restrict(topology, set, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
    hwloc_bitmap_free(set);
    return !failed;
}

/* Of memory nodes that share processors, as with high-bandwidth memory, only the first counts. */
static hwloc_obj_t next_object(hwloc_topology_t topology, hwloc_obj_type_t type,
                               hwloc_obj_t previous)
{
    hwloc_obj_t next = previous;
    do
        next = hwloc_get_next_obj_by_type(topology, type, next);
    while (next && previous && hwloc_bitmap_intersects(next->cpuset, previous->cpuset));
    return next;
}

int placement_count_objects(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    int count = 0;
    for (hwloc_obj_t object = NULL; (object = next_object(topology, type, object));)
        count++;
    return count;
}

bool placement_compute(hwloc_topology_t topology, const cpu_set_t *allowed,
                       const struct placement *placement, int ranks, cpu_set_t *cpus)
{
    if (!restrict_to(topology, allowed))
        return false;
    bool by_thread = placement->map_by == HWLOC_OBJ_PU || placement->bind_to == HWLOC_OBJ_PU;
    hwloc_obj_type_t unit = by_thread ? HWLOC_OBJ_PU : present_type(topology, HWLOC_OBJ_CORE);
    int width = placement->cores_per_rank;
    if (placement->bind_to == PLACEMENT_DEFAULT && ranks > hwloc_get_nbobjs_by_type(topology, unit))
        return false;

    hwloc_obj_type_t level = HWLOC_OBJ_MACHINE;
    if (placement->map_by != PLACEMENT_DEFAULT && !(width && placement->map_by == unit))
        level = present_type(topology, placement->map_by);
    int objects = placement_count_objects(topology, level);
    int batch = (int)max64(placement->ranks_per_object, 1);
    int *members = memory_zeroed((size_t)ranks, sizeof *members);
    hwloc_bitmap_t *parts = memory_zeroed((size_t)ranks, sizeof(hwloc_bitmap_t));
    hwloc_obj_t object = NULL;
    bool fits = true;
    for (int index = 0; index < objects; index++) {
        int count = 0;
        for (int rank = 0; rank < ranks; rank++) {
            if (rank / batch % objects == index)
                members[count++] = rank;
        }
        object = next_object(topology, level, object);
        fits = !width || (int64_t)count * width <=
                             hwloc_get_nbobjs_inside_cpuset_by_type(topology, object->cpuset, unit);
        if (!fits)
            break;
        if (width)
            deal(topology, object, unit, count, width, parts);
        else if (count)
            split(topology, object, unit, count, parts);
        for (int i = 0; i < count; i++) {
            if (placement->bind_to != PLACEMENT_DEFAULT && !(width && placement->bind_to == unit))
                fit_to(topology, present_type(topology, placement->bind_to), parts[i]);
            hwloc_cpuset_to_glibc_sched_affinity(topology, parts[i], &cpus[members[i]],
                                                 sizeof *cpus);
            hwloc_bitmap_free(parts[i]);
        }
    }
    free(parts);
    free(members);
    return fits;
}

void placement_allowed(cpu_set_t *cpus)
{
    /* This fails on a machine with more CPUs than the set can name. */
    if (sched_getaffinity(0, sizeof *cpus, cpus) != 0)
        memset(cpus, 0xff, sizeof *cpus);
}

bool placement_is_crowded(int ranks, const cpu_set_t *cpus)
{
    return ranks > CPU_COUNT(cpus) || (ranks > 1 && ranks > resources_cpu_quota());
}
