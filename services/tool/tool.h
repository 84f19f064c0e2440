/* The tool interface, MPI_T. It works before MPI_Init and after MPI_Finalize too. Any pointer for a
 * result of a "get_info" call may be NULL. */
#pragma once

#include "core/base/error.h"

#include <tern/abi.h>

/* Only a profiling library gives the level a meaning. */
static inline int tool_control(UNUSED int level)
{
    return MPI_SUCCESS;
}

int tool_init_thread(int required, int *provided);
int tool_finalize(void);

/* For events and their sources, of which there are none. */
int tool_count_none(int *count);
int tool_refuse(int error, ...);

/* What the parts share. Each check starts with whether the interface has been initialized. */
int tool_check(void);
int tool_check_index(int index, int count);
int tool_answer(int *result, int value); /* to a pointer that must not be NULL */
void tool_put(int *result, int value);
void tool_put_text(char *buffer, int *length, const char *text);

int cvar_get_num(int *count);
int cvar_get_index(const char *name, int *index);
int cvar_get_info(int index, char *name, int *name_length, int *verbosity, MPI_Datatype *type,
                  MPI_T_enum *names, char *help, int *help_length, int *bind, int *scope);
int cvar_handle_alloc(int index, void *object, MPI_T_cvar_handle *handle, int *count);
int cvar_handle_free(MPI_T_cvar_handle *handle);
int cvar_read(MPI_T_cvar_handle handle, void *buffer);
int cvar_write(MPI_T_cvar_handle handle, const void *buffer);
int enum_get_info(MPI_T_enum names, int *count, char *name, int *name_length);
int enum_get_item(MPI_T_enum names, int index, int *value, char *name, int *name_length);

void pvars_set_up(void);
void pvars_tear_down(void);
int pvar_get_num(int *count);
int pvar_get_index(const char *name, int class, int *index);
int pvar_get_info(int index, char *name, int *name_length, int *verbosity, int *class,
                  MPI_Datatype *type, MPI_T_enum *names, char *help, int *help_length, int *bind,
                  int *read_only, int *continuous, int *atomic);
int pvar_session_create(MPI_T_pvar_session *session);
int pvar_session_free(MPI_T_pvar_session *session);
int pvar_handle_alloc(MPI_T_pvar_session session, int index, void *object,
                      MPI_T_pvar_handle *handle, int *count);
int pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle);
int pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buffer);
int pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buffer);
int pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buffer);

enum member_kind {
    MEMBER_CVARS,
    MEMBER_PVARS,
    MEMBER_CATEGORIES,
    MEMBER_EVENTS
};

/* Whether a setting is read by mpiexec, before any rank could change it. */
bool category_is_launch(const char *setting);

int category_get_num(int *count);
int category_get_index(const char *name, int *index);
int category_get_info(int index, char *name, int *name_length, char *help, int *help_length,
                      int *cvars, int *pvars, int *categories);
int category_get_num_events(int index, int *count);
int category_list(enum member_kind kind, int index, int room, int *indices);
int category_changed(int *update);
