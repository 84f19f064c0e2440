/* A file view: the stream of bytes that a filetype, repeated without end, selects from a file.
 * A "position" counts bytes of that stream, and an "offset" bytes of the file. */
#pragma once

#include "services/io/representation.h"

struct view {
    int64_t displacement;
    struct datatype *etype; /* these three are retained */
    struct datatype *filetype;
    struct datatype *tile; /* the filetype with the sizes that values have in the file */
    int64_t etype_bytes;   /* in the file */
    const struct representation *representation;
    bool ascending; /* each byte of the stream lies after the one before it */
};

/* Checks the arguments of MPI_File_set_view. It may call the user's extent function. */
int view_init(struct view *view, int64_t displacement, struct datatype *etype,
              struct datatype *filetype, const char *datarep, bool writable);
void view_destroy(struct view *view);

/* The position of an offset that MPI counts in etypes. It must not be negative. */
int view_position(const struct view *view, int64_t etypes, int64_t *position);

/* Refuses a part of the stream that does not exist, or lies past the largest offset. */
int view_check_range(const struct view *view, int64_t position, int64_t bytes);

int64_t view_offset_at(const struct view *view, int64_t position);

/* The first position from `low` to `high` whose offset is at least `offset`, or else `high`. */
int64_t view_position_at(const struct view *view, int64_t offset, int64_t low, int64_t high);

/* The position of the first etype that starts at or after the end of a file. */
int64_t view_end(const struct view *view, int64_t file_size);

/* The average length of the stream's runs in the file. */
int64_t view_run_bytes(const struct view *view);
