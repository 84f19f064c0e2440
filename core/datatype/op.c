/* Operator objects, and their application to buffers of any type. */
#include "core/datatype/op.h"

#include "core/base/lock.h"
#include "core/base/memory.h"

#include <limits.h>

enum {
    ORDERED = 1 << FAMILY_INTEGER | 1 << FAMILY_REAL,
    ARITHMETIC = ORDERED | 1 << FAMILY_COMPLEX,
    LOGICAL = 1 << FAMILY_INTEGER | 1 << FAMILY_LOGICAL,
    BITWISE = 1 << FAMILY_INTEGER | 1 << FAMILY_BYTE,
    LOCATING = 1 << FAMILY_PAIR,
    STAGE_BYTES = 4096,
};

static const struct {
    MPI_Op handle;
    const char *name;
    unsigned families;
} operations[OPERATIONS] = {
#define OPERATION(name, families) [OPERATION_##name] = {MPI_##name, "MPI_" #name, families}
    OPERATION(SUM, ARITHMETIC), OPERATION(PROD, ARITHMETIC), OPERATION(MIN, ORDERED),
    OPERATION(MAX, ORDERED),    OPERATION(LAND, LOGICAL),    OPERATION(LOR, LOGICAL),
    OPERATION(LXOR, LOGICAL),   OPERATION(BAND, BITWISE),    OPERATION(BOR, BITWISE),
    OPERATION(BXOR, BITWISE),   OPERATION(MINLOC, LOCATING), OPERATION(MAXLOC, LOCATING),
    OPERATION(REPLACE, 0),      OPERATION(NO_OP, 0),
#undef OPERATION
};

static struct op predefined[OPERATIONS];
static op_kernel *kernels[OPERATIONS][NUMBERS];

void ops_set_up(void)
{
    enum instruction_set set = op_loops_best_set();
    for (enum operation operation = 0; operation < OPERATIONS; operation++) {
        struct op *op = &predefined[operation];
        *op = (struct op){.commutative = operation < OPERATION_REPLACE,
                          .operation = operation,
                          .families = operations[operation].families,
                          .kernels = kernels[operation]};
        for (enum number number = 0; op->families && number < NUMBERS; number++)
            op->kernels[number] = op_loop(set, number, operation);
        object_predefine(&op->object, OBJECT_OP, HANDLE_BITS(operations[operation].handle));
    }
}

int op_check_slowly(const struct op *op, const struct datatype *type)
{
    if (op_is_user(op) || (type->element && op_find_kernel(op, type->element)))
        return MPI_SUCCESS;
    const char *name = operations[op->operation].name;
    if (op->operation >= OPERATION_REPLACE)
        return error_raise(MPI_ERR_OP, "%s is only for one-sided accumulation", name);
    if (type->size == 0)
        return MPI_SUCCESS;
    if (!type->element)
        return error_raise(MPI_ERR_OP, "%s is not defined on a datatype that mixes basic types",
                           name);
    return error_raise(MPI_ERR_OP, "%s is not defined on %s", name, type->element->object.name);
}

int op_check_accumulate(const struct op *op, const struct datatype *type)
{
    if (op_is_user(op))
        return error_raise(MPI_ERR_OP, "one-sided accumulation takes only predefined operators");
    return op->operation >= OPERATION_REPLACE ? MPI_SUCCESS : op_check(op, type);
}

static void call_user(const struct op *op, void *left, void *right, int64_t count, uint32_t type)
{
    MPI_Datatype handle = HANDLE_AS(MPI_Datatype, type);
    if (op->large_function)
        op->large_function(left, right, &(MPI_Count){count}, &handle);
    else
        op->function(left, right, &(int){(int)count}, &handle);
}

static void apply_user(struct op *op, uintptr_t left, uintptr_t right, int64_t count,
                       struct datatype *type)
{
    object_hand_out(&type->object); /* the user may have freed it since the operation began */
    uint32_t handle = type->object.handle;
    int64_t most = op->large_function ? count : INT_MAX;
    lock_release();
    for (int64_t done = 0; done < count; done += most) {
        int64_t skip = done * type->extent;
        call_user(op, (void *)(left + skip), (void *)(right + skip), min64(most, count - done),
                  handle);
    }
    lock_acquire();
    object_take_back(&type->object);
}

/* Both operands have the same layout, so each run of one faces the same run of the other. */
struct facing_runs {
    op_kernel *kernel;
    uintptr_t left;
    uintptr_t right;
    int64_t element_size;
};

static bool reduce_run(void *context, int64_t displacement, int64_t bytes)
{
    const struct facing_runs *runs = context;
    void *right = (void *)(runs->right + displacement);
    runs->kernel(right, (void *)(runs->left + displacement), right, bytes / runs->element_size);
    return true;
}

/* Copies elements from a buffer's stream into an array of them. */
static void gather_elements(const struct datatype *type, const void *base, int64_t offset,
                            void *array, int64_t bytes)
{
    char packed[STAGE_BYTES];
    datatype_pack(type, base, offset, packed, bytes);
    datatype_unpack(type->element, array, 0, packed, bytes);
}

/* For pairs with padding, whose runs do not end where the pairs do. */
static void reduce_staged(op_kernel *kernel, const void *left, void *right, int64_t bytes,
                          const struct datatype *type)
{
    const struct datatype *element = type->element;
    char lefts[STAGE_BYTES];
    char rights[STAGE_BYTES];
    int64_t most = STAGE_BYTES / element->extent * element->size;
    for (int64_t offset = 0; offset < bytes; offset += most) {
        int64_t part = min64(most, bytes - offset);
        gather_elements(type, left, offset, lefts, part);
        gather_elements(type, right, offset, rights, part);
        kernel(rights, lefts, rights, part / element->size);
        datatype_pack(element, rights, 0, lefts, part);
        datatype_unpack(type, right, offset, lefts, part);
    }
}

void op_apply(struct op *op, const void *left, void *right, int64_t count, struct datatype *type)
{
    int64_t bytes = count * type->size;
    if (op_is_user(op)) {
        apply_user(op, (uintptr_t)left, (uintptr_t)right, count, type);
        return;
    }
    if (bytes == 0)
        return;

    const struct datatype *element = type->element;
    op_kernel *kernel = op_find_kernel(op, element);
    struct facing_runs runs = {kernel, (uintptr_t)left, (uintptr_t)right, element->size};
    if (type == element)
        kernel(right, left, right, count);
    else if (element->plain)
        datatype_walk(type, 0, bytes, reduce_run, &runs);
    else
        reduce_staged(kernel, left, right, bytes, type);
}

/* The BLACS make and free an operator around each reduction, so one is kept out of the heap. What
 * free() leaves on the stack also fails two of ScaLAPACK's tests: see tests/clients/prebuilt.py. */
static struct op resident;
static bool resident_is_taken;

static void destroy_op(struct object *object)
{
    if (object == &resident.object)
        resident_is_taken = false;
    else
        free(object);
}

static int create(struct op model, struct op **op)
{
    if (!model.function && !model.large_function)
        return error_raise(MPI_ERR_ARG, "user_fn is a null pointer");
    *op = resident_is_taken ? memory_allocate(sizeof model) : &resident;
    resident_is_taken = true;
    **op = model;
    object_create(&(*op)->object, OBJECT_OP, destroy_op);
    return MPI_SUCCESS;
}

int op_create(MPI_User_function *function, int commute, struct op **op)
{
    return create((struct op){.commutative = commute, .function = function}, op);
}

int op_create_large(MPI_User_function_c *function, int commute, struct op **op)
{
    return create((struct op){.commutative = commute, .large_function = function}, op);
}

int op_free(struct op **op)
{
    if (!op_is_user(*op))
        return error_raise(MPI_ERR_OP, "%s cannot be freed", operations[(*op)->operation].name);
    object_take_back(&(*op)->object);
    *op = NULL;
    return MPI_SUCCESS;
}

int op_commutative(struct op *op, int *commute)
{
    *commute = op->commutative;
    return MPI_SUCCESS;
}

int op_reduce_local(const void *inbuf, void *inoutbuf, int64_t count, struct datatype *type,
                    struct op *op)
{
    TRY(buffer_check(inbuf, count, type, "inbuf"));
    TRY(buffer_check(inoutbuf, count, type, "inoutbuf"));
    if (op_is_user(op) || op->operation < OPERATION_REPLACE)
        TRY(op_check(op, type));
    if (inbuf == inoutbuf && count > 0 && inbuf)
        return error_raise(MPI_ERR_BUFFER, "inbuf and inoutbuf are the same buffer");
    op_apply(op, inbuf, inoutbuf, count, type);
    return MPI_SUCCESS;
}
