/* The portable representation: big-endian IEEE values of fixed sizes, with no padding. A buffer
 * takes count * type->external_size bytes in it. */
#pragma once

#include "core/datatype/datatype.h"

/* MPI_ERR_CONVERSION if a value does not fit, as a long may not in the 4 bytes that it gets. */
int external32_encode(struct buffer buffer, void *external);
void external32_decode(struct buffer buffer, const void *external);

/* The same, but it stores only the first `bytes` of the buffer's stream. */
void external32_decode_prefix(struct buffer buffer, const void *external, int64_t bytes);
