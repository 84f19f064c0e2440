/* tern-bench: OSU-style benchmarks in portable MPI, so that they build on any library. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

enum form {
    FORM_BLOCKING,
    FORM_NONBLOCKING,
    FORM_PERSISTENT
};

/* One benchmark at one size. */
struct trial {
    int rank;
    int ranks;
    int peer; /* on another node, where the layout allows */
    bool leads;
    int bytes;
    int window;
    enum form form;
    const char *path;
    unsigned salt; /* changes the data between validations */
    unsigned char *out;
    unsigned char *in;
    size_t capacity; /* of each */
    MPI_Request *requests;
};

enum metric {
    LATENCY,   /* the mean over ranks of one operation's time */
    BANDWIDTH, /* over all pairs */
    RATE,      /* bandwidth and messages per second */
};

/* What a buffer must have room for, in multiples of the size. */
enum room {
    ROOM_ONE,
    ROOM_WINDOW,
    ROOM_RANKS
};

struct benchmark {
    const char *name;
    const char *title;
    enum metric metric;
    enum room room;
    /* Returns how many operations it did; for bandwidth, how many messages this rank received. */
    int (*run)(struct trial *trial);
    /* Whether `in` is right after a run on new data. */
    bool (*is_right)(struct trial *trial);
    int unit; /* sizes are multiples of it; 0 if the benchmark has no size */
    int largest;
    void (*begin)(struct trial *trial); /* optional, like `end` */
    void (*end)(struct trial *trial);
};

/* Each list ends with an entry that has no name. */
extern const struct benchmark pair_benchmarks[];
extern const struct benchmark collective_benchmarks[];
extern const struct benchmark one_sided_benchmarks[];
extern const struct benchmark file_benchmarks[];

struct options {
    const struct benchmark *benchmark;
    int smallest;
    int largest;
    int iterations; /* 0 to fit them to the time that one takes */
    int window;
    enum form form;
    const char *path;
    bool validates;
    bool is_csv;
};

/* These end the job: on bad options, after printing help, or with a message from rank 0. */
struct options options_read(int argc, char **argv);
_Noreturn void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes new data to `out`, and wipes `in`. */
void data_renew(struct trial *trial);

/* Whether `in`, from `at` on, holds `bytes` of what a rank has in `out` from `from` on. */
bool data_is_from(const struct trial *trial, size_t at, int rank, size_t from, size_t bytes);

/* Whether `in` holds sums, as unsigned ints over the lowest `ranks`, of `out` from `from` on. */
bool data_is_sum(const struct trial *trial, int ranks, size_t from);
