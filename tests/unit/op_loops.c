/* Every operator loop that this processor runs, against arithmetic on one value at a time. */
#include "core/datatype/op_loops.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    MAX_LENGTH = 257,
    MAX_BYTES = (MAX_LENGTH + 2) * 32 + 64,
};

struct machine_type {
    enum number number;
    int size;
    enum operation last;
    void (*draw)(void *value, int size);
    void (*combine)(const struct machine_type *type, enum operation operation, void *out,
                    const void *left, const void *right);
};

static unsigned seed = 1;

/* Half of the values are zero or extreme. */
static void draw_integer(void *value, int size)
{
    unsigned char *bytes = value;
    int choice = rand_r(&seed) % 8;
    for (int i = 0; i < size; i++)
        bytes[i] = choice >= 4 ? rand_r(&seed) : choice % 2 ? 0xff : 0;
    if (choice == 2 || choice == 3)
        bytes[size - 1] ^= 0x80;
}

static __int128 load_integer(const struct machine_type *type, const unsigned char *bytes)
{
    __int128 value = type->number < NUMBER_UINT8 && bytes[type->size - 1] & 0x80 ? -1 : 0;
    memcpy(&value, bytes, type->size);
    return value;
}

static void combine_integers(const struct machine_type *type, enum operation operation, void *out,
                             const void *left, const void *right)
{
    __int128 a = load_integer(type, left);
    __int128 b = load_integer(type, right);
    const unsigned __int128 results[] = {
        [OPERATION_SUM] = (unsigned __int128)a + b,
        [OPERATION_PROD] = (unsigned __int128)a * b,
        [OPERATION_MIN] = a < b ? a : b,
        [OPERATION_MAX] = a > b ? a : b,
        [OPERATION_LAND] = a && b,
        [OPERATION_LOR] = a || b,
        [OPERATION_LXOR] = !a != !b,
        [OPERATION_BAND] = a & b,
        [OPERATION_BOR] = a | b,
        [OPERATION_BXOR] = a ^ b,
    };
    memcpy(out, &results[operation], type->size);
}

static double random_real(void)
{
    return ldexp(rand_r(&seed) - RAND_MAX / 2 + 0.1, rand_r(&seed) % 40 - 50);
}

/* Volatile, so that the compiler fuses nothing. */
#define FLOATING(name, type)                                                                       \
    static void draw_##name(void *value, int size)                                                 \
    {                                                                                              \
        type parts[] = {(type)random_real(), (type)random_real()};                                 \
        memcpy(value, parts, size);                                                                \
    }                                                                                              \
    static void combine_##name(const struct machine_type *machine, enum operation operation,       \
                               void *out, const void *left, const void *right)                     \
    {                                                                                              \
        type a[2] = {0}, b[2] = {0};                                                               \
        memcpy(a, left, machine->size);                                                            \
        memcpy(b, right, machine->size);                                                           \
        volatile type products[] = {a[0] * b[0], a[1] * b[1], a[0] * b[1], a[1] * b[0]};           \
        type results[][2] = {{a[0] + b[0], a[1] + b[1]},                                           \
                             {products[0] - products[1], products[2] + products[3]},               \
                             {a[0] < b[0] ? a[0] : b[0]},                                          \
                             {a[0] > b[0] ? a[0] : b[0]}};                                         \
        memcpy(out, results[operation], machine->size);                                            \
    }

FLOATING(float, float)
FLOATING(double, double)
FLOATING(quad, quad)

static void check_length(const struct machine_type *type, enum operation operation,
                         op_kernel *kernel, int length, const unsigned char *values)
{
    static unsigned char arrays[3][MAX_BYTES];
    static unsigned char expected[MAX_BYTES];
    size_t size = type->size;
    size_t bytes = (length + 1) * size; /* with one value that must not change */
    unsigned char *left = arrays[0] + rand_r(&seed) % 64;
    unsigned char *right = arrays[1] + rand_r(&seed) % 64;
    unsigned char *outs[] = {left, right, arrays[2] + rand_r(&seed) % 64};
    unsigned char *out = outs[rand_r(&seed) % 3];
    memcpy(left, values + rand_r(&seed) % MAX_LENGTH * size, bytes);
    memcpy(right, values + rand_r(&seed) % MAX_LENGTH * size, bytes);
    memcpy(expected, out, bytes);
    for (int i = 0; i < length; i++)
        type->combine(type, operation, expected + i * size, left + i * size, right + i * size);
    kernel(out, left, right, length);
    if (memcmp(out, expected, bytes) != 0)
        fail_msg("operation %d is wrong on %d of number %d", operation, length, type->number);
}

static void every_loop_equals_scalar_arithmetic(UNUSED void **state)
{
#define INTEGER(number, size)                                                                      \
    {                                                                                              \
        NUMBER_##number, size, OPERATION_BXOR, draw_integer, combine_integers                      \
    }
#define REAL(number, type)                                                                         \
    {                                                                                              \
        NUMBER_##number, sizeof(type), OPERATION_MAX, draw_##type, combine_##type                  \
    }
#define COMPLEX(number, type)                                                                      \
    {                                                                                              \
        NUMBER_##number, 2 * sizeof(type), OPERATION_PROD, draw_##type, combine_##type             \
    }
    static const struct machine_type types[] = {
        INTEGER(INT8, 1),
        INTEGER(INT16, 2),
        INTEGER(INT32, 4),
        INTEGER(INT64, 8),
        INTEGER(INT128, 16),
        INTEGER(UINT8, 1),
        INTEGER(UINT16, 2),
        INTEGER(UINT32, 4),
        INTEGER(UINT64, 8),
        REAL(FLOAT, float),
        REAL(DOUBLE, double),
        REAL(QUAD, quad),
        COMPLEX(FLOAT_COMPLEX, float),
        COMPLEX(DOUBLE_COMPLEX, double),
        COMPLEX(QUAD_COMPLEX, quad),
    };
    static unsigned char values[2 * MAX_BYTES];
    for (const struct machine_type *type = types; type < types + ARRAY_LENGTH(types); type++) {
        for (size_t i = 0; i <= 2 * (size_t)MAX_LENGTH; i++)
            type->draw(values + i * type->size, type->size);
        for (enum instruction_set set = 0; set <= op_loops_best_set(); set++)
            for (enum operation operation = 0; operation <= type->last; operation++)
                for (int length = 0; length <= MAX_LENGTH; length++)
                    check_length(type, operation, op_loop(set, type->number, operation), length,
                                 values);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_loop_equals_scalar_arithmetic)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
