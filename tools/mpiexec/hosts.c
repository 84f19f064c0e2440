/* Reads lists of hosts. */
#include "tools/mpiexec/hosts.h"

#include "core/base/memory.h"
#include "tools/mpiexec/plan.h"

#include <ctype.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>

enum {
    MAX_NAME = 255,
    MAX_LINE = 4096
};

static const char spaces[] = " \t\r\n";

int parse_count(const char *text, const char *where)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (end[strspn(end, spaces)] || count < 1 || count > PLAN_MAX_RANKS)
        errx(STATUS_USAGE, "%s: \"%.40s\" is not a number from 1 to %d", where, text,
             PLAN_MAX_RANKS);
    return (int)count;
}

/* The name becomes an argument of ssh, so it must not pass for an option or hold shell syntax. */
static void add_host(struct host_list *list, const char *name, int slots, const char *where)
{
    bool valid = isalnum((unsigned char)*name) && strlen(name) <= MAX_NAME;
    for (const char *next = name; *next; next++)
        valid &= isalnum((unsigned char)*next) || strchr("._-@", *next);
    if (!valid)
        errx(STATUS_USAGE,
             "%s: \"%.60s\" is not a host name, which has up to %d letters, digits, dots, "
             "hyphens and underscores",
             where, name, MAX_NAME);
    if (list->count == PLAN_MAX_RANKS)
        errx(STATUS_USAGE, "%s: more than %d hosts", where, PLAN_MAX_RANKS);
    list->entries = memory_resize(list->entries, (size_t)list->count + 1, sizeof *list->entries);
    list->entries[list->count++] = (struct host_entry){memory_string(name), slots};
}

static bool is_any(const char *word, const char *one, const char *other)
{
    return strcasecmp(word, one) == 0 || strcasecmp(word, other) == 0;
}

/* Takes "host", "host:2", "host 2" or "host slots=2 max_slots=4", with any spacing; or nothing. */
static void add_entry(struct host_list *list, char *text, const char *where)
{
    static const char separators[] = " \t\r\n:=";
    text += strspn(text, spaces);
    if (!*text)
        return;
    if (strchr(separators, *text))
        errx(STATUS_USAGE, "%s: \"%.60s\" does not start with a host name", where, text);
    if (strstr(text, "::"))
        errx(STATUS_USAGE,
             "%s: \"%.60s\": for an IPv6 address, define a name in ssh's configuration", where,
             text);
    const char *name = strtok_r(text, separators, &text);
    int slots = 0;
    int max_slots = 1;
    for (const char *word; (word = strtok_r(NULL, separators, &text));) {
        bool is_limit = is_any(word, "max_slots", "max-slots");
        if (is_limit || is_any(word, "slots", "cpu"))
            word = strtok_r(NULL, separators, &text);
        else if (isalpha((unsigned char)*word))
            errx(STATUS_USAGE, "%s: unexpected \"%.40s\"; write HOST, HOST:N or HOST slots=N",
                 where, word);
        if (slots && !is_limit)
            errx(STATUS_USAGE, "%s: %.60s has two counts", where, name);
        *(is_limit ? &max_slots : &slots) = parse_count(word ? word : "", where);
    }
    add_host(list, name, slots ? slots : max_slots, where);
}

void hosts_add_text(struct host_list *list, const char *text, const char *where)
{
    int before = list->count;
    char *copy = memory_string(text);
    for (char *rest = copy; rest;)
        add_entry(list, strsep(&rest, ",\n"), where);
    free(copy);
    if (list->count == before)
        errx(STATUS_USAGE, "%s names no host", where);
}

/* Reads a line that ends with LF, CRLF or CR. Returns false at the end of the file. */
static bool read_line(FILE *file, char line[MAX_LINE + 1], const char *where)
{
    size_t length = 0;
    int next;
    while ((next = getc(file)) != EOF && next != '\n' && next != '\r') {
        if (next == '\0')
            errx(STATUS_USAGE, "%s: a zero byte; save the file as plain text in UTF-8", where);
        if (length == MAX_LINE)
            errx(STATUS_USAGE, "%s: the line is longer than %d bytes", where, MAX_LINE);
        line[length++] = (char)next;
    }
    if (next == '\r' && (next = getc(file)) != '\n')
        ungetc(next, file);
    line[length] = '\0';
    return length || next != EOF;
}

static void add_lines(struct host_list *list, FILE *file, const char *path)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    int before = list->count;
    for (long number = 1;; number++) {
        char where[PATH_MAX + 32];
        char line[MAX_LINE + 1];
        snprintf(where, sizeof where, "%s:%ld", path, number);
        if (!read_line(file, line, where))
            break;
        line[strcspn(line, "#")] = '\0';
        add_entry(list, strncmp(line, byte_order_mark, 3) == 0 ? line + 3 : line, where);
    }
    if (ferror(file))
        err(STATUS_USAGE, "cannot read the hostfile %s", path);
    if (list->count == before)
        errx(STATUS_USAGE, "%s names no host", path);
}

void hosts_add_file(struct host_list *list, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        err(STATUS_USAGE, "cannot read the hostfile %s", path);
    add_lines(list, file, path);
    fclose(file);
}

/* "4(x2),1" gives four slots to each of two hosts, and one to the third. */
static void count_slurm_slots(struct host_list *list)
{
    static const char name[] = "SLURM_TASKS_PER_NODE";
    const char *text = getenv(name);
    char *copy = memory_string(text ? text : "");
    char *rest = copy;
    int host = 0;
    for (char *group; (group = strtok_r(rest, ",)", &rest));) {
        int slots = parse_count(strsep(&group, "("), name);
        int repeats = group ? parse_count(group + (*group == 'x'), name) : 1;
        while (repeats-- > 0 && host < list->count)
            list->entries[host++].slots = slots;
    }
    free(copy);
}

static void add_slurm_hosts(struct host_list *list)
{
    static const char command[] = "scontrol show hostnames \"$SLURM_JOB_NODELIST\"";
    const char *nodes = getenv("SLURM_JOB_NODELIST");
    if (nodes && !strchr(nodes, '[')) {
        hosts_add_text(list, nodes, "SLURM_JOB_NODELIST");
    } else {
        FILE *names = popen(command, "re");
        if (!names)
            err(1, "cannot run scontrol");
        add_lines(list, names, command);
        pclose(names);
    }
    count_slurm_slots(list);
}

/* "a 4 b 2" */
static void add_lsf_hosts(struct host_list *list, const char *text, const char *where)
{
    char *copy = memory_string(text);
    char *rest = copy;
    for (const char *name; (name = strtok_r(rest, spaces, &rest));) {
        const char *slots = strtok_r(rest, spaces, &rest);
        add_host(list, name, parse_count(slots ? slots : "", where), where);
    }
    free(copy);
}

bool hosts_are_slurms(void)
{
    return getenv("SLURM_JOB_ID") && getenv("SLURM_JOB_NODELIST");
}

void hosts_add_allocation(struct host_list *list)
{
    const char *file = getenv("PBS_NODEFILE");
    const char *pairs = getenv("LSB_MCPU_HOSTS");
    if (!file || !*file)
        file = getenv("LSB_DJOB_HOSTFILE");
    if (hosts_are_slurms())
        add_slurm_hosts(list);
    else if (file && *file)
        hosts_add_file(list, file);
    else if (pairs)
        add_lsf_hosts(list, pairs, "LSB_MCPU_HOSTS");
}
