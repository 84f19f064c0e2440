/* Reduction operators. */
#pragma once

#include "core/datatype/datatype.h"

struct op {
    struct object object;
    bool commutative;
    /* A user's operator has one of these. */
    MPI_User_function *function;
    MPI_User_function_c *large_function;
};

/* out[i] = left[i] op right[i] over arrays of a predefined type, at any alignment. `out` may be
 * either operand, and otherwise overlaps neither. */
typedef void op_kernel(void *out, const void *left, const void *right, int64_t count);

void ops_start(void);

static inline bool op_is_user(const struct op *op)
{
    return !op->object.predefined;
}

/* The fastest loop that this processor has for a predefined type, or NULL: for a user's operator,
 * for a derived type, or if the operator is not defined on the type. */
op_kernel *op_find_kernel(const struct op *op, const struct datatype *type);

/* MPI_ERR_OP unless the operator can reduce this type. MPI_REPLACE and MPI_NO_OP cannot. */
int op_check(const struct op *op, const struct datatype *type);

/* right = left op right, for two buffers of any checked type. For a user's operator it releases the
 * library lock around the call, and so must not run on the helper thread. */
void op_apply(struct op *op, const void *left, void *right, int64_t count, struct datatype *type);
