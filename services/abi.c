/* Facts of the ABI that are known at run time. */
#include "services/abi.h"

#include "core/base/error.h"

#include <string.h>

#ifndef MPI_ABI
/* Only the addresses of these matter. */
static int unweighted, weights_empty, all_handles;
static MPI_Fint status_ignore[MPI_F_STATUS_SIZE], statuses_ignore[MPI_F_STATUS_SIZE];
static MPI_F08_status f08_status_ignore, f08_statuses_ignore;

int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;
struct MPIR_T_pvar_handle_s *const MPI_T_PVAR_ALL_HANDLES = (void *)&all_handles;
MPI_Fint *MPI_F_STATUS_IGNORE = status_ignore;
MPI_Fint *MPI_F_STATUSES_IGNORE = statuses_ignore;
MPI_F08_status *MPI_F08_STATUS_IGNORE = &f08_status_ignore;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = &f08_statuses_ignore;

static bool is_real_status(const void *status)
{
    return status && status != MPI_STATUS_IGNORE && status != MPI_F_STATUS_IGNORE &&
           status != MPI_F_STATUSES_IGNORE && status != MPI_F08_STATUS_IGNORE &&
           status != MPI_F08_STATUSES_IGNORE;
}

int status_convert(const void *from, void *to)
{
    if (!is_real_status(from) || !is_real_status(to))
        return error_raise(MPI_ERR_ARG, "a null or ignored status cannot be converted");
    memmove(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}
#endif

int abi_get_version(int *major, int *minor)
{
#ifdef MPI_ABI
    *major = MPI_ABI_VERSION;
    *minor = MPI_ABI_SUBVERSION;
#else
    *major = -1;
    *minor = -1;
#endif
    return MPI_SUCCESS;
}

int abi_get_info(struct info **info)
{
    *info = info_new();
    info_put_number(*info, "mpi_aint_size", sizeof(MPI_Aint));
    info_put_number(*info, "mpi_count_size", sizeof(MPI_Count));
    info_put_number(*info, "mpi_offset_size", sizeof(MPI_Offset));
    return MPI_SUCCESS;
}

static const struct {
    const char *key;
    const char *value;
} fortran_sizes[] = {
    {"mpi_logical_size", "4"},
    {"mpi_integer_size", "4"},
    {"mpi_real_size", "4"},
    {"mpi_double_precision_size", "8"},
};

static const char *const fortran_options[] = {
    "mpi_logical1_supported",       "mpi_logical2_supported",  "mpi_logical4_supported",
    "mpi_logical8_supported",       "mpi_logical16_supported", "mpi_integer1_supported",
    "mpi_integer2_supported",       "mpi_integer4_supported",  "mpi_integer8_supported",
    "mpi_integer16_supported",      "mpi_real2_supported",     "mpi_real4_supported",
    "mpi_real8_supported",          "mpi_real16_supported",    "mpi_complex4_supported",
    "mpi_complex8_supported",       "mpi_complex16_supported", "mpi_complex32_supported",
    "mpi_double_complex_supported",
};

int abi_get_fortran_info(struct info **info)
{
    *info = info_new();
    for (size_t i = 0; i < ARRAY_LENGTH(fortran_sizes); i++)
        info_put(*info, fortran_sizes[i].key, fortran_sizes[i].value);
    for (size_t i = 0; i < ARRAY_LENGTH(fortran_options); i++)
        info_put(*info, fortran_options[i], "true");
    return MPI_SUCCESS;
}

static int set_once(bool *is_set)
{
    if (*is_set)
        return error_raise(MPI_ERR_ABI, "these facts about Fortran have already been set");
    *is_set = true;
    return MPI_SUCCESS;
}

int abi_set_fortran_info(struct info *info)
{
    static bool is_set;
    for (size_t i = 0; i < ARRAY_LENGTH(fortran_sizes); i++) {
        const char *value = info_lookup(info, fortran_sizes[i].key);
        if (value && strcmp(value, fortran_sizes[i].value) != 0)
            return error_raise(MPI_ERR_ABI, "%s is %s, but Tern supports only %s",
                               fortran_sizes[i].key, value, fortran_sizes[i].value);
    }
    return set_once(&is_set);
}

/* The leading bytes of these are the values of every size, on a little-endian machine. */
static const __int128 fortran_true = 1, fortran_false = 0;

static int check_booleans(int size, const void *true_value, const void *false_value)
{
    if (size < 1 || size > (int)sizeof fortran_true || (size & (size - 1)))
        return error_raise(MPI_ERR_ARG, "no Fortran logical has %d bytes", size);
    if (!true_value || !false_value)
        return error_raise(MPI_ERR_ARG, "logical_true or logical_false is a null pointer");
    return MPI_SUCCESS;
}

int abi_get_fortran_booleans(int size, void *true_value, void *false_value, int *is_set)
{
    TRY(check_booleans(size, true_value, false_value));
    memcpy(true_value, &fortran_true, size);
    memcpy(false_value, &fortran_false, size);
    *is_set = true;
    return MPI_SUCCESS;
}

int abi_set_fortran_booleans(int size, void *true_value, void *false_value)
{
    static bool is_set[sizeof fortran_true + 1];
    TRY(check_booleans(size, true_value, false_value));
    if (memcmp(true_value, &fortran_true, size) != 0 ||
        memcmp(false_value, &fortran_false, size) != 0)
        return error_raise(MPI_ERR_ABI, "Tern supports only 1 for .TRUE. and 0 for .FALSE.");
    return set_once(&is_set[size]);
}
