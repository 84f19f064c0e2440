/* The ports in use. The first rail carries all packets, and the others only stripes of large
 * transfers. Guarded by the library lock. */
#pragma once

#include "core/base/helper.h"
#include "transports/verbs/ports.h"

enum {
    MAX_RAILS = 3,
    /* Signalled requests in flight, over all connections. It bounds the completion queues. */
    MAX_WORKS = 1024,
};

struct rail {
    struct ibv_cq *cq;
    struct ibv_context *context;
    struct ibv_pd *pd;
    struct ibv_comp_channel *channel;
    struct watch completions;
    struct watch faults;
    int awaited; /* completions that are sure to come */
    struct port port;
};

extern HIDDEN struct rail rails[MAX_RAILS];
extern HIDDEN int rail_count;

/* Opens the best port, and its equals. On failure `why` is empty if there is no device at all. */
bool rails_open(char *why, size_t why_capacity);
void rails_close(void);

/* Hands the rails' events to the helper, once nothing else can fail to open. */
void rails_start_watching(void);

/* Makes the next completion of any kind wake the helper. Otherwise only solicited ones do. */
void rails_arm(void);

/* Has the helper watch a descriptor of libibverbs or librdmacm, whose reads then never block. */
void rails_watch(struct watch *watch, int fd, void (*ready)(struct watch *, uint32_t));

/* Takes a channel's events, on the helper, and asks for the next. */
void rails_rearm(struct ibv_comp_channel *channel, bool solicited_only);

/* Zeroed memory of our own, registered on the first rail. Returns NULL and sets errno. */
struct ibv_mr *pinned_create(size_t bytes, unsigned access);
void pinned_destroy(struct ibv_mr *memory);

/* Describes the way from one of a rail's GIDs to a remote port. */
struct ibv_ah_attr rail_path(const struct rail *rail, int gid_choice, const struct in6_addr *gid,
                             uint16_t lid);

/* Ends the job if a call that has no reason to fail returned this error number. */
_Noreturn void rail_failed(const struct rail *rail, const char *action, int error) COLD;
