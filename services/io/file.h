/* The file object, and the calls that open, close, size and describe a file. */
#pragma once

#include "core/objects/comm.h"
#include "core/objects/info.h"
#include "core/p2p/request.h"
#include "services/io/storage.h"
#include "services/io/view.h"

struct file {
    struct object object;
    struct comm *comm;
    struct storage storage;
    int amode;
    bool atomic;
    struct view view;
    int64_t position;              /* the individual file pointer, in bytes of the view's stream */
    struct pointer_keeper *keeper; /* of the shared file pointer, on rank 0 alone */

    /* Collective accesses advance in the background, so their traffic is kept apart. */
    struct comm *aggregation_comm;
    int64_t window_bytes;
    int aggregator_count;

    struct {
        int access; /* what was begun, or 0 */
        int64_t bytes;
    } split;
};

/* The tags of messages on a file's communicators. */
enum {
    TAG_POINTER_CHANGE,
    TAG_POINTER_VALUE,
    TAG_WINDOW_LAYOUT,
    TAG_WINDOW_DATA,
};

/* Raises an error that another rank has met. */
int file_failed_elsewhere(const struct file *file, int error);

/* Collective. If any rank passes an error, all return one: their own, or else another rank's. */
int file_agree(struct file *file, int error);

/* Collective. Like file_agree, and MPI_ERR_NOT_SAME unless all ranks pass the same value. */
int file_agree_on(struct file *file, int error, int64_t value, const char *parameter);

/* These refuse what the access mode forbids. */
int file_check_writable(const struct file *file);
int file_check_seekable(const struct file *file);

int file_open(struct comm *comm, const char *name, int amode, struct info *hints,
              struct file **result);
int file_close(struct file **handle);
int file_delete(const char *name, struct info *hints);
int file_sync(struct file *file);
int file_set_size(struct file *file, int64_t size);
int file_preallocate(struct file *file, int64_t size);
int file_get_size(struct file *file, int64_t *size);
int file_get_amode(struct file *file, int *amode);
int file_get_group(struct file *file, struct group **group);
int file_set_atomicity(struct file *file, int flag);
int file_get_atomicity(struct file *file, int *flag);
int file_set_info(struct file *file, struct info *hints);
int file_get_info(struct file *file, struct info **hints);

int file_set_view(struct file *file, int64_t displacement, struct datatype *etype,
                  struct datatype *filetype, const char *datarep, struct info *hints);
int file_get_view(struct file *file, int64_t *displacement, struct datatype **etype,
                  struct datatype **filetype, char *datarep);
int file_get_type_extent(struct file *file, struct datatype *type, int64_t *extent);
