/* Sessions. They share one running library, and each supports MPI_THREAD_MULTIPLE. */
#include "services/sessions.h"

#include "core/base/memory.h"
#include "core/job/job.h"
#include "core/p2p/buffered.h"
#include "services/environment.h"
#include "services/groups.h"
#include "services/lifecycle.h"
#include "services/stalls.h"

static const char *const process_sets[] = {"mpi://WORLD", "mpi://SELF"};

struct group *process_set_group(const char *name)
{
    if (strcasecmp(name, process_sets[0]) == 0)
        return group_from_range(0, 1, job.size);
    return strcasecmp(name, process_sets[1]) == 0 ? group_from_range(job.rank, 1, 1) : NULL;
}

static int choose_thread_level(const struct info *hints, const char **name)
{
    static const int levels[] = {MPI_THREAD_MULTIPLE, MPI_THREAD_SERIALIZED, MPI_THREAD_FUNNELED,
                                 MPI_THREAD_SINGLE};
    const char *wish = info_lookup(hints, "thread_level");
    for (size_t i = 0; i < ARRAY_LENGTH(levels); i++) {
        *name = thread_level_name(levels[i]);
        if (!wish || strcasecmp(wish, *name) == 0)
            return MPI_SUCCESS;
    }
    return error_raise(MPI_ERR_ARG, "thread_level is \"%s\", which names no level", wish);
}

static void destroy_session(struct object *object)
{
    free(object);
}

int session_init(struct info *hints, struct errhandler *handler, struct session **session)
{
    const char *thread_level;
    TRY(errhandler_check(handler, OBJECT_SESSION));
    TRY(choose_thread_level(hints, &thread_level));
    TRY(runtime_acquire());
    runtime_linger();
    stalls_allow_threads();
    *session = memory_zeroed(1, sizeof **session);
    (*session)->thread_level = thread_level;
    object_create(&(*session)->object, OBJECT_SESSION, destroy_session);
    errhandler_inherit(&(*session)->object, handler);
    return MPI_SUCCESS;
}

int session_finalize(struct session **session)
{
    send_buffer_release(&(*session)->send_buffer);
    object_take_back(&(*session)->object);
    *session = NULL;
    runtime_release();
    return MPI_SUCCESS;
}

int session_get_info(struct session *session, struct info **info)
{
    *info = info_new();
    info_put(*info, "thread_level", session->thread_level);
    info_put(*info, "mpi_memory_alloc_kinds", INFO_MEMORY_KINDS);
    return MPI_SUCCESS;
}

int session_count_sets(UNUSED struct session *session, UNUSED struct info *hints, int *count)
{
    *count = ARRAY_LENGTH(process_sets);
    return MPI_SUCCESS;
}

int session_name_set(UNUSED struct session *session, UNUSED struct info *hints, int index,
                     int *length, char *name)
{
    if (index < 0 || index >= (int)ARRAY_LENGTH(process_sets))
        return error_raise(MPI_ERR_ARG, "n is %d, but there are %zu process sets", index,
                           ARRAY_LENGTH(process_sets));
    if (*length < 0 || (*length > 0 && !name))
        return error_raise(MPI_ERR_ARG, "pset_name is not a buffer of %d characters", *length);
    string_return(process_sets[index], length, name);
    return MPI_SUCCESS;
}

static int find_set(const char *name, struct group **group)
{
    *group = process_set_group(name);
    return *group ? MPI_SUCCESS : error_raise(MPI_ERR_ARG, "no process set is named \"%s\"", name);
}

int session_describe_set(UNUSED struct session *session, const char *name, struct info **info)
{
    struct group *group;
    TRY(find_set(name, &group));
    *info = info_new();
    info_put_number(*info, "mpi_size", group->size);
    object_release(&group->object);
    return MPI_SUCCESS;
}

int session_group_of_set(struct session *session, const char *name, struct group **group)
{
    TRY(find_set(name, group));
    group_give(group_in_session(*group, session));
    return MPI_SUCCESS;
}

int session_attach_buffer(struct session *session, void *memory, int64_t size)
{
    return send_buffer_attach(&session->send_buffer, memory, size);
}

int session_detach_buffer(struct session *session, void **memory, int64_t *size)
{
    return send_buffer_detach(&session->send_buffer, memory, size);
}

int session_flush_buffer(struct session *session)
{
    return send_buffer_flush(&session->send_buffer);
}

int session_start_buffer_flush(struct session *session, struct request **request)
{
    return send_buffer_start_flush(&session->send_buffer, &session->object, request);
}
