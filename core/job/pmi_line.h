/* The lines of the PMI-1 wire protocol, such as "cmd=get kvsname=job key=card-3", for both ends. */
#pragma once

#include "core/job/job.h"

enum {
    PMI_NAME_MAX = 256,
    PMI_KEY_MAX = 64,
    PMI_VALUE_MAX = 1024
};

/* Our mpiexec names its store with this prefix, and keeps two keys of its own in it: the process
 * mapping with no limit on its length, and a struct pmi_welcome in hexadecimal. */
#define PMI_OWN_PREFIX "tern-"
#define PMI_OWN_MAPPING "tern-mapping"
#define PMI_OWN_WELCOME "tern-welcome"

struct pmi_welcome {
    uint64_t id;
    uint8_t secret[JOB_SECRET_BYTES];
    uint8_t crowded;
    char host[256]; /* empty, but for a pretend host */
};

/* Where a field's value starts in the line, or NULL. A value ends at a space or the line's end. */
const char *pmi_find(const char *line, const char *name);

/* Copies a field's value. Returns false if it is missing or does not fit. */
bool pmi_text(const char *line, const char *name, char *value, size_t capacity);

int pmi_number(const char *line, const char *name, int otherwise);

/* Writes 2 * bytes hexadecimal digits and a terminator. */
void pmi_encode(const void *data, size_t bytes, char *text);

/* Decodes up to the first character that is no digit, and returns the number of bytes. */
size_t pmi_decode(const char *text, void *data, size_t capacity);
