/* Derived datatypes: their constructors, and what can be asked of any datatype. `large` says that
 * the _c form was called, which MPI_Type_get_contents has to show. */
#pragma once

#include "core/base/counts.h"
#include "core/datatype/datatype.h"

int type_contiguous(int64_t count, struct datatype *old, struct datatype **type, bool large);
int type_vector(int64_t count, int64_t length, int64_t stride, struct datatype *old,
                struct datatype **type, bool large);
int type_hvector(int64_t count, int64_t length, int64_t stride, struct datatype *old,
                 struct datatype **type, bool large);
int type_indexed(int combiner, int64_t count, struct counts lengths, struct counts displacements,
                 struct datatype *old, struct datatype **type, bool large);
int type_indexed_block(int combiner, int64_t count, int64_t length, struct counts displacements,
                       struct datatype *old, struct datatype **type, bool large);
int type_struct(int64_t count, struct counts lengths, struct counts displacements,
                const MPI_Datatype *olds, struct datatype **type, bool large);
int type_resized(struct datatype *old, int64_t lb, int64_t extent, struct datatype **type,
                 bool large);
int type_dup(struct datatype *old, struct datatype **type);
int type_commit(struct datatype **type);
int type_free(struct datatype **type);

int type_subarray(int ndims, struct counts sizes, struct counts subsizes, struct counts starts,
                  int order, struct datatype *old, struct datatype **type, bool large);
int type_darray(int size, int rank, int ndims, struct counts gsizes, const int *distribs,
                const int *dargs, const int *psizes, int order, struct datatype *old,
                struct datatype **type, bool large);

/* Makes a type, which the user holds, in place of a predefined one. */
typedef int type_substitution(const void *context, struct datatype *old, struct datatype **type);

/* Makes a type, which the user holds, as `old` was made but from substitutes. */
int type_rebuild(struct datatype *old, type_substitution *substitute, const void *context,
                 struct datatype **type);

int type_f90_integer(int range, struct datatype **type);
int type_f90_floating(int combiner, int precision, int range, struct datatype **type);
int type_match_size(int type_class, int size, struct datatype **type);
int type_get_value_index(struct datatype *value, struct datatype *index, struct datatype **pair);
void fortran_kinds_tear_down(void);

int type_size(struct datatype *type, int64_t *size);
int type_get_extent(struct datatype *type, int64_t *lb, int64_t *extent);
int type_get_true_extent(struct datatype *type, int64_t *lb, int64_t *extent);
int type_get_envelope(struct datatype *type, int *integers, int *addresses, int *types,
                      int *combiner);
int type_get_envelope_large(struct datatype *type, int64_t *integers, int64_t *addresses,
                            int64_t *large_counts, int64_t *types, int *combiner);
int type_get_contents(struct datatype *type, int max_integers, int max_addresses, int max_types,
                      int *integers, MPI_Aint *addresses, MPI_Datatype *types);
int type_get_contents_large(struct datatype *type, int64_t max_integers, int64_t max_addresses,
                            int64_t max_large_counts, int64_t max_types, int *integers,
                            MPI_Aint *addresses, MPI_Count *large_counts, MPI_Datatype *types);
int status_get_elements(const MPI_Status *status, struct datatype *type, int64_t *count);
int status_set_elements(MPI_Status *status, struct datatype *type, int64_t count);

/* MPI 3 removed these, but the MPICH ABI still has them. */
int type_extent(struct datatype *type, int64_t *extent);
int type_lb(struct datatype *type, int64_t *lb);
int type_ub(struct datatype *type, int64_t *ub);

static inline int address_of(const void *location, int64_t *address)
{
    *address = (intptr_t)location;
    return MPI_SUCCESS;
}

static inline uintptr_t address_add(MPI_Aint base, MPI_Aint displacement)
{
    return (uintptr_t)base + (uintptr_t)displacement;
}

static inline uintptr_t address_difference(MPI_Aint first, MPI_Aint second)
{
    return (uintptr_t)first - (uintptr_t)second;
}
