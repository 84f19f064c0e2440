/* Sorts the variables into categories, the settings by their names. */
#include "core/base/name_list.h"
#include "core/base/settings.h"
#include "services/tool/tool.h"

#include <string.h>

enum {
    TOP, /* holds the other categories, and the settings that none of them takes */
    MESSAGES,
    COLLECTIVES,
    NETWORK,
    LAUNCH,
    CATEGORIES
};

static const struct {
    const char *name;
    const char *help;
    const char *patterns;
} categories[CATEGORIES] = {
    [TOP] = {"tern", "All that Tern offers to tools.", ""},
    [MESSAGES] = {"messages", "Point-to-point traffic.", "*_EAGER_*,*_UNEXPECTED_*,*_SPIN_*"},
    [COLLECTIVES] = {"collectives", "Collective algorithms.", "*_COLLECTIVES,*_REDUCE_*"},
    [NETWORK] = {"network", "Verbs and TCP.", "*_VERBS_*,*_TCP_*,*_NETWORK_*"},
    [LAUNCH] = {"launch", "What mpiexec reads.",
                "TERN_BIND,*_LAUNCH*,*_GRACE_*,*_SUSPECT_*,*_KEEP_*"},
};

static int category_of(const char *setting)
{
    int index = CATEGORIES - 1;
    while (index > TOP && name_list_find(categories[index].patterns, setting) < 0)
        index--;
    return index;
}

bool category_is_launch(const char *setting)
{
    return category_of(setting) == LAUNCH;
}

/* Writes as many indices as there is room for, and returns how many there are. */
static int list_members(enum member_kind kind, int category, int room, int *indices)
{
    int candidates = 0;
    if (kind == MEMBER_CVARS)
        candidates = setting_count;
    else if (kind == MEMBER_PVARS && category == MESSAGES)
        pvar_get_num(&candidates);
    else if (kind == MEMBER_CATEGORIES && category == TOP)
        candidates = CATEGORIES;
    int count = 0;
    for (int index = kind == MEMBER_CATEGORIES ? TOP + 1 : 0; index < candidates; index++) {
        if (kind == MEMBER_CVARS && category_of(setting_table[index].name) != category)
            continue;
        if (count < room)
            indices[count] = index;
        count++;
    }
    return count;
}

int category_list(enum member_kind kind, int index, int room, int *indices)
{
    TRY(tool_check_index(index, CATEGORIES));
    if (room < 0 || (room > 0 && !indices))
        return MPI_T_ERR_INVALID;
    list_members(kind, index, room, indices);
    return MPI_SUCCESS;
}

int category_get_num(int *count)
{
    return tool_answer(count, CATEGORIES);
}

int category_get_index(const char *name, int *index)
{
    for (int i = 0; name && i < CATEGORIES; i++) {
        if (strcmp(name, categories[i].name) == 0)
            return tool_answer(index, i);
    }
    return tool_refuse(name ? MPI_T_ERR_INVALID_NAME : MPI_T_ERR_INVALID);
}

int category_get_info(int index, char *name, int *name_length, char *help, int *help_length,
                      int *cvars, int *pvars, int *parts)
{
    TRY(tool_check_index(index, CATEGORIES));
    tool_put_text(name, name_length, categories[index].name);
    tool_put_text(help, help_length, categories[index].help);
    tool_put(cvars, list_members(MEMBER_CVARS, index, 0, NULL));
    tool_put(pvars, list_members(MEMBER_PVARS, index, 0, NULL));
    tool_put(parts, list_members(MEMBER_CATEGORIES, index, 0, NULL));
    return MPI_SUCCESS;
}

int category_get_num_events(int index, int *count)
{
    TRY(tool_check_index(index, CATEGORIES));
    return tool_count_none(count);
}

int category_changed(int *update)
{
    return tool_answer(update, 0);
}
