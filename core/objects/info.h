/* Info objects: string pairs, in the order in which their keys were first set. */
#pragma once

#include "core/objects/object.h"

struct info {
    struct object object;
    int count;
    struct info_entry {
        char *key;
        char *value;
    } * entries;
};

/* MPI_INFO_ENV, which is filled when MPI starts. */
extern HIDDEN struct info info_environment;

/* An empty object that the user holds, and one for the library, which object_release frees. */
struct info *info_new(void);
struct info *info_new_hidden(void);

/* For hints that count only at a root, and so are not checked by the boundary. */
int info_find_hints(MPI_Info handle, struct info **hints);

/* The value of a key, or NULL. `info` may be NULL, as it is for MPI_INFO_NULL. */
const char *info_lookup(const struct info *info, const char *key);

/* 1 for "true", 0 for "false", in any case and with any spaces around; otherwise -1. */
int info_flag(const struct info *info, const char *key);

/* The value of "mpi_memory_alloc_kinds", and whether a list names nothing beyond it. */
#define INFO_MEMORY_KINDS "mpi,system"
bool info_supports_memory_kinds(const char *kinds);

void info_put(struct info *info, const char *key, const char *value);
void info_put_number(struct info *info, const char *key, int64_t value);

/* Sets every pair of `from`, which may be NULL. */
void info_merge(struct info *info, const struct info *from);
void info_clear(struct info *info);

/* The standard's way to return a string: `*length` is the room, and then the room that is needed.
 */
void string_return(const char *text, int *length, char *buffer);

int info_create(struct info **info);
int info_dup(struct info *info, struct info **copy);
int info_free(struct info **info);
int info_set(struct info *info, const char *key, const char *value);
int info_delete(struct info *info, const char *key);
int info_get(struct info *info, const char *key, int room, char *value, int *flag);
int info_get_string(struct info *info, const char *key, int *length, char *value, int *flag);
int info_get_valuelen(struct info *info, const char *key, int *length, int *flag);
int info_get_nkeys(struct info *info, int *count);
int info_get_nthkey(struct info *info, int index, char *key);
