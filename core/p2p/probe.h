/* Looking at a message before receiving it. */
#pragma once

#include "core/p2p/request.h"

struct message;

void probes_set_up(void);

/* Blocks until a matching message is here, and leaves it in the queue. */
struct message *probe_await(struct envelope wanted);

int probe_wait(int source, int tag, struct comm *comm, MPI_Status *status);
int probe_test(int source, int tag, struct comm *comm, int *flag, MPI_Status *status);

/* The matched forms take the message out of the queue, for probe_receive alone. */
int probe_wait_matched(int source, int tag, struct comm *comm, struct message **message,
                       MPI_Status *status);
int probe_test_matched(int source, int tag, struct comm *comm, int *flag, struct message **message,
                       MPI_Status *status);

int probe_receive(void *buf, int64_t count, struct datatype *type, struct message **message,
                  MPI_Status *status);
int probe_start_receive(void *buf, int64_t count, struct datatype *type, struct message **message,
                        struct request **request);
