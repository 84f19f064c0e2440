/* The latest cause of each class of error. */
#include "core/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    CLASSES = 128,
    CAUSE_LENGTH = 400
};

static char causes[CLASSES][CAUSE_LENGTH];

static bool is_predefined(int error_class)
{
    return error_class > 0 && error_class < CLASSES;
}

void error_record(int error_class, const char *format, ...)
{
    if (!is_predefined(error_class))
        return;
    char cause[CAUSE_LENGTH]; /* an argument may be the previous cause */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    memcpy(causes[error_class], cause, strlen(cause) + 1);
}

const char *error_cause(int error_class)
{
    return is_predefined(error_class) ? causes[error_class] : "";
}
