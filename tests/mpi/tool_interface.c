/* MPI_T: settings as control variables, counters, categories, and the absence of events.
 * ranks: 1 2 */
#include "harness.h"

static MPI_T_cvar_handle cvar_named(const char *name)
{
    int index;
    int count;
    MPI_T_cvar_handle handle;
    CHECK_EQUAL(MPI_T_cvar_get_index(name, &index), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count), MPI_SUCCESS);
    return handle;
}

static MPI_T_pvar_handle pvar_named(MPI_T_pvar_session session, const char *name, int class)
{
    int index;
    int count;
    MPI_T_pvar_handle handle;
    CHECK_EQUAL(MPI_T_pvar_get_index(name, class, &index), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count), MPI_SUCCESS);
    return handle;
}

static unsigned long long value_of(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    unsigned long long value;
    CHECK_EQUAL(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    return value;
}

static void write_before_init(void)
{
    current_test = "write_before_init";
    CHECK_EQUAL(MPI_T_cvar_get_num(&(int){0}), MPI_T_ERR_NOT_INITIALIZED);
    CHECK_EQUAL(MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0}), MPI_SUCCESS);
    MPI_T_cvar_handle limit = cvar_named("TERN_EAGER_LIMIT");
    CHECK_EQUAL(MPI_T_cvar_write(limit, &(MPI_Count){-1}), MPI_T_ERR_INVALID);
    CHECK_EQUAL(MPI_T_cvar_write(limit, &(MPI_Count){1000}), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_cvar_write(cvar_named("TERN_NAME_SCOPE"), "written"), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_cvar_write(cvar_named("TERN_BIND"), &(int){0}), MPI_T_ERR_CVAR_SET_NEVER);
    MPI_T_cvar_handle report = cvar_named("TERN_REPORT");
    for (int written = 1; written >= 0; written--) {
        int flag;
        MPI_T_cvar_write(report, &written);
        MPI_T_cvar_read(report, &flag);
        CHECK_EQUAL(flag, written);
    }
}

static void a_setting_written_before_init_holds(void)
{
    static char text[8192];
    MPI_T_cvar_read(cvar_named("TERN_NAME_SCOPE"), text);
    CHECK(strcmp(text, "written") == 0);
    MPI_T_cvar_handle limit = cvar_named("TERN_EAGER_LIMIT");
    CHECK_EQUAL(MPI_T_cvar_write(limit, &(MPI_Count){5}), MPI_T_ERR_CVAR_SET_NOT_NOW);
    MPI_T_cvar_handle_free(&limit);
    CHECK_EQUAL(MPI_T_cvar_read(limit, text), MPI_T_ERR_INVALID_HANDLE);

    MPI_Request send;
    int is_done;
    MPI_Isend(text, 2000, MPI_CHAR, 0, 0, MPI_COMM_SELF, &send);
    MPI_Test(&send, &is_done, MPI_STATUS_IGNORE);
    CHECK(!is_done);
    MPI_Recv(text + 2000, 2000, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static void names_are_cut_to_fit_and_flags_have_words(void)
{
    int index;
    char name[5];
    int length = sizeof name;
    MPI_T_enum words;
    MPI_T_cvar_get_index("TERN_REPORT", &index);
    MPI_T_cvar_get_info(index, name, &length, NULL, NULL, &words, NULL, NULL, NULL, NULL);
    CHECK(strcmp(name, "TERN") == 0);
    CHECK_EQUAL(length, sizeof "TERN_REPORT");
    int value;
    CHECK_EQUAL(MPI_T_enum_get_item(words, 1, &value, name, &(int){sizeof name}), MPI_SUCCESS);
    CHECK(value == 1 && strcmp(name, "yes") == 0);
    CHECK_EQUAL(MPI_T_enum_get_item(words, 2, NULL, NULL, NULL), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQUAL(MPI_T_cvar_get_index("TERN_", &index), MPI_T_ERR_INVALID_NAME);
}

static void send_to_self(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Sendrecv(&i, 1, MPI_INT, 0, 0, &(int){0}, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
}

static void counters_run_only_while_started(void)
{
    MPI_T_pvar_session session;
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle sent = pvar_named(session, "packets_sent", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle peers = pvar_named(session, "peers_connected", MPI_T_PVAR_CLASS_LEVEL);
    send_to_self(1);
    CHECK_EQUAL(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES), MPI_SUCCESS);
    send_to_self(3);
    MPI_T_pvar_stop(session, sent);
    send_to_self(5);
    CHECK_EQUAL(value_of(session, sent), 3);
    MPI_T_pvar_start(session, sent);
    send_to_self(7);
    unsigned long long value;
    MPI_T_pvar_readreset(session, sent, &value);
    CHECK_EQUAL(value, 10);
    CHECK_EQUAL(value_of(session, sent), 0);
    MPI_T_pvar_write(session, sent, &value);
    send_to_self(1);
    CHECK_EQUAL(value_of(session, sent), 11);
    CHECK(value_of(session, peers) >= 1);
    CHECK_EQUAL(MPI_T_pvar_stop(session, peers), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQUAL(MPI_T_pvar_reset(session, peers), MPI_T_ERR_PVAR_NO_WRITE);
    MPI_T_pvar_session stale = session;
    MPI_T_pvar_session_free(&session);
    CHECK_EQUAL(MPI_T_pvar_read(stale, sent, &value), MPI_T_ERR_INVALID_SESSION);
}

static void every_variable_is_in_one_category(void)
{
    int categories;
    int cvars;
    int pvars;
    int seen[256] = {0};
    MPI_T_category_get_num(&categories);
    MPI_T_cvar_get_num(&cvars);
    MPI_T_pvar_get_num(&pvars);
    for (int category = 0; category < categories; category++) {
        int own_cvars;
        int own_pvars;
        int indices[256];
        MPI_T_category_get_info(category, NULL, NULL, NULL, NULL, &own_cvars, &own_pvars, NULL);
        MPI_T_category_get_cvars(category, 256, indices);
        for (int i = 0; i < own_cvars; i++)
            seen[indices[i]]++;
        pvars -= own_pvars;
    }
    CHECK_EQUAL(pvars, 0);
    for (int i = 0; i < cvars; i++)
        CHECK_EQUAL(seen[i], 1);
}

static void there_are_no_events(void)
{
    int count = -1;
    MPI_T_event_get_num(&count);
    CHECK_EQUAL(count, 0);
    CHECK_EQUAL(MPI_T_event_get_index("any", &count), MPI_T_ERR_INVALID_NAME);
    CHECK_EQUAL(MPI_T_source_get_timestamp(0, &(MPI_Count){0}), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQUAL(MPI_T_event_handle_free(NULL, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
}

static void each_name_leads_back_to_its_index(void)
{
    char name[100];
    int count;
    int found;
    int class;
    MPI_T_pvar_get_num(&count);
    for (int index = 0; index < count; index++) {
        MPI_Datatype type;
        MPI_T_pvar_get_info(index, name, &(int){sizeof name}, NULL, &class, &type, NULL, NULL, NULL,
                            NULL, NULL, NULL, NULL);
        CHECK_EQUAL(MPI_T_pvar_get_index(name, class, &found), MPI_SUCCESS);
        CHECK(found == index && type == MPI_UNSIGNED_LONG_LONG);
    }
    MPI_T_category_get_num(&count);
    for (int index = 0; index < count; index++) {
        MPI_T_category_get_info(index, name, &(int){sizeof name}, NULL, NULL, NULL, NULL, NULL);
        CHECK_EQUAL(MPI_T_category_get_index(name, &found), MPI_SUCCESS);
        CHECK_EQUAL(found, index);
        MPI_T_category_get_num_events(index, &found);
        CHECK_EQUAL(found, 0);
    }
    CHECK_EQUAL(MPI_T_pvar_get_index("none", class, &found), MPI_T_ERR_INVALID_NAME);
    CHECK_EQUAL(MPI_T_category_get_index("none", &found), MPI_T_ERR_INVALID_NAME);
}

static void numbers_and_flags_are_read_in_their_types(void)
{
    MPI_Count limit;
    int flag = -1;
    MPI_T_cvar_read(cvar_named("TERN_EAGER_LIMIT"), &limit);
    MPI_T_cvar_read(cvar_named("TERN_BIND"), &flag);
    CHECK(limit == 1000 && flag == 1);
}

static void a_level_shows_unreceived_messages_until_its_handle_is_freed(void)
{
    MPI_T_pvar_session session;
    char data[24] = "";
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle level = pvar_named(session, "unexpected_messages", MPI_T_PVAR_CLASS_LEVEL);
    MPI_Send(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_SELF);
    MPI_Probe(0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(value_of(session, level) >= 1);
    MPI_Recv(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK_EQUAL(MPI_T_pvar_handle_free(session, &level), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_pvar_read(session, level, data), MPI_T_ERR_INVALID_HANDLE);
    MPI_T_pvar_session_free(&session);
}

static MPI_Datatype type_of_cvar(const char *name, MPI_T_enum *words)
{
    int index;
    MPI_Datatype type;
    MPI_T_cvar_get_index(name, &index);
    MPI_T_cvar_get_info(index, NULL, NULL, NULL, &type, words, NULL, NULL, NULL, NULL);
    return type;
}

static void variables_tell_their_types_and_only_flags_have_words(void)
{
    MPI_T_enum words;
    char name[8];
    int count;
    CHECK(type_of_cvar("TERN_BIND", &words) == MPI_INT);
    CHECK_EQUAL(MPI_T_enum_get_info(words, &count, name, &(int){sizeof name}), MPI_SUCCESS);
    CHECK(count == 2 && strcmp(name, "flag") == 0);
    MPI_T_pvar_get_info(0, NULL, NULL, NULL, NULL, NULL, &words, NULL, NULL, NULL, NULL, NULL,
                        NULL);
    CHECK(words == MPI_T_ENUM_NULL);
    CHECK(type_of_cvar("TERN_NAME_SCOPE", &words) == MPI_CHAR);
    CHECK(type_of_cvar("TERN_EAGER_LIMIT", &words) == MPI_COUNT);
    CHECK_EQUAL(MPI_T_enum_get_info(words, &count, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
}

static void the_categories_never_change(void)
{
    int updates[2] = {-1, -2};
    MPI_T_category_changed(&updates[0]);
    send_to_self(1);
    MPI_T_category_changed(&updates[1]);
    CHECK_EQUAL(updates[0], updates[1]);
}

static void a_null_pointer_frees_nothing(void)
{
    CHECK_EQUAL(MPI_T_cvar_handle_free(NULL), MPI_T_ERR_INVALID);
    CHECK_EQUAL(MPI_T_pvar_session_free(NULL), MPI_T_ERR_INVALID);
    CHECK_EQUAL(MPI_T_pvar_handle_free(MPI_T_PVAR_SESSION_NULL, NULL), MPI_T_ERR_INVALID);
}

static MPI_T_pvar_session lasting_session;
static MPI_T_pvar_handle lasting_counter;

static void a_counter_may_be_left_running(void)
{
    MPI_T_pvar_session_create(&lasting_session);
    lasting_counter = pvar_named(lasting_session, "packets_sent", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_start(lasting_session, lasting_counter);
    send_to_self(4);
    CHECK_EQUAL(value_of(lasting_session, lasting_counter), 4);
}

static void read_after_finalize(void)
{
    current_test = "read_after_finalize";
    if (lasting_counter) {
        unsigned long long sent = value_of(lasting_session, lasting_counter);
        CHECK(sent >= 4 && sent < 100); /* with the barriers since */
    }
    int provided;
    CHECK_EQUAL(MPI_T_finalize(), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_init_thread(-5, &provided), MPI_SUCCESS);
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
    CHECK_EQUAL(MPI_T_pvar_session_free(&lasting_session), MPI_T_ERR_INVALID_SESSION);
}

int main(int argc, char **argv)
{
    write_before_init();
    const struct test tests[] = {
        TEST(a_setting_written_before_init_holds),
        TEST(names_are_cut_to_fit_and_flags_have_words),
        TEST(counters_run_only_while_started),
        TEST(every_variable_is_in_one_category),
        TEST(there_are_no_events),
        TEST(each_name_leads_back_to_its_index),
        TEST(numbers_and_flags_are_read_in_their_types),
        TEST(a_level_shows_unreceived_messages_until_its_handle_is_freed),
        TEST(variables_tell_their_types_and_only_flags_have_words),
        TEST(the_categories_never_change),
        TEST(a_null_pointer_frees_nothing),
        TEST(a_counter_may_be_left_running),
    };
    run_tests(tests, sizeof tests / sizeof *tests, argc, argv);
    read_after_finalize();
    CHECK_EQUAL(MPI_T_finalize(), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
    return 0;
}
