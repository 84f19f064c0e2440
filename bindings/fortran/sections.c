/* Copies and datatypes for array sections. */
#include "bindings/fortran/wrappers.h"

#include <string.h>

enum {
    MAX_RANK = 15
};

/* Negative in the last dimension of an array of assumed size. */
static ptrdiff_t length_of(const struct descriptor *section, int dimension)
{
    return section->dimensions[dimension].upper - section->dimensions[dimension].lower + 1;
}

static ptrdiff_t step_of(const struct descriptor *section, int dimension)
{
    ptrdiff_t unit = section->span ? section->span : (ptrdiff_t)section->element_bytes;
    return section->dimensions[dimension].stride * unit;
}

bool section_has_gaps(const struct descriptor *section)
{
    bool has_gaps = false;
    ptrdiff_t dense_step = (ptrdiff_t)section->element_bytes;
    for (int i = 0; i < section->rank; i++) {
        if (length_of(section, i) <= 0)
            return false;
        has_gaps |= length_of(section, i) > 1 && step_of(section, i) != dense_step;
        dense_step *= length_of(section, i);
    }
    return has_gaps && dense_step > 0 && section->base;
}

static size_t count_elements(const struct descriptor *section)
{
    size_t count = 1;
    for (int i = 0; i < section->rank; i++)
        count *= (size_t)length_of(section, i);
    return count;
}

/* Copies the part of the section that starts at `first`, and returns the end of it in `dense`. */
static char *transfer(const struct descriptor *section, int dimension, char *first, char *dense,
                      bool is_inward)
{
    size_t bytes = section->element_bytes;
    if (dimension == 0 && step_of(section, 0) == (ptrdiff_t)bytes) {
        bytes *= (size_t)length_of(section, 0);
    } else if (dimension >= 0) {
        for (ptrdiff_t i = 0; i < length_of(section, dimension); i++)
            dense = transfer(section, dimension - 1, first + i * step_of(section, dimension), dense,
                             is_inward);
        return dense;
    }
    memcpy(is_inward ? dense : first, is_inward ? first : dense, bytes);
    return dense + bytes;
}

void *section_copy_in(const struct descriptor *section)
{
    char *copy = fortran_allocate(count_elements(section), section->element_bytes);
    transfer(section, section->rank - 1, section->base, copy, true);
    return copy;
}

void section_copy_out(const struct descriptor *section, void *copy, bool was_written)
{
    if (was_written)
        transfer(section, section->rank - 1, section->base, copy, false);
    free(copy);
}

static bool fail(struct site site, int error, const char *message)
{
    error = MPIR_Fortran_fail(site.function, site.kind, site.handle, error, message);
    if (site.ierror)
        *site.ierror = error;
    return false;
}

void section_refuse(struct site site)
{
    fail(site, MPI_ERR_BUFFER, "this call needs a contiguous array, and got a section with gaps");
}

/* The first `count` items are some whole slabs of each dimension, from the last one down, and then
 * a part of one element. */
static MPI_Datatype leading_items(const struct descriptor *section, MPI_Count count,
                                  MPI_Datatype type, MPI_Count per_element)
{
    MPI_Datatype slabs[MAX_RANK + 1], parts[MAX_RANK + 1], whole;
    MPI_Count items[MAX_RANK + 1] = {per_element}, ones[MAX_RANK + 1], offsets[MAX_RANK + 1];
    int rank = (unsigned char)section->rank;
    PMPI_Type_contiguous_c(per_element, type, &slabs[0]);
    for (int i = 0; i < rank; i++) {
        PMPI_Type_create_hvector_c(length_of(section, i), 1, step_of(section, i), slabs[i],
                                   &slabs[i + 1]);
        items[i + 1] = items[i] * length_of(section, i);
    }
    MPI_Count offset = 0;
    for (int part = 0, i = rank - 1; part <= rank; part++, i--) {
        ones[part] = 1;
        offsets[part] = offset;
        if (i < 0) {
            PMPI_Type_contiguous_c(count, type, &parts[part]);
            break;
        }
        PMPI_Type_create_hvector_c(count / items[i], 1, step_of(section, i), slabs[i],
                                   &parts[part]);
        offset += count / items[i] * step_of(section, i);
        count %= items[i];
    }
    PMPI_Type_create_struct_c(rank + 1, ones, offsets, parts, &whole);
    PMPI_Type_commit(&whole);
    for (int i = 0; i <= rank; i++) {
        PMPI_Type_free(&slabs[i]);
        PMPI_Type_free(&parts[i]);
    }
    return whole;
}

bool section_describe(const struct descriptor *section, MPI_Count count, MPI_Datatype type,
                      MPI_Datatype *whole, struct site site)
{
    if (count <= 0 || !MPIR_Fortran_is_datatype(type))
        return true; /* the call itself judges these */
    MPI_Aint lower, extent, first_byte, reach, element = (MPI_Aint)section->element_bytes;
    PMPI_Type_get_extent(type, &lower, &extent);
    PMPI_Type_get_true_extent(type, &first_byte, &reach);
    if (extent <= 0 || element % extent != 0 || first_byte < 0 || first_byte + reach > extent)
        return fail(site, MPI_ERR_TYPE,
                    "in a section with gaps, the datatype must fit within one element");
    if (count > (MPI_Count)count_elements(section) * (element / extent))
        return fail(site, MPI_ERR_COUNT, "the count is larger than the array section");
    *whole = leading_items(section, count, type, element / extent);
    return true;
}
