/* Times one benchmark at each size, and prints the table. */
#include "bench.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define SECONDS_PER_SIZE 0.02

enum {
    FULL_WINDOW = 64,
    WINDOW_BYTES = 16 << 20,
    VALIDATIONS = 2,
    PAGE = 4096,
};

static struct options options;

static bool is_in(const struct benchmark *list)
{
    while (list->name && list != options.benchmark)
        list++;
    return list->name != NULL;
}

static bool needs_pairs(void)
{
    return is_in(pair_benchmarks) || is_in(one_sided_benchmarks);
}

static void print_header(int ranks)
{
    static const char *const columns[][2] = {
        [LATENCY] = {"      Latency (us)", "latency_us"},
        [BANDWIDTH] = {"  Bandwidth (MB/s)", "mb_per_s"},
        [RATE] = {"              MB/s        Messages/s", "mb_per_s,messages_per_s"},
    };
    const struct benchmark *benchmark = options.benchmark;
    const char *names = columns[benchmark->metric][options.is_csv];
    if (options.is_csv)
        printf("size,%s%s\n", names, options.validates ? ",validation" : "");
    else
        printf("# tern-bench %s: MPI %s Test, %d ranks\n# Size    %s%s\n", benchmark->name,
               benchmark->title, ranks, names, options.validates ? "        Validation" : "");
}

static void print_row(int bytes, double mean_seconds, double per_second, bool is_right)
{
    enum metric metric = options.benchmark->metric;
    const char *number = options.is_csv ? ",%.3f" : "%18.3f";
    printf(options.is_csv ? "%d" : "%-10d", bytes);
    printf(number, metric == LATENCY ? mean_seconds * 1e6 : per_second * bytes / 1e6);
    if (metric == RATE)
        printf(number, per_second);
    if (options.validates)
        printf(options.is_csv ? ",%s" : "%18s", is_right ? "Pass" : "Fail");
    putchar('\n');
    fflush(stdout);
}

/* Returns this rank's seconds. */
static double time_runs(struct trial *trial, long iterations, double *operations)
{
    long done = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long i = 0; i < iterations; i++)
        done += options.benchmark->run(trial);
    *operations = (double)done;
    return MPI_Wtime() - start;
}

static double over_ranks(double value, MPI_Op op)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
    return value;
}

/* Warms up, and returns how many iterations to time. */
static long warm_up(struct trial *trial)
{
    double operations;
    if (options.iterations) {
        time_runs(trial, 1 + options.iterations / 10, &operations);
        return options.iterations;
    }
    time_runs(trial, 1, &operations);
    for (long iterations = 2;; iterations *= 2) {
        double seconds = over_ranks(time_runs(trial, iterations, &operations), MPI_MAX);
        if (seconds > SECONDS_PER_SIZE / 8)
            return 2 + (long)((double)iterations * SECONDS_PER_SIZE / seconds);
    }
}

static bool validate(struct trial *trial)
{
    const struct benchmark *benchmark = options.benchmark;
    bool is_right = true;
    for (int round = 0; benchmark->is_right && round < VALIDATIONS; round++) {
        data_renew(trial);
        benchmark->run(trial);
        is_right &= benchmark->is_right(trial);
    }
    return over_ranks(is_right, MPI_MIN) > 0;
}

static void allocate(struct trial *trial)
{
    int fitting = WINDOW_BYTES / (trial->bytes ? trial->bytes : 1);
    trial->window = fitting > FULL_WINDOW ? FULL_WINDOW : fitting < 2 ? 2 : fitting;
    if (options.window)
        trial->window = options.window;
    size_t blocks[] = {1, trial->window, trial->ranks < 2 ? 2 : trial->ranks};
    trial->capacity = blocks[options.benchmark->room] * trial->bytes;
    if (options.benchmark->room == ROOM_RANKS && trial->capacity > INT_MAX)
        refuse("%d blocks of %d bytes pass 2 GiB", trial->ranks, trial->bytes);
    size_t bytes = (trial->capacity / PAGE + 1) * PAGE;
    trial->out = aligned_alloc(PAGE, bytes);
    trial->in = aligned_alloc(PAGE, bytes);
    trial->requests = calloc(trial->window, 2 * sizeof(MPI_Request));
    if (over_ranks(!trial->out || !trial->in || !trial->requests, MPI_MAX) > 0)
        refuse("there is no memory for two buffers of %zu bytes", bytes);
    data_renew(trial);
}

static bool measure(struct trial *trial)
{
    const struct benchmark *benchmark = options.benchmark;
    allocate(trial);
    if (benchmark->begin)
        benchmark->begin(trial);
    double operations;
    double seconds = time_runs(trial, warm_up(trial), &operations);
    double mean = over_ranks(operations ? seconds / operations : 0, MPI_SUM) / trial->ranks;
    double per_second = over_ranks(operations, MPI_SUM) / over_ranks(seconds, MPI_MAX);
    bool is_right = !options.validates || validate(trial);
    if (trial->rank == 0)
        print_row(trial->bytes, mean, per_second, is_right);
    if (benchmark->end)
        benchmark->end(trial);
    free(trial->out);
    free(trial->in);
    free(trial->requests);
    return is_right;
}

/* With the ranks ordered by node, the first half pairs up with the second. */
static void find_peer(struct trial *trial)
{
    MPI_Comm node;
    MPI_Comm ordered;
    int leader = trial->rank;
    int place;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);
    MPI_Comm_split(MPI_COMM_WORLD, 0, leader, &ordered);
    MPI_Comm_rank(ordered, &place);
    int half = trial->ranks / 2;
    trial->leads = place < half;
    MPI_Sendrecv(&trial->rank, 1, MPI_INT, (place + half) % trial->ranks, 0, &trial->peer, 1,
                 MPI_INT, MPI_ANY_SOURCE, 0, ordered, MPI_STATUS_IGNORE);
    MPI_Comm_free(&ordered);
    MPI_Comm_free(&node);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    options = options_read(argc, argv);
    const struct benchmark *benchmark = options.benchmark;
    struct trial trial = {.form = options.form, .path = options.path};
    MPI_Comm_rank(MPI_COMM_WORLD, &trial.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &trial.ranks);
    if (needs_pairs() && trial.ranks % 2)
        refuse("%s needs an even number of ranks, and has %d", benchmark->name, trial.ranks);
    find_peer(&trial);

    long long unit = benchmark->unit;
    long long first = unit ? (options.smallest + unit - 1) / unit * unit : 0;
    long long last = unit ? options.largest : 0;
    if (benchmark->largest == unit)
        first = last = unit;
    if (first > last)
        refuse("the sizes of %s are multiples of %lld", benchmark->name, unit);
    if (trial.rank == 0)
        print_header(trial.ranks);
    bool is_right = true;
    for (long long bytes = first; bytes <= last; bytes = bytes ? 2 * bytes : unit + !unit) {
        trial.bytes = (int)bytes;
        is_right &= measure(&trial);
    }
    MPI_Finalize();
    return !is_right;
}
