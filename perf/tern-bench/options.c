/* The command line. */
#include "bench.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LARGEST_NUMBER = 1 << 30
};

static const struct benchmark *const lists[] = {pair_benchmarks, collective_benchmarks,
                                                one_sided_benchmarks, file_benchmarks, NULL};

static const char usage[] =
    "usage: mpiexec -n RANKS tern-bench BENCHMARK [options]\n"
    "  -m, --sizes MIN:MAX   bytes, doubling from MIN; one number is one size; K and M work\n"
    "  -i, --iterations N    at each size (default: what takes about 20 ms)\n"
    "  -W, --window N        messages in flight (default: 64, fewer past 256 KiB)\n"
    "  -f, --form FORM       of a collective: blocking, nonblocking or persistent\n"
    "  -c, --validate        check the data at each size\n"
    "      --csv             print CSV\n"
    "      --file PATH       the file to create and delete (default: tern-bench.data)\n"
    "benchmarks:";

static bool is_first_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (is_first_rank()) {
        fputs("tern-bench: ", stderr);
        vfprintf(stderr, format, arguments);
        fputc('\n', stderr);
    }
    va_end(arguments);
    MPI_Finalize();
    exit(2);
}

static _Noreturn void print_help(void)
{
    if (is_first_rank()) {
        fputs(usage, stdout);
        for (const struct benchmark *const *list = lists; *list; list++) {
            int column = 100;
            for (const struct benchmark *benchmark = *list; benchmark->name; benchmark++) {
                if (column > 70)
                    column = printf("\n ");
                column += printf(" %s", benchmark->name);
            }
        }
        putchar('\n');
    }
    MPI_Finalize();
    exit(0);
}

static int read_number(const char *text, const char *option, int least)
{
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    int shift = strcasecmp(end, "K") == 0 ? 10 : strcasecmp(end, "M") == 0 ? 20 : 0;
    if (errno || end == text || (*end && !shift) || number < 0 ||
        number > LARGEST_NUMBER >> shift || number << shift < least)
        refuse("%s has \"%s\"; it takes numbers from %d to 1024M", option, text, least);
    return (int)number << shift;
}

static void read_sizes(char *text, struct options *options)
{
    char *colon = strchr(text, ':');
    if (colon)
        *colon = '\0';
    options->smallest = read_number(text, "--sizes", 0);
    options->largest = read_number(colon ? colon + 1 : text, "--sizes", options->smallest);
}

static enum form read_form(const char *text)
{
    static const char *const names[] = {"blocking", "nonblocking", "persistent"};
    for (int form = FORM_BLOCKING; form <= FORM_PERSISTENT; form++) {
        if (strcasecmp(text, names[form]) == 0)
            return form;
    }
    refuse("--form is \"%s\"; it can be blocking, nonblocking or persistent", text);
}

static const struct benchmark *find_benchmark(const char *name)
{
    for (const struct benchmark *const *list = lists; *list; list++) {
        for (const struct benchmark *benchmark = *list; benchmark->name; benchmark++) {
            if (strcasecmp(name, benchmark->name) == 0)
                return benchmark;
        }
    }
    refuse("there is no benchmark \"%s\"; --help lists them", name);
}

struct options options_read(int argc, char **argv)
{
    static const struct option known[] = {
        {"sizes", required_argument, NULL, 'm'},
        {"iterations", required_argument, NULL, 'i'},
        {"window", required_argument, NULL, 'W'},
        {"form", required_argument, NULL, 'f'},
        {"validate", no_argument, NULL, 'c'},
        {"csv", no_argument, NULL, 'C'},
        {"file", required_argument, NULL, 'F'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct options options = {.smallest = 1, .largest = -1, .path = "tern-bench.data"};
    opterr = is_first_rank();
    for (int letter; (letter = getopt_long(argc, argv, "m:i:W:f:ch", known, NULL)) != -1;) {
        if (letter == 'm')
            read_sizes(optarg, &options);
        else if (letter == 'i')
            options.iterations = read_number(optarg, "--iterations", 1);
        else if (letter == 'W')
            options.window = read_number(optarg, "--window", 1);
        else if (letter == 'f')
            options.form = read_form(optarg);
        else if (letter == 'c')
            options.validates = true;
        else if (letter == 'C')
            options.is_csv = true;
        else if (letter == 'F')
            options.path = optarg;
        else if (letter == 'h')
            print_help();
        else
            refuse("--help lists the options");
    }
    if (optind != argc - 1)
        refuse("name one benchmark; --help lists them");
    options.benchmark = find_benchmark(argv[optind]);
    if (options.largest < 0)
        options.largest = options.benchmark->largest;
    return options;
}
