/* Virtual topologies. Ranks are never reordered. */
#pragma once

#include "collectives/collectives.h"
#include "core/objects/info.h"

/* Immutable, and shared among duplicates of a communicator. */
struct topology {
    struct neighborhood neighborhood;
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */

    int dimension_count;
    int *dimensions;
    int *periods;

    int node_count;
    int *ends; /* of each node's edges */
    int *edges;

    int *source_weights; /* NULL if the graph has no weights */
    int *destination_weights;
};

/* Gives a communicator a topology with room for this process's neighbours. */
struct topology *topology_attach(struct comm *comm, int kind, int sources, int destinations);

/* MPI_ERR_TOPOLOGY unless the communicator has a topology of this kind. */
int topology_find(const struct comm *comm, int kind, const struct topology **topology);

/* Copies as many values as there are, or as there is room for. */
int topology_return(const int *values, int count, int *array, int room);

int topology_test(struct comm *comm, int *kind);

int dims_create(int nodes, int count, int *dimensions);

int cart_create(struct comm *comm, int count, const int *dimensions, const int *periods,
                int reorder, struct comm **grid);
int cart_map(struct comm *comm, int count, const int *dimensions, const int *periods, int *rank);
int cart_sub(struct comm *comm, const int *remain, struct comm **part);
int cart_dimension_count(struct comm *comm, int *count);
int cart_get(struct comm *comm, int room, int *dimensions, int *periods, int *coordinates);
int cart_coords(struct comm *comm, int rank, int room, int *coordinates);
int cart_rank(struct comm *comm, const int *coordinates, int *rank);
int cart_shift(struct comm *comm, int direction, int distance, int *source, int *destination);

int graph_create(struct comm *comm, int nodes, const int *ends, const int *edges, int reorder,
                 struct comm **graph);
int graph_map(struct comm *comm, int nodes, const int *ends, const int *edges, int *rank);
int graph_get_sizes(struct comm *comm, int *nodes, int *edges);
int graph_get(struct comm *comm, int room_for_ends, int room_for_edges, int *ends, int *edges);
int graph_neighbors_count(struct comm *comm, int rank, int *count);
int graph_neighbors(struct comm *comm, int rank, int room, int *neighbors);

int dist_graph_create_adjacent(struct comm *comm, int indegree, const int *sources,
                               const int *source_weights, int outdegree, const int *destinations,
                               const int *destination_weights, struct info *hints, int reorder,
                               struct comm **graph);
int dist_graph_create(struct comm *comm, int count, const int *sources, const int *degrees,
                      const int *destinations, const int *weights, struct info *hints, int reorder,
                      struct comm **graph);
int dist_graph_neighbors_count(struct comm *comm, int *indegree, int *outdegree, int *weighted);
int dist_graph_neighbors(struct comm *comm, int room_in, int *sources, int *source_weights,
                         int room_out, int *destinations, int *destination_weights);
