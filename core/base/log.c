/* Lines on standard error. */
#include "core/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static char identity[128];
static void (*end_job)(int status);

void log_identify(int rank, const char *host, void (*abort_job)(int status))
{
    snprintf(identity, sizeof identity, "rank %d (%.80s): ", rank, host);
    end_job = abort_job;
}

static PRINTF(1, 0) void print(const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    dprintf(STDERR_FILENO, "tern: %s%s\n", identity, text);
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

void log_fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
    if (end_job)
        end_job(1);
    _exit(1);
}
