/* Performance variables. They read what the library counts anyway, and so cost nothing unused. */
#include "core/base/memory.h"
#include "core/p2p/unexpected.h"
#include "services/lifecycle.h"
#include "services/tool/tool.h"

enum quantity {
    PACKETS_SENT,
    BYTES_SENT,
    PACKETS_RECEIVED,
    FIRST_LEVEL, /* those before are counters */
    PEERS_CONNECTED = FIRST_LEVEL,
    UNEXPECTED_MESSAGES,
    UNEXPECTED_BYTES,
    QUANTITIES
};

static const struct {
    const char *name;
    const char *help;
} variables[QUANTITIES] = {
    [PACKETS_SENT] = {"packets_sent", "Packets sent over all transports, for any purpose."},
    [BYTES_SENT] = {"bytes_sent", "Bytes in those packets, and those that peers read directly."},
    [PACKETS_RECEIVED] = {"packets_received", "Packets received over all transports."},
    [PEERS_CONNECTED] = {"peers_connected", "Processes to which this one has a connection."},
    [UNEXPECTED_MESSAGES] = {"unexpected_messages", "Messages that wait for their receive."},
    [UNEXPECTED_BYTES] = {"unexpected_bytes", "Bytes that are held for those messages."},
};

struct gauge {
    LIST_ENTRY(gauge) link;
    enum quantity quantity;
    bool is_running;
    uint64_t offset; /* the value, less the library's own count while it runs */
};

struct tool_session {
    LIST_ENTRY(tool_session) link;
    LIST_HEAD(, gauge) gauges;
};

static LIST_HEAD(, tool_session) sessions;
static uint64_t final_counts[FIRST_LEVEL];

static uint64_t measure(enum quantity quantity)
{
    if (peers.count == 0)
        return quantity < FIRST_LEVEL ? final_counts[quantity] : 0;
    uint64_t values[QUANTITIES] = {[PACKETS_RECEIVED] = peers.packets_received};
    for (int index = 0; index < peers.count; index++) {
        const struct peer *peer = peers.slots[index];
        if (peer && peer->endpoint) {
            values[PACKETS_SENT] += peer->packets_sent;
            values[BYTES_SENT] += peer->bytes_sent + peer->bytes_offered;
            values[PEERS_CONNECTED]++;
        }
    }
    const struct message *message = TAILQ_FIRST(&unexpected_messages);
    for (; message && quantity >= UNEXPECTED_MESSAGES; message = TAILQ_NEXT(message, link)) {
        values[UNEXPECTED_MESSAGES]++;
        values[UNEXPECTED_BYTES] += message->stored;
    }
    return values[quantity];
}

static void keep_final_counts(void)
{
    for (int quantity = 0; quantity < FIRST_LEVEL; quantity++)
        final_counts[quantity] = measure(quantity);
}

void pvars_set_up(void)
{
    static bool is_arranged;
    bool has_library_ended = job.size > 0 && peers.count == 0;
    if (!is_arranged && !has_library_ended)
        runtime_at_end(keep_final_counts);
    is_arranged = true;
}

static void destroy_session(struct tool_session *session)
{
    struct gauge *next;
    for (struct gauge *gauge = LIST_FIRST(&session->gauges); gauge; gauge = next) {
        next = LIST_NEXT(gauge, link);
        free(gauge);
    }
    LIST_REMOVE(session, link);
    free(session);
}

void pvars_tear_down(void)
{
    struct tool_session *next;
    for (struct tool_session *session = LIST_FIRST(&sessions); session; session = next) {
        next = LIST_NEXT(session, link);
        destroy_session(session);
    }
}

static int class_of(int quantity)
{
    return quantity < FIRST_LEVEL ? MPI_T_PVAR_CLASS_COUNTER : MPI_T_PVAR_CLASS_LEVEL;
}

int pvar_get_num(int *count)
{
    return tool_answer(count, QUANTITIES);
}

int pvar_get_index(const char *name, int class, int *index)
{
    for (int i = 0; name && i < QUANTITIES; i++) {
        if (strcmp(name, variables[i].name) == 0 && class == class_of(i))
            return tool_answer(index, i);
    }
    return tool_refuse(name ? MPI_T_ERR_INVALID_NAME : MPI_T_ERR_INVALID);
}

int pvar_get_info(int index, char *name, int *name_length, int *verbosity, int *class,
                  MPI_Datatype *type, MPI_T_enum *names, char *help, int *help_length, int *bind,
                  int *read_only, int *continuous, int *atomic)
{
    TRY(tool_check_index(index, QUANTITIES));
    tool_put_text(name, name_length, variables[index].name);
    tool_put_text(help, help_length, variables[index].help);
    tool_put(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    tool_put(class, class_of(index));
    tool_put(bind, MPI_T_BIND_NO_OBJECT);
    tool_put(read_only, index >= FIRST_LEVEL);
    tool_put(continuous, index >= FIRST_LEVEL);
    tool_put(atomic, index < FIRST_LEVEL);
    if (type)
        *type = MPI_UNSIGNED_LONG_LONG;
    if (names)
        *names = MPI_T_ENUM_NULL;
    return MPI_SUCCESS;
}

int pvar_session_create(MPI_T_pvar_session *handle)
{
    TRY(handle ? tool_check() : tool_refuse(MPI_T_ERR_INVALID));
    struct tool_session *session = memory_zeroed(1, sizeof *session);
    LIST_INSERT_HEAD(&sessions, session, link);
    *handle = (MPI_T_pvar_session)session;
    return MPI_SUCCESS;
}

static int find_session(MPI_T_pvar_session handle, struct tool_session **session)
{
    TRY(tool_check());
    LIST_FOREACH (*session, &sessions, link) {
        if (handle == (MPI_T_pvar_session)*session)
            return MPI_SUCCESS;
    }
    return MPI_T_ERR_INVALID_SESSION;
}

/* `pointer` is the call's other argument, which must not be NULL. */
static int find_gauge(MPI_T_pvar_session owner, MPI_T_pvar_handle handle, const void *pointer,
                      struct gauge **gauge)
{
    struct tool_session *session;
    TRY(find_session(owner, &session));
    LIST_FOREACH (*gauge, &session->gauges, link) {
        if (handle == (MPI_T_pvar_handle)*gauge)
            return pointer ? MPI_SUCCESS : MPI_T_ERR_INVALID;
    }
    return MPI_T_ERR_INVALID_HANDLE;
}

int pvar_session_free(MPI_T_pvar_session *handle)
{
    struct tool_session *session;
    if (!handle)
        return tool_refuse(MPI_T_ERR_INVALID);
    TRY(find_session(*handle, &session));
    destroy_session(session);
    *handle = MPI_T_PVAR_SESSION_NULL;
    return MPI_SUCCESS;
}

int pvar_handle_alloc(MPI_T_pvar_session owner, int index, UNUSED void *object,
                      MPI_T_pvar_handle *handle, int *count)
{
    struct tool_session *session;
    TRY(find_session(owner, &session));
    TRY(tool_check_index(index, QUANTITIES));
    if (!handle)
        return MPI_T_ERR_INVALID;
    TRY(tool_answer(count, 1));
    struct gauge *gauge = memory_allocate(sizeof *gauge);
    *gauge = (struct gauge){.quantity = index, .is_running = index >= FIRST_LEVEL};
    LIST_INSERT_HEAD(&session->gauges, gauge, link);
    *handle = (MPI_T_pvar_handle)gauge;
    return MPI_SUCCESS;
}

int pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle)
{
    struct gauge *gauge;
    if (!handle)
        return tool_refuse(MPI_T_ERR_INVALID);
    TRY(find_gauge(session, *handle, handle, &gauge));
    LIST_REMOVE(gauge, link);
    free(gauge);
    *handle = MPI_T_PVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

static uint64_t value_of(const struct gauge *gauge)
{
    return gauge->offset + (gauge->is_running ? measure(gauge->quantity) : 0);
}

static void set_gauge(struct gauge *gauge, uint64_t value, bool is_running)
{
    gauge->is_running = is_running;
    gauge->offset = value - (is_running ? measure(gauge->quantity) : 0);
}

static void start_gauge(struct gauge *gauge)
{
    set_gauge(gauge, value_of(gauge), true);
}

static void stop_gauge(struct gauge *gauge)
{
    set_gauge(gauge, value_of(gauge), false);
}

static void reset_gauge(struct gauge *gauge)
{
    set_gauge(gauge, 0, gauge->is_running);
}

/* A level is refused with `refusal`, or passed over among all handles. */
static int change_counters(MPI_T_pvar_session owner, MPI_T_pvar_handle handle,
                           void (*change)(struct gauge *gauge), int refusal)
{
    struct tool_session *session;
    struct gauge *gauge;
    if (handle != MPI_T_PVAR_ALL_HANDLES) {
        TRY(find_gauge(owner, handle, handle, &gauge));
        if (gauge->quantity >= FIRST_LEVEL)
            return refusal;
        change(gauge);
        return MPI_SUCCESS;
    }
    TRY(find_session(owner, &session));
    LIST_FOREACH (gauge, &session->gauges, link) {
        if (gauge->quantity < FIRST_LEVEL)
            change(gauge);
    }
    return MPI_SUCCESS;
}

int pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return change_counters(session, handle, start_gauge, MPI_T_ERR_PVAR_NO_STARTSTOP);
}

int pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return change_counters(session, handle, stop_gauge, MPI_T_ERR_PVAR_NO_STARTSTOP);
}

int pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return change_counters(session, handle, reset_gauge, MPI_T_ERR_PVAR_NO_WRITE);
}

int pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buffer)
{
    struct gauge *gauge;
    TRY(find_gauge(session, handle, buffer, &gauge));
    *(unsigned long long *)buffer = value_of(gauge);
    return MPI_SUCCESS;
}

int pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buffer)
{
    TRY(pvar_read(session, handle, buffer));
    return pvar_reset(session, handle);
}

int pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buffer)
{
    struct gauge *gauge;
    TRY(find_gauge(session, handle, buffer, &gauge));
    if (gauge->quantity >= FIRST_LEVEL)
        return MPI_T_ERR_PVAR_NO_WRITE;
    set_gauge(gauge, *(const unsigned long long *)buffer, gauge->is_running);
    return MPI_SUCCESS;
}
