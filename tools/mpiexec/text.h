/* New strings, which the caller owns. Running out of memory ends mpiexec. */
#pragma once

#include "tools/mpiexec/buffer.h"

#include <stdarg.h>

char *text_format(const char *format, ...) PRINTF(1, 2);
char *text_format_list(const char *format, va_list arguments) PRINTF(1, 0);

/* Adds to a buffer, without a terminator. */
void text_append(struct buffer *buffer, const char *format, ...) PRINTF(2, 3);

/* The path of `name`, which is relative to `directory` unless it is absolute. */
char *path_within(const char *directory, const char *name);
