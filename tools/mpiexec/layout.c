/* Deals ranks to the slots of hosts, and arranges the hosts in a tree. */
#include "tools/mpiexec/layout.h"

#include "core/base/memory.h"
#include "core/base/settings.h"
#include "tools/mpiexec/options.h"
#include "tools/mpiexec/plan.h"

#include <err.h>
#include <search.h>
#include <unistd.h>

static char own_name[256];

/* A host, however many entries name it. */
struct known_host {
    char *name;
    int index;                      /* in plan.hosts, or -1 while it has no rank */
    const struct host_list *merged; /* the list for which `entry` holds */
    int entry;
};

/* Decided without DNS, which may be slow or absent. */
static bool is_this_machine(const char *name)
{
    size_t length = strlen(name);
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "127.0.0.1") == 0 ||
           strcasecmp(name, own_name) == 0 ||
           (length == strcspn(own_name, ".") && strncasecmp(name, own_name, length) == 0);
}

static int compare_names(const void *left, const void *right)
{
    return strcasecmp(((const struct known_host *)left)->name,
                      ((const struct known_host *)right)->name);
}

static struct known_host *find_host(char *name)
{
    static void *known;
    struct known_host key = {.name = is_this_machine(name) ? own_name : name, .index = -1};
    struct known_host **found = tfind(&key, &known, compare_names);
    if (!found)
        found = memory_require(tsearch(memory_duplicate(&key, sizeof key), &known, compare_names));
    return *found;
}

static int host_index(char *name)
{
    struct known_host *host = find_host(name);
    if (host->index < 0) {
        host->index = plan.host_count++;
        plan.hosts = memory_resize(plan.hosts, (size_t)plan.host_count, sizeof *plan.hosts);
        plan.hosts[host->index] = (struct host){
            .name = host->name,
            .parent = PLAN_ROOT,
            .is_local = host->name == own_name || plan.launcher == LAUNCHER_LOCAL,
        };
    }
    return host->index;
}

/* Leaves one entry for each host, with all its slots or with those that -ppn asks for. */
static void merge_repeats(struct host_list *list)
{
    int count = 0;
    for (int i = 0; i < list->count; i++) {
        struct host_entry entry = list->entries[i];
        struct known_host *host = find_host(entry.name);
        if (host->merged != list) {
            host->merged = list;
            host->entry = count++;
            list->entries[host->entry] = (struct host_entry){.name = entry.name};
        }
        int *slots = &list->entries[host->entry].slots;
        *slots = options.ranks_per_host ? options.ranks_per_host
                                        : (int)min64(*slots + entry.slots, PLAN_MAX_RANKS);
    }
    list->count = count;
}

static int64_t count_slots(const struct host_list *list)
{
    int64_t slots = 0;
    for (int i = 0; i < list->count; i++)
        slots += list->entries[i].slots;
    return slots;
}

/* Walks the slots of a list, and starts over when all are taken. */
struct dealer {
    const struct host_list *list;
    int entry;
    int slot;
    int most_slots;
};

static char *deal_by_slot(struct dealer *dealer)
{
    const struct host_entry *entry = &dealer->list->entries[dealer->entry];
    if (++dealer->slot == entry->slots) {
        dealer->slot = 0;
        dealer->entry = (dealer->entry + 1) % dealer->list->count;
    }
    return entry->name;
}

static char *deal_by_host(struct dealer *dealer)
{
    for (;;) {
        const struct host_entry *entry = &dealer->list->entries[dealer->entry];
        bool has_room = dealer->slot < entry->slots;
        dealer->most_slots = (int)max64(dealer->most_slots, entry->slots);
        if (++dealer->entry == dealer->list->count) {
            dealer->entry = 0;
            dealer->slot = (dealer->slot + 1) % dealer->most_slots;
        }
        if (has_room)
            return entry->name;
    }
}

static void deal_program(struct program *program, struct dealer *dealer)
{
    int64_t ranks =
        program->ranks || options.is_spawned ? program->ranks : count_slots(dealer->list);
    if (plan.size + ranks > PLAN_MAX_RANKS)
        errx(STATUS_USAGE, "a job has at most %d ranks", PLAN_MAX_RANKS);
    program->ranks = (int)ranks;
    plan.host_of = memory_resize(plan.host_of, (size_t)(plan.size + ranks), sizeof(int));
    while (ranks-- > 0) {
        char *name = options.deals_by_host ? deal_by_host(dealer) : deal_by_slot(dealer);
        plan.host_of[plan.size++] = host_index(name);
    }
}

/* For `-map-by ppr:2:socket`, on the assumption that all hosts are like this one. */
static int count_ranks_per_host(void)
{
    hwloc_topology_t topology = placement_load_topology();
    if (!topology)
        errx(1, "-map-by: hwloc cannot read this machine's topology");
    int64_t objects = max64(placement_count_objects(topology, plan.placement.map_by), 1);
    hwloc_topology_destroy(topology);
    return (int)min64(objects * plan.placement.ranks_per_object, PLAN_MAX_RANKS);
}

/* Slurm starts every host from here. Under ssh, hosts past the fan-out are started by others. */
static void build_tree(void)
{
    int64_t fanout = max64(settings.launch_fanout, 1);
    int *remote = memory_zeroed((size_t)plan.host_count, sizeof *remote);
    int count = 0;
    for (int index = 0; index < plan.host_count && plan.launcher == LAUNCHER_SSH; index++) {
        if (plan.hosts[index].is_local)
            continue;
        if (count >= fanout)
            plan.hosts[index].parent = remote[count / fanout - 1];
        remote[count++] = index;
    }
    free(remote);
}

/* The hosts where none are named. This machine alone offers one slot to a job without -n. */
static void add_default_hosts(struct host_list *list)
{
    if (list->count == 0)
        hosts_add_allocation(list);
    if (list->count == 0) {
        cpu_set_t cpus;
        placement_allowed(&cpus);
        plan.universe_size = CPU_COUNT(&cpus);
        hosts_add_text(list, "localhost", "the default host");
    }
}

static void set_universe(int64_t slots)
{
    struct host_entry *entries = options.universe.entries;
    entries[0].slots = (int)max64(entries[0].slots, plan.universe_size);
    /* "localhost" means something else to a rank on another host. */
    for (int i = 0; i < options.universe.count; i++) {
        if (is_this_machine(entries[i].name)) {
            free(entries[i].name);
            entries[i].name = own_name;
        }
    }
    const char *asked = getenv("MPIEXEC_UNIVERSE_SIZE");
    slots = asked && *asked ? parse_count(asked, "MPIEXEC_UNIVERSE_SIZE")
                            : max64(slots, plan.universe_size);
    plan.universe_size = (int)min64(max64(slots, options.slots_taken + plan.size), PLAN_MAX_RANKS);
}

static void deal_job(void)
{
    add_default_hosts(&options.hosts[0]);
    struct dealer dealer = {.list = options.hosts};
    int64_t slots = 0;
    for (int i = 0; i < plan.program_count; i++) {
        struct host_list *list = &options.hosts[i];
        if (options.ranks_per_host || options.deals_by_host)
            merge_repeats(list);
        if (list->count)
            dealer = (struct dealer){.list = list};
        slots += count_slots(list);
        deal_program(&plan.programs[i], &dealer);
    }
    options.universe = options.hosts[0];
    set_universe(slots);
}

/* Programs that name no host go on where the jobs before this one have stopped. */
static void deal_spawned_job(void)
{
    struct host_list *universe = &options.universe;
    add_default_hosts(universe);
    struct dealer common = {.list = universe};
    for (int taken = 0; taken < options.slots_taken; taken++)
        deal_by_slot(&common);
    for (int i = 0; i < plan.program_count; i++) {
        struct dealer own = {.list = &options.hosts[i]};
        deal_program(&plan.programs[i], own.list->count ? &own : &common);
    }
    plan.other_ranks =
        options.slots_taken / (plan.launcher == LAUNCHER_LOCAL ? 1 : universe->count);
    set_universe(count_slots(universe));
}

void layout_job(void)
{
    gethostname(own_name, sizeof own_name - 1);
    if (plan.placement.ranks_per_object && !options.ranks_per_host)
        options.ranks_per_host = count_ranks_per_host();
    if (options.is_spawned)
        deal_spawned_job();
    else
        deal_job();
    build_tree();
}
