/* Reads the lists of counts, displacements and types of the v and w forms. */
#include "collectives/blocks.h"

#include "core/base/memory.h"

static struct datatype *type_at(const struct block_lists *lists, int index)
{
    if (!lists->has_types)
        return lists->type;
    return counts_at(lists->counts, index) ? datatype_of(lists->types[index]) : datatype_byte;
}

int blocks_check(const struct block_lists *lists, int count, const char *parameter)
{
    bool are_given =
        lists->counts.values && lists->displacements.values && (lists->types || !lists->has_types);
    if (count > 0 && !are_given)
        return error_raise(MPI_ERR_ARG, "an array that describes %s is a null pointer", parameter);
    for (int i = 0; i < count; i++) {
        /* With MPI_BOTTOM, a w form's displacement may be the address. */
        const void *base = lists->base;
        if (!base && lists->has_types)
            base = address_at(base, counts_at(lists->displacements, i));
        TRY(buffer_check(base, counts_at(lists->counts, i), type_at(lists, i), parameter));
    }
    return MPI_SUCCESS;
}

struct buffer block_lists_at(const struct block_lists *lists, int index)
{
    struct datatype *type = type_at(lists, index);
    int64_t offset = counts_at(lists->displacements, index) * (lists->has_types ? 1 : type->extent);
    return (struct buffer){address_at(lists->base, offset), counts_at(lists->counts, index), type};
}

struct blocks blocks_from_lists(const struct block_lists *lists, int count)
{
    struct buffer *each = memory_allocate((count + 1) * sizeof *each);
    for (int i = 0; i < count; i++)
        each[i] = block_lists_at(lists, i);
    each[count].type = NULL;
    return (struct blocks){.each = each};
}
