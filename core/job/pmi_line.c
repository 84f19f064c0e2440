/* Fields and binary values in PMI-1 lines. */
#include "core/job/pmi_line.h"

#include <stdlib.h>
#include <string.h>

static const char digits[16] = "0123456789abcdef";

const char *pmi_find(const char *line, const char *name)
{
    size_t length = strlen(name);
    while (*line) {
        if (strncmp(line, name, length) == 0 && line[length] == '=')
            return line + length + 1;
        line += strcspn(line, " ");
        line += strspn(line, " ");
    }
    return NULL;
}

bool pmi_text(const char *line, const char *name, char *value, size_t capacity)
{
    const char *start = pmi_find(line, name);
    size_t length = start ? strcspn(start, " ") : capacity;
    if (length >= capacity)
        return false;
    memcpy(value, start, length);
    value[length] = '\0';
    return true;
}

int pmi_number(const char *line, const char *name, int otherwise)
{
    const char *start = pmi_find(line, name);
    return start ? (int)strtol(start, NULL, 10) : otherwise;
}

void pmi_encode(const void *data, size_t bytes, char *text)
{
    const uint8_t *byte = data;
    for (size_t i = 0; i < bytes; i++) {
        *text++ = digits[byte[i] >> 4];
        *text++ = digits[byte[i] & 15];
    }
    *text = '\0';
}

size_t pmi_decode(const char *text, void *data, size_t capacity)
{
    size_t bytes = 0;
    for (; bytes < capacity; bytes++, text += 2) {
        const char *high = memchr(digits, text[0], sizeof digits);
        const char *low = high ? memchr(digits, text[1], sizeof digits) : NULL;
        if (!low)
            break;
        ((uint8_t *)data)[bytes] = (uint8_t)((high - digits) << 4 | (low - digits));
    }
    return bytes;
}
