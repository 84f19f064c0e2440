/* Cartesian grids, graphs and distributed graphs.
 * ranks: 1 4 6 */
#include "harness.h"

enum {
    MAX_RANKS = 64
};

static void dimensions_are_as_even_as_can_be(void)
{
    for (int nodes = 1; nodes <= 500; nodes++) {
        int best = nodes;
        for (int low = 1; low <= nodes; low++)
            for (int middle = low; low * middle * middle <= nodes; middle++)
                if (nodes % (low * middle) == 0 && nodes / (low * middle) - low < best)
                    best = nodes / (low * middle) - low;
        int dims[4] = {0, 2, 0, 0};
        MPI_Dims_create(2 * nodes, 4, dims);
        CHECK(dims[1] == 2 && dims[0] >= dims[2] && dims[2] >= dims[3]);
        CHECK_EQUAL(dims[0] * dims[2] * dims[3], nodes);
        CHECK_EQUAL(dims[0] - dims[3], best);
    }
    int tied[3] = {0};
    MPI_Dims_create(5040, 3, tied);
    CHECK(tied[0] == 21 && tied[1] == 16 && tied[2] == 15);
    int tied_at_both_ends[4] = {0};
    MPI_Dims_create(13 * 72, 4, tied_at_both_ends);
    CHECK(memcmp(tied_at_both_ends, (int[]){13, 6, 4, 3}, sizeof tied_at_both_ends) == 0);
}

static void a_grid_wraps_only_where_it_is_periodic(void)
{
    int dims[2] = {0};
    MPI_Dims_create(size, 2, dims);
    MPI_Comm original, grid, line;
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, (int[]){true, false}, false, &original);
    MPI_Comm_dup(original, &grid);
    MPI_Comm_free(&original);
    int place[2], source, destination, value;
    MPI_Cart_coords(grid, rank, 2, place);
    CHECK(place[0] == rank / dims[1] && place[1] == rank % dims[1]);
    MPI_Cart_rank(grid, (int[]){place[0] - 3 * dims[0], place[1]}, &value);
    CHECK_EQUAL(value, rank);
    MPI_Cart_shift(grid, 0, 1, &source, &destination);
    CHECK(source == (rank + size - dims[1]) % size && destination == (rank + dims[1]) % size);
    MPI_Cart_shift(grid, 1, 1, &source, &destination);
    CHECK_EQUAL(source, place[1] > 0 ? rank - 1 : MPI_PROC_NULL);
    CHECK_EQUAL(destination, place[1] + 1 < dims[1] ? rank + 1 : MPI_PROC_NULL);

    MPI_Cart_sub(grid, (int[]){true, false}, &line);
    int length, periodic;
    MPI_Cart_get(line, 1, &length, &periodic, &value);
    CHECK(length == dims[0] && periodic && value == place[0]);
    MPI_Comm_free(&line);
    MPI_Comm_free(&grid);
}

static void a_small_graph_leaves_the_last_rank_out(void)
{
    int nodes = size - 1, index[MAX_RANKS] = {0}, edges[MAX_RANKS] = {0};
    for (int i = 0; i < nodes; i++) {
        index[i] = i + 1;
        edges[i] = nodes - 1 - i;
    }
    MPI_Comm graph;
    MPI_Graph_create(MPI_COMM_WORLD, nodes, index, edges, false, &graph);
    CHECK_EQUAL(graph == MPI_COMM_NULL, rank == nodes);
    if (graph == MPI_COMM_NULL)
        return;
    int kind, count, neighbor;
    MPI_Topo_test(graph, &kind);
    MPI_Graph_neighbors_count(graph, rank, &count);
    MPI_Graph_neighbors(graph, rank, 1, &neighbor);
    CHECK(kind == MPI_GRAPH && count == 1 && neighbor == nodes - 1 - rank);
    MPI_Comm_free(&graph);
}

static void edges_reach_their_ends_whoever_declares_them(void)
{
    int from = (rank + 2) % size, to = (rank + 3) % size, weight = 10 + from;
    MPI_Comm graph;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &from, (int[]){1}, &to, &weight, MPI_INFO_NULL, false,
                          &graph);
    int sources, destinations, weighted, in_weight, out_weight;
    MPI_Dist_graph_neighbors_count(graph, &sources, &destinations, &weighted);
    CHECK(sources == 1 && destinations == 1 && weighted);
    MPI_Dist_graph_neighbors(graph, 1, &from, &in_weight, 1, &to, &out_weight);
    CHECK(from == (rank + size - 1) % size && to == (rank + 1) % size);
    CHECK(in_weight == 10 + from && out_weight == 10 + rank);
    MPI_Comm_free(&graph);
}

static void bad_arguments_give_their_classes(void)
{
    expect_errors();
    MPI_Comm comm;
    int value = 3;
    CHECK_ERROR(MPI_Dims_create(8, 1, &value), MPI_ERR_DIMS);
    CHECK_EQUAL(value, 3);
    CHECK_ERROR(MPI_Cartdim_get(MPI_COMM_WORLD, &value), MPI_ERR_TOPOLOGY);
    CHECK_ERROR(MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){size + 1}, (int[]){0}, false, &comm),
                MPI_ERR_ARG);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, (int[]){false}, false, &comm);
    CHECK_ERROR(MPI_Cart_rank(comm, &size, &value), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Cart_coords(comm, size, 1, &value), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Graph_neighbors_count(comm, 0, &value), MPI_ERR_TOPOLOGY);
    MPI_Comm_free(&comm);
}

static void a_graph_gives_back_its_arrays_and_maps_ranks(void)
{
    MPI_Comm graph;
    int nodes;
    int edges;
    int end;
    int targets[2] = {-1, -1};
    int mapped;
    MPI_Graph_map(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0, 0}, &mapped);
    CHECK_EQUAL(mapped, rank == 0 ? 0 : MPI_UNDEFINED);
    MPI_Cart_map(MPI_COMM_WORLD, 1, (int[]){1}, (int[]){0}, &mapped);
    CHECK_EQUAL(mapped, rank == 0 ? 0 : MPI_UNDEFINED);
    MPI_Graph_create(MPI_COMM_SELF, 1, (int[]){2}, (int[]){0, 0}, false, &graph);
    MPI_Graphdims_get(graph, &nodes, &edges);
    MPI_Graph_get(graph, 1, 2, &end, targets);
    CHECK(nodes == 1 && edges == 2 && end == 2 && targets[0] == 0 && targets[1] == 0);
    MPI_Comm_set_errhandler(graph, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Graph_neighbors_count(graph, 1, &edges), MPI_ERR_RANK);
    CHECK_CAUSE(MPI_Graph_neighbors(graph, 0, 2, NULL), MPI_ERR_ARG, "null pointer");
    MPI_Comm_free(&graph);
}

static void adjacent_lists_keep_their_order_and_weights(void)
{
    MPI_Comm ring;
    int next = (rank + 1) % size;
    int previous = (rank + size - 1) % size;
    int in[2];
    int out[2];
    int in_weights[2];
    int out_weights[2];
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, (int[]){previous, rank}, (int[]){3, 4}, 2,
                                   (int[]){rank, next}, (int[]){4, 3}, MPI_INFO_NULL, false, &ring);
    MPI_Dist_graph_neighbors(ring, 2, in, in_weights, 2, out, out_weights);
    CHECK(in[0] == previous && in[1] == rank && in_weights[0] == 3 && in_weights[1] == 4);
    CHECK(out[0] == rank && out[1] == next && out_weights[0] == 4 && out_weights[1] == 3);
    MPI_Comm_free(&ring);
}

static int make_loop(const int *source, const int *in_weight, const int *out_weight)
{
    return MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, source, in_weight, 1, (int[]){0},
                                          out_weight, MPI_INFO_NULL, false, &(MPI_Comm){0});
}

static void impossible_graphs_are_refused(void)
{
    expect_errors();
    const int zero = 0;
    const int one = 1;
    const int negative = -7;
    int mapped;
    CHECK_ERROR(make_loop(NULL, &one, &one), MPI_ERR_ARG);
    CHECK_ERROR(make_loop(&one, &one, &one), MPI_ERR_RANK);
    CHECK_ERROR(make_loop(&zero, &negative, &one), MPI_ERR_ARG);
    CHECK_ERROR(make_loop(&zero, MPI_WEIGHTS_EMPTY, &one), MPI_ERR_ARG);
    CHECK_ERROR(make_loop(&zero, MPI_UNWEIGHTED, &one), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Graph_map(MPI_COMM_SELF, 2, (int[]){0, 0}, &zero, &mapped), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Graph_map(MPI_COMM_SELF, 1, &negative, &zero, &mapped), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Graph_map(MPI_COMM_SELF, 1, &one, &one, &mapped), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Cart_map(MPI_COMM_SELF, 1, &negative, &zero, &mapped), MPI_ERR_DIMS);
    CHECK_CAUSE(MPI_Cart_map(MPI_COMM_SELF, -1, &one, &zero, &mapped), MPI_ERR_DIMS, "ndims");
    CHECK_CAUSE(MPI_Graph_map(MPI_COMM_SELF, 1, &one, NULL, &mapped), MPI_ERR_ARG, "edges is");
    CHECK_CAUSE(MPI_Dist_graph_create(MPI_COMM_SELF, 1, &zero, &negative, &zero, &one,
                                      MPI_INFO_NULL, false, &(MPI_Comm){0}),
                MPI_ERR_ARG, "degrees[0]");
    CHECK_ERROR(MPI_Dims_create(6, 2, (int[]){1, 3}), MPI_ERR_DIMS);
    CHECK_ERROR(MPI_Dims_create(0, 1, (int[]){0}), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Dims_create(1, -1, (int[]){0}), MPI_ERR_DIMS);
}

static void a_grid_checks_directions_and_room(void)
{
    MPI_Comm grid;
    int numbers[2];
    MPI_Cart_create(MPI_COMM_SELF, 2, (int[]){1, 1}, (int[]){0, 1}, false, &grid);
    MPI_Comm_set_errhandler(grid, MPI_ERRORS_RETURN);
    MPI_Cartdim_get(grid, numbers);
    CHECK_EQUAL(numbers[0], 2);
    CHECK_ERROR(MPI_Cart_shift(grid, 2, 1, numbers, numbers + 1), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Cart_coords(grid, 0, 1, numbers), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Cart_coords(grid, 0, 2, NULL), MPI_ERR_ARG);
    MPI_Comm_free(&grid);
}

RUN_TESTS(TEST(dimensions_are_as_even_as_can_be), TEST(a_grid_wraps_only_where_it_is_periodic),
          TEST(a_small_graph_leaves_the_last_rank_out),
          TEST(edges_reach_their_ends_whoever_declares_them),
          TEST(bad_arguments_give_their_classes),
          TEST(a_graph_gives_back_its_arrays_and_maps_ranks),
          TEST(adjacent_lists_keep_their_order_and_weights), TEST(impossible_graphs_are_refused),
          TEST(a_grid_checks_directions_and_room))
