/* Sends the plan. One walk over its fields serves both directions. */
#include "tools/mpiexec/plan.h"

#include "core/base/memory.h"

#include <err.h>

struct plan plan;

void words_add(struct words *words, const char *word)
{
    words->items = memory_resize(words->items, (size_t)words->count + 2, sizeof(char *));
    words->items[words->count++] = (char *)word;
    words->items[words->count] = NULL;
}

int plan_program_of(int rank)
{
    int index = 0;
    while (rank >= plan.programs[index].ranks)
        rank -= plan.programs[index++].ranks;
    return index;
}

struct walk {
    struct buffer *packed; /* NULL when unpacking */
    const char *data;
    size_t bytes;
};

static void walk_bytes(struct walk *walk, void *field, size_t bytes)
{
    if (walk->packed) {
        buffer_append(walk->packed, field, bytes);
        return;
    }
    if (bytes > walk->bytes)
        errx(1, "the job's description is cut short");
    memcpy(field, walk->data, bytes);
    walk->data += bytes;
    walk->bytes -= bytes;
}

static void *walk_array(const struct walk *walk, void *array, int count, size_t size)
{
    return walk->packed ? array : memory_zeroed((size_t)count + 1, size);
}

static void walk_string(struct walk *walk, char **string)
{
    int length = walk->packed ? (int)strlen(*string) : 0;
    walk_bytes(walk, &length, sizeof length);
    *string = walk_array(walk, *string, length, 1);
    walk_bytes(walk, *string, (size_t)length);
}

static void walk_words(struct walk *walk, struct words *words)
{
    walk_bytes(walk, &words->count, sizeof words->count);
    words->items = walk_array(walk, words->items, words->count, sizeof(char *));
    for (int i = 0; i < words->count; i++)
        walk_string(walk, &words->items[i]);
}

static void walk_plan(struct walk *walk)
{
    walk_bytes(walk, &plan, offsetof(struct plan, hosts));
    plan.hosts = walk_array(walk, plan.hosts, plan.host_count, sizeof *plan.hosts);
    for (struct host *host = plan.hosts; host < plan.hosts + plan.host_count; host++) {
        walk_string(walk, &host->name);
        walk_bytes(walk, &host->parent, sizeof host->parent);
        walk_bytes(walk, &host->is_local, sizeof host->is_local);
    }
    plan.host_of = walk_array(walk, plan.host_of, plan.size, sizeof(int));
    walk_bytes(walk, plan.host_of, (size_t)plan.size * sizeof(int));
    plan.programs = walk_array(walk, plan.programs, plan.program_count, sizeof *plan.programs);
    for (int i = 0; i < plan.program_count; i++) {
        struct program *program = &plan.programs[i];
        walk_bytes(walk, &program->ranks, sizeof program->ranks);
        walk_string(walk, &program->directory);
        walk_words(walk, &program->arguments);
        walk_words(walk, &program->variables);
    }
    walk_words(walk, &plan.environment);
    walk_words(walk, &plan.variables);
    walk_string(walk, &plan.remote_shell);
    walk_string(walk, &plan.proxy_path);
}

void plan_pack(struct buffer *buffer)
{
    walk_plan(&(struct walk){.packed = buffer});
}

void plan_unpack(const char *data, size_t bytes)
{
    walk_plan(&(struct walk){.data = data, .bytes = bytes});
}
