/* Splits and searches lists of names. */
#include "core/base/name_list.h"

#include "core/base/memory.h"

#include <fnmatch.h>

char **name_list_split(const char *list)
{
    size_t bytes = strlen(list) + 1;
    size_t places = bytes / 2 + 1;
    char **names = memory_allocate(places * sizeof *names + bytes);
    char *rest = memcpy(names + places, list, bytes);
    for (char **next = names; (*next = strtok_r(rest, ", \t\r\n", &rest)); next++)
        continue;
    return names;
}

int name_list_find(const char *list, const char *name)
{
    char **patterns = name_list_split(list);
    int position = 0;
    while (patterns[position] && fnmatch(patterns[position], name, FNM_CASEFOLD) != 0)
        position++;
    position = patterns[position] ? position : -1;
    free(patterns);
    return position;
}
