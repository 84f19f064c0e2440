bin_PROGRAMS += tern-bench
tern_bench_SOURCES = \
	perf/tern-bench/bench.h \
	perf/tern-bench/collectives.c \
	perf/tern-bench/data.c \
	perf/tern-bench/files.c \
	perf/tern-bench/main.c \
	perf/tern-bench/one_sided.c \
	perf/tern-bench/options.c \
	perf/tern-bench/pairs.c
tern_bench_LDADD = libmpi.la

exampledir = $(docdir)/examples
dist_example_DATA = \
	examples/gather_scatter.f90 \
	examples/groups.c \
	examples/pi.c \
	examples/pi.pas \
	examples/scatter_gather.c \
	examples/send_modes.c
EXTRA_DIST += CHANGELOG.md perf/count-memory perf/count-packets perf/network_counts.c \
	perf/tcp-beside-openmpi perf/waiting.c perf/languages perf/yardstick
