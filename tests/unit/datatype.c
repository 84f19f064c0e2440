/* Random nested datatypes against their type maps, written out entry by entry. */
#include "core/base/memory.h"
#include "core/datatype/derived.h"
#include "core/datatype/external32.h"
#include "core/datatype/serialize.h"
#include "core/p2p/status.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    ROUNDS = 1500,
    MAX_BLOCKS = 6,
    MAX_ENTRIES = 1500,
    MAX_SPAN = 1 << 16,
};

struct entry {
    int64_t displacement;
    int size;
};

struct model {
    struct datatype *type;
    struct entry *entries;
    int count;
    bool marked;
    int64_t lb;
    int64_t ub;
};

static unsigned seed;

static int between(int low, int high)
{
    return low + rand_r(&seed) % (high - low + 1);
}

static void drop(struct model *model)
{
    free(model->entries);
    if (!model->type->object.predefined)
        assert_int_equal(type_free(&model->type), MPI_SUCCESS);
}

/* Appends `length` items of an old type, one extent apart. */
static void place(struct model *model, const struct model *old, int64_t at, int64_t length)
{
    model->entries =
        memory_resize(model->entries, model->count + length * old->count, sizeof(struct entry));
    for (int i = 0; i < length; i++, at += old->ub - old->lb) {
        bool replaces = old->marked ? !model->marked : !model->marked && model->count == 0;
        if ((old->marked || old->count > 0) && (old->marked || !model->marked)) {
            model->lb = replaces ? at + old->lb : min64(model->lb, at + old->lb);
            model->ub = replaces ? at + old->ub : max64(model->ub, at + old->ub);
        }
        model->marked |= old->marked;
        for (int j = 0; j < old->count; j++)
            model->entries[model->count++] =
                (struct entry){at + old->entries[j].displacement, old->entries[j].size};
    }
}

static void mark(struct model *model, int64_t lb, int64_t extent)
{
    model->marked = true;
    model->lb = lb;
    model->ub = lb + extent;
}

static struct model random_model(int depth);

static struct model random_basic(void)
{
    const MPI_Datatype handles[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE, MPI_INTEGER16};
    int choice = between(0, 4);
    struct entry entry = {0, 1 << choice};
    return (struct model){datatype_of(handles[choice]), memory_duplicate(&entry, sizeof entry), 1,
                          .ub = entry.size};
}

static void random_vector(struct model *model, const struct model *old)
{
    int count = between(0, old->count < 5 ? 24 : MAX_BLOCKS);
    int length = between(0, 15) ? between(1, 4) : between(0, 20);
    bool in_bytes = between(0, 1);
    int stride = in_bytes ? between(-90, 90) : between(-5, 7);
    (in_bytes ? type_hvector : type_vector)(count, length, stride, old->type, &model->type, false);
    for (int64_t i = 0; i < count; i++)
        place(model, old, i * stride * (in_bytes ? 1 : old->ub - old->lb), length);
}

static void random_indexed(struct model *model, const struct model *old)
{
    int count = between(0, MAX_BLOCKS);
    bool same_length = between(0, 1);
    bool in_bytes = between(0, 1);
    int lengths[MAX_BLOCKS] = {0};
    int displacements[MAX_BLOCKS];
    for (int i = 0; i < count; i++) {
        lengths[i] = same_length && i > 0 ? lengths[0] : between(0, 4);
        displacements[i] = in_bytes ? between(-100, 100) : between(-6, 12);
        place(model, old, displacements[i] * (in_bytes ? 1 : old->ub - old->lb), lengths[i]);
    }
    struct counts offsets = {displacements, false};
    if (same_length)
        type_indexed_block(in_bytes ? MPI_COMBINER_HINDEXED_BLOCK : MPI_COMBINER_INDEXED_BLOCK,
                           count, lengths[0], offsets, old->type, &model->type, false);
    else
        type_indexed(in_bytes ? MPI_COMBINER_HINDEXED : MPI_COMBINER_INDEXED, count,
                     (struct counts){lengths, false}, offsets, old->type, &model->type, false);
}

static void random_struct(struct model *model, int depth)
{
    int count = between(1, 4);
    int lengths[4];
    int displacements[4];
    struct model olds[4];
    MPI_Datatype handles[4];
    for (int i = 0; i < count; i++) {
        olds[i] = random_model(between(0, depth - 1));
        handles[i] = HANDLE_AS(MPI_Datatype, olds[i].type->object.handle);
        lengths[i] = between(0, 3);
        displacements[i] = between(0, 2) ? between(-64, 128) : (int)model->ub;
        place(model, &olds[i], displacements[i], lengths[i]);
    }
    type_struct(count, (struct counts){lengths, false}, (struct counts){displacements, false},
                handles, &model->type, false);
    for (int i = 0; i < count; i++)
        drop(&olds[i]);
    for (int i = 0; !model->marked && i < model->count; i++)
        while ((model->ub - model->lb) % model->entries[i].size != 0)
            model->ub++;
}

/* Visits a 3-dimensional array in memory order and keeps what `owned` says. */
static void place_array(struct model *model, const struct model *old, const int *sizes, int order,
                        bool owned[3][8])
{
    int total = sizes[0] * sizes[1] * sizes[2];
    for (int index = 0; index < total; index++) {
        bool kept = true;
        for (int step = 0, rest = index; step < 3; step++) {
            int i = order == MPI_ORDER_C ? 2 - step : step;
            kept &= owned[i][rest % sizes[i]];
            rest /= sizes[i];
        }
        place(model, old, index * (old->ub - old->lb), kept);
    }
    mark(model, 0, total * (old->ub - old->lb));
}

static void random_subarray(struct model *model, const struct model *old)
{
    int order = between(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    int sizes[3], subsizes[3], starts[3];
    bool owned[3][8];
    for (int i = 0; i < 3; i++) {
        sizes[i] = between(1, 5);
        subsizes[i] = between(1, sizes[i]);
        starts[i] = between(0, sizes[i] - subsizes[i]);
        for (int j = 0; j < sizes[i]; j++)
            owned[i][j] = j >= starts[i] && j < starts[i] + subsizes[i];
    }
    type_subarray(3, (struct counts){sizes, false}, (struct counts){subsizes, false},
                  (struct counts){starts, false}, order, old->type, &model->type, false);
    place_array(model, old, sizes, order, owned);
}

static void random_darray(struct model *model, const struct model *old)
{
    const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int order = between(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    int sizes[3], distribs[3], dargs[3], psizes[3];
    bool owned[3][8];
    int rank = 0;
    for (int i = 0; i < 3; i++) {
        int kind = between(0, 2);
        sizes[i] = between(1, 8);
        psizes[i] = kind ? between(1, 3) : 1;
        distribs[i] = kinds[kind];
        int usual = kind == 2 ? 1 : (sizes[i] + psizes[i] - 1) / psizes[i];
        int block = usual + between(0, 2);
        dargs[i] = block == usual ? MPI_DISTRIBUTE_DFLT_DARG : block;
        int coordinate = between(0, psizes[i] - 1);
        rank = rank * psizes[i] + coordinate;
        for (int j = 0; j < sizes[i]; j++)
            owned[i][j] = j / block % psizes[i] == coordinate;
    }
    type_darray(psizes[0] * psizes[1] * psizes[2], rank, 3, (struct counts){sizes, false}, distribs,
                dargs, psizes, order, old->type, &model->type, false);
    place_array(model, old, sizes, order, owned);
}

static void derive(struct model *model, const struct model *old, int depth)
{
    int number = between(0, 5);
    switch (between(0, 8)) {
    case 0:
        type_contiguous(number, old->type, &model->type, false);
        place(model, old, 0, number);
        break;
    case 1:
        place(model, old, 0, 1);
        mark(model, between(-8, 8), between(-20, 60));
        type_resized(old->type, model->lb, model->ub - model->lb, &model->type, false);
        break;
    case 2:
        (number % 2 ? random_subarray : random_darray)(model, old);
        break;
    case 3:
    case 4:
        random_indexed(model, old);
        break;
    case 5:
    case 6:
        random_vector(model, old);
        break;
    default:
        random_struct(model, depth);
    }
}

static struct model random_model(int depth)
{
    if (depth == 0)
        return random_basic();
    struct model old = random_model(depth - 1);
    struct model model = {0};
    derive(&model, &old, depth);
    assert_non_null(model.type);
    if (model.count > MAX_ENTRIES || model.type->true_extent > MAX_SPAN ||
        llabs(model.ub - model.lb) > MAX_SPAN) {
        drop(&model);
        return old;
    }
    drop(&old);
    return model;
}

/* Some items of a random type in memory, and where each byte of their stream lies. */
struct sample {
    struct model model;
    int count;
    int64_t bytes;
    int64_t *places;
    unsigned char *memory;
    unsigned char *base;
    int64_t span;
};

static struct sample random_sample(unsigned round)
{
    seed = round;
    struct sample sample = {.model = random_model(between(1, 4))};
    const struct model *model = &sample.model;
    type_commit(&sample.model.type);
    sample.count = between(1, model->count < 12 && model->type->true_extent < 500 ? 300 : 3);
    sample.places = memory_zeroed((size_t)sample.count * model->count * 16, sizeof(int64_t));
    int64_t low = 0;
    int64_t high = 0;
    for (int64_t item = 0; item < sample.count; item++) {
        for (const struct entry *at = model->entries; at < model->entries + model->count; at++) {
            int64_t start = item * (model->ub - model->lb) + at->displacement;
            for (int byte = 0; byte < at->size; byte++)
                sample.places[sample.bytes++] = start + byte;
            low = min64(low, start);
            high = max64(high, start + at->size);
        }
    }
    sample.span = high - low;
    sample.memory = memory_zeroed(sample.span, 1);
    sample.base = sample.memory - low;
    for (int64_t i = 0; i < sample.bytes; i++)
        sample.base[sample.places[i]] = between(1, 255);
    return sample;
}

static void for_each_sample(void (*check)(struct sample *sample))
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct sample sample = random_sample(round);
        check(&sample);
        drop(&sample.model);
        free(sample.places);
        free(sample.memory);
    }
}

static int64_t random_cut(const struct sample *sample, int64_t offset)
{
    return min64(sample->bytes - offset, between(1, between(0, 1) ? 37 : 20000));
}

static void check_measures(struct sample *sample)
{
    const struct model *model = &sample->model;
    int64_t low = model->count ? INT64_MAX : 0;
    int64_t high = model->count ? INT64_MIN : 0;
    for (int i = 0; i < model->count; i++) {
        low = min64(low, model->entries[i].displacement);
        high = max64(high, model->entries[i].displacement + model->entries[i].size);
    }
    assert_int_equal(model->type->size * sample->count, sample->bytes);
    assert_int_equal(model->type->lb, model->lb);
    assert_int_equal(model->type->extent, model->ub - model->lb);
    assert_int_equal(model->type->true_lb, low);
    assert_int_equal(model->type->true_extent, high - low);
}

static void check_copies_of(const struct sample *sample, const struct datatype *type)
{
    unsigned char *copy = memory_zeroed(sample->span, 1);
    for (int64_t offset = 0, part; offset < sample->bytes; offset += part) {
        part = random_cut(sample, offset);
        unsigned char *packed = memory_zeroed(part + 1, 1);
        datatype_pack(type, sample->base, offset, packed, part);
        for (int64_t i = 0; i < part; i++)
            if (packed[i] != sample->base[sample->places[offset + i]])
                fail_msg("byte %d of the stream is wrong", (int)(offset + i));
        assert_int_equal(packed[part], 0);
        datatype_unpack(type, copy + (sample->base - sample->memory), offset, packed, part);
        free(packed);
    }
    assert_true(memcmp(copy, sample->memory, sample->span) == 0);
    free(copy);
}

static void check_copies(struct sample *sample)
{
    check_copies_of(sample, sample->model.type);
}

static void check_serialized(struct sample *sample)
{
    int64_t bytes;
    void *block = datatype_serialize(sample->model.type, &bytes);
    struct datatype *type = datatype_deserialize(block);
    free(block);
    assert_ptr_equal(type->element, sample->model.type->element);
    assert_int_equal(type->size, sample->model.type->size);
    check_copies_of(sample, type);
    object_release(&type->object);
}

struct walk {
    const int64_t *next;
    const int64_t *end;
};

static bool check_run(void *context, int64_t displacement, int64_t bytes)
{
    struct walk *walk = context;
    assert_in_range(bytes, 1, walk->end - walk->next);
    for (int64_t i = 0; i < bytes; i++)
        assert_int_equal(*walk->next++, displacement + i);
    assert_true(walk->next == walk->end || *walk->next != displacement + bytes);
    return true;
}

static bool stop_at_once(void *visits, UNUSED int64_t displacement, UNUSED int64_t bytes)
{
    ++*(int *)visits;
    return false;
}

static void check_walk(struct sample *sample)
{
    for (int64_t offset = 0, part; offset < sample->bytes; offset += part) {
        part = random_cut(sample, offset);
        struct walk walk = {sample->places + offset, sample->places + offset + part};
        assert_true(datatype_walk(sample->model.type, offset, part, check_run, &walk));
        assert_ptr_equal(walk.next, walk.end);
        int visits = 0;
        assert_false(datatype_walk(sample->model.type, offset, part, stop_at_once, &visits));
        assert_int_equal(visits, 1);
    }
}

static void check_slices(struct sample *sample)
{
    const struct datatype *type = sample->model.type;
    for (int64_t offset = 0, part; offset < sample->bytes; offset += part) {
        part = random_cut(sample, offset);
        struct shape slice = shape_slice(type->shape, type->extent, offset, part);
        assert_int_equal(slice.size, part);
        struct walk walk = {sample->places + offset, sample->places + offset + part};
        assert_true(shape_walk(&slice, 0, 0, part, check_run, &walk));
        assert_ptr_equal(walk.next, walk.end);
        shape_release(slice);
    }
    bool ascends = true;
    for (int64_t i = 1; i < type->size; i++)
        ascends &= sample->places[i] > sample->places[i - 1];
    assert_int_equal(shape_order(type->shape) == ORDER_ASCENDS, ascends);
}

static int substitute_itself(UNUSED const void *context, struct datatype *old,
                             struct datatype **type)
{
    return type_dup(old, type);
}

static void check_rebuilt(struct sample *sample)
{
    struct datatype *type;
    assert_int_equal(type_rebuild(sample->model.type, substitute_itself, NULL, &type), MPI_SUCCESS);
    assert_int_equal(type->lb, sample->model.lb);
    assert_int_equal(type->extent, sample->model.ub - sample->model.lb);
    check_copies_of(sample, type);
    type_free(&type);
}

static void check_elements(struct sample *sample)
{
    const struct model *model = &sample->model;
    int64_t bytes = 0;
    for (int values = 0; values < 2 * model->count; values++) {
        MPI_Status status = {0};
        int64_t counted;
        assert_int_equal(status_set_elements(&status, model->type, values), MPI_SUCCESS);
        assert_int_equal(status_bytes(&status), bytes);
        status_get_elements(&status, model->type, &counted);
        assert_int_equal(counted, values);

        int size = model->entries[values % model->count].size;
        status_set_hidden(&status, bytes + 1, false);
        status_get_elements(&status, model->type, &counted);
        assert_int_equal(counted, size == 1 ? values + 1 : MPI_UNDEFINED);
        bytes += size;
    }
}

static void check_external(struct sample *sample)
{
    const struct model *model = &sample->model;
    unsigned char *external = memory_zeroed(sample->bytes, 1);
    struct buffer buffer = {sample->base, sample->count, model->type};
    assert_int_equal(external32_encode(buffer, external), MPI_SUCCESS);
    for (int64_t value = 0, at = 0; at < sample->bytes; value++) {
        int size = model->entries[value % model->count].size;
        for (int i = 0; i < size; i++)
            assert_int_equal(external[at + i], sample->base[sample->places[at + size - 1 - i]]);
        at += size;
    }
    unsigned char *copy = memory_zeroed(sample->span, 1);
    buffer.base = copy + (sample->base - sample->memory);
    external32_decode(buffer, external);
    assert_true(memcmp(copy, sample->memory, sample->span) == 0);
    free(copy);
    free(external);
}

static void sizes_and_bounds_follow_the_type_map(UNUSED void **state)
{
    for_each_sample(check_measures);
}

static void packing_and_unpacking_resume_at_any_byte(UNUSED void **state)
{
    for_each_sample(check_copies);
}

static void a_serialized_type_moves_the_same_bytes(UNUSED void **state)
{
    for_each_sample(check_serialized);
}

static void walks_give_the_longest_runs_in_order(UNUSED void **state)
{
    for_each_sample(check_walk);
}

static void a_slice_has_the_runs_of_its_part_of_the_stream(UNUSED void **state)
{
    for_each_sample(check_slices);
}

static void a_rebuilt_type_moves_the_same_bytes(UNUSED void **state)
{
    for_each_sample(check_rebuilt);
}

static void elements_are_counted_in_any_prefix(UNUSED void **state)
{
    for_each_sample(check_elements);
}

static void external32_reverses_each_value(UNUSED void **state)
{
    for_each_sample(check_external);
}

static void nested_strides_stay_compact(UNUSED void **state)
{
    struct datatype *inner, *outer;
    type_vector(100000000, 1, 2, datatype_int, &inner, false);
    type_vector(100000000, 3, 5, inner, &outer, false);
    int64_t bytes;
    free(datatype_serialize(outer, &bytes));
    assert_in_range(bytes, 1, 256);
    assert_int_equal(outer->size, 120000000000000000);
    type_free(&inner);
    type_free(&outer);
}

static int start(UNUSED void **state)
{
    datatypes_set_up();
    return 0;
}

static int finish(UNUSED void **state)
{
    datatypes_tear_down();
    handles_tear_down();
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_and_bounds_follow_the_type_map),
        cmocka_unit_test(packing_and_unpacking_resume_at_any_byte),
        cmocka_unit_test(a_serialized_type_moves_the_same_bytes),
        cmocka_unit_test(walks_give_the_longest_runs_in_order),
        cmocka_unit_test(a_slice_has_the_runs_of_its_part_of_the_stream),
        cmocka_unit_test(a_rebuilt_type_moves_the_same_bytes),
        cmocka_unit_test(elements_are_counted_in_any_prefix),
        cmocka_unit_test(external32_reverses_each_value),
        cmocka_unit_test(nested_strides_stay_compact),
    };
    return cmocka_run_group_tests(tests, start, finish);
}
