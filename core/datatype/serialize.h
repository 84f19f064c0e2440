/* Shapes and datatypes as words, so that another process can pack and unpack with them. */
#pragma once

#include "core/datatype/datatype.h"

/* Writes a shape as words, or with NULL only counts them. Returns their number. */
int64_t shape_encode(struct shape shape, int64_t *words);

/* Reads one back from any alignment, and advances the position. */
struct shape shape_decode(const char **position);

/* A committed type's bounds, layout and `element`, as a block from malloc for another process. */
void *datatype_serialize(const struct datatype *type, int64_t *bytes);

/* Makes a committed type of such a block, at any alignment. It has no handle and no signature, and
 * object_release frees it. */
struct datatype *datatype_deserialize(const void *block);
