/* Error handlers. */
#include "core/objects/errhandler.h"

#include "core/base/error.h"
#include "core/base/lock.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/job/initial_handler.h"
#include "core/objects/error_code.h"

struct errhandler errors_are_fatal, errors_abort, errors_return;
struct object errhandler_file_default;

static _Thread_local struct object *blamed;

/* MPI_Session_init takes these before anything has started. */
__attribute__((constructor)) static void predefine_handlers(void)
{
    object_predefine(&errors_are_fatal.object, OBJECT_ERRHANDLER,
                     HANDLE_BITS(MPI_ERRORS_ARE_FATAL));
    object_predefine(&errors_abort.object, OBJECT_ERRHANDLER, HANDLE_BITS(MPI_ERRORS_ABORT));
    object_predefine(&errors_return.object, OBJECT_ERRHANDLER, HANDLE_BITS(MPI_ERRORS_RETURN));
    object_create_hidden(&errhandler_file_default, OBJECT_FILE, NULL);
    errhandler_file_default.handle = HANDLE_BITS(MPI_FILE_NULL);
}

/* Runs without the lock. */
static void call_function(const struct errhandler *handler, uint32_t handle, int *code)
{
    errhandler_function *function = handler->function;
    if (handler->target == OBJECT_COMM)
        ((MPI_Comm_errhandler_function *)function)(&(MPI_Comm){HANDLE_AS(MPI_Comm, handle)}, code);
    else if (handler->target == OBJECT_WIN)
        ((MPI_Win_errhandler_function *)function)(&(MPI_Win){HANDLE_AS(MPI_Win, handle)}, code);
    else if (handler->target == OBJECT_FILE)
        ((MPI_File_errhandler_function *)function)(&(MPI_File){HANDLE_AS(MPI_File, handle)}, code);
    else
        ((MPI_Session_errhandler_function *)function)(
            &(MPI_Session){HANDLE_AS(MPI_Session, handle)}, code);
}

static void destroy_handler(struct object *object)
{
    free(object);
}

int errhandler_create(enum object_kind target, errhandler_function *function,
                      struct errhandler **handler)
{
    if (!function)
        return error_raise(MPI_ERR_ARG, "the handler function is a null pointer");
    *handler = memory_allocate(sizeof **handler);
    **handler = (struct errhandler){.target = target, .function = function};
    object_create(&(*handler)->object, OBJECT_ERRHANDLER, destroy_handler);
    return MPI_SUCCESS;
}

int errhandler_free(struct errhandler **handler)
{
    object_take_back(&(*handler)->object);
    *handler = NULL;
    return MPI_SUCCESS;
}

int errhandler_check(const struct errhandler *handler, enum object_kind target)
{
    if (!handler->object.predefined && handler->target != target)
        return error_raise(MPI_ERR_ARG, "the error handler was made for a %s, not for a %s",
                           object_kind_name(handler->target), object_kind_name(target));
    return MPI_SUCCESS;
}

int errhandler_set(struct object *object, struct errhandler *handler)
{
    TRY(errhandler_check(handler, object->kind));
    struct errhandler *old = object->errhandler;
    errhandler_inherit(object, handler);
    if (old)
        object_release(&old->object);
    return MPI_SUCCESS;
}

static struct errhandler *handler_of(const struct object *object)
{
    if (object && object->errhandler)
        return object->errhandler;
    if (object && object->kind != OBJECT_COMM)
        return object->kind == OBJECT_FILE ? &errors_return : &errors_are_fatal;
    static struct errhandler *const initial[] = {
        [INITIAL_HANDLER_FATAL] = &errors_are_fatal,
        [INITIAL_HANDLER_ABORT] = &errors_abort,
        [INITIAL_HANDLER_RETURN] = &errors_return,
    };
    return initial[initial_handler_chosen()];
}

int errhandler_get(struct object *object, struct errhandler **handler)
{
    *handler = handler_of(object);
    object_hand_out(&(*handler)->object);
    return MPI_SUCCESS;
}

static int run_handler(struct object *object, const char *function, int code)
{
    struct errhandler *handler = handler_of(object);
    if (handler == &errors_return)
        return code;
    if (handler->object.predefined) {
        char text[MPI_MAX_ERROR_STRING];
        error_code_describe(code, text);
        log_fatal("%s: %s", function, *error_cause(code) ? error_cause(code) : text);
    }
    /* A freed communicator's requests can still fail, and the handler needs a name for it. */
    bool lent = !object->handle && object != &errhandler_file_default;
    if (lent)
        object_hand_out(object);
    uint32_t handle = object->handle;
    object_retain(&handler->object);
    lock_release();
    call_function(handler, handle, &code);
    lock_acquire();
    object_release(&handler->object);
    if (lent)
        object_take_back(object);
    return code;
}

int errhandler_call(struct object *object, int code)
{
    error_record(code, "%s", "");
    run_handler(object, "the program called an error handler", code);
    return MPI_SUCCESS;
}

static int find_file(MPI_File file, struct object **object)
{
    *object = file == MPI_FILE_NULL ? &errhandler_file_default
                                    : handle_find(OBJECT_FILE, HANDLE_BITS(file));
    return *object ? MPI_SUCCESS : handle_error(OBJECT_FILE, HANDLE_BITS(file), "file");
}

int errhandler_set_for_file(MPI_File file, struct errhandler *handler)
{
    struct object *object;
    TRY(find_file(file, &object));
    errhandler_blame(errhandler_check(handler, OBJECT_FILE) ? object : NULL);
    return errhandler_set(object, handler);
}

int errhandler_get_for_file(MPI_File file, struct errhandler **handler)
{
    struct object *object;
    TRY(find_file(file, &object));
    return errhandler_get(object, handler);
}

int errhandler_call_for_file(MPI_File file, int code)
{
    struct object *object;
    TRY(find_file(file, &object));
    return errhandler_call(object, code);
}

void errhandler_blame_unmade(struct errhandler *handler, enum object_kind kind)
{
    static _Thread_local struct object unmade;
    if (handler && (handler->object.predefined || handler->target == kind)) {
        errhandler_blame(NULL);
        uint32_t null =
            kind == OBJECT_COMM ? HANDLE_BITS(MPI_COMM_NULL) : HANDLE_BITS(MPI_SESSION_NULL);
        unmade = (struct object){null, .references = 2, .kind = kind, .errhandler = handler};
        errhandler_blame(&unmade);
    }
}

void errhandler_blame(struct object *object)
{
    struct object *old = blamed;
    blamed = object;
    if (object)
        object_retain(object);
    if (old)
        object_release(old);
}

static struct object *default_object(enum object_kind kind)
{
    if (kind == OBJECT_FILE)
        return &errhandler_file_default;
    struct object *self = handle_find(OBJECT_COMM, HANDLE_BITS(MPI_COMM_SELF));
    return self && self->errhandler ? self : handle_find(OBJECT_COMM, HANDLE_BITS(MPI_COMM_WORLD));
}

static bool has_handler(enum object_kind kind)
{
    return kind == OBJECT_COMM || kind == OBJECT_WIN || kind == OBJECT_FILE ||
           kind == OBJECT_SESSION;
}

int errhandler_invoke(struct object *object, enum object_kind kind, const char *function, int error)
{
    struct object *retained = blamed;
    blamed = NULL;
    if (retained)
        object = retained;
    if (!object || !has_handler(object->kind))
        object = default_object(kind);
    error = run_handler(object, function, error);
    if (retained)
        object_release(retained);
    return error;
}
