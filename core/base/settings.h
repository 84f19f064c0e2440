/* The TERN_ settings of settings.def. Constant once loaded, and the only reader of their names. */
#pragma once

#include "core/base/compiler.h"

enum setting_kind {
    SETTING_FLAG,
    SETTING_NUMBER,
    SETTING_BYTES,
    SETTING_TEXT
};

typedef bool setting_FLAG;
typedef int64_t setting_NUMBER;
typedef int64_t setting_BYTES;
typedef const char *setting_TEXT;

extern HIDDEN struct settings {
#define SETTING(kind, field, name, preset, help) setting_##kind field;
#include "core/base/settings.def"
#undef SETTING
} settings;

struct setting {
    const char *name;
    enum setting_kind kind;
    void *value; /* the field of `settings` */
    const char *preset;
    const char *help;
};

enum {
    SETTING_MAX_LENGTH = 4096
};

extern const struct setting setting_table[];
extern const int setting_count;

/* Reads the environment, once. A bad value is fatal. */
void settings_load(void);

/* Ends the job, naming the setting, if this field of `settings` is out of range. */
void settings_require_range(const int64_t *field, int64_t least, int64_t most);

/* Prints a line for each TERN_ name in the environment that is no setting, with the nearest one. */
void settings_warn_unknown(void);

/* Stores a value, or returns what was expected in its place. TEXT keeps the pointer. */
const char *setting_parse(const struct setting *setting, const char *text);

void setting_format(const struct setting *setting, char *text, size_t capacity);
