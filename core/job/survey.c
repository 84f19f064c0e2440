/* One rank reads what the others put and publishes the result, so gets stay linear in the job. */
#include "core/job/survey.h"

#include "core/base/memory.h"
#include "core/base/settings.h"
#include "core/job/placement.h"

#include <dirent.h>
#include <stdio.h>

enum {
    NODES_PER_VALUE = JOB_CARD_BYTES / sizeof(int)
};

struct key {
    char text[32];
};

static struct key numbered_key(const char *name, int number)
{
    struct key key;
    snprintf(key.text, sizeof key.text, "%s%d", name, number);
    return key;
}

static void number_hosts(const struct launcher *launcher, int *node_of)
{
    char(*hosts)[sizeof job.host] = NULL;
    int count = 0;
    for (int rank = 0; rank < job.size; rank++) {
        hosts = memory_resize(hosts, (size_t)count + 1, sizeof *hosts);
        hosts[count][launcher->get(rank, "host", hosts[count], sizeof *hosts - 1)] = '\0';
        int node = count - 1;
        while (node >= 0 && strcmp(hosts[node], hosts[count]) != 0)
            node--;
        node_of[rank] = node >= 0 ? node : count++;
    }
    free(hosts);
}

void survey_nodes(const struct launcher *launcher, int *node_of)
{
    launcher->put("host", job.host, strnlen(job.host, sizeof job.host - 2) + 1);
    launcher->fence();
    if (job.rank == 0) {
        number_hosts(launcher, node_of);
        for (int first = 0; first < job.size; first += NODES_PER_VALUE)
            launcher->put(numbered_key("nodes", first).text, node_of + first,
                          sizeof(int) * (size_t)min64(NODES_PER_VALUE, job.size - first));
    }
    launcher->fence();
    for (int first = 0; job.rank != 0 && first < job.size; first += NODES_PER_VALUE)
        launcher->get(0, numbered_key("nodes", first).text, node_of + first,
                      sizeof(int) * (size_t)min64(NODES_PER_VALUE, job.size - first));
}

/* What the first rank of a node tells each of its ranks. */
struct verdict {
    uint64_t id;
    uint8_t secret[JOB_SECRET_BYTES];
    bool crowded;
    bool bound;
    cpu_set_t cpus;
};

static bool share_out(const cpu_set_t *allowed, cpu_set_t *shares)
{
    hwloc_topology_t topology = placement_load_topology();
    if (!topology)
        return false;
    struct placement evenly = {.map_by = PLACEMENT_DEFAULT, .bind_to = PLACEMENT_DEFAULT};
    bool bound = placement_compute(topology, allowed, &evenly, job.local_size, shares);
    hwloc_topology_destroy(topology);
    return bound;
}

static void judge_node(const struct launcher *launcher, const cpu_set_t *own)
{
    cpu_set_t all = *own;
    bool alike = true;
    for (int rank = job.rank + 1; rank < job.size; rank++) {
        if (job_node_of(rank) != job_node_of(job.rank))
            continue;
        cpu_set_t theirs;
        launcher->get(rank, "cpus", &theirs, sizeof theirs);
        alike &= CPU_EQUAL(&theirs, own);
        CPU_OR(&all, &all, &theirs);
    }
    struct verdict verdict;
    memset(&verdict, 0, sizeof verdict); /* the padding is sent too */
    launcher->get(0, "id", &verdict.id, sizeof verdict.id);
    launcher->get(0, "secret", verdict.secret, sizeof verdict.secret);
    cpu_set_t *shares = memory_zeroed((size_t)job.local_size, sizeof *shares);
    verdict.crowded = placement_is_crowded(job.local_size, &all);
    verdict.bound = settings.bind && alike && job.local_size > 1 && share_out(&all, shares);
    for (int local_rank = 0; local_rank < job.local_size; local_rank++) {
        verdict.cpus = shares[local_rank];
        launcher->put(numbered_key("verdict", local_rank).text, &verdict, sizeof verdict);
    }
    free(shares);
}

/* Affinity is a thread's, and libpmix has started threads. Those that the program has
 * bound stay where they are. */
static void move_threads(const cpu_set_t *from, const cpu_set_t *to)
{
    sched_setaffinity(0, sizeof *to, to);
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        cpu_set_t cpus;
        if (sched_getaffinity(thread, sizeof cpus, &cpus) == 0 && CPU_EQUAL(&cpus, from))
            sched_setaffinity(thread, sizeof *to, to);
    }
    closedir(threads);
}

void survey_job(const struct launcher *launcher)
{
    cpu_set_t own;
    placement_allowed(&own);
    launcher->put("cpus", &own, sizeof own);
    if (job.rank == 0) {
        launcher->put("id", &job.id, sizeof job.id);
        launcher->put("secret", job.secret, sizeof job.secret);
    }
    launcher->fence();
    if (job.local_rank == 0)
        judge_node(launcher, &own);
    launcher->fence();

    int leader = 0;
    while (job_node_of(leader) != job_node_of(job.rank))
        leader++;
    struct verdict verdict;
    launcher->get(leader, numbered_key("verdict", job.local_rank).text, &verdict, sizeof verdict);
    job.id = verdict.id;
    memcpy(job.secret, verdict.secret, sizeof job.secret);
    job.crowded = job.lacks_cpu = verdict.crowded;
    if (verdict.bound)
        move_threads(&own, &verdict.cpus);
}
