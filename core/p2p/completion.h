/* The calls that start, wait for, test, cancel and free the requests that users hold. */
#pragma once

#include "core/p2p/request.h"

/* MPI_Wait*, MPI_Test*, and MPI_Request_get_status*, which leaves a finished request as it is. */
enum completion_mode {
    COMPLETION_WAIT,
    COMPLETION_TEST,
    COMPLETION_PEEK
};

int completion_one(enum completion_mode mode, MPI_Request *handle, int *flag, MPI_Status *status);
int completion_any(enum completion_mode mode, int count, const MPI_Request *handles, int *index,
                   int *flag, MPI_Status *status);
/* Tests or peeks. */
int completion_all(enum completion_mode mode, int count, const MPI_Request *handles, int *flag,
                   MPI_Status *statuses);
int completion_wait_all(int count, MPI_Request *handles, MPI_Status *statuses);
int completion_some(enum completion_mode mode, int count, const MPI_Request *handles,
                    int *done_count, int *indices, MPI_Status *statuses);

ALWAYS_INLINE int completion_wait(MPI_Request *handle, MPI_Status *status)
{
    struct request *request = handle_find(OBJECT_REQUEST, HANDLE_BITS(*handle));
    if (unlikely(!request || request->class || request == &request_finished))
        return completion_one(COMPLETION_WAIT, handle, NULL, status);
    int error = request_conclude(request, status);
    *handle = MPI_REQUEST_NULL; /* not before: another thread may cancel by this variable */
    return error;
}

static inline int completion_peek(MPI_Request handle, int *flag, MPI_Status *status)
{
    return completion_one(COMPLETION_PEEK, &handle, flag, status);
}

static inline int completion_wait_any(int count, MPI_Request *handles, int *index,
                                      MPI_Status *status)
{
    return completion_any(COMPLETION_WAIT, count, handles, index, NULL, status);
}

int completion_start_all(int count, MPI_Request *handles);

static inline int completion_start(MPI_Request *handle)
{
    return completion_start_all(1, handle);
}

int completion_cancel(MPI_Request *handle);
int completion_free(MPI_Request *handle);
