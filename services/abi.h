/* What an ABI says about itself, and what only the MPICH ABI has. */
#pragma once

#include "core/objects/info.h"

int abi_get_version(int *major, int *minor);
int abi_get_info(struct info **info);

/* Fortran's types are those of gfortran. The setters accept the same facts once, and refuse any
 * others with MPI_ERR_ABI. */
int abi_get_fortran_info(struct info **info);
int abi_set_fortran_info(struct info *info);
int abi_get_fortran_booleans(int size, void *true_value, void *false_value, int *is_set);
int abi_set_fortran_booleans(int size, void *true_value, void *false_value);

/* A status has the same bytes in C and in both forms of Fortran. */
int status_convert(const void *from, void *to);
