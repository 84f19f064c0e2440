/* Windows of every flavour behind one interface, for the one-sided tests. */
#pragma once

#include "harness.h"

enum flavour {
    CREATED,
    ALLOCATED,
    SHARED,
    DYNAMIC,
    FLAVOURS
};

/* Its displacements are bytes, from starts[target] on. A shared one spans a node, and any other the
 * world. */
struct test_window {
    MPI_Win win;
    MPI_Comm comm;
    enum flavour flavour;
    int rank;
    int size;
    void *memory;
    MPI_Aint *starts;
};

/* The memory is zeroed on all ranks. */
static inline struct test_window window_open(enum flavour flavour, MPI_Aint bytes)
{
    struct test_window window = {.flavour = flavour};
    if (flavour == SHARED)
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &window.comm);
    else
        MPI_Comm_split(MPI_COMM_WORLD, 0, flavour == ALLOCATED ? -rank : rank, &window.comm);
    MPI_Comm_rank(window.comm, &window.rank);
    MPI_Comm_size(window.comm, &window.size);
    MPI_Aint start = 0;
    if (flavour == ALLOCATED) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, window.comm, &window.memory, &window.win);
    } else if (flavour == SHARED) {
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, window.comm, &window.memory, &window.win);
    } else if (flavour == CREATED) {
        window.memory = malloc(bytes);
        MPI_Win_create(window.memory, bytes, 1, MPI_INFO_NULL, window.comm, &window.win);
    } else {
        window.memory = malloc(bytes);
        MPI_Win_create_dynamic(MPI_INFO_NULL, window.comm, &window.win);
        MPI_Win_attach(window.win, window.memory, bytes);
        MPI_Get_address(window.memory, &start);
    }
    memset(window.memory, 0, bytes);
    window.starts = calloc(window.size, sizeof start);
    MPI_Allgather(&start, 1, MPI_AINT, window.starts, 1, MPI_AINT, window.comm);
    return window;
}

static inline void window_close(struct test_window *window)
{
    MPI_Win_free(&window->win);
    CHECK(window->win == MPI_WIN_NULL);
    MPI_Comm_free(&window->comm);
    if (window->flavour == CREATED || window->flavour == DYNAMIC)
        free(window->memory);
    free(window->starts);
}

static inline int window_rank_at(const struct test_window *window, int distance)
{
    return (window->rank + window->size + distance) % window->size;
}

static inline void for_each_flavour(MPI_Aint bytes, void (*check)(struct test_window *window))
{
    for (enum flavour flavour = 0; flavour < FLAVOURS; flavour++) {
        struct test_window window = window_open(flavour, bytes);
        check(&window);
        window_close(&window);
    }
}
