/* Starts and ends the tool interface, and holds what its parts share. */
#include "services/tool/tool.h"

#include "core/base/settings.h"
#include "core/objects/info.h"
#include "services/environment.h"

#include <string.h>

static int users;

int tool_init_thread(int required, int *provided)
{
    settings_load();
    if (users++ == 0)
        pvars_set_up();
    tool_put(provided, thread_level_provided(required));
    return MPI_SUCCESS;
}

int tool_finalize(void)
{
    TRY(tool_check());
    if (--users == 0)
        pvars_tear_down();
    return MPI_SUCCESS;
}

int tool_check(void)
{
    return users > 0 ? MPI_SUCCESS : MPI_T_ERR_NOT_INITIALIZED;
}

int tool_check_index(int index, int count)
{
    TRY(tool_check());
    return index >= 0 && index < count ? MPI_SUCCESS : MPI_T_ERR_INVALID_INDEX;
}

int tool_answer(int *result, int value)
{
    TRY(tool_check());
    tool_put(result, value);
    return result ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

void tool_put(int *result, int value)
{
    if (result)
        *result = value;
}

void tool_put_text(char *buffer, int *length, const char *text)
{
    if (length && buffer)
        string_return(text, length, buffer);
    else
        tool_put(length, (int)strlen(text) + 1);
}

int tool_count_none(int *count)
{
    return tool_answer(count, 0);
}

int tool_refuse(int error, ...)
{
    TRY(tool_check());
    return error;
}
