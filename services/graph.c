/* Graphs of which every process knows the whole. */
#include "core/base/memory.h"
#include "services/construction.h"
#include "services/topology.h"

/* Where a node's edges start, which for one past the last node is their number. */
static int first_edge(const int *ends, int node)
{
    return node > 0 ? ends[node - 1] : 0;
}

static int check_graph(const struct comm *comm, int nodes, const int *ends, const int *edges)
{
    if (nodes > comm->size)
        return error_raise(MPI_ERR_ARG, "the graph has %d nodes, the communicator %d processes",
                           nodes, comm->size);
    for (int node = 0; node < nodes; node++)
        if (ends[node] < first_edge(ends, node))
            return error_raise(MPI_ERR_ARG, "index[%d] is %d; index must not decrease", node,
                               ends[node]);
    if (first_edge(ends, nodes) > 0 && !edges)
        return error_raise(MPI_ERR_ARG, "edges is a null pointer");
    for (int i = 0; i < first_edge(ends, nodes); i++)
        if (edges[i] < 0 || edges[i] >= nodes)
            return error_raise(MPI_ERR_ARG, "edges[%d] is %d, but the graph has %d nodes", i,
                               edges[i], nodes);
    return MPI_SUCCESS;
}

int graph_create(struct comm *comm, int nodes, const int *ends, const int *edges,
                 UNUSED int reorder, struct comm **graph)
{
    TRY(check_graph(comm, nodes, ends, edges));
    TRY(comm_of_first_ranks(comm, nodes, graph));
    if (!*graph)
        return MPI_SUCCESS;
    int first = first_edge(ends, comm->rank);
    int degree = ends[comm->rank] - first;
    struct topology *topology = topology_attach(*graph, MPI_GRAPH, degree, degree);
    topology->node_count = nodes;
    topology->ends = memory_duplicate(ends, nodes * sizeof(int));
    topology->edges = memory_duplicate(edges, first_edge(ends, nodes) * sizeof(int));
    memory_copy(topology->neighborhood.sources, topology->edges + first, degree * sizeof(int));
    memory_copy(topology->neighborhood.destinations, topology->edges + first, degree * sizeof(int));
    return MPI_SUCCESS;
}

int graph_map(struct comm *comm, int nodes, const int *ends, const int *edges, int *rank)
{
    TRY(check_graph(comm, nodes, ends, edges));
    *rank = comm->rank < nodes ? comm->rank : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int graph_get_sizes(struct comm *comm, int *nodes, int *edges)
{
    const struct topology *graph;
    TRY(topology_find(comm, MPI_GRAPH, &graph));
    *nodes = graph->node_count;
    *edges = first_edge(graph->ends, graph->node_count);
    return MPI_SUCCESS;
}

int graph_get(struct comm *comm, int room_for_ends, int room_for_edges, int *ends, int *edges)
{
    const struct topology *graph;
    TRY(topology_find(comm, MPI_GRAPH, &graph));
    TRY(topology_return(graph->ends, graph->node_count, ends, room_for_ends));
    return topology_return(graph->edges, first_edge(graph->ends, graph->node_count), edges,
                           room_for_edges);
}

int graph_neighbors_count(struct comm *comm, int rank, int *count)
{
    const struct topology *graph;
    TRY(topology_find(comm, MPI_GRAPH, &graph));
    if (rank < 0 || rank >= graph->node_count)
        return error_raise(MPI_ERR_RANK, "rank is %d, but the graph has %d nodes", rank,
                           graph->node_count);
    *count = graph->ends[rank] - first_edge(graph->ends, rank);
    return MPI_SUCCESS;
}

int graph_neighbors(struct comm *comm, int rank, int room, int *neighbors)
{
    int count;
    TRY(graph_neighbors_count(comm, rank, &count));
    const struct topology *graph = (const struct topology *)comm->topology;
    return topology_return(graph->edges + first_edge(graph->ends, rank), count, neighbors, room);
}
