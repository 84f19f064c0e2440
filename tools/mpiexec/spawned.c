/* Reads a spawning process's request, and the variables that its job has handed down. */
#include "tools/mpiexec/spawned.h"

#include "core/base/memory.h"
#include "core/job/family.h"
#include "core/job/initial_handler.h"
#include "tools/mpiexec/lifeline.h"
#include "tools/mpiexec/options.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/text.h"

#include <err.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define SLOTS_VARIABLE "MPIEXEC_SLOTS"
#define TAKEN_VARIABLE "MPIEXEC_SLOTS_TAKEN"
#define LAUNCHER_VARIABLE "MPIEXEC_LAUNCHER"
#define SHELL_VARIABLE "MPIEXEC_REMOTE_SHELL"

enum {
    MOST_SLOTS_TEXT = 100 * 1000 /* the kernel refuses a variable of 128 KiB */
};

static int number_in(const char *variable, int otherwise)
{
    const char *text = getenv(variable);
    return text ? (int)min64(max64(strtol(text, NULL, 10), 0), PLAN_MAX_RANKS) : otherwise;
}

static char *program_within(const char *directory, const char *name)
{
    struct stat file;
    char *path = path_within(directory, name);
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* A command that is not found here is left to the search that mpiexec makes for any program. */
static char *find_command(char *command, char *search_path, const char *here, const char *there)
{
    char *found = NULL;
    for (const char *entry; !found && (entry = strtok_r(search_path, ":", &search_path));) {
        char *directory = path_within(here, entry);
        found = program_within(directory, command);
        free(directory);
    }
    if (!found && strchr(command, '/'))
        found = program_within(there, command);
    if (!found && strchr(command, '/'))
        found = program_within(here, command);
    return found ? found : command;
}

/* Returns how many words it took. */
static int parse_program(int count, char **words, const char *here)
{
    int arguments = count > SPAWN_WORDS ? parse_count(words[SPAWN_ARGUMENT_COUNT], "spawn") : 1;
    if (SPAWN_WORDS + arguments > count)
        errx(STATUS_USAGE, SPAWNED_OPTION " is for MPI_Comm_spawn of this version of Tern");
    struct host_list *hosts = &options.hosts[plan.program_count];
    struct program *program = &plan.programs[plan.program_count++];
    if (strcmp(words[SPAWN_RANKS], "0") != 0)
        program->ranks = parse_count(words[SPAWN_RANKS], "maxprocs");
    const char *directory = words[SPAWN_DIRECTORY];
    program->directory = *directory ? path_within(here, directory) : (char *)here;
    if (*words[SPAWN_HOSTS])
        hosts_add_text(hosts, words[SPAWN_HOSTS], "the key \"host\"");
    if (*words[SPAWN_HOSTFILE])
        hosts_add_file(hosts, words[SPAWN_HOSTFILE]);
    if (*words[SPAWN_INITIAL_HANDLER])
        options_set_initial_handler(program, words[SPAWN_INITIAL_HANDLER]);
    words_add(&program->arguments,
              find_command(words[SPAWN_WORDS], words[SPAWN_PATH], here, program->directory));
    for (int i = 1; i < arguments; i++)
        words_add(&program->arguments, words[SPAWN_WORDS + i]);
    return SPAWN_WORDS + arguments;
}

static void inherit_from_job(void)
{
    options.slots_taken += number_in(TAKEN_VARIABLE, 1);
    plan.launcher = number_in(LAUNCHER_VARIABLE, (int)plan.launcher);
    if (getenv(SHELL_VARIABLE))
        plan.remote_shell = getenv(SHELL_VARIABLE);
    if (!getenv(SLOTS_VARIABLE))
        return;
    hosts_add_text(&options.universe, getenv(SLOTS_VARIABLE), SLOTS_VARIABLE);
    /* The spawning rank has only its own share of the CPUs. Its guard leads the session. */
    cpu_set_t cpus;
    if (sched_getaffinity(getsid(0), sizeof cpus, &cpus) == 0)
        sched_setaffinity(0, sizeof cpus, &cpus);
}

void spawned_parse(int count, char **words)
{
    if (count < 2 || !lifeline_take())
        errx(STATUS_USAGE, SPAWNED_OPTION " is for MPI_Comm_spawn");
    options_preset(count);
    options.is_spawned = true;
    options.slots_taken = (int)strtol(words[0], NULL, 10);
    plan.binds = false; /* other jobs have the cores that it would choose */
    inherit_from_job();
    static char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        err(STATUS_USAGE, "the current directory");
    for (int next = 1; next < count;)
        next += parse_program(count - next, words + next, here);
}

void spawned_hand_down(void)
{
    struct buffer slots = {0};
    const struct host_list *list = &options.universe;
    for (int i = 0; i < list->count && slots.length < MOST_SLOTS_TEXT; i++)
        text_append(&slots, "%s:%d,", list->entries[i].name, list->entries[i].slots);
    words_add(&plan.variables, text_format(SLOTS_VARIABLE "=%.*s", (int)slots.length, slots.data));
    buffer_free(&slots);
    words_add(&plan.variables, text_format(TAKEN_VARIABLE "=%d", options.slots_taken + plan.size));
    words_add(&plan.variables, text_format(LAUNCHER_VARIABLE "=%d", plan.launcher));
    words_add(&plan.variables, text_format(SHELL_VARIABLE "=%s", plan.remote_shell));
    unsetenv(INITIAL_HANDLER_VARIABLE); /* each program has its own */
    if (!options.is_spawned) {
        /* A spawned rank may itself have started this mpiexec. */
        unsetenv(PARENT_PORT_VARIABLE);
        unsetenv(FAMILY_VARIABLE);
    }
}
