/* The names that the standard gives to the initial error handlers. */
#include "core/job/initial_handler.h"

#include "core/base/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char *const names[] = {
    [INITIAL_HANDLER_FATAL] = "mpi_errors_are_fatal",
    [INITIAL_HANDLER_ABORT] = "mpi_errors_abort",
    [INITIAL_HANDLER_RETURN] = "mpi_errors_return",
};

enum initial_handler initial_handler_named(const char *name)
{
    char word[32];
    char surplus;
    if (sscanf(name, "%31s %c", word, &surplus) != 1)
        return INITIAL_HANDLER_UNKNOWN;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (strcasecmp(word, names[i]) == 0)
            return (enum initial_handler)i;
    }
    return INITIAL_HANDLER_UNKNOWN;
}

const char *initial_handler_name(enum initial_handler handler)
{
    return names[handler];
}

enum initial_handler initial_handler_chosen(void)
{
    const char *name = getenv(INITIAL_HANDLER_VARIABLE);
    enum initial_handler handler = initial_handler_named(name ? name : "");
    return handler == INITIAL_HANDLER_UNKNOWN ? INITIAL_HANDLER_FATAL : handler;
}
