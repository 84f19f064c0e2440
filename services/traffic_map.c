/* A grid with a row for each sender. In a large job, each cell sums a range of ranks. */
#include "services/traffic_map.h"

#include "collectives/collectives.h"
#include "core/base/log.h"
#include "core/base/memory.h"

#include <inttypes.h>

enum {
    MOST_CELLS = 64, /* along one side */
    SIDE = 512,
    MARGIN = 48,
};

static void draw(FILE *svg, const uint64_t *grid, int cells, int ranks_per_cell, int ranks)
{
    uint64_t most = 0;
    for (int i = 0; i < cells * cells; i++)
        most = grid[i] > most ? grid[i] : most;
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' "
            "font-size='13'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
            SIDE + 2 * MARGIN, SIDE + 2 * MARGIN);
    fprintf(svg, "<text x='%d' y='%d'>To ranks 0 to %d</text>\n", MARGIN, MARGIN - 8, ranks - 1);
    fprintf(svg, "<text transform='translate(%d %d) rotate(90)'>From ranks 0 to %d</text>\n",
            MARGIN - 18, MARGIN, ranks - 1);
    fprintf(svg, "<text x='%d' y='%d'>The darkest cell is %" PRIu64 " bytes.</text>\n", MARGIN,
            MARGIN + SIDE + 22, most);
    /* Whole numbers only, since the program's locale may write a decimal comma. */
    fprintf(svg, "<svg x='%d' y='%d' width='%d' height='%d' viewBox='0 0 %d %d'>\n", MARGIN, MARGIN,
            SIDE, SIDE, cells, cells);
    for (int i = 0; i < cells * cells; i++) {
        int lightness = grid[i] ? 88 - (int)(68 * (double)grid[i] / (double)most) : 97;
        fprintf(svg,
                "<rect x='%d' y='%d' width='1' height='1' fill='hsl(205,80%%,%d%%)'>"
                "<title>%d to %d: %" PRIu64 " bytes</title></rect>\n",
                i % cells, i / cells, lightness, i / cells * ranks_per_cell,
                i % cells * ranks_per_cell, grid[i]);
    }
    fputs("</svg>\n</svg>\n", svg);
}

void traffic_map_write(const char *path, const uint64_t *bytes_to, struct comm *comm)
{
    int ranks_per_cell = (comm->size + MOST_CELLS - 1) / MOST_CELLS;
    int cells = (comm->size + ranks_per_cell - 1) / ranks_per_cell;
    uint64_t *grid = memory_zeroed(cells * cells, sizeof *grid);
    for (int rank = 0; rank < comm->size; rank++)
        grid[comm->rank / ranks_per_cell * cells + rank / ranks_per_cell] += bytes_to[rank];
    coll_reduce(comm->rank ? grid : MPI_IN_PLACE, grid, cells * cells, datatype_int64,
                op_of(MPI_SUM), 0, comm, COLL_BLOCKING);
    if (comm->rank == 0) {
        FILE *svg = fopen(path, "we");
        if (svg)
            draw(svg, grid, cells, ranks_per_cell, comm->size);
        if (!svg || fclose(svg) != 0)
            log_line("cannot write the traffic map to %s: %m", path);
    }
    free(grid);
}
