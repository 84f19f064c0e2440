/* Encodes a shape depth first, and a datatype as its bounds and then its shape. */
#include "core/datatype/serialize.h"

#include "core/base/memory.h"

/* Each shape is its form, its offset, and then as noted. */
enum form {
    FORM_RUN,     /* size */
    FORM_STRIDED, /* count, stride, the item */
    FORM_ALIKE,   /* count, the item, the offsets */
    FORM_UNLIKE,  /* count, the entries */
};

static void put_word(int64_t *words, int64_t *used, int64_t word)
{
    if (words)
        words[*used] = word;
    ++*used;
}

static void encode(struct shape shape, int64_t *words, int64_t *used)
{
    const struct layout *layout = shape.layout;
    enum form form = FORM_RUN;
    if (layout)
        form = layout->starts ? FORM_UNLIKE : layout->offsets ? FORM_ALIKE : FORM_STRIDED;
    put_word(words, used, form);
    put_word(words, used, shape.offset);
    put_word(words, used, layout ? layout->count : shape.size);
    if (form == FORM_STRIDED)
        put_word(words, used, layout->stride);
    if (form == FORM_STRIDED || form == FORM_ALIKE)
        encode(layout->item, words, used);
    for (int64_t i = 0; form == FORM_ALIKE && i < layout->count; i++)
        put_word(words, used, layout->offsets[i]);
    for (int64_t i = 0; form == FORM_UNLIKE && i < layout->count; i++)
        encode(layout_entry(layout, i), words, used);
}

int64_t shape_encode(struct shape shape, int64_t *words)
{
    int64_t used = 0;
    encode(shape, words, &used);
    return used;
}

static int64_t take_word(const char **position)
{
    int64_t word;
    memcpy(&word, *position, sizeof word);
    *position += sizeof word;
    return word;
}

struct shape shape_decode(const char **position)
{
    enum form form = (enum form)take_word(position);
    int64_t offset = take_word(position);
    int64_t count = take_word(position);
    struct shape shape = {.size = count};
    if (form == FORM_STRIDED) {
        int64_t stride = take_word(position);
        shape = shape_repeat(shape_decode(position), count, stride);
    } else if (form == FORM_ALIKE) {
        struct shape item = shape_decode(position);
        shape = shape_at_offsets(item, count, memory_duplicate(*position, count * sizeof(int64_t)));
        *position += count * sizeof(int64_t);
    } else if (form == FORM_UNLIKE) {
        struct shape_list list = {0};
        for (int64_t i = 0; i < count; i++)
            shape_list_add(&list, shape_decode(position));
        shape = shape_list_finish(&list);
    }
    shape.offset += offset;
    return shape;
}

/* The encoded shape follows. */
struct serialized_type {
    int64_t lb;
    int64_t extent;
    int64_t true_lb;
    int64_t true_extent;
    int64_t element; /* its handle, or 0 */
};

void *datatype_serialize(const struct datatype *type, int64_t *bytes)
{
    struct serialized_type *header;
    *bytes = (int64_t)(sizeof *header + shape_encode(type->shape, NULL) * sizeof(int64_t));
    header = memory_allocate(*bytes);
    *header = (struct serialized_type){type->lb, type->extent, type->true_lb, type->true_extent,
                                       type->element ? type->element->object.handle : 0};
    shape_encode(type->shape, (int64_t *)(header + 1));
    return header;
}

static void destroy_deserialized(struct object *object)
{
    shape_release(((struct datatype *)object)->shape);
    free(object);
}

struct datatype *datatype_deserialize(const void *block)
{
    struct serialized_type header;
    memcpy(&header, block, sizeof header);
    const char *position = (const char *)block + sizeof header;
    struct shape shape = shape_decode(&position);
    struct datatype *type = memory_allocate(sizeof *type);
    *type = (struct datatype){
        .size = shape.size,
        .committed = true,
        .plain = shape_is_plain(shape, header.extent),
        .lb = header.lb,
        .extent = header.extent,
        .true_lb = header.true_lb,
        .true_extent = header.true_extent,
        .element = handle_find(OBJECT_DATATYPE, (uint32_t)header.element),
        .shape = shape,
    };
    object_create_hidden(&type->object, OBJECT_DATATYPE, destroy_deserialized);
    return type;
}
