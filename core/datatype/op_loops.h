/* The loops of the predefined operators, by machine type. */
#pragma once

#include "core/base/compiler.h"

enum operation {
    OPERATION_SUM,
    OPERATION_PROD,
    OPERATION_MIN,
    OPERATION_MAX,
    OPERATION_LAND,
    OPERATION_LOR,
    OPERATION_LXOR,
    OPERATION_BAND,
    OPERATION_BOR,
    OPERATION_BXOR,
    OPERATION_MINLOC,
    OPERATION_MAXLOC,
    OPERATION_REPLACE,
    OPERATION_NO_OP,
    OPERATIONS,
};

enum number {
    NUMBER_NONE,
    NUMBER_INT8,
    NUMBER_INT16,
    NUMBER_INT32,
    NUMBER_INT64,
    NUMBER_INT128,
    NUMBER_UINT8,
    NUMBER_UINT16,
    NUMBER_UINT32,
    NUMBER_UINT64,
    NUMBER_HALF,
    NUMBER_BFLOAT,
    NUMBER_FLOAT,
    NUMBER_DOUBLE,
    NUMBER_LONG_DOUBLE,
    NUMBER_QUAD,
    NUMBER_HALF_COMPLEX,
    NUMBER_FLOAT_COMPLEX,
    NUMBER_DOUBLE_COMPLEX,
    NUMBER_LONG_DOUBLE_COMPLEX,
    NUMBER_QUAD_COMPLEX,
    NUMBER_SHORT_INT,
    NUMBER_INT_INT,
    NUMBER_LONG_INT,
    NUMBER_FLOAT_INT,
    NUMBER_DOUBLE_INT,
    NUMBER_LONG_DOUBLE_INT,
    NUMBER_FLOAT_FLOAT,
    NUMBER_DOUBLE_DOUBLE,
    NUMBERS,
};

/* IEEE binary128, under a name that GCC and Clang both take on every processor. */
typedef float quad __attribute__((mode(TF)));

/* out[i] = left[i] op right[i] over arrays of a predefined type, at any alignment. `out` may be
 * either operand, and otherwise overlaps neither. */
typedef void op_kernel(void *out, const void *left, const void *right, int64_t count);

enum instruction_set {
    INSTRUCTIONS_BASELINE,
    INSTRUCTIONS_AVX2,
    INSTRUCTIONS_AVX512,
};

/* The widest set that this processor runs. It runs the ones before it too. */
enum instruction_set op_loops_best_set(void);

/* NULL if there is no such loop. Every set gives the same bits. */
op_kernel *op_loop(enum instruction_set set, enum number number, enum operation operation);
