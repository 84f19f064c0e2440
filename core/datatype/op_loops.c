/* Each loop is written once. Those that gain from vectors are compiled for each instruction set. */
#include "core/datatype/op_loops.h"

#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#define VECTORIZED
#define SCALAR
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#define VECTORIZED optimize("tree-vectorize", "vect-cost-model=dynamic")
/* GCC fuses the products of complex numbers in vector code, whatever -ffp-contract says. */
#define SCALAR optimize("no-tree-vectorize")
#endif

#define ATTRIBUTES_scalar __attribute__((SCALAR))
#define ATTRIBUTES_baseline __attribute__((VECTORIZED))
#define ATTRIBUTES_avx2 __attribute__((target("avx2"), VECTORIZED))
#define ATTRIBUTES_avx512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl"), VECTORIZED))
#define HINT_scalar
#define HINT_baseline INDEPENDENT
#define HINT_avx2 INDEPENDENT
#define HINT_avx512 INDEPENDENT

typedef unsigned __int128 uint128;
typedef _Complex float quad_complex __attribute__((mode(TC)));

#define SUM(a, b) ((a) + (b))
#define PROD(a, b) ((a) * (b))
#define WRAPPING_PROD(a, b) (1U * (a) * (b)) /* keeps narrow types from promotion to int */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LAND(a, b) (((a) != 0) & ((b) != 0))
#define LOR(a, b) (((a) | (b)) != 0)
#define LXOR(a, b) (((a) != 0) ^ ((b) != 0))
#define BAND(a, b) ((a) & (b))
#define BOR(a, b) ((a) | (b))
#define BXOR(a, b) ((a) ^ (b))

/* A bfloat16 is the upper half of a float. */
union float_bits {
    uint32_t bits;
    float value;
};

static float widen(uint16_t half)
{
    return (union float_bits){.bits = (uint32_t)half << 16}.value;
}

/* Rounds to the nearest, and a tie to even. Arithmetic on widened values leaves the lower half of a
 * NaN zero, so it stays one. */
static uint16_t narrow(float value)
{
    uint32_t bits = (union float_bits){.value = value}.bits;
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#define BFLOAT_SUM(a, b) narrow(widen(a) + widen(b))
#define BFLOAT_PROD(a, b) narrow(widen(a) * widen(b))
#define BFLOAT_MIN(a, b) narrow(MIN(widen(a), widen(b)))
#define BFLOAT_MAX(a, b) narrow(MAX(widen(a), widen(b)))

/* The lists below call X(set, number, operation, type, formula) for each loop. */
#define ORDERED(X, set, number, type) X(set, number, MIN, type, MIN) X(set, number, MAX, type, MAX)
#define RING(X, set, number, type) X(set, number, SUM, type, SUM) X(set, number, PROD, type, PROD)
#define REAL(X, set, number, type) RING(X, set, number, type) ORDERED(X, set, number, type)

/* Only order depends on the sign, so all else is done without one, where overflow wraps. */
#define INTEGER(X, set, number, type, unsigned_type)                                               \
    ORDERED(X, set, number, type)                                                                  \
    X(set, number, SUM, unsigned_type, SUM)                                                        \
    X(set, number, PROD, unsigned_type, WRAPPING_PROD)                                             \
    X(set, number, LAND, unsigned_type, LAND)                                                      \
    X(set, number, LOR, unsigned_type, LOR)                                                        \
    X(set, number, LXOR, unsigned_type, LXOR)                                                      \
    X(set, number, BAND, unsigned_type, BAND)                                                      \
    X(set, number, BOR, unsigned_type, BOR)                                                        \
    X(set, number, BXOR, unsigned_type, BXOR)

#define VECTOR_LOOPS(X, set)                                                                       \
    INTEGER(X, set, INT8, int8_t, uint8_t)                                                         \
    INTEGER(X, set, INT16, int16_t, uint16_t)                                                      \
    INTEGER(X, set, INT32, int32_t, uint32_t)                                                      \
    INTEGER(X, set, INT64, int64_t, uint64_t)                                                      \
    ORDERED(X, set, UINT8, uint8_t)                                                                \
    ORDERED(X, set, UINT16, uint16_t)                                                              \
    ORDERED(X, set, UINT32, uint32_t)                                                              \
    ORDERED(X, set, UINT64, uint64_t)                                                              \
    REAL(X, set, FLOAT, float)                                                                     \
    REAL(X, set, DOUBLE, double)                                                                   \
    X(set, FLOAT_COMPLEX, SUM, float _Complex, SUM)                                                \
    X(set, DOUBLE_COMPLEX, SUM, double _Complex, SUM)

#if defined(__FLT16_MAX__) && !defined(__clang__)
#define HALF_LOOPS(X, set)                                                                         \
    REAL(X, set, HALF, _Float16) RING(X, set, HALF_COMPLEX, _Float16 _Complex)
#else
#define HALF_LOOPS(X, set)
#endif

#define SCALAR_LOOPS(X, set)                                                                       \
    INTEGER(X, set, INT128, __int128, uint128)                                                     \
    HALF_LOOPS(X, set)                                                                             \
    X(set, BFLOAT, SUM, uint16_t, BFLOAT_SUM)                                                      \
    X(set, BFLOAT, PROD, uint16_t, BFLOAT_PROD)                                                    \
    X(set, BFLOAT, MIN, uint16_t, BFLOAT_MIN)                                                      \
    X(set, BFLOAT, MAX, uint16_t, BFLOAT_MAX)                                                      \
    REAL(X, set, LONG_DOUBLE, long double)                                                         \
    REAL(X, set, QUAD, quad)                                                                       \
    X(set, FLOAT_COMPLEX, PROD, float _Complex, PROD)                                              \
    X(set, DOUBLE_COMPLEX, PROD, double _Complex, PROD)                                            \
    RING(X, set, LONG_DOUBLE_COMPLEX, long double _Complex)                                        \
    RING(X, set, QUAD_COMPLEX, quad_complex)

#define DEFINE_LOOP(set, number, operation, type, formula)                                         \
    ATTRIBUTES_##set static void set##_##number##_##operation(void *out, const void *left,         \
                                                              const void *right, int64_t count)    \
    {                                                                                              \
        typedef type unaligned __attribute__((aligned(1), may_alias));                             \
        HINT_##set for (int64_t i = 0; i < count; i++)                                             \
        {                                                                                          \
            type a = ((const unaligned *)left)[i];                                                 \
            type b = ((const unaligned *)right)[i];                                                \
            ((unaligned *)out)[i] = (type)formula(a, b);                                           \
        }                                                                                          \
    }

/* These call X(set, number, operation, value type, index type, comparison). */
#define PAIR(X, number, value, index)                                                              \
    X(scalar, number, MINLOC, value, index, <) X(scalar, number, MAXLOC, value, index, >)

#define PAIR_LOOPS(X)                                                                              \
    PAIR(X, SHORT_INT, short, int)                                                                 \
    PAIR(X, INT_INT, int, int)                                                                     \
    PAIR(X, LONG_INT, long, int)                                                                   \
    PAIR(X, FLOAT_INT, float, int)                                                                 \
    PAIR(X, DOUBLE_INT, double, int)                                                               \
    PAIR(X, LONG_DOUBLE_INT, long double, int)                                                     \
    PAIR(X, FLOAT_FLOAT, float, float)                                                             \
    PAIR(X, DOUBLE_DOUBLE, double, double)

/* Padding is never touched: that of the last pair may lie outside the buffer. */
#define DEFINE_PAIR_LOOP(set, number, operation, value_type, index_type, beats)                    \
    static void set##_##number##_##operation(void *out, const void *left, const void *right,       \
                                             int64_t count)                                        \
    {                                                                                              \
        typedef struct {                                                                           \
            value_type value;                                                                      \
            index_type index;                                                                      \
        } pair;                                                                                    \
        typedef value_type any_value __attribute__((aligned(1), may_alias));                       \
        typedef index_type any_index __attribute__((aligned(1), may_alias));                       \
        for (size_t at = 0; at < count * sizeof(pair); at += sizeof(pair)) {                       \
            size_t index_at = at + offsetof(pair, index);                                          \
            pair a = {*(const any_value *)((const char *)left + at),                               \
                      *(const any_index *)((const char *)left + index_at)};                        \
            pair b = {*(const any_value *)((const char *)right + at),                              \
                      *(const any_index *)((const char *)right + index_at)};                       \
            bool left_wins = a.value beats b.value || (a.value == b.value && a.index < b.index);   \
            *(any_value *)((char *)out + at) = left_wins ? a.value : b.value;                      \
            *(any_index *)((char *)out + index_at) = left_wins ? a.index : b.index;                \
        }                                                                                          \
    }

#define ENTRY(set, number, operation, ...)                                                         \
    [NUMBER_##number][OPERATION_##operation] = set##_##number##_##operation,

typedef op_kernel *const loop_table[NUMBERS][OPERATIONS];

// clang-format off
SCALAR_LOOPS(DEFINE_LOOP, scalar)
PAIR_LOOPS(DEFINE_PAIR_LOOP)
VECTOR_LOOPS(DEFINE_LOOP, baseline)
#ifdef __x86_64__
VECTOR_LOOPS(DEFINE_LOOP, avx2)
VECTOR_LOOPS(DEFINE_LOOP, avx512)
#endif

static loop_table scalar_loops = {SCALAR_LOOPS(ENTRY, scalar) PAIR_LOOPS(ENTRY)};

static loop_table vector_loops[] = {
    [INSTRUCTIONS_BASELINE] = {VECTOR_LOOPS(ENTRY, baseline)},
#ifdef __x86_64__
    [INSTRUCTIONS_AVX2] = {VECTOR_LOOPS(ENTRY, avx2)},
    [INSTRUCTIONS_AVX512] = {VECTOR_LOOPS(ENTRY, avx512)},
#endif
};
// clang-format on

enum instruction_set op_loops_best_set(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return INSTRUCTIONS_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return INSTRUCTIONS_AVX2;
#endif
    return INSTRUCTIONS_BASELINE;
}

op_kernel *op_loop(enum instruction_set set, enum number number, enum operation operation)
{
    bool needs_sign = operation == OPERATION_MIN || operation == OPERATION_MAX;
    if (number >= NUMBER_UINT8 && number <= NUMBER_UINT64 && !needs_sign)
        number = NUMBER_INT8 + (number - NUMBER_UINT8);
    op_kernel *kernel = vector_loops[set][number][operation];
    return kernel ? kernel : scalar_loops[number][operation];
}
