/* Reads /proc and the files of both versions of cgroups. */
#include "core/job/resources.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In the first line that starts with `label`, the word at this index (0 or 1) as a number. It is 0
 * where that is missing or "max". */
static int64_t read_number(const char *folder, const char *name, const char *label, int index)
{
    char text[PATH_MAX + 128];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    const char *word = fgets(text, sizeof text, file);
    while (word && strncmp(word, label, strlen(label)) != 0)
        word = fgets(text, sizeof text, file);
    fclose(file);
    if (word && index)
        word = strchr(word, ' ');
    return word ? strtoll(word, NULL, 10) : 0;
}

typedef int64_t cgroup_measure(const char *folder, bool is_version_2);

/* Takes a line of /proc/self/cgroup, "0::/a/b" or "4:cpu,cpuacct:/a/b". Any ancestor may limit. */
static int64_t least_in_hierarchy(char *line, const char *controller, cgroup_measure *measure)
{
    bool is_version_2 = strncmp(line, "0::", 3) == 0;
    char *group = strchr(line, '/');
    const char *names = strchr(line, ':');
    size_t length = strlen(controller);
    if (!group || !names ||
        !(is_version_2 ||
          (strncmp(names + 1, controller, length) == 0 && strchr(",:", names[1 + length]))))
        return INT64_MAX;
    int64_t least = INT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char folder[PATH_MAX + 64];
        *end = '\0';
        snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", is_version_2 ? "" : controller,
                 group);
        least = min64(least, measure(folder, is_version_2));
    }
    return least;
}

static int64_t least_in_cgroups(const char *controller, cgroup_measure *measure)
{
    int64_t least = INT64_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return least;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups))
        least = min64(least, least_in_hierarchy(line, controller, measure));
    fclose(groups);
    return least;
}

static int64_t cpu_quota_of(const char *folder, bool is_version_2)
{
    int64_t quota = read_number(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", "", 0);
    if (quota <= 0)
        return INT64_MAX;
    int64_t period = is_version_2 ? read_number(folder, "cpu.max", "", 1)
                                  : read_number(folder, "cpu.cfs_period_us", "", 0);
    return period > 0 ? quota / period : INT64_MAX;
}

int64_t resources_cpu_quota(void)
{
    return least_in_cgroups("cpu", cpu_quota_of);
}

/* The page cache counts against the limit too, but gives way. */
static int64_t memory_left_in(const char *folder, bool is_version_2)
{
    int64_t limit =
        read_number(folder, is_version_2 ? "memory.max" : "memory.limit_in_bytes", "", 0);
    if (limit <= 0)
        return INT64_MAX;
    return limit - read_number(folder, "memory.stat", is_version_2 ? "anon " : "total_rss ", 1) -
           read_number(folder, "memory.stat", is_version_2 ? "shmem " : "total_shmem ", 1);
}

int64_t resources_available_memory(void)
{
    int64_t kibibytes = read_number("/proc", "meminfo", "MemAvailable:", 1) +
                        read_number("/proc", "meminfo", "SwapFree:", 1);
    return min64(kibibytes ? kibibytes * 1024 : INT64_MAX,
                 least_in_cgroups("memory", memory_left_in));
}
