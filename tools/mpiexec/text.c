/* Formats strings. */
#include "tools/mpiexec/text.h"

#include "core/base/memory.h"

#include <stdio.h>
#include <stdlib.h>

char *text_format_list(const char *format, va_list arguments)
{
    char *text;
    return memory_require(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    buffer_append_text(buffer, text);
    free(text);
}

char *path_within(const char *directory, const char *name)
{
    return *name == '/' ? text_format("%s", name) : text_format("%s/%s", directory, name);
}
