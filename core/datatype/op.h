/* Reduction operators. */
#pragma once

#include "core/datatype/datatype.h"

struct op {
    struct object object;
    bool commutative;
    /* A user's operator has one of these. */
    MPI_User_function *function;
    MPI_User_function_c *large_function;
    /* Of a predefined operator. */
    enum operation operation;
    unsigned families;   /* a bit for each that it is defined on */
    op_kernel **kernels; /* for each number */
};

/* NULL if the handle is not valid. */
static inline struct op *op_of(MPI_Op handle)
{
    return handle_find(OBJECT_OP, HANDLE_BITS(handle));
}

void ops_set_up(void);

static inline bool op_is_user(const struct op *op)
{
    return !op->object.predefined;
}

/* The fastest loop that this processor has for a predefined type, or NULL: for a user's operator,
 * for a derived type, or if the operator is not defined on the type. */
ALWAYS_INLINE op_kernel *op_find_kernel(const struct op *op, const struct datatype *type)
{
    return op->families >> type->family & 1 ? op->kernels[type->number] : NULL;
}

int op_check_slowly(const struct op *op, const struct datatype *type);

/* MPI_ERR_OP unless the operator can reduce this type. MPI_REPLACE and MPI_NO_OP cannot. */
ALWAYS_INLINE int op_check(const struct op *op, const struct datatype *type)
{
    return likely(op_find_kernel(op, type)) ? MPI_SUCCESS : op_check_slowly(op, type);
}

/* right = left op right, for two buffers that op_check has passed. For a user's operator it
 * releases the library lock around the call, and so must not run on the helper thread. */
void op_apply(struct op *op, const void *left, void *right, int64_t count, struct datatype *type);

/* Like op_check, but takes MPI_REPLACE and MPI_NO_OP, and no user's operator. */
int op_check_accumulate(const struct op *op, const struct datatype *type);

int op_create(MPI_User_function *function, int commute, struct op **op);
int op_create_large(MPI_User_function_c *function, int commute, struct op **op);
int op_free(struct op **op);
int op_commutative(struct op *op, int *commute);
int op_reduce_local(const void *inbuf, void *inoutbuf, int64_t count, struct datatype *type,
                    struct op *op);
