/* Each setting is a control variable, and its row in the table is the handle. */
#include "core/base/settings.h"
#include "core/job/job.h"
#include "services/tool/tool.h"

#include <stdlib.h>
#include <string.h>

/* The one enumeration. */
static const char *const flag_names[] = {"no", "yes"};
#define FLAG_ENUM ((MPI_T_enum)flag_names)

int cvar_get_num(int *count)
{
    return tool_answer(count, setting_count);
}

int cvar_get_index(const char *name, int *index)
{
    for (int i = 0; name && i < setting_count; i++) {
        if (strcmp(name, setting_table[i].name) == 0)
            return tool_answer(index, i);
    }
    return tool_refuse(name ? MPI_T_ERR_INVALID_NAME : MPI_T_ERR_INVALID);
}

int cvar_get_info(int index, char *name, int *name_length, int *verbosity, MPI_Datatype *type,
                  MPI_T_enum *names, char *help, int *help_length, int *bind, int *scope)
{
    TRY(tool_check_index(index, setting_count));
    const struct setting *setting = &setting_table[index];
    bool is_flag = setting->kind == SETTING_FLAG;
    tool_put_text(name, name_length, setting->name);
    tool_put_text(help, help_length, setting->help);
    tool_put(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    tool_put(bind, MPI_T_BIND_NO_OBJECT);
    tool_put(scope, category_is_launch(setting->name) ? MPI_T_SCOPE_READONLY : MPI_T_SCOPE_ALL_EQ);
    if (type)
        *type = is_flag ? MPI_INT : setting->kind == SETTING_TEXT ? MPI_CHAR : MPI_COUNT;
    if (names)
        *names = is_flag ? FLAG_ENUM : MPI_T_ENUM_NULL;
    return MPI_SUCCESS;
}

int cvar_handle_alloc(int index, UNUSED void *object, MPI_T_cvar_handle *handle, int *count)
{
    TRY(tool_check_index(index, setting_count));
    if (!handle)
        return MPI_T_ERR_INVALID;
    TRY(tool_answer(count, setting_table[index].kind == SETTING_TEXT ? SETTING_MAX_LENGTH + 1 : 1));
    *handle = (MPI_T_cvar_handle)&setting_table[index];
    return MPI_SUCCESS;
}

static int find_setting(MPI_T_cvar_handle handle, const void *buffer, const struct setting **found)
{
    TRY(tool_check());
    for (*found = setting_table; *found < setting_table + setting_count; ++*found) {
        if (handle == (MPI_T_cvar_handle)*found)
            return buffer ? MPI_SUCCESS : MPI_T_ERR_INVALID;
    }
    return MPI_T_ERR_INVALID_HANDLE;
}

int cvar_handle_free(MPI_T_cvar_handle *handle)
{
    const struct setting *setting;
    if (!handle)
        return tool_refuse(MPI_T_ERR_INVALID);
    TRY(find_setting(*handle, handle, &setting));
    *handle = MPI_T_CVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

int cvar_read(MPI_T_cvar_handle handle, void *buffer)
{
    const struct setting *setting;
    TRY(find_setting(handle, buffer, &setting));
    if (setting->kind == SETTING_TEXT)
        setting_format(setting, buffer, SETTING_MAX_LENGTH + 1);
    else if (setting->kind == SETTING_FLAG)
        *(int *)buffer = *(bool *)setting->value;
    else
        *(MPI_Count *)buffer = *(int64_t *)setting->value;
    return MPI_SUCCESS;
}

/* The settings table keeps only the pointer, so each written text has room for good. */
static int write_text(const struct setting *setting, const char *text)
{
    static char(*written)[SETTING_MAX_LENGTH + 1];
    size_t length = strnlen(text, sizeof *written);
    if (length == sizeof *written)
        return MPI_T_ERR_INVALID;
    if (!written && !(written = calloc(setting_count, sizeof *written)))
        return MPI_T_ERR_MEMORY;
    setting_parse(setting, memcpy(written[setting - setting_table], text, length + 1));
    return MPI_SUCCESS;
}

/* The library sizes its queues and opens its transports by the settings, when it starts. */
int cvar_write(MPI_T_cvar_handle handle, const void *buffer)
{
    const struct setting *setting;
    TRY(find_setting(handle, buffer, &setting));
    if (category_is_launch(setting->name))
        return MPI_T_ERR_CVAR_SET_NEVER;
    if (job.size > 0)
        return MPI_T_ERR_CVAR_SET_NOT_NOW;
    if (setting->kind == SETTING_TEXT)
        return write_text(setting, buffer);
    if (setting->kind == SETTING_FLAG)
        *(bool *)setting->value = *(const int *)buffer != 0;
    else if (setting->kind == SETTING_BYTES && *(const MPI_Count *)buffer < 0)
        return MPI_T_ERR_INVALID;
    else
        *(int64_t *)setting->value = *(const MPI_Count *)buffer;
    return MPI_SUCCESS;
}

static int check_enum(MPI_T_enum names)
{
    return names == FLAG_ENUM ? tool_check() : tool_refuse(MPI_T_ERR_INVALID_HANDLE);
}

int enum_get_info(MPI_T_enum names, int *count, char *name, int *name_length)
{
    TRY(check_enum(names));
    tool_put(count, ARRAY_LENGTH(flag_names));
    tool_put_text(name, name_length, "flag");
    return MPI_SUCCESS;
}

int enum_get_item(MPI_T_enum names, int index, int *value, char *name, int *name_length)
{
    TRY(check_enum(names));
    TRY(tool_check_index(index, ARRAY_LENGTH(flag_names)));
    tool_put(value, index);
    tool_put_text(name, name_length, flag_names[index]);
    return MPI_SUCCESS;
}
