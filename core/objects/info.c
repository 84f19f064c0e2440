/* Info objects. They work before MPI starts and after it ends. */
#include "core/objects/info.h"

#include "core/base/error.h"
#include "core/base/memory.h"

#include <inttypes.h>
#include <stdio.h>

struct info info_environment;

__attribute__((constructor)) static void predefine_environment(void)
{
    object_predefine(&info_environment.object, OBJECT_INFO, HANDLE_BITS(MPI_INFO_ENV));
}

void info_clear(struct info *info)
{
    for (int i = 0; i < info->count; i++) {
        free(info->entries[i].key);
        free(info->entries[i].value);
    }
    free(info->entries);
    info->entries = NULL;
    info->count = 0;
}

static void destroy_info(struct object *object)
{
    info_clear((struct info *)object);
    free(object);
}

struct info *info_new_hidden(void)
{
    struct info *info = memory_zeroed(1, sizeof *info);
    object_create_hidden(&info->object, OBJECT_INFO, destroy_info);
    return info;
}

struct info *info_new(void)
{
    struct info *info = memory_zeroed(1, sizeof *info);
    object_create(&info->object, OBJECT_INFO, destroy_info);
    return info;
}

int info_find_hints(MPI_Info handle, struct info **hints)
{
    *hints = handle_find(OBJECT_INFO, HANDLE_BITS(handle));
    if (!*hints && handle != MPI_INFO_NULL)
        return handle_error(OBJECT_INFO, HANDLE_BITS(handle), "info");
    return MPI_SUCCESS;
}

static struct info_entry *find_entry(const struct info *info, const char *key)
{
    for (int i = 0; info && i < info->count; i++)
        if (strcmp(info->entries[i].key, key) == 0)
            return &info->entries[i];
    return NULL;
}

const char *info_lookup(const struct info *info, const char *key)
{
    const struct info_entry *entry = find_entry(info, key);
    return entry ? entry->value : NULL;
}

int info_flag(const struct info *info, const char *key)
{
    const char *value = info_lookup(info, key);
    char word[7];
    char extra;
    if (!value || sscanf(value, "%6s %c", word, &extra) != 1)
        return -1;
    return strcasecmp(word, "true") == 0 ? 1 : strcasecmp(word, "false") == 0 ? 0 : -1;
}

bool info_supports_memory_kinds(const char *kinds)
{
    while (*(kinds += strspn(kinds, ", "))) {
        size_t length = strcspn(kinds, ":, ");
        if (!(length == 3 && strncmp(kinds, "mpi", length) == 0) &&
            !(length == 6 && strncmp(kinds, "system", length) == 0))
            return false;
        kinds += strcspn(kinds, ",");
    }
    return true;
}

void info_put(struct info *info, const char *key, const char *value)
{
    char *copy = memory_string(value);
    struct info_entry *entry = find_entry(info, key);
    if (entry) {
        free(entry->value);
        entry->value = copy;
        return;
    }
    info->entries = memory_resize(info->entries, info->count + 1, sizeof *entry);
    info->entries[info->count++] = (struct info_entry){memory_string(key), copy};
}

void info_put_number(struct info *info, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    info_put(info, key, text);
}

void info_merge(struct info *info, const struct info *from)
{
    for (int i = 0; from && i < from->count; i++)
        info_put(info, from->entries[i].key, from->entries[i].value);
}

static void copy_truncated(char *buffer, const char *text, size_t characters)
{
    size_t length = strnlen(text, characters);
    memcpy(buffer, text, length);
    buffer[length] = '\0';
}

void string_return(const char *text, int *length, char *buffer)
{
    if (*length > 0)
        copy_truncated(buffer, text, *length - 1);
    *length = (int)strlen(text) + 1;
}

int info_create(struct info **info)
{
    *info = info_new();
    return MPI_SUCCESS;
}

int info_dup(struct info *info, struct info **copy)
{
    *copy = info_new();
    info_merge(*copy, info);
    return MPI_SUCCESS;
}

int info_free(struct info **info)
{
    if ((*info)->object.predefined)
        return error_raise(MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed");
    object_take_back(&(*info)->object);
    *info = NULL;
    return MPI_SUCCESS;
}

static int check_key(const char *key)
{
    if (!*key)
        return error_raise(MPI_ERR_INFO_KEY, "the key is empty");
    if (strnlen(key, MPI_MAX_INFO_KEY) == MPI_MAX_INFO_KEY)
        return error_raise(MPI_ERR_INFO_KEY, "the key is longer than %d characters",
                           MPI_MAX_INFO_KEY - 1);
    return MPI_SUCCESS;
}

int info_set(struct info *info, const char *key, const char *value)
{
    TRY(check_key(key));
    if (strnlen(value, MPI_MAX_INFO_VAL + 1) > MPI_MAX_INFO_VAL)
        return error_raise(MPI_ERR_INFO_VALUE, "the value is longer than %d characters",
                           MPI_MAX_INFO_VAL);
    info_put(info, key, value);
    return MPI_SUCCESS;
}

int info_delete(struct info *info, const char *key)
{
    TRY(check_key(key));
    struct info_entry *entry = find_entry(info, key);
    if (!entry)
        return error_raise(MPI_ERR_INFO_NOKEY, "the info object has no key \"%s\"", key);
    free(entry->key);
    free(entry->value);
    info->count--;
    memmove(entry, entry + 1, (info->entries + info->count - entry) * sizeof *entry);
    return MPI_SUCCESS;
}

static int look_up_checked(struct info *info, const char *key, const char **value, int *flag)
{
    TRY(check_key(key));
    *value = info_lookup(info, key);
    *flag = *value != NULL;
    return MPI_SUCCESS;
}

int info_get(struct info *info, const char *key, int room, char *value, int *flag)
{
    if (room < 0)
        return error_raise(MPI_ERR_ARG, "valuelen is negative (%d)", room);
    const char *found;
    TRY(look_up_checked(info, key, &found, flag));
    if (found)
        copy_truncated(value, found, room);
    return MPI_SUCCESS;
}

int info_get_string(struct info *info, const char *key, int *length, char *value, int *flag)
{
    if (*length < 0)
        return error_raise(MPI_ERR_ARG, "buflen is negative (%d)", *length);
    if (*length > 0 && !value)
        return error_raise(MPI_ERR_ARG, "value is a null pointer");
    const char *found;
    TRY(look_up_checked(info, key, &found, flag));
    if (found)
        string_return(found, length, value);
    return MPI_SUCCESS;
}

int info_get_valuelen(struct info *info, const char *key, int *length, int *flag)
{
    const char *found;
    TRY(look_up_checked(info, key, &found, flag));
    if (found)
        *length = (int)strlen(found);
    return MPI_SUCCESS;
}

int info_get_nkeys(struct info *info, int *count)
{
    *count = info->count;
    return MPI_SUCCESS;
}

int info_get_nthkey(struct info *info, int index, char *key)
{
    if (index < 0 || index >= info->count)
        return error_raise(MPI_ERR_ARG, "n is %d, but there are %d keys", index, info->count);
    copy_truncated(key, info->entries[index].key, MPI_MAX_INFO_KEY - 1);
    return MPI_SUCCESS;
}
