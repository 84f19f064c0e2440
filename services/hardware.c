/* Splits communicators by the hardware that their processes share. */
#include "collectives/collectives.h"
#include "core/job/placement.h"
#include "services/channel.h"
#include "services/construction.h"
#include "services/groups.h"
#include "services/sessions.h"

#include <string.h>

#define PROVIDER "hwloc://"

enum {
    CPU_BITS = 16,
    LEFT_OUT = -1
};

/* From the largest to the smallest. */
static const hwloc_obj_type_t levels[] = {
    HWLOC_OBJ_MACHINE, HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE,
    HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L1CACHE, HWLOC_OBJ_CORE,     HWLOC_OBJ_PU,
};

/* The first CPU of the object of this type that holds all of this process's CPUs, or -1. */
static int enclosing_object(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    int first = -1;
    hwloc_bitmap_t own = hwloc_bitmap_alloc();
    if (topology && own && hwloc_get_cpubind(topology, own, HWLOC_CPUBIND_PROCESS) == 0) {
        hwloc_obj_t object = NULL;
        while (first < 0 && (object = hwloc_get_next_obj_by_type(topology, type, object)))
            if (object->cpuset && hwloc_bitmap_isincluded(own, object->cpuset))
                first = hwloc_bitmap_first(object->complete_cpuset);
    }
    hwloc_bitmap_free(own);
    return type == HWLOC_OBJ_MACHINE ? 0 : first;
}

static void unload(hwloc_topology_t topology)
{
    if (topology)
        hwloc_topology_destroy(topology);
}

/* Each job numbers its nodes in its own way, so between jobs only host names compare. */
static int64_t node_color(const struct comm *comm)
{
    if (group_is_of_this_job(comm->group) && group_is_of_this_job(comm->remote))
        return job_node_of(job.rank);
    return (int64_t)(hash_text(job.host) >> (CPU_BITS + 1));
}

static int64_t object_color(const struct comm *comm, hwloc_topology_t topology,
                            hwloc_obj_type_t type)
{
    int cpu = enclosing_object(topology, type);
    return cpu < 0 ? LEFT_OUT : node_color(comm) << CPU_BITS | cpu;
}

static int64_t resource_color(const struct comm *comm, const char *resource)
{
    if (!resource)
        return LEFT_OUT;
    if (strcmp(resource, "mpi_shared_memory") == 0)
        return node_color(comm);
    if (strncmp(resource, PROVIDER, strlen(PROVIDER)) == 0)
        resource += strlen(PROVIDER);
    hwloc_obj_type_t type;
    if (hwloc_type_sscanf(resource, &type, NULL, 0) != 0)
        return LEFT_OUT;
    hwloc_topology_t topology = placement_load_topology();
    int64_t color = object_color(comm, topology, type);
    unload(topology);
    return color;
}

static void name_level(hwloc_obj_type_t type, char name[static 32])
{
    snprintf(name, 32, PROVIDER "%s", hwloc_obj_type_string(type));
}

/* Keeps the split only if some part is smaller than the whole. */
static int try_level(struct comm *comm, int64_t color, int key, struct comm **part, int *divides)
{
    TRY(comm_split_wide(comm, color, key, part));
    *divides = *part && (*part)->size < comm->size;
    int error =
        coll_allreduce(MPI_IN_PLACE, divides, 1, datatype_int, op_of(MPI_LOR), comm, COLL_BLOCKING);
    if (*part && (error || !*divides))
        comm_free(part);
    return error;
}

static int split_unguided(struct comm *comm, int key, struct info *hints, struct comm **part)
{
    if (comm_is_inter(comm))
        return error_raise(MPI_ERR_COMM, "an unguided split needs an intracommunicator");
    struct comm *willing; /* processes that pass MPI_UNDEFINED take part in this split alone */
    TRY(comm_split_wide(comm, 0, 0, &willing));
    hwloc_topology_t topology = placement_load_topology();
    int error = MPI_SUCCESS;
    int divides = false;
    char name[32];
    for (size_t i = 0; i < ARRAY_LENGTH(levels) && !error && !divides; i++) {
        error = try_level(willing, object_color(comm, topology, levels[i]), key, part, &divides);
        name_level(levels[i], name);
    }
    unload(topology);
    comm_free(&willing);
    if (*part)
        comm_put_hint(*part, "mpi_hw_resource_type", name);
    if (*part && hints && !hints->object.predefined)
        info_put(hints, "mpi_hw_resource_type", name);
    return error;
}

static int64_t process_set_color(const struct comm *comm, const char *name)
{
    struct group *members = comm->group->session ? process_set_group(name) : NULL;
    if (!members)
        return LEFT_OUT;
    uint64_t first = job.id + group_peer_index(members, 0);
    object_release(&members->object);
    return (int64_t)(first & INT64_MAX);
}

int comm_split_type(struct comm *comm, int split_type, int key, struct info *hints,
                    struct comm **part)
{
    const char *resource = info_lookup(hints, "mpi_hw_resource_type");
    const char *process_set = info_lookup(hints, "mpi_pset_name");
    if (split_type == MPI_COMM_TYPE_HW_UNGUIDED) {
        TRY(split_unguided(comm, key, hints, part));
    } else if (split_type == MPI_COMM_TYPE_SHARED) {
        TRY(comm_split_wide(comm, node_color(comm), key, part));
    } else if (split_type == MPI_COMM_TYPE_RESOURCE_GUIDED && process_set) {
        TRY(comm_split_wide(comm, process_set_color(comm, process_set), key, part));
    } else if (split_type == MPI_COMM_TYPE_HW_GUIDED ||
               split_type == MPI_COMM_TYPE_RESOURCE_GUIDED) {
        TRY(comm_split_wide(comm, resource_color(comm, resource), key, part));
        if (*part)
            comm_put_hint(*part, "mpi_hw_resource_type", resource);
    } else if (split_type == MPI_UNDEFINED) {
        TRY(comm_split_wide(comm, LEFT_OUT, key, part));
    } else {
        return error_raise(MPI_ERR_ARG, "split_type (%d) is not a kind of split", split_type);
    }
    return *part ? comm_set_info(*part, hints) : MPI_SUCCESS;
}

int hardware_resource_info(struct info **info)
{
    *info = info_new();
    hwloc_topology_t topology = placement_load_topology();
    for (size_t i = 0; topology && i < ARRAY_LENGTH(levels); i++) {
        char name[32];
        name_level(levels[i], name);
        if (hwloc_get_nbobjs_by_type(topology, levels[i]) > 0)
            info_put(*info, name, enclosing_object(topology, levels[i]) >= 0 ? "true" : "false");
    }
    unload(topology);
    return MPI_SUCCESS;
}
