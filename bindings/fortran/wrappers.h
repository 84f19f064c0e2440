/* What the generated Fortran wrappers are made of. Handles, statuses and logicals have the same
 * bits as in C, so most arguments pass straight through. */
#pragma once

#include "bindings/fortran/hooks.h"
#include "bindings/fortran/sections.h"

#include <mpi.h>
#include <stdlib.h>

/* Weak, so that a profiler can replace it. */
#define EXPORT(function, symbol) EXPORT_NUMBERED(function, symbol, __COUNTER__)
#define EXPORT_NUMBERED(function, symbol, number) EXPORT_AS(function, symbol, number)
#define EXPORT_AS(function, symbol, number)                                                        \
    extern __typeof__(function) export_##number __asm__(symbol)                                    \
        __attribute__((weak, alias(#function), visibility("default")))

/* The second underscore is for programs built with -fsecond-underscore or -ff2c. */
#define EXPORT_PROCEDURE(function, name)                                                           \
    EXPORT(function, "mpi_" name "_");                                                             \
    EXPORT(function, "mpi_" name "__");                                                            \
    EXPORT(function, "pmpi_" name "_");                                                            \
    EXPORT(function, "pmpi_" name "__")

/* MPICH's mpi_f08 spells the profiling names with pmpir. */
#define EXPORT_SPECIFIC(function, name)                                                            \
    EXPORT(function, "mpi_" name "_");                                                             \
    EXPORT(function, "pmpi_" name "_");                                                            \
    EXPORT(function, "pmpir_" name "_")

/* The sentinels. A program defines the COMMON blocks too, and the loader decides which copy
 * counts, so these must stay open to interposition. */
#define LINK_CONSTANT(name) __asm__("__mpi_f08_link_constants_MOD_mpi_" name)
#pragma GCC visibility push(default)
extern struct {
    int bottom, in_place, status_ignore[MPI_F_STATUS_SIZE];
} mpipriv1_;
extern struct {
    int statuses_ignore[MPI_F_STATUS_SIZE], errcodes_ignore;
} mpipriv2_;
extern struct {
    char argvs_null, argv_null;
} mpiprivc_;
extern int old_unweighted __asm__("mpifcmb5_");
extern int old_weights_empty __asm__("mpifcmb9_");
extern int old_buffer_automatic __asm__("mpifcmba_");

extern int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
extern int f08_buffer_automatic LINK_CONSTANT("buffer_automatic");
extern int f08_errcodes_ignore LINK_CONSTANT("errcodes_ignore");
extern int f08_unweighted LINK_CONSTANT("unweighted");
extern int f08_weights_empty LINK_CONSTANT("weights_empty");
extern char f08_argv_null LINK_CONSTANT("argv_null");
extern char f08_argvs_null LINK_CONSTANT("argvs_null");
#pragma GCC visibility pop

static inline void *buffer_of(void *address)
{
    return address == &mpipriv1_.bottom || address == &MPIR_F08_MPI_BOTTOM ? MPI_BOTTOM : address;
}

static inline void *collective_buffer_of(void *address)
{
    bool is_in_place = address == &mpipriv1_.in_place || address == &MPIR_F08_MPI_IN_PLACE;
    return is_in_place ? MPI_IN_PLACE : buffer_of(address);
}

static inline void *attached_buffer(void *address)
{
    bool is_automatic = address == &old_buffer_automatic || address == &f08_buffer_automatic;
    return is_automatic ? MPI_BUFFER_AUTOMATIC : address;
}

static inline void name_detached_buffer(void **address)
{
    if (*address == MPI_BUFFER_AUTOMATIC)
        *address = &f08_buffer_automatic;
}

/* Programs mix up the two sentinels, which C lets them do. */
static inline MPI_Status *status_of(void *address)
{
    bool is_ignored = address == mpipriv1_.status_ignore || address == mpipriv2_.statuses_ignore ||
                      address == &MPIR_F08_MPI_STATUS_IGNORE_OBJ ||
                      address == &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
    return is_ignored ? MPI_STATUS_IGNORE : address;
}
#define statuses_of status_of

static inline int *weights_of(void *address)
{
    if (address == &old_unweighted || address == &f08_unweighted)
        return MPI_UNWEIGHTED;
    return address == &old_weights_empty || address == &f08_weights_empty ? MPI_WEIGHTS_EMPTY
                                                                          : address;
}

static inline int *errcodes_of(void *address)
{
    bool is_ignored = address == &mpipriv2_.errcodes_ignore || address == &f08_errcodes_ignore;
    return is_ignored ? MPI_ERRCODES_IGNORE : address;
}

static inline MPI_File file_of(int handle)
{
    return (MPI_File)(uintptr_t)(uint32_t)handle;
}

static inline void count_from_one(int *indices, int count)
{
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] != MPI_UNDEFINED;
}

/* A variable whose memory is freed when it goes out of scope. */
#define OWNED __attribute__((cleanup(free_variable)))
static inline void free_variable(void *variable)
{
    free(*(void **)variable);
}

/* Zeroed memory. Without it the process ends. */
void *fortran_allocate(size_t count, size_t size);

MPI_Aint *widened(const int *values, int count);

/* New C strings: without trailing blanks, and without leading ones either. */
char *trimmed(const char *text, size_t length);
char *stripped(const char *text, size_t length);

/* Fills a Fortran string from a C string. */
void pad(char *text, size_t length, const char *from);

/* The size of a C buffer for this many characters, where 0 only asks for the length. */
static inline int length_in_c(int length)
{
    return length <= 0 ? length : (int)min64(length + 1L, MPI_MAX_LIBRARY_VERSION_STRING);
}

/* An array of Fortran strings. */
struct strings {
    const char *text;
    size_t length; /* of each */
};

int fortran_comm_spawn(const char *command, struct strings arguments, int ranks, MPI_Info info,
                       int root, MPI_Comm comm, MPI_Comm *intercomm, int *codes);
int fortran_comm_spawn_multiple(int count, struct strings commands, struct strings arguments,
                                const int *ranks, const MPI_Info *infos, int root, MPI_Comm comm,
                                MPI_Comm *intercomm, int *codes);
int fortran_grequest_start(void *query, void *release, void *cancel, MPI_Aint *extra_state,
                           MPI_Request *request);
int fortran_register_datarep(const char *name, void *read, void *write, void *extent,
                             MPI_Aint extra_state);
int fortran_register_datarep_c(const char *name, void *read, void *write, void *extent,
                               MPI_Aint extra_state);
