/* Parses the settings table from the environment. */
#include "core/base/settings.h"

#include "core/base/log.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct settings settings;

const struct setting setting_table[] = {
#define SETTING(kind, field, name, preset, help)                                                   \
    {name, SETTING_##kind, &settings.field, preset, help},
#include "core/base/settings.def"
#undef SETTING
};

const int setting_count = ARRAY_LENGTH(setting_table);

static bool parse_flag(const char *text, bool *flag)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    char word[8];
    char extra;
    if (sscanf(text, " %7s %c", word, &extra) != 1)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        if (strcasecmp(word, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    }
    return false;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static bool parse_number(const char *text, bool is_size, int64_t *number)
{
    static const char units[] = "KMG";
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, strcasestr(text, "0x") ? 16 : 10);
    if (errno || end == text || (is_size && value < 0))
        return false;
    const char *rest = skip_spaces(end);
    const char *unit = is_size && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        if (__builtin_mul_overflow(value, INT64_C(1024) << 10 * (unit - units), &value))
            return false;
        rest += tolower((unsigned char)rest[1]) == 'i' ? 2 : 1;
    }
    if (is_size && toupper((unsigned char)*rest) == 'B')
        rest++;
    if (*skip_spaces(rest))
        return false;
    *number = value;
    return true;
}

const char *setting_parse(const struct setting *setting, const char *text)
{
    if (strnlen(text, SETTING_MAX_LENGTH + 1) > SETTING_MAX_LENGTH)
        return "at most 4096 characters";
    switch (setting->kind) {
    case SETTING_FLAG:
        return parse_flag(text, setting->value) ? NULL : "yes or no";
    case SETTING_NUMBER:
        return parse_number(text, false, setting->value) ? NULL : "a whole number";
    case SETTING_BYTES:
        return parse_number(text, true, setting->value) ? NULL : "a size such as 4096, 64K or 2G";
    case SETTING_TEXT:
        *(const char **)setting->value = text;
    }
    return NULL;
}

void setting_format(const struct setting *setting, char *text, size_t capacity)
{
    if (setting->kind == SETTING_FLAG)
        snprintf(text, capacity, "%s", *(bool *)setting->value ? "yes" : "no");
    else if (setting->kind == SETTING_TEXT)
        snprintf(text, capacity, "%s", *(const char **)setting->value);
    else
        snprintf(text, capacity, "%" PRId64, *(int64_t *)setting->value);
}

void settings_load(void)
{
    static bool loaded;
    if (loaded)
        return;
    loaded = true;
    for (const struct setting *row = setting_table; row < setting_table + setting_count; row++) {
        const char *text = getenv(row->name);
        if (!text || !*text)
            text = row->preset;
        const char *expected = setting_parse(row, text);
        if (expected)
            log_fatal("%s is \"%.60s\"; it takes %s", row->name, text, expected);
    }
}

void settings_require_range(const int64_t *field, int64_t least, int64_t most)
{
    for (const struct setting *row = setting_table; row < setting_table + setting_count; row++) {
        if (row->value == field && (*field < least || *field > most))
            log_fatal("%s is %" PRId64 "; it takes %" PRId64 " to %" PRId64, row->name, *field,
                      least, most);
    }
}

enum {
    NAME_LENGTH = 64
};

/* Levenshtein's distance, without regard to case. `typed` is shorter than NAME_LENGTH. */
static int edit_distance(const char *typed, const char *name)
{
    int length = (int)strlen(typed);
    int row[NAME_LENGTH];
    for (int i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        int diagonal = row[0]++;
        for (int i = 1; i <= length; i++) {
            int replaced = diagonal + (toupper((unsigned char)typed[i - 1]) != *name);
            diagonal = row[i];
            row[i] = (int)min64(replaced, min64(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

void settings_warn_unknown(void)
{
    for (char **entry = environ; *entry; entry++) {
        char typed[NAME_LENGTH];
        if (strncasecmp(*entry, "TERN_", 5) != 0 || sscanf(*entry, "%63[^=]", typed) != 1)
            continue;
        const char *nearest = setting_table[0].name;
        for (int i = 1; i < setting_count; i++) {
            if (edit_distance(typed, setting_table[i].name) < edit_distance(typed, nearest))
                nearest = setting_table[i].name;
        }
        if (strcmp(typed, nearest) != 0)
            log_line("%s is not a setting; did you mean %s? (tern-info lists them)", typed,
                     nearest);
    }
}
