/* The communicator object. services/ makes them, since that takes communication. */
#pragma once

#include "core/objects/group.h"

/* Each communicator owns CONTEXT_SPAN context ids, which keep its kinds of traffic apart. */
enum context_offset {
    CONTEXT_USER,
    CONTEXT_COLLECTIVE,
    CONTEXT_PARTITIONED,
    CONTEXT_CONSTRUCTION, /* tagged exchanges, such as MPI_Comm_create_group's */
    CONTEXT_LOCAL,        /* the first id of an intercommunicator's `local` */
    CONTEXT_SPAN = 8,
};

struct comm {
    struct object object;
    uint64_t context;
    int rank;
    int size;
    int remote_size;      /* how many ranks can be addressed: `size`, unless it is inter */
    struct group *remote; /* and their group: `group`, unless it is inter */
    struct group *group;
    struct comm *local; /* of an intercommunicator, and only of one: its own side */

    unsigned collectives_started[2]; /* give each its tag; the second counts the blocking ones */
    struct object *teams;            /* the collectives' view of the nodes, released with this */
    struct object *topology;         /* released with this */
    struct send_buffer *send_buffer;
    struct send_buffer **fallback_send_buffer; /* its session's slot; NULL in the world model */
    struct info *hints;                        /* those that the user has set; may be NULL */
};

/* Context ids that need no agreement. Minted ones have the top bit set. */
enum {
    CONTEXT_OF_WORLD = 0 * CONTEXT_SPAN,
    CONTEXT_OF_SELF = 1 * CONTEXT_SPAN,
    CONTEXT_OF_JOB = 2 * CONTEXT_SPAN,  /* the library's own traffic among all ranks */
    CONTEXT_PENDING = 3 * CONTEXT_SPAN, /* until MPI_Comm_idup completes */
};

static inline bool comm_is_inter(const struct comm *comm)
{
    return comm->local != NULL;
}

/* A context id that no process has used or will use. One member mints it and tells the others. */
uint64_t context_mint(void);

/* Retains the groups. `remote` is NULL for an intracommunicator. Errors are fatal by default. */
struct comm *comm_new(struct group *group, struct group *remote, uint64_t context);

/* The same with no handle, for the library's own use. object_release frees it. */
struct comm *comm_new_hidden(struct group *group, struct group *remote, uint64_t context);
