/* What all kinds of topology share. */
#include "services/topology.h"

#include "core/base/memory.h"

static void destroy_topology(struct object *object)
{
    struct topology *topology = (struct topology *)object;
    free(topology->neighborhood.sources);
    free(topology->neighborhood.destinations);
    free(topology->dimensions);
    free(topology->periods);
    free(topology->ends);
    free(topology->edges);
    free(topology->source_weights);
    free(topology->destination_weights);
    free(topology);
}

struct topology *topology_attach(struct comm *comm, int kind, int sources, int destinations)
{
    struct topology *topology = memory_zeroed(1, sizeof *topology);
    topology->kind = kind;
    topology->neighborhood = (struct neighborhood){
        .source_count = sources,
        .destination_count = destinations,
        .sources = memory_zeroed(sources, sizeof(int)),
        .destinations = memory_zeroed(destinations, sizeof(int)),
        .cartesian = kind == MPI_CART,
    };
    comm->topology = &topology->neighborhood.object;
    object_create_hidden(comm->topology, OBJECT_COMM, destroy_topology);
    return topology;
}

int topology_find(const struct comm *comm, int kind, const struct topology **topology)
{
    *topology = (const struct topology *)comm->topology;
    if (*topology && (*topology)->kind == kind)
        return MPI_SUCCESS;
    const char *name = kind == MPI_GRAPH ? "graph" : "distributed graph";
    return error_raise(MPI_ERR_TOPOLOGY, "the communicator has no %s topology",
                       kind == MPI_CART ? "Cartesian" : name);
}

int topology_return(const int *values, int count, int *array, int room)
{
    int64_t returned = min64(count, room);
    if (returned > 0 && !array)
        return error_raise(MPI_ERR_ARG, "an array for the results is a null pointer");
    memory_copy(array, values, returned * sizeof(int));
    return MPI_SUCCESS;
}

int topology_test(struct comm *comm, int *kind)
{
    *kind = comm->topology ? ((const struct topology *)comm->topology)->kind : MPI_UNDEFINED;
    return MPI_SUCCESS;
}
