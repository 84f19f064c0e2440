/* Joins the processes of two jobs, or of one, through a port or a socket. */
#pragma once

#include "services/dynamic/wire.h"

int comm_accept(const char *port, MPI_Info hints, int root, struct comm *comm,
                struct comm **created);
int comm_connect(const char *port, MPI_Info hints, int root, struct comm *comm,
                 struct comm **created);
int comm_join(int fd, struct comm **created);

/* The side of `comm` in a meeting over the root's wire, or else with the root's error. */
struct meeting meeting_over_wire(struct comm *comm, int root, struct wire *wire, int error);
