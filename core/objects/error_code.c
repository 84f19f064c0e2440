/* The texts of the predefined error classes, and the classes and codes that users add. */
#include "core/objects/error_code.h"

#include "core/base/error.h"
#include "core/base/memory.h"

#include <stdio.h>
#include <tern/abi.h>

static const struct {
    int code;
    const char *text;
} predefined[] = {
    {MPI_SUCCESS, "No error"},
    {MPI_ERR_BUFFER, "Invalid buffer pointer"},
    {MPI_ERR_COUNT, "Invalid count"},
    {MPI_ERR_TYPE, "Invalid datatype"},
    {MPI_ERR_TAG, "Invalid tag"},
    {MPI_ERR_COMM, "Invalid communicator"},
    {MPI_ERR_RANK, "Invalid rank"},
    {MPI_ERR_ROOT, "Invalid root"},
    {MPI_ERR_GROUP, "Invalid group"},
    {MPI_ERR_OP, "Invalid operator"},
    {MPI_ERR_TOPOLOGY, "Invalid topology"},
    {MPI_ERR_DIMS, "Invalid dimensions"},
    {MPI_ERR_ARG, "Invalid argument"},
    {MPI_ERR_UNKNOWN, "Unknown error"},
    {MPI_ERR_TRUNCATE, "Message truncated"},
    {MPI_ERR_OTHER, "Other error"},
    {MPI_ERR_INTERN, "Internal error"},
    {MPI_ERR_IN_STATUS, "The error is in a status"},
    {MPI_ERR_PENDING, "Request still pending"},
    {MPI_ERR_REQUEST, "Invalid request"},
    {MPI_ERR_ACCESS, "Permission denied"},
    {MPI_ERR_AMODE, "Invalid access mode"},
    {MPI_ERR_BAD_FILE, "Invalid file name"},
    {MPI_ERR_CONVERSION, "Data conversion failed"},
    {MPI_ERR_DUP_DATAREP, "Data representation already defined"},
    {MPI_ERR_FILE_EXISTS, "File exists"},
    {MPI_ERR_FILE_IN_USE, "File in use"},
    {MPI_ERR_FILE, "Invalid file handle"},
    {MPI_ERR_INFO, "Invalid info object"},
    {MPI_ERR_INFO_KEY, "Invalid info key"},
    {MPI_ERR_INFO_VALUE, "Invalid info value"},
    {MPI_ERR_INFO_NOKEY, "No such info key"},
    {MPI_ERR_IO, "Input or output failed"},
    {MPI_ERR_NAME, "No such service name"},
    {MPI_ERR_NO_MEM, "Out of memory"},
    {MPI_ERR_NOT_SAME, "Processes disagree on an argument"},
    {MPI_ERR_NO_SPACE, "No space left"},
    {MPI_ERR_NO_SUCH_FILE, "No such file"},
    {MPI_ERR_PORT, "Invalid port name"},
    {MPI_ERR_QUOTA, "Quota exceeded"},
    {MPI_ERR_READ_ONLY, "Read-only file or file system"},
    {MPI_ERR_SERVICE, "Invalid service name"},
    {MPI_ERR_SPAWN, "Processes could not be spawned"},
    {MPI_ERR_UNSUPPORTED_DATAREP, "Unsupported data representation"},
    {MPI_ERR_UNSUPPORTED_OPERATION, "Unsupported operation"},
    {MPI_ERR_WIN, "Invalid window"},
    {MPI_ERR_BASE, "Invalid base address"},
    {MPI_ERR_LOCKTYPE, "Invalid lock type"},
    {MPI_ERR_KEYVAL, "Invalid attribute key"},
    {MPI_ERR_RMA_CONFLICT, "Conflicting accesses to a window"},
    {MPI_ERR_RMA_SYNC, "Wrong synchronisation of one-sided calls"},
    {MPI_ERR_SIZE, "Invalid size"},
    {MPI_ERR_DISP, "Invalid displacement"},
    {MPI_ERR_ASSERT, "Invalid assertion"},
    {MPI_ERR_RMA_RANGE, "Access outside the window"},
    {MPI_ERR_RMA_ATTACH, "Memory cannot be attached"},
    {MPI_ERR_RMA_SHARED, "Memory cannot be shared"},
    {MPI_ERR_RMA_FLAVOR, "Wrong flavour of window"},
    {MPI_ERR_SESSION, "Invalid session"},
    {MPI_ERR_PROC_ABORTED, "A peer process has aborted"},
    {MPI_ERR_VALUE_TOO_LARGE, "Value too large to store"},
    {MPI_ERR_ERRHANDLER, "Invalid error handler"},
    {MPI_ERR_ABI, "The ABI cannot be set up so"},
    {MPI_T_ERR_MEMORY, "Tool interface out of memory"},
    {MPI_T_ERR_NOT_INITIALIZED, "Tool interface not initialised"},
    {MPI_T_ERR_CANNOT_INIT, "Tool interface cannot be initialised"},
    {MPI_T_ERR_INVALID_INDEX, "Invalid tool index"},
    {MPI_T_ERR_INVALID_ITEM, "Invalid enumeration item"},
    {MPI_T_ERR_INVALID_HANDLE, "Invalid tool handle"},
    {MPI_T_ERR_OUT_OF_HANDLES, "No more tool handles"},
    {MPI_T_ERR_OUT_OF_SESSIONS, "No more tool sessions"},
    {MPI_T_ERR_INVALID_SESSION, "Invalid tool session"},
    {MPI_T_ERR_CVAR_SET_NOT_NOW, "The variable cannot be set now"},
    {MPI_T_ERR_CVAR_SET_NEVER, "The variable can never be set"},
    {MPI_T_ERR_PVAR_NO_STARTSTOP, "The variable cannot be started or stopped"},
    {MPI_T_ERR_PVAR_NO_WRITE, "The variable cannot be written or reset"},
    {MPI_T_ERR_PVAR_NO_ATOMIC, "The variable cannot be read and reset at once"},
    {MPI_T_ERR_INVALID_NAME, "No tool variable or category has this name"},
    {MPI_T_ERR_INVALID, "Invalid use of the tool interface"},
    {MPI_T_ERR_NOT_SUPPORTED, "Unsupported tool function"},
    {MPI_T_ERR_NOT_ACCESSIBLE, "Tool function not accessible now"},
    {MPI_ERR_LASTCODE, "Last predefined error code"},
};

/* Classes and codes share one series of numbers, which follows MPI_ERR_LASTCODE. */
static struct added_code {
    int error_class; /* its own number for a class, and 0 once removed */
    char *text;
} * added;

int error_last_used_code = MPI_ERR_LASTCODE;
static int added_count;

static const char *predefined_text(int code)
{
    for (size_t i = 0; i < ARRAY_LENGTH(predefined); i++)
        if (predefined[i].code == code)
            return predefined[i].text;
    return NULL;
}

static int number_at(int index)
{
    return MPI_ERR_LASTCODE + 1 + index;
}

static struct added_code *find_added(int code)
{
    if (code < number_at(0) || code >= number_at(added_count))
        return NULL;
    struct added_code *entry = &added[code - number_at(0)];
    return entry->error_class ? entry : NULL;
}

static int require_added(int code, struct added_code **entry)
{
    *entry = find_added(code);
    if (!*entry)
        return error_raise(MPI_ERR_ARG, "%d is not an error code that the program has added", code);
    return MPI_SUCCESS;
}

void error_code_describe(int code, char *text)
{
    const struct added_code *entry = find_added(code);
    const char *meaning = entry ? entry->text : predefined_text(code);
    const char *cause = error_cause(code);
    if (meaning)
        snprintf(text, MPI_MAX_ERROR_STRING, "%s%s%s", meaning, *cause ? ": " : "", cause);
    else
        snprintf(text, MPI_MAX_ERROR_STRING, "error code %d", code);
}

int error_code_class(int code, int *error_class)
{
    const struct added_code *entry = find_added(code);
    if (!entry && !predefined_text(code))
        return error_raise(MPI_ERR_ARG, "%d is not an error code", code);
    *error_class = entry ? entry->error_class : code;
    return MPI_SUCCESS;
}

int error_code_string(int code, char *text, int *length)
{
    int error_class;
    TRY(error_code_class(code, &error_class));
    const struct added_code *entry = find_added(code);
    if (entry && !entry->text)
        *text = '\0';
    else
        error_code_describe(code, text);
    *length = (int)strlen(text);
    return MPI_SUCCESS;
}

static int add(int error_class)
{
    added = memory_resize(added, added_count + 1, sizeof *added);
    added[added_count] = (struct added_code){.error_class = error_class};
    return number_at(added_count++);
}

int error_add_class(int *error_class)
{
    *error_class = error_last_used_code = add(number_at(added_count));
    return MPI_SUCCESS;
}

int error_add_code(int error_class, int *code)
{
    int its_class;
    TRY(error_code_class(error_class, &its_class));
    if (its_class != error_class || error_class == MPI_SUCCESS)
        return error_raise(MPI_ERR_ARG, "%d is not a class of errors", error_class);
    *code = add(error_class);
    return MPI_SUCCESS;
}

int error_add_string(int code, const char *text)
{
    struct added_code *entry;
    TRY(require_added(code, &entry));
    if (strnlen(text, MPI_MAX_ERROR_STRING) == MPI_MAX_ERROR_STRING)
        return error_raise(MPI_ERR_ARG, "the text is longer than %d characters",
                           MPI_MAX_ERROR_STRING - 1);
    free(entry->text);
    entry->text = memory_string(text);
    return MPI_SUCCESS;
}

static int remove_entry(struct added_code *entry, int code)
{
    if (entry->text)
        return error_raise(MPI_ERR_ARG, "error code %d still has a string", code);
    entry->error_class = 0;
    while (added_count > 0 && !added[added_count - 1].error_class)
        added_count--;
    error_last_used_code = MPI_ERR_LASTCODE;
    for (int i = 0; i < added_count; i++)
        if (added[i].error_class == number_at(i))
            error_last_used_code = number_at(i);
    return MPI_SUCCESS;
}

int error_remove_class(int error_class)
{
    struct added_code *entry;
    TRY(require_added(error_class, &entry));
    if (entry->error_class != error_class)
        return error_raise(MPI_ERR_ARG, "%d is an error code, not a class", error_class);
    for (int i = 0; i < added_count; i++)
        if (&added[i] != entry && added[i].error_class == error_class)
            return error_raise(MPI_ERR_ARG, "error class %d still has the code %d", error_class,
                               number_at(i));
    return remove_entry(entry, error_class);
}

int error_remove_code(int code)
{
    struct added_code *entry;
    TRY(require_added(code, &entry));
    if (entry->error_class == code)
        return error_raise(MPI_ERR_ARG, "%d is an error class, not a code", code);
    return remove_entry(entry, code);
}

int error_remove_string(int code)
{
    struct added_code *entry;
    TRY(require_added(code, &entry));
    if (!entry->text)
        return error_raise(MPI_ERR_ARG, "error code %d has no string", code);
    free(entry->text);
    entry->text = NULL;
    return MPI_SUCCESS;
}
