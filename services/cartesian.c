/* Grids of processes, in row-major order. */
#include "core/base/memory.h"
#include "services/construction.h"
#include "services/topology.h"

/* How far apart the ranks of neighbours in one dimension are. */
static int step_of(const struct topology *grid, int dimension)
{
    int step = 1;
    for (int i = dimension + 1; i < grid->dimension_count; i++)
        step *= grid->dimensions[i];
    return step;
}

static int coordinate_of(const struct topology *grid, int rank, int dimension)
{
    return rank / step_of(grid, dimension) % grid->dimensions[dimension];
}

/* -1 if the coordinate lies off an edge of the grid. */
static int wrap(const struct topology *grid, int dimension, int64_t coordinate)
{
    int size = grid->dimensions[dimension];
    if (grid->periods[dimension])
        return (int)((coordinate % size + size) % size);
    return coordinate >= 0 && coordinate < size ? (int)coordinate : -1;
}

static int shifted(const struct topology *grid, int rank, int dimension, int64_t distance)
{
    int from = coordinate_of(grid, rank, dimension);
    int to = wrap(grid, dimension, from + distance);
    return to < 0 ? MPI_PROC_NULL : rank + (to - from) * step_of(grid, dimension);
}

/* Takes the dimensions for which `keep` is true, or all if it is NULL. */
static void attach_grid(struct comm *comm, int count, const int *dimensions, const int *periods,
                        const int *keep)
{
    int kept = 0;
    for (int i = 0; i < count; i++)
        kept += !keep || keep[i];
    struct topology *grid = topology_attach(comm, MPI_CART, 2 * kept, 2 * kept);
    grid->dimensions = memory_zeroed(kept, sizeof(int));
    grid->periods = memory_zeroed(kept, sizeof(int));
    for (int i = 0; i < count; i++) {
        if (keep && !keep[i])
            continue;
        grid->dimensions[grid->dimension_count] = dimensions[i];
        grid->periods[grid->dimension_count++] = periods[i] != 0;
    }
    for (int i = 0; i < 2 * kept; i++) {
        int neighbor = shifted(grid, comm->rank, i / 2, i % 2 ? 1 : -1);
        grid->neighborhood.sources[i] = neighbor;
        grid->neighborhood.destinations[i] = neighbor;
    }
}

static int measure_grid(const struct comm *comm, int count, const int *dimensions, int *size)
{
    if (count < 0)
        return error_raise(MPI_ERR_DIMS, "ndims is negative (%d)", count);
    int64_t product = 1;
    for (int i = 0; i < count; i++) {
        if (dimensions[i] < 0)
            return error_raise(MPI_ERR_DIMS, "dims[%d] is negative (%d)", i, dimensions[i]);
        product = min64(product * dimensions[i], (int64_t)comm->size + 1);
    }
    if (product > comm->size)
        return error_raise(MPI_ERR_ARG, "the grid is larger than the communicator's %d processes",
                           comm->size);
    *size = (int)product;
    return MPI_SUCCESS;
}

int cart_create(struct comm *comm, int count, const int *dimensions, const int *periods,
                UNUSED int reorder, struct comm **grid)
{
    int size;
    TRY(measure_grid(comm, count, dimensions, &size));
    TRY(comm_of_first_ranks(comm, size, grid));
    if (*grid)
        attach_grid(*grid, count, dimensions, periods, NULL);
    return MPI_SUCCESS;
}

int cart_map(struct comm *comm, int count, const int *dimensions, UNUSED const int *periods,
             int *rank)
{
    int size;
    TRY(measure_grid(comm, count, dimensions, &size));
    *rank = comm->rank < size ? comm->rank : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

/* Also checks an array of the caller's that needs one entry for each dimension. */
static int find_grid(const struct comm *comm, const int *array, const char *name,
                     const struct topology **grid)
{
    TRY(topology_find(comm, MPI_CART, grid));
    if ((*grid)->dimension_count > 0 && !array)
        return error_raise(MPI_ERR_ARG, "%s is a null pointer", name);
    return MPI_SUCCESS;
}

int cart_sub(struct comm *comm, const int *remain, struct comm **part)
{
    const struct topology *grid;
    TRY(find_grid(comm, remain, "remain_dims", &grid));
    int color = 0;
    for (int i = 0; i < grid->dimension_count; i++)
        if (!remain[i])
            color += coordinate_of(grid, comm->rank, i) * step_of(grid, i);
    TRY(comm_split(comm, color, 0, part));
    attach_grid(*part, grid->dimension_count, grid->dimensions, grid->periods, remain);
    return MPI_SUCCESS;
}

int cart_dimension_count(struct comm *comm, int *count)
{
    const struct topology *grid;
    TRY(topology_find(comm, MPI_CART, &grid));
    *count = grid->dimension_count;
    return MPI_SUCCESS;
}

int cart_coords(struct comm *comm, int rank, int room, int *coordinates)
{
    const struct topology *grid;
    TRY(find_grid(comm, coordinates, "coords", &grid));
    if (rank < 0 || rank >= comm->size)
        return error_raise(MPI_ERR_RANK, "rank is %d, but the grid has %d processes", rank,
                           comm->size);
    if (room < grid->dimension_count)
        return error_raise(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", room,
                           grid->dimension_count);
    for (int i = 0; i < grid->dimension_count; i++)
        coordinates[i] = coordinate_of(grid, rank, i);
    return MPI_SUCCESS;
}

int cart_get(struct comm *comm, int room, int *dimensions, int *periods, int *coordinates)
{
    TRY(cart_coords(comm, comm->rank, room, coordinates));
    const struct topology *grid = (const struct topology *)comm->topology;
    TRY(topology_return(grid->dimensions, grid->dimension_count, dimensions, room));
    return topology_return(grid->periods, grid->dimension_count, periods, room);
}

int cart_rank(struct comm *comm, const int *coordinates, int *rank)
{
    const struct topology *grid;
    TRY(find_grid(comm, coordinates, "coords", &grid));
    int found = 0;
    for (int i = 0; i < grid->dimension_count; i++) {
        int coordinate = wrap(grid, i, coordinates[i]);
        if (coordinate < 0)
            return error_raise(MPI_ERR_ARG, "coords[%d] is %d, outside a dimension of %d", i,
                               coordinates[i], grid->dimensions[i]);
        found = found * grid->dimensions[i] + coordinate;
    }
    *rank = found;
    return MPI_SUCCESS;
}

int cart_shift(struct comm *comm, int direction, int distance, int *source, int *destination)
{
    const struct topology *grid;
    TRY(topology_find(comm, MPI_CART, &grid));
    if (direction < 0 || direction >= grid->dimension_count)
        return error_raise(MPI_ERR_ARG, "direction is %d, but the grid has %d dimensions",
                           direction, grid->dimension_count);
    *source = shifted(grid, comm->rank, direction, -(int64_t)distance);
    *destination = shifted(grid, comm->rank, direction, distance);
    return MPI_SUCCESS;
}
