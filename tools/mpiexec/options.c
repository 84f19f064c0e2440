/* Parses the command line, in the spellings of MPICH, Open MPI and Intel MPI. */
#include "config.h"

#include "tools/mpiexec/options.h"

#include "core/base/memory.h"
#include "core/base/settings.h"
#include "core/job/initial_handler.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/text.h"

#include <ctype.h>
#include <err.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

struct options options;

static const char usage[] =
    "Usage: mpiexec [OPTION]... PROGRAM [ARGUMENT]... [: [OPTION]... PROGRAM [ARGUMENT]...]...\n"
    "Start an MPI job. An option takes one dash or two.\n"
    "\n"
    "Options for one program:\n"
    "  -n, -np N              start N ranks (default: one for each slot)\n"
    "  -hosts, -host, -H LIST  use these hosts, such as a:2,b:4\n"
    "  -f, -hostfile, -machinefile FILE  read hosts from FILE\n"
    "  -wdir DIRECTORY        start in DIRECTORY\n"
    "  -env NAME VALUE        set a variable\n"
    "  -initial-errhandler NAME  start with this error handler, such as mpi_errors_return\n"
    "\n"
    "Options for the whole job:\n"
    "  -ppn, -N, -npernode N  put N ranks on each host\n"
    "  -genv NAME VALUE       set a variable\n"
    "  -x NAME[=VALUE]        set a variable, or pass it on\n"
    "  -bind-to OBJECT        none, hwthread, core, l2cache, l3cache, numa or socket\n"
    "  -map-by OBJECT[:PE=N]  deal ranks to these in turn; also node, slot, ppr:N:OBJECT\n"
    "  --drop-in              run programs built with MPICH or Intel MPI on Tern\n"
    "  --report-bindings      print the CPUs of each rank\n"
    "  --tag-output, -l       start each line with its rank\n"
    "  --profile[=FILE.svg]   end with the time in each call; also draw the traffic\n"
    "  --timeout SECONDS      end the job after this long, with status 124\n"
    "  --launcher KIND        ssh, slurm, or local to pretend hosts on this machine\n"
    "  --launcher-exec COMMAND  run COMMAND in place of ssh\n"
    "  --oversubscribe, --allow-run-as-root  accepted; both are always allowed\n"
    "  --help                 print this text\n"
    "  --version              print the version\n";

enum {
    WORKING_DIRECTORY = 256,
    PROGRAM_VARIABLE,
    INITIAL_HANDLER,
    JOB_VARIABLE,
    BIND_TO,
    MAP_BY,
    DROP_IN,
    REPORT_BINDINGS,
    PROFILE,
    TIMEOUT,
    LAUNCHER,
    LAUNCHER_EXEC,
    FOREIGN_PARAMETER,
    ALWAYS_SO
};

static const struct option spellings[] = {
    {"n", required_argument, NULL, 'n'},
    {"np", required_argument, NULL, 'n'},
    {"H", required_argument, NULL, 'H'},
    {"host", required_argument, NULL, 'H'},
    {"hosts", required_argument, NULL, 'H'},
    {"f", required_argument, NULL, 'f'},
    {"hostfile", required_argument, NULL, 'f'},
    {"machinefile", required_argument, NULL, 'f'},
    {"wdir", required_argument, NULL, WORKING_DIRECTORY},
    {"wd", required_argument, NULL, WORKING_DIRECTORY},
    {"env", required_argument, NULL, PROGRAM_VARIABLE},
    {"initial-errhandler", required_argument, NULL, INITIAL_HANDLER},
    {"genv", required_argument, NULL, JOB_VARIABLE},
    {"x", required_argument, NULL, 'x'},
    {"N", required_argument, NULL, 'N'},
    {"ppn", required_argument, NULL, 'N'},
    {"npernode", required_argument, NULL, 'N'},
    {"perhost", required_argument, NULL, 'N'},
    {"bind-to", required_argument, NULL, BIND_TO},
    {"map-by", required_argument, NULL, MAP_BY},
    {"drop-in", no_argument, NULL, DROP_IN},
    {"report-bindings", no_argument, NULL, REPORT_BINDINGS},
    {"l", no_argument, NULL, 'l'},
    {"tag-output", no_argument, NULL, 'l'},
    {"prepend-rank", no_argument, NULL, 'l'},
    {"profile", optional_argument, NULL, PROFILE},
    {"timeout", required_argument, NULL, TIMEOUT},
    {"launcher", required_argument, NULL, LAUNCHER},
    {"launcher-exec", required_argument, NULL, LAUNCHER_EXEC},
    {"mca", required_argument, NULL, FOREIGN_PARAMETER},
    {"oversubscribe", no_argument, NULL, ALWAYS_SO},
    {"allow-run-as-root", no_argument, NULL, ALWAYS_SO},
    {"genvall", no_argument, NULL, ALWAYS_SO},
    {"envall", no_argument, NULL, ALWAYS_SO},
    {"h", no_argument, NULL, 'h'},
    {"help", no_argument, NULL, 'h'},
    {"V", no_argument, NULL, 'V'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

/* getopt would take other launchers' -v for --version, and their -file for -f ile. */
static void require_full_spelling(const char *word)
{
    if (!word || *word != '-' || fnmatch("-[nN][0-9]*", word, 0) == 0)
        return;
    const char *name = word + strspn(word, "-");
    size_t length = strcspn(name, "=");
    const struct option *known = spellings;
    while (known->name && (strlen(known->name) != length || memcmp(known->name, name, length) != 0))
        known++;
    if (*name && !known->name)
        errx(STATUS_USAGE, "unknown option %.60s; see `mpiexec --help`", word);
}

static int next_option(int argc, char **argv)
{
    require_full_spelling(argv[optind ? optind : 1]);
    return getopt_long_only(argc, argv, "+n:N:", spellings, NULL);
}

static const char *second_argument(int argc, char **argv)
{
    if (optind == argc)
        errx(STATUS_USAGE, "%.60s needs a value after it", optarg);
    return argv[optind++];
}

/* Takes NAME=VALUE, or a NAME and `value`. */
static void add_variable(struct words *variables, const char *text, const char *value)
{
    if (!*text || *text == '=')
        errx(STATUS_USAGE, "\"%.60s\" names no variable", text);
    if (strchr(text, '='))
        words_add(variables, text);
    else if (value)
        words_add(variables, text_format("%s=%s", text, value));
}

static void take_variable(struct words *variables, int argc, char **argv)
{
    add_variable(variables, optarg, strchr(optarg, '=') ? NULL : second_argument(argc, argv));
}

static hwloc_obj_type_t parse_object(const char *name, const char *option)
{
    static const struct {
        const char *name;
        hwloc_obj_type_t type;
    } objects[] = {
        {"hwthread", HWLOC_OBJ_PU},     {"core", HWLOC_OBJ_CORE},
        {"l1cache", HWLOC_OBJ_L1CACHE}, {"l2cache", HWLOC_OBJ_L2CACHE},
        {"l3cache", HWLOC_OBJ_L3CACHE}, {"numa", HWLOC_OBJ_NUMANODE},
        {"socket", HWLOC_OBJ_PACKAGE},  {"package", HWLOC_OBJ_PACKAGE},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(objects); i++) {
        if (strcasecmp(name, objects[i].name) == 0)
            return objects[i].type;
    }
    errx(STATUS_USAGE, "%s: \"%.40s\" is not hwthread, core, l2cache, l3cache, numa or socket",
         option, name);
}

/* Takes what follows an object: "PE=4" for the cores of a rank, or "4" after "core", or a word that
 * allows what is always allowed. */
static void parse_modifiers(char *text, const char *object, const char *option)
{
    bool counts_cores = strcasecmp(object, "core") == 0 || strcasecmp(object, "hwthread") == 0;
    for (const char *word; (word = strsep(&text, ":,"));) {
        if (strncasecmp(word, "pe=", 3) == 0)
            plan.placement.cores_per_rank = parse_count(word + 3, option);
        else if (counts_cores && isdigit((unsigned char)*word))
            plan.placement.cores_per_rank = parse_count(word, option);
        else if (strcasecmp(word, "oversubscribe") != 0 &&
                 strcasecmp(word, "overload-allowed") != 0 && strcasecmp(word, "if-supported") != 0)
            errx(STATUS_USAGE, "%s: \"%.40s\" cannot follow %s; PE=N gives each rank N cores",
                 option, word, object);
    }
}

static void parse_bind_to(char *text)
{
    const char *name = strsep(&text, ":");
    plan.binds = strcasecmp(name, "none") != 0;
    if (plan.binds)
        plan.placement.bind_to = parse_object(name, "-bind-to");
    parse_modifiers(text, name, "-bind-to");
}

static void parse_map_by(char *text)
{
    const char *name = strsep(&text, ":");
    int count = 0;
    if (strcasecmp(name, "ppr") == 0) {
        count = parse_count(text ? strsep(&text, ":") : "", "-map-by ppr");
        name = text ? strsep(&text, ":") : "?";
    }
    if (strcasecmp(name, "node") == 0 && count) {
        options.ranks_per_host = count;
    } else if (strcasecmp(name, "node") == 0) {
        options.deals_by_host = true;
    } else if (*name && strcasecmp(name, "slot") != 0) {
        plan.placement.map_by = parse_object(name, "-map-by");
        plan.placement.ranks_per_object = count;
    }
    parse_modifiers(text, name, "-map-by");
}

static enum launcher_kind parse_launcher(const char *name)
{
    if (strcasecmp(name, "local") == 0 || strcasecmp(name, "fork") == 0)
        return LAUNCHER_LOCAL;
    if (strcasecmp(name, "slurm") == 0)
        return LAUNCHER_SLURM;
    if (strcasecmp(name, "ssh") != 0)
        errx(STATUS_USAGE, "--launcher: \"%.40s\" is not ssh, slurm or local", name);
    return LAUNCHER_SSH;
}

struct choice {
    const char *text;
    int program;
};

/* Other launchers take these for each program, so letting the last one win would mislead. */
static void require_agreement(struct choice *choice, const char *option)
{
    if (choice->text && choice->program != plan.program_count &&
        strcasecmp(choice->text, optarg) != 0)
        errx(STATUS_USAGE, "%s holds for the whole job, but is both %.40s and %.40s", option,
             choice->text, optarg);
    *choice = (struct choice){optarg, plan.program_count};
}

static void take_job_option(int option, int argc, char **argv)
{
    static struct choice ranks_per_host, bind_to, map_by;
    switch (option) {
    case 'N':
        require_agreement(&ranks_per_host, "-ppn");
        options.ranks_per_host = parse_count(optarg, "-ppn");
        break;
    case JOB_VARIABLE:
        take_variable(&plan.variables, argc, argv);
        break;
    case 'x':
        add_variable(&plan.variables, optarg, getenv(optarg));
        /* Open MPI's users give each program a value of its own this way. */
        add_variable(&plan.programs[plan.program_count - 1].variables, optarg, getenv(optarg));
        break;
    case BIND_TO:
        require_agreement(&bind_to, "-bind-to");
        parse_bind_to(strdupa(optarg));
        break;
    case MAP_BY:
        require_agreement(&map_by, "-map-by");
        parse_map_by(strdupa(optarg));
        break;
    case DROP_IN:
        plan.drops_in = true;
        break;
    case REPORT_BINDINGS:
        plan.reports_bindings = true;
        break;
    case 'l':
        options.tags_output = true;
        break;
    case PROFILE:
        words_add(&plan.variables, "TERN_PROFILE=1");
        if (optarg)
            words_add(&plan.variables, text_format("TERN_PROFILE_SVG=%s", optarg));
        break;
    case TIMEOUT:
        options.timeout_seconds = parse_count(optarg, "--timeout");
        break;
    case LAUNCHER:
        plan.launcher = parse_launcher(optarg);
        break;
    case LAUNCHER_EXEC:
        plan.remote_shell = optarg;
        break;
    case FOREIGN_PARAMETER:
        warnx("ignoring Open MPI's --mca %.60s %.60s; tern-info lists Tern's settings", optarg,
              second_argument(argc, argv));
        break;
    case ALWAYS_SO:
        break;
    case 'h':
        fputs(usage, stdout);
        exit(0);
    case 'V':
        puts("mpiexec (" PACKAGE_NAME ") " PACKAGE_VERSION);
        exit(0);
    default:
        errx(STATUS_USAGE, "see `mpiexec --help`");
    }
}

void options_set_initial_handler(struct program *program, const char *name)
{
    if (initial_handler_named(name) == INITIAL_HANDLER_UNKNOWN)
        errx(STATUS_USAGE, "-initial-errhandler: \"%.40s\" is not " INITIAL_HANDLER_CHOICES, name);
    add_variable(&program->variables, INITIAL_HANDLER_VARIABLE, name);
}

/* Parses from argv[optind] up to the next ":" or the end. */
static void parse_program(struct program *program, struct host_list *hosts, int argc, char **argv)
{
    char *here = get_current_dir_name();
    *program = (struct program){.directory = here};
    int host_option = 0;
    struct words own_variables = {0}; /* these outrank those of -x, wherever they stand */
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'H' || option == 'f') {
            if (host_option && host_option != option)
                errx(STATUS_USAGE, "give a program -hosts or a hostfile, not both");
            host_option = option;
        }
        if (option == 'n')
            program->ranks = parse_count(optarg, "-n");
        else if (option == 'H')
            hosts_add_text(hosts, optarg, "-hosts");
        else if (option == 'f')
            hosts_add_file(hosts, optarg);
        else if (option == WORKING_DIRECTORY)
            program->directory = here ? path_within(here, optarg) : optarg;
        else if (option == PROGRAM_VARIABLE)
            take_variable(&own_variables, argc, argv);
        else if (option == INITIAL_HANDLER)
            options_set_initial_handler(program, optarg);
        else
            take_job_option(option, argc, argv);
    }
    for (int i = 0; i < own_variables.count; i++)
        words_add(&program->variables, own_variables.items[i]);
    free(own_variables.items);
    if (!program->directory)
        errx(STATUS_USAGE, "the current directory is gone; name one with -wdir");
    while (optind < argc && strcmp(argv[optind], ":") != 0)
        words_add(&program->arguments, argv[optind++]);
    if (program->arguments.count == 0)
        errx(STATUS_USAGE, "no program to run; see `mpiexec --help`");
}

void options_preset(int programs)
{
    plan.placement = (struct placement){.map_by = PLACEMENT_DEFAULT, .bind_to = PLACEMENT_DEFAULT};
    plan.binds = true;
    plan.launcher = hosts_are_slurms() ? LAUNCHER_SLURM : LAUNCHER_SSH;
    plan.programs = memory_zeroed((size_t)programs, sizeof *plan.programs);
    options.hosts = memory_zeroed((size_t)programs, sizeof *options.hosts);
}

void options_parse(int argc, char **argv)
{
    options_preset(argc);
    const char *timeout = getenv("MPIEXEC_TIMEOUT");
    if (timeout && *timeout)
        options.timeout_seconds = parse_count(timeout, "MPIEXEC_TIMEOUT");

    for (;;) {
        int index = plan.program_count++;
        parse_program(&plan.programs[index], &options.hosts[index], argc, argv);
        if (optind == argc)
            return;
        /* getopt starts afresh on what follows the colon. */
        argv[optind] = argv[0];
        argc -= optind;
        argv += optind;
        optind = 0;
    }
}

void options_load_settings(void)
{
    for (int i = 0; i < plan.variables.count; i++) {
        if (strncmp(plan.variables.items[i], "TERN_", 5) == 0)
            putenv(plan.variables.items[i]);
    }
    settings_load();
    plan.binds &= settings.bind || plan.placement.bind_to != PLACEMENT_DEFAULT;
    if (!plan.remote_shell)
        plan.remote_shell =
            (char *)(*settings.launcher_exec ? settings.launcher_exec : "ssh -x -T");
}
