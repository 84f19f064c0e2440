/* The collective calls that make communicators. A process that is left out gets NULL. */
#pragma once

#include "services/communicators.h"

int comm_dup(struct comm *comm, struct comm **copy);
int comm_dup_with_info(struct comm *comm, struct info *hints, struct comm **copy);
int comm_idup(struct comm *comm, struct comm **copy, struct request **request);
int comm_idup_with_info(struct comm *comm, struct info *hints, struct comm **copy,
                        struct request **request);
int comm_create(struct comm *comm, struct group *group, struct comm **created);
int comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **created);
int comm_create_from_group(struct group *group, const char *stringtag, struct info *hints,
                           struct errhandler *handler, struct comm **created);

/* A communicator of the first `size` ranks of an intracommunicator. */
int comm_of_first_ranks(struct comm *comm, int size, struct comm **created);

int comm_split(struct comm *comm, int color, int key, struct comm **part);

/* The same with a colour of 63 bits, where any negative one leaves the process out. */
int comm_split_wide(struct comm *comm, int64_t color, int key, struct comm **part);

int comm_split_type(struct comm *comm, int split_type, int key, struct info *hints,
                    struct comm **part);
int hardware_resource_info(struct info **info);

int intercomm_create(struct comm *local, int local_leader, struct comm *peer_comm,
                     int remote_leader, int tag, struct comm **created);
int intercomm_create_from_groups(struct group *local, int local_leader, struct group *remote,
                                 int remote_leader, const char *stringtag, struct info *hints,
                                 struct errhandler *handler, struct comm **created);
int intercomm_merge(struct comm *comm, int high, struct comm **merged);
