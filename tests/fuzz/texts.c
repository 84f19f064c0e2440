/* Settings, PMI's lines and its process mapping. */
#include "fuzz.h"

#include "core/base/settings.h"
#include "core/job/mapping.h"
#include "core/job/pmi_line.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = strndup((const char *)data, bytes);
    int64_t value;
    for (enum setting_kind kind = SETTING_FLAG; kind < SETTING_TEXT; kind++)
        setting_parse(&(struct setting){.kind = kind, .value = &value}, text);

    char field[16];
    pmi_text(text, "key", field, sizeof field);
    pmi_number(text, "rc", 0);
    pmi_decode(text, field, sizeof field);

    int nodes[9];
    bool is_valid = mapping_parse(text, ARRAY_LENGTH(nodes), nodes);
    for (size_t rank = 0; is_valid && rank < ARRAY_LENGTH(nodes); rank++) {
        if ((size_t)nodes[rank] >= ARRAY_LENGTH(nodes))
            abort();
    }
    free(text);
    return 0;
}
