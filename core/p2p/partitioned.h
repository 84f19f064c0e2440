/* Partitioned communication: one message whose parts become ready, and arrive, one by one. */
#pragma once

#include "core/p2p/request.h"

struct info;

enum partitioned_side {
    PARTITIONED_SEND,
    PARTITIONED_RECEIVE
};

int partitioned_init(enum partitioned_side side, const void *buf, int partitions, int64_t count,
                     struct datatype *type, int rank, int tag, struct comm *comm, struct info *info,
                     struct request **request);

int partitioned_ready(int partition, struct request *request);
int partitioned_ready_range(int low, int high, struct request *request);
int partitioned_ready_list(int length, const int *partitions, struct request *request);
int partitioned_arrived(MPI_Request handle, int partition, int *flag);
