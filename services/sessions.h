/* Sessions and process sets. */
#pragma once

#include "core/objects/errhandler.h"
#include "core/objects/group.h"
#include "core/objects/info.h"
#include "core/objects/session.h"

struct request;

int session_init(struct info *hints, struct errhandler *handler, struct session **session);
int session_finalize(struct session **session);
int session_get_info(struct session *session, struct info **info);
int session_count_sets(struct session *session, struct info *hints, int *count);
int session_name_set(struct session *session, struct info *hints, int index, int *length,
                     char *name);
int session_describe_set(struct session *session, const char *name, struct info **info);
int session_group_of_set(struct session *session, const char *name, struct group **group);

int session_attach_buffer(struct session *session, void *memory, int64_t size);
int session_detach_buffer(struct session *session, void **memory, int64_t *size);
int session_flush_buffer(struct session *session);
int session_start_buffer_flush(struct session *session, struct request **request);

/* A new reference to the members of a process set, or NULL if none has this name. */
struct group *process_set_group(const char *name);
