/* Lists of hosts, from options, hostfiles and schedulers. Bad input ends mpiexec with status 2. */
#pragma once

#include "core/base/compiler.h"

enum {
    STATUS_USAGE = 2
};

struct host_entry {
    char *name;
    int slots;
};

/* A host may appear more than once. A zeroed list is empty. */
struct host_list {
    int count;
    struct host_entry *entries;
};

/* A whole number from 1 to PLAN_MAX_RANKS. `where` names its place in a message. */
int parse_count(const char *text, const char *where);

/* Adds "a:2,b". */
void hosts_add_text(struct host_list *list, const char *text, const char *where);
void hosts_add_file(struct host_list *list, const char *path);

/* Adds the hosts that Slurm, PBS or LSF has given to this process, if any. */
void hosts_add_allocation(struct host_list *list);
bool hosts_are_slurms(void);
