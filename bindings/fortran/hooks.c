/* The part of the Fortran binding that lives in libmpi: attributes, which remember the language
 * that set them. */
#include "bindings/fortran/hooks.h"

#include "bindings/boundary.h"
#include "core/objects/attribute.h"

typedef void copy_function(uint32_t *handle, int *key, void *extra_state, void *in, void *out,
                           int *flag, int *error);
typedef void delete_function(uint32_t *handle, int *key, void *value, void *extra_state,
                             int *error);

/* A callback sees whichever member its kind of integer is. */
union value {
    int narrow;
    MPI_Aint wide;
};

static bool has_narrow_values(const struct keyval *keyval)
{
    return keyval->language->form == ATTRIBUTE_INTEGER;
}

static union value value_for(const struct keyval *keyval, MPI_Aint value)
{
    return has_narrow_values(keyval) ? (union value){.narrow = (int)value}
                                     : (union value){.wide = value};
}

static int copy_in_fortran(const struct keyval *keyval, uint32_t handle,
                           struct attribute *attribute, MPI_Aint *copy, int *flag)
{
    int key = (int)keyval->object.handle, error = MPI_SUCCESS;
    union value state = value_for(keyval, (MPI_Aint)keyval->extra_state);
    union value in = value_for(keyval, attribute->value), out = {.wide = 0};
    ((copy_function *)keyval->copy)(&handle, &key, &state, &in, &out, flag, &error);
    *copy = has_narrow_values(keyval) ? out.narrow : out.wide;
    return error;
}

static int delete_in_fortran(const struct keyval *keyval, uint32_t handle,
                             struct attribute *attribute)
{
    int key = (int)keyval->object.handle, error = MPI_SUCCESS;
    union value state = value_for(keyval, (MPI_Aint)keyval->extra_state);
    union value value = value_for(keyval, attribute->value);
    ((delete_function *)keyval->delete)(&handle, &key, &value, &state, &error);
    return error;
}

static const struct keyval_language narrow = {copy_in_fortran, delete_in_fortran,
                                              ATTRIBUTE_INTEGER};
static const struct keyval_language wide = {copy_in_fortran, delete_in_fortran, ATTRIBUTE_ADDRESS};

static int leave(const char *function, enum object_kind kind, int handle, int error)
{
    if (!error)
        return boundary_leave(MPI_SUCCESS);
    return boundary_fail(kind == OBJECT_DATATYPE ? OBJECT_COMM : kind,
                         kind == OBJECT_DATATYPE ? 0 : (uint32_t)handle, function, error);
}

int MPIR_Fortran_create_keyval(const char *function, enum object_kind kind, bool is_narrow,
                               void *copy, void *delete, int *key, MPI_Aint extra_state)
{
    boundary_enter(function);
    return leave(function, OBJECT_COMM, 0,
                 keyval_create(kind, is_narrow ? &narrow : &wide, (attribute_function *)copy,
                               (attribute_function *)delete, (void *)extra_state, key));
}

int MPIR_Fortran_set_attr(const char *function, enum object_kind kind, bool is_narrow, int handle,
                          int key, MPI_Aint value)
{
    boundary_enter(function);
    struct object *object = handle_find(kind, (uint32_t)handle);
    enum attribute_form form = is_narrow ? ATTRIBUTE_INTEGER : ATTRIBUTE_ADDRESS;
    return leave(function, kind, handle,
                 object ? attribute_store(object, key, value, form)
                        : handle_error(kind, (uint32_t)handle, "the first argument"));
}

/* In MPICH's ABI, each predefined key is odd in C and one higher in Fortran. */
static int key_in_c(int key)
{
    bool is_predefined = (key > MPI_TAG_UB && key <= MPI_APPNUM + 1) ||
                         (key > MPI_WIN_BASE && key <= MPI_WIN_MODEL + 1);
    return is_predefined && key % 2 == 0 ? key - 1 : key;
}

int MPIR_Fortran_get_attr(const char *function, enum object_kind kind, bool is_narrow, int handle,
                          int key, void *value, int *flag)
{
    boundary_enter(function);
    struct object *object = handle_find(kind, (uint32_t)handle);
    struct attribute *attribute = NULL;
    int error = object ? attribute_find(object, key_in_c(key), &attribute)
                       : handle_error(kind, (uint32_t)handle, "the first argument");
    *flag = attribute != NULL;
    if (attribute && is_narrow)
        *(int *)value = (int)attribute->value;
    else if (attribute)
        *(MPI_Aint *)value = attribute->value;
    return leave(function, kind, handle, error);
}

bool MPIR_Fortran_is_datatype(MPI_Datatype type)
{
    lock_acquire();
    bool is_valid = datatype_of(type) != NULL;
    lock_release();
    return is_valid;
}

int MPIR_Fortran_fail(const char *function, enum object_kind kind, int handle, int error,
                      const char *message)
{
    boundary_enter(function);
    return leave(function, kind, handle, error_raise(error, "%s", message));
}
