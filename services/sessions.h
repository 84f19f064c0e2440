/* Sessions and process sets. */
#pragma once

#include "core/objects/errhandler.h"
#include "core/objects/group.h"
#include "core/objects/info.h"
#include "core/objects/session.h"

int session_init(struct info *hints, struct errhandler *handler, struct session **session);
int session_finalize(struct session **session);
int session_get_info(struct session *session, struct info **info);
int session_count_sets(struct session *session, struct info *hints, int *count);
int session_name_set(struct session *session, struct info *hints, int index, int *length,
                     char *name);
int session_describe_set(struct session *session, const char *name, struct info **info);
int session_group_of_set(struct session *session, const char *name, struct group **group);

/* A new reference to the members of a process set, or NULL if none has this name. */
struct group *process_set_group(const char *name);
