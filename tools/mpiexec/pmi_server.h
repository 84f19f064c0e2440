/* The PMI-1 server of one host. After a barrier every proxy holds every key, so gets are local. */
#pragma once

#include "tools/mpiexec/link.h"

/* Starts the line with which a child says why it could not become a rank. */
#define PMI_CANNOT_START "cmd=cannot_start reason="

struct pmi_client;

void pmi_server_set_up(int host, int local_size, bool crowded);

/* Takes over the proxy's end of a rank's socket. */
struct pmi_client *pmi_server_add(int rank, int fd);
void pmi_server_watch(struct pmi_client *client);

/* Serves the last requests of a rank that has exited, and tells how far it came. */
enum rank_stage pmi_server_remove(struct pmi_client *client);

/* Ends a barrier. Takes what all hosts have put, as terminated keys and values in turn. */
void pmi_server_release(const char *data, size_t bytes);
