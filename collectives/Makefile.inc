abi_sources += \
	collectives/algorithms.h \
	collectives/allgather.c \
	collectives/allreduce.c \
	collectives/alltoall.c \
	collectives/barrier.c \
	collectives/bcast.c \
	collectives/blocks.c collectives/blocks.h \
	collectives/collectives.h \
	collectives/context.c \
	collectives/exchange.c \
	collectives/gather.c \
	collectives/neighbor.c \
	collectives/packed.c collectives/packed.h \
	collectives/recording.c \
	collectives/reduce.c \
	collectives/reduce_scatter.c \
	collectives/reduction.c collectives/reduction.h \
	collectives/rooted.h \
	collectives/scan.c \
	collectives/scatter.c \
	collectives/schedule.c collectives/schedule.h \
	collectives/selection.c collectives/selection.h \
	collectives/team.c collectives/team.h
