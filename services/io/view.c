/* Maps between a view's stream and its file. */
#include "services/io/view.h"

#include <inttypes.h>

static int check_order(const struct datatype *type, const char *name, bool writable)
{
    enum shape_order order = shape_order(type->shape);
    if (type->size > 0 && (type->true_lb < 0 || type->extent < 0))
        return error_raise(MPI_ERR_IO, "%s has a negative displacement or extent", name);
    if (order == ORDER_DESCENDS)
        return error_raise(MPI_ERR_IO, "the displacements of %s decrease", name);
    if (order == ORDER_OVERLAPS && writable)
        return error_raise(MPI_ERR_IO, "%s overlaps itself, which needs MPI_MODE_RDONLY", name);
    return MPI_SUCCESS;
}

static int check_types(const struct datatype *etype, const struct datatype *filetype, bool writable)
{
    if (etype->size == 0)
        return error_raise(MPI_ERR_TYPE, "etype holds no data");
    if (filetype->size % etype->size != 0)
        return error_raise(MPI_ERR_TYPE,
                           "filetype holds %" PRId64 " bytes, which is no multiple of the %" PRId64
                           " of etype",
                           filetype->size, etype->size);
    TRY(check_order(etype, "etype", writable));
    return check_order(filetype, "filetype", writable);
}

int view_init(struct view *view, int64_t displacement, struct datatype *etype,
              struct datatype *filetype, const char *datarep, bool writable)
{
    if (displacement < 0)
        return error_raise(MPI_ERR_ARG, "disp is negative (%" PRId64 ")", displacement);
    TRY(check_types(etype, filetype, writable));
    const struct representation *representation;
    int64_t etype_bytes;
    struct datatype *tile;
    TRY(representation_find(datarep, &representation));
    TRY(representation_size(representation, etype, &etype_bytes));
    TRY(representation_layout(representation, filetype, &tile));
    *view = (struct view){
        .displacement = displacement,
        .etype = etype,
        .filetype = filetype,
        .tile = tile,
        .etype_bytes = etype_bytes,
        .representation = representation,
        .ascending = shape_order(tile->shape) == ORDER_ASCENDS && tile->extent >= tile->true_extent,
    };
    object_retain(&etype->object);
    object_retain(&filetype->object);
    return MPI_SUCCESS;
}

void view_destroy(struct view *view)
{
    if (!view->tile)
        return;
    object_release(&view->etype->object);
    object_release(&view->filetype->object);
    object_release(&view->tile->object);
}

int view_position(const struct view *view, int64_t etypes, int64_t *position)
{
    if (etypes < 0 || __builtin_mul_overflow(etypes, view->etype_bytes, position))
        return error_raise(MPI_ERR_ARG, "the offset %" PRId64 " is %s", etypes,
                           etypes < 0 ? "negative" : "too large");
    return MPI_SUCCESS;
}

int view_check_range(const struct view *view, int64_t position, int64_t bytes)
{
    const struct datatype *tile = view->tile;
    if (bytes == 0)
        return MPI_SUCCESS;
    if (tile->size == 0)
        return error_raise(MPI_ERR_IO, "the view's filetype holds no data");
    int64_t end;
    if (__builtin_add_overflow(position, bytes, &end) ||
        __builtin_mul_overflow((end - 1) / tile->size, tile->extent, &end) ||
        __builtin_add_overflow(end, view->displacement, &end) ||
        __builtin_add_overflow(end, tile->true_lb + tile->true_extent, &end))
        return error_raise(MPI_ERR_ARG, "the access reaches past the largest file offset");
    return MPI_SUCCESS;
}

static bool note_displacement(void *result, int64_t displacement, UNUSED int64_t bytes)
{
    *(int64_t *)result = displacement;
    return false;
}

int64_t view_offset_at(const struct view *view, int64_t position)
{
    int64_t displacement = 0;
    if (view->tile->size > 0)
        datatype_walk(view->tile, position, 1, note_displacement, &displacement);
    return view->displacement + displacement;
}

int64_t view_position_at(const struct view *view, int64_t offset, int64_t low, int64_t high)
{
    if (low < high && view_offset_at(view, low) >= offset)
        return low;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (view_offset_at(view, middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t view_end(const struct view *view, int64_t file_size)
{
    const struct datatype *tile = view->tile;
    int64_t span = max64(file_size - view->displacement, 0);
    int64_t tiles = (tile->extent > 0 ? span / tile->extent : 0) + 1;
    return (int64_t)round_up(view_position_at(view, file_size, 0, tiles * tile->size),
                             view->etype_bytes);
}

int64_t view_run_bytes(const struct view *view)
{
    const struct datatype *tile = view->tile;
    if (tile->shape.layout)
        return tile->size / tile->shape.layout->runs;
    return tile->size == tile->extent ? INT64_MAX : tile->size;
}
