/* Each rank writes a column of a record variable, and all read the whole of it. */
#include <mpi.h>
#include <pnetcdf.h>
#include <stdio.h>

enum {
    ROWS = 3,
    RANKS = 4
};

static void require(int error)
{
    if (error) {
        fprintf(stderr, "%s\n", ncmpi_strerror(error));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(void)
{
    int rank, file, dimensions[2], variable, column[ROWS], all[ROWS * RANKS];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int row = 0; row < ROWS; row++)
        column[row] = 10 * row + rank;

    require(ncmpi_create(MPI_COMM_WORLD, "data.nc", NC_CLOBBER, MPI_INFO_NULL, &file));
    require(ncmpi_def_dim(file, "row", NC_UNLIMITED, &dimensions[0]));
    require(ncmpi_def_dim(file, "rank", RANKS, &dimensions[1]));
    require(ncmpi_def_var(file, "value", NC_INT, 2, dimensions, &variable));
    require(ncmpi_enddef(file));
    require(ncmpi_put_vara_int_all(file, variable, (MPI_Offset[]){0, rank}, (MPI_Offset[]){ROWS, 1},
                                   column));
    require(ncmpi_close(file));

    require(ncmpi_open(MPI_COMM_WORLD, "data.nc", NC_NOWRITE, MPI_INFO_NULL, &file));
    require(ncmpi_get_var_int_all(file, variable, all));
    require(ncmpi_close(file));
    for (int i = 0; rank == 0 && i < ROWS * RANKS; i++)
        printf("%d ", all[i]);
    MPI_Finalize();
}
