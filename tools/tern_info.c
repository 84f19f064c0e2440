/* tern-info: the version, the settings and the RDMA ports of this host. */
#include "config.h"

#include "core/base/settings.h"
#include "transports/verbs/ports.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Usage: tern-info [OPTION]\n"
    "Print Tern's version, every setting and this host's RDMA ports.\n"
    "\n"
    "  --ports     only the ports: usable or not, and why\n"
    "  --settings  only the settings: value, default and meaning\n"
    "  --markdown  the settings and their defaults, as a page of the manual\n"
    "  --version   only the version\n"
    "  --help      this text\n";

static void print_version(void)
{
    puts(PACKAGE_STRING ", MPI 5.0");
}

static void print_build(void)
{
#ifdef HAVE_PMIX
    puts("Launchers: mpiexec, PMI-1, PMIx");
#else
    puts("Launchers: mpiexec, PMI-1 (built without PMIx)");
#endif
}

/* Indents the text, and breaks it between words to fit a terminal. */
static void print_wrapped(const char *text)
{
    enum {
        WIDTH = 76
    };
    while (*text) {
        const char *space = strlen(text) > WIDTH ? memrchr(text, ' ', WIDTH + 1) : NULL;
        int length = (int)(space ? (size_t)(space - text) : strlen(text));
        printf("    %.*s\n", length, text);
        text += length + (space != NULL);
    }
}

static void print_setting(const struct setting *setting)
{
    char value[SETTING_MAX_LENGTH + 1];
    char preset[SETTING_MAX_LENGTH + 1];
    union {
        int64_t number;
        const char *text;
        bool flag;
    } storage;
    struct setting untouched = *setting;
    untouched.value = &storage;
    setting_parse(&untouched, setting->preset);
    setting_format(&untouched, preset, sizeof preset);
    setting_format(setting, value, sizeof value);
    if (strcmp(value, preset) == 0)
        printf("%s=%s\n", setting->name, setting->preset);
    else
        printf("%s=%s  (default: %s)\n", setting->name, value,
               *setting->preset ? setting->preset : "empty");
    print_wrapped(setting->help);
}

static void print_settings(void)
{
    for (int i = 0; i < setting_count; i++)
        print_setting(&setting_table[i]);
}

static void print_markdown(void)
{
    static const char *const kinds[] = {[SETTING_FLAG] = "flag",
                                        [SETTING_NUMBER] = "number",
                                        [SETTING_BYTES] = "size",
                                        [SETTING_TEXT] = "text"};
    puts("<!-- Made by `tern-info --markdown` from core/base/settings.def. -->\n"
         "# Settings\n\n"
         "Settings are environment variables, and `mpiexec` passes them to every rank. A flag is\n"
         "`yes` or `no`, and a size may end in `K`, `M` or `G`. An empty value means the default.\n"
         "A bad value ends the job, and a misspelt name gets a warning. `tern-info` shows the\n"
         "values in force.\n\n"
         "| Name | Kind | Default | Meaning |\n"
         "|---|---|---|---|");
    for (const struct setting *row = setting_table; row < setting_table + setting_count; row++) {
        const char *quote = *row->preset ? "`" : "";
        printf("| `%s` | %s | %s%s%s | %s |\n", row->name, kinds[row->kind], quote, row->preset,
               quote, row->help);
    }
}

static void print_all(void)
{
    print_version();
    print_build();
    putchar('\n');
    print_settings();
    puts("\nRDMA ports:");
    verbs_describe_ports(stdout);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"ports", no_argument, NULL, 'p'},    {"settings", no_argument, NULL, 's'},
        {"markdown", no_argument, NULL, 'm'}, {"version", no_argument, NULL, 'V'},
        {"help", no_argument, NULL, 'h'},     {0},
    };
    int option = getopt_long(argc, argv, "hV", options, NULL);
    if (option == '?' || optind < argc) {
        fputs(usage, stderr);
        return 2;
    }
    settings_load();
    settings_warn_unknown();
    if (option == 'p')
        verbs_describe_ports(stdout);
    else if (option == 's')
        print_settings();
    else if (option == 'm')
        print_markdown();
    else if (option == 'V')
        print_version();
    else if (option == 'h')
        fputs(usage, stdout);
    else
        print_all();
    return fclose(stdout) != 0;
}
