/* RDMA reads and writes of any length, in pieces that go to whichever lane has least to do.
 * Lanes beyond the first are agreed over the connection itself, at its first large transfer.
 * Guarded by the library lock. */
#pragma once

#include "transports/verbs/connection.h"

struct lane_offer {
    struct lane_address lanes[MAX_RAILS - 1]; /* a number of 0 means none */
};

extern HIDDEN int transfers_unfinished;
extern HIDDEN uint64_t transfer_bytes[MAX_RAILS];

void transfers_read(struct endpoint *endpoint, struct transfer *transfer);
void transfers_write(struct endpoint *endpoint, struct transfer *transfer);

/* Posts what fits, on an open connection. Returns whether that was all. */
bool transfers_post(struct connection *connection);
void transfers_on_piece(const struct work *work);

struct lane_offer transfers_describe_lanes(const struct connection *connection);
void transfers_on_lanes(struct connection *connection, const struct lane_offer *offer);
void transfers_on_probe(struct lane *lane, bool arrived);
