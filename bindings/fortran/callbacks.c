/* The predefined callbacks, and proxies for Fortran's where C would call them differently.
 * Operators and error handlers need none: they take everything by reference in C too. */
#include "bindings/fortran/wrappers.h"

#include <dlfcn.h>
#include <string.h>

/* Programs built with MPICH's mpi_f08 know them as procedures of a module. */
#define EXPORT_CALLBACK(function, name)                                                            \
    EXPORT_PROCEDURE(function, name);                                                              \
    EXPORT(function, "__mpi_f08_callbacks_MOD_mpi_" name)

static void copy_nothing(UNUSED int *handle, UNUSED int *key, UNUSED void *extra_state,
                         UNUSED void *in, UNUSED void *out, int *flag, int *error)
{
    *flag = false;
    *error = MPI_SUCCESS;
}
EXPORT_PROCEDURE(copy_nothing, "null_copy_fn");
EXPORT_CALLBACK(copy_nothing, "comm_null_copy_fn");
EXPORT_CALLBACK(copy_nothing, "type_null_copy_fn");
EXPORT_CALLBACK(copy_nothing, "win_null_copy_fn");

static void copy_integer(UNUSED int *handle, UNUSED int *key, UNUSED int *extra_state,
                         const int *in, int *out, int *flag, int *error)
{
    *out = *in;
    *flag = true;
    *error = MPI_SUCCESS;
}
EXPORT_PROCEDURE(copy_integer, "dup_fn");

static void copy_address(UNUSED int *handle, UNUSED int *key, UNUSED MPI_Aint *extra_state,
                         const MPI_Aint *in, MPI_Aint *out, int *flag, int *error)
{
    *out = *in;
    *flag = true;
    *error = MPI_SUCCESS;
}
EXPORT_CALLBACK(copy_address, "comm_dup_fn");
EXPORT_CALLBACK(copy_address, "type_dup_fn");
EXPORT_CALLBACK(copy_address, "win_dup_fn");

static void delete_nothing(UNUSED int *handle, UNUSED int *key, UNUSED void *value,
                           UNUSED void *extra_state, int *error)
{
    *error = MPI_SUCCESS;
}
EXPORT_PROCEDURE(delete_nothing, "null_delete_fn");
EXPORT_CALLBACK(delete_nothing, "comm_null_delete_fn");
EXPORT_CALLBACK(delete_nothing, "type_null_delete_fn");
EXPORT_CALLBACK(delete_nothing, "win_null_delete_fn");

/* The caller's compiler cannot know that this leaves the buffer alone, which is its purpose. */
static void sync_register(UNUSED void *buffer)
{
}
EXPORT_PROCEDURE(sync_register, "f_sync_reg");
EXPORT_SPECIFIC(sync_register, "f_sync_reg_f08ts");

struct grequest {
    void (*query)(MPI_Aint *extra_state, MPI_Status *status, int *error);
    void (*release)(MPI_Aint *extra_state, int *error);
    void (*cancel)(MPI_Aint *extra_state, int *is_complete, int *error);
    MPI_Aint *extra_state; /* the caller's own variable, which programs update from callbacks */
};

static int query_request(void *state, MPI_Status *status)
{
    const struct grequest *request = state;
    int error = MPI_SUCCESS;
    request->query(request->extra_state, status, &error);
    return error;
}

static int release_request(void *state)
{
    OWNED struct grequest *request = state;
    int error = MPI_SUCCESS;
    request->release(request->extra_state, &error);
    return error;
}

static int cancel_request(void *state, int is_complete)
{
    const struct grequest *request = state;
    int error = MPI_SUCCESS;
    request->cancel(request->extra_state, &is_complete, &error);
    return error;
}

int fortran_grequest_start(void *query, void *release, void *cancel, MPI_Aint *extra_state,
                           MPI_Request *request)
{
    struct grequest *state = fortran_allocate(1, sizeof *state);
    *state = (struct grequest){query, release, cancel, extra_state};
    return MPI_Grequest_start(query_request, release_request, cancel_request, state, request);
}

typedef void conversion_function(void *user, MPI_Datatype *type, void *count, void *file,
                                 MPI_Offset *position, MPI_Aint *extra_state, int *error);

/* Lasts as long as the process, because nothing unregisters a representation. */
struct datarep {
    conversion_function *read, *write;
    void (*extent)(MPI_Datatype *type, MPI_Aint *extent, MPI_Aint *extra_state, int *error);
    MPI_Aint extra_state;
};

/* Only recognised, never called. */
static void no_conversion(void)
{
}
EXPORT_CALLBACK(no_conversion, "conversion_fn_null");
EXPORT_CALLBACK(no_conversion, "conversion_fn_null_c");

/* `count` points to whichever kind of integer the function takes. */
static int convert(struct datarep *datarep, bool writes, void *user, MPI_Datatype type, void *count,
                   void *file, MPI_Offset position)
{
    int error = MPI_SUCCESS;
    conversion_function *function = writes ? datarep->write : datarep->read;
    function(user, &type, count, file, &position, &datarep->extra_state, &error);
    return error;
}

static int convert_read(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position,
                        void *state)
{
    return convert(state, false, user, type, &count, file, position);
}

static int convert_write(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position,
                         void *state)
{
    return convert(state, true, user, type, &count, file, position);
}

static int convert_read_large(void *user, MPI_Datatype type, MPI_Count count, void *file,
                              MPI_Offset position, void *state)
{
    return convert(state, false, user, type, &count, file, position);
}

static int convert_write_large(void *user, MPI_Datatype type, MPI_Count count, void *file,
                               MPI_Offset position, void *state)
{
    return convert(state, true, user, type, &count, file, position);
}

static int extent_in_file(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    struct datarep *datarep = state;
    int error = MPI_SUCCESS;
    datarep->extent(&type, extent, &datarep->extra_state, &error);
    return error;
}

/* By name: a program that is not position-independent has an address of its own for each of the
 * names of no_conversion. */
static bool converts(void *function)
{
    Dl_info symbol;
    return !dladdr(function, &symbol) || symbol.dli_saddr != function ||
           !strstr(symbol.dli_sname, "mpi_conversion_fn_null");
}

static struct datarep *new_datarep(void *read, void *write, void *extent, MPI_Aint extra_state)
{
    struct datarep *state = fortran_allocate(1, sizeof *state);
    *state = (struct datarep){read, write, extent, extra_state};
    return state;
}

int fortran_register_datarep(const char *name, void *read, void *write, void *extent,
                             MPI_Aint extra_state)
{
    struct datarep *state = new_datarep(read, write, extent, extra_state);
    int error = MPI_Register_datarep(name, converts(read) ? convert_read : NULL,
                                     converts(write) ? convert_write : NULL, extent_in_file, state);
    if (error)
        free(state);
    return error;
}

int fortran_register_datarep_c(const char *name, void *read, void *write, void *extent,
                               MPI_Aint extra_state)
{
    struct datarep *state = new_datarep(read, write, extent, extra_state);
    int error =
        MPI_Register_datarep_c(name, converts(read) ? convert_read_large : NULL,
                               converts(write) ? convert_write_large : NULL, extent_in_file, state);
    if (error)
        free(state);
    return error;
}
