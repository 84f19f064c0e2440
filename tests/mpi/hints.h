/* Short ways to make and read info objects. */
#pragma once

#include "harness.h"

static inline MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

/* Empty if the key is absent. The text lasts until the next call. */
static inline const char *info_value(MPI_Info info, const char *key)
{
    static char value[MPI_MAX_INFO_VAL];
    int found;
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &found);
    return found ? value : "";
}

#define CHECK_INFO(info, key, expected) CHECK(strcmp(info_value(info, key), expected) == 0)
