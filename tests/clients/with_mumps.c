/* Solves Poisson's equation on a square, with a right-hand side that makes every unknown 1. */
#include <dmumps_c.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum {
    SIDE = 60,
    UNKNOWNS = SIDE * SIDE,
    JOB_START = -1,
    JOB_END = -2,
    JOB_SOLVE = 6
};

static int rows[5 * UNKNOWNS], columns[5 * UNKNOWNS], entries;
static double values[5 * UNKNOWNS], solution[UNKNOWNS];

static void add(int row, int column, double value)
{
    rows[entries] = row + 1;
    columns[entries] = column + 1;
    values[entries++] = value;
    solution[row] += value;
}

static void connect(int a, int b)
{
    add(a, b, -1);
    add(b, a, -1);
}

int main(void)
{
    int rank, right = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < UNKNOWNS; i++) {
        add(i, i, 4);
        if (i % SIDE)
            connect(i, i - 1);
        if (i >= SIDE)
            connect(i, i - SIDE);
    }

    DMUMPS_STRUC_C solver = {
        .job = JOB_START, .par = 1, .comm_fortran = MPI_Comm_c2f(MPI_COMM_WORLD)};
    dmumps_c(&solver);
    solver.icntl[2] = solver.icntl[3] = 0; /* no statistics */
    solver.n = UNKNOWNS;
    solver.nnz = entries;
    solver.irn = rows;
    solver.jcn = columns;
    solver.a = values;
    solver.rhs = solution;
    solver.job = JOB_SOLVE;
    dmumps_c(&solver);
    solver.job = JOB_END;
    dmumps_c(&solver);

    for (int i = 0; i < UNKNOWNS; i++)
        right += fabs(solution[i] - 1) < 1e-10;
    if (rank == 0)
        printf("%d of %d unknowns are right\n", right, UNKNOWNS);
    MPI_Finalize();
}
