/* Attributes, names, info objects, error codes and error handlers.
 * ranks: 2 */
#include "hints.h"

static char deleted[16];

static int copy_next(MPI_Comm comm, int key, void *state, void *in, void *out, int *flag)
{
    (void)state;
    void *value;
    MPI_Comm_get_attr(comm, key, &value, flag);
    CHECK(value == in);
    *(char **)out = (char *)in + 1;
    return MPI_SUCCESS;
}

static int note_deletion(MPI_Comm comm, int key, void *value, void *refusal)
{
    (void)comm;
    (void)key;
    if (refusal && *(int *)refusal)
        return *(int *)refusal;
    deleted[strlen(deleted)] = *(char *)value;
    return MPI_SUCCESS;
}

static const char *attribute_of(MPI_Comm comm, int key)
{
    char *value;
    int found;
    MPI_Comm_get_attr(comm, key, &value, &found);
    return found ? value : "none";
}

static void attributes_are_copied_and_deleted_by_their_callbacks(void)
{
    int next, same, none;
    MPI_Comm_create_keyval(copy_next, note_deletion, &next, NULL);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, &same, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &none, NULL);
    MPI_Comm first, second;
    MPI_Comm_dup(MPI_COMM_WORLD, &first);
    MPI_Comm_set_attr(first, next, "x");
    MPI_Comm_set_attr(first, next, "ab");
    MPI_Comm_set_attr(first, same, "s");
    MPI_Comm_set_attr(first, none, "n");
    MPI_Comm_dup(first, &second);
    CHECK(strcmp(attribute_of(second, next), "b") == 0);
    CHECK(strcmp(attribute_of(second, same), "s") == 0);
    CHECK(strcmp(attribute_of(second, none), "none") == 0);
    MPI_Comm_delete_attr(first, same);
    MPI_Comm_free_keyval(&next);
    MPI_Comm_free_keyval(&same);
    MPI_Comm_free_keyval(&none);
    CHECK_EQUAL(next, MPI_KEYVAL_INVALID);
    MPI_Comm_free(&second);
    MPI_Comm_free(&first);
    CHECK(strcmp(deleted, "xssba") == 0);
}

static void a_failing_callback_leaves_the_object_alive(void)
{
    expect_errors();
    int key, refusal = MPI_ERR_OTHER;
    MPI_Comm comm;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &key, &refusal);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_attr(comm, key, "k");
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_ERR_OTHER);
    CHECK(strcmp(attribute_of(comm, key), "k") == 0);
    CHECK_ERROR(MPI_Type_set_attr(MPI_INT, key, NULL), MPI_ERR_KEYVAL);
    CHECK_ERROR(MPI_Comm_set_attr(comm, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL);
    refusal = MPI_SUCCESS;
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_SUCCESS);
    MPI_Comm_free_keyval(&key);
}

static void names_are_not_inherited(void)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(MPI_COMM_WORLD, name, &length);
    CHECK(strcmp(name, "MPI_COMM_WORLD") == 0);
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_get_name(comm, name, &length);
    CHECK_EQUAL(length, 0);
    MPI_Comm_set_name(comm, " rows  ");
    MPI_Comm_get_name(comm, name, &length);
    CHECK(length == 5 && strcmp(name, " rows") == 0);
    MPI_Comm_free(&comm);
}

static void null_handles_and_synonyms_have_names(void)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(MPI_COMM_NULL, name, &length);
    CHECK(strcmp(name, "MPI_COMM_NULL") == 0);
    MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length);
    CHECK(strcmp(name, "MPI_DATATYPE_NULL") == 0);
    MPI_Win_get_name(MPI_WIN_NULL, name, &length);
    CHECK(strcmp(name, "MPI_WIN_NULL") == 0);
    MPI_Type_get_name(MPI_C_COMPLEX, name, &length);
    CHECK(strcmp(name, "MPI_C_COMPLEX") == 0);
}

static void info_keeps_its_order_and_respects_the_room_given(void)
{
    expect_errors();
    MPI_Info info, copy;
    MPI_Info_create(&info);
    MPI_Info_set(info, "one", "1");
    MPI_Info_set(info, "two", "2");
    MPI_Info_set(info, "three", "3");
    MPI_Info_set(info, "one", "first");
    MPI_Info_delete(info, "two");
    MPI_Info_dup(info, &copy);
    MPI_Info_free(&info);
    char text[MPI_MAX_INFO_KEY + 2] = "";
    int count, found, length = 3;
    MPI_Info_get_string(copy, "one", &length, text, &found);
    CHECK(found && length == 6 && strcmp(text, "fi") == 0);
    MPI_Info_get_nthkey(copy, 1, text);
    CHECK(strcmp(text, "three") == 0);
    CHECK_ERROR(MPI_Info_get_nthkey(copy, 2, text), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Info_delete(copy, "two"), MPI_ERR_INFO_NOKEY);
    memset(text, 'k', sizeof text - 1);
    CHECK_ERROR(MPI_Info_set(copy, text, "v"), MPI_ERR_INFO_KEY);
    MPI_Info_get_nkeys(copy, &count);
    CHECK_EQUAL(count, 2);
    MPI_Info_free(&copy);
    CHECK_ERROR(MPI_Info_get_nkeys(copy, &count), MPI_ERR_INFO);
}

static void error_classes_and_codes_are_added_and_removed(void)
{
    expect_errors();
    int error_class, code, length, found, *last;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Add_error_class(&error_class);
    MPI_Add_error_code(error_class, &code);
    MPI_Add_error_string(code, "out of cheese");
    CHECK_ERROR(code, error_class);
    MPI_Error_string(code, text, &length);
    CHECK(length == 13 && strcmp(text, "out of cheese") == 0);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK(found && *last >= error_class && error_class > MPI_ERR_LASTCODE);
    CHECK_ERROR(MPI_Remove_error_class(error_class), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_string(code), MPI_SUCCESS);
    CHECK_ERROR(MPI_Remove_error_code(code), MPI_SUCCESS);
    CHECK_ERROR(MPI_Remove_error_class(error_class), MPI_SUCCESS);
    CHECK_ERROR(MPI_Error_string(code, text, &length), MPI_ERR_ARG);
}

static MPI_Comm handled_comm;
static int handled_class;

static void note_error(MPI_Comm *comm, int *code, ...)
{
    handled_comm = *comm;
    handled_class = error_class_of(*code);
}

static void a_handler_is_inherited_and_outlives_its_handle(void)
{
    MPI_Errhandler handler;
    MPI_Comm parent, child;
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    MPI_Comm_set_errhandler(parent, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_split(parent, 0, 0, &child);
    MPI_Comm_free(&parent);
    CHECK_ERROR(MPI_Send(NULL, 0, MPI_INT, size, 0, child), MPI_ERR_RANK);
    CHECK(handled_comm == child && handled_class == MPI_ERR_RANK);
    CHECK_ERROR(MPI_Comm_call_errhandler(child, MPI_ERR_TAG), MPI_SUCCESS);
    CHECK_EQUAL(handled_class, MPI_ERR_TAG);
    int own_class;
    MPI_Add_error_class(&own_class);
    MPI_Comm_call_errhandler(child, own_class);
    CHECK_EQUAL(handled_class, own_class);
    MPI_Remove_error_class(own_class);
    int bytes;
    MPI_Type_size(MPI_DATATYPE_NULL, &bytes);
    CHECK(handled_comm == MPI_COMM_SELF && handled_class == MPI_ERR_TYPE);
    MPI_Comm_free(&child);
}

static int handled_code;

/* NOLINTBEGIN(readability-non-const-parameter): the standard's signatures */
static void on_window_error(MPI_Win *window, int *code, ...)
{
    handled_code = *window == MPI_WIN_NULL ? -1 : *code;
}

static void on_file_error(MPI_File *file, int *code, ...)
{
    handled_code = *file == MPI_FILE_NULL ? *code : -1;
}

static void on_session_error(MPI_Session *session, int *code, ...)
{
    handled_code = *session == MPI_SESSION_NULL ? -1 : *code;
}
/* NOLINTEND(readability-non-const-parameter) */

static void each_kind_of_object_calls_only_its_kind_of_handler(void)
{
    expect_errors();
    MPI_Errhandler handler;
    MPI_Errhandler found;
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &window);
    MPI_Win_create_errhandler(on_window_error, &handler);
    CHECK_ERROR(MPI_Comm_set_errhandler(MPI_COMM_SELF, handler), MPI_ERR_ARG);
    MPI_Win_set_errhandler(window, handler);
    MPI_Win_get_errhandler(window, &found);
    MPI_Win_call_errhandler(window, MPI_ERR_BASE);
    CHECK(found == handler && handled_code == MPI_ERR_BASE);
    MPI_Errhandler_free(&found);
    MPI_Errhandler_free(&handler);
    MPI_Win_free(&window);

    MPI_File_create_errhandler(on_file_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_File_get_errhandler(MPI_FILE_NULL, &found);
    MPI_File_open(MPI_COMM_SELF, "/no/such/file", MPI_MODE_RDONLY, MPI_INFO_NULL, &(MPI_File){0});
    CHECK(found == handler && error_class_of(handled_code) == MPI_ERR_NO_SUCH_FILE);
    CHECK_ERROR(MPI_File_call_errhandler(MPI_FILE_NULL, MPI_ERR_QUOTA), MPI_SUCCESS);
    CHECK_EQUAL(handled_code, MPI_ERR_QUOTA);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&found);
    MPI_Errhandler_free(&handler);

    MPI_Session session;
    MPI_Session_create_errhandler(on_session_error, &handler);
    MPI_Session_init(MPI_INFO_NULL, handler, &session);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 99, &(int){0}, NULL);
    CHECK_EQUAL(error_class_of(handled_code), MPI_ERR_ARG);
    MPI_Session_finalize(&session);
    MPI_Errhandler_free(&handler);
    CHECK_ERROR(MPI_Comm_create_errhandler(NULL, &handler), MPI_ERR_ARG);
}

static int copy_or_refuse(MPI_Datatype type, int key, void *state, void *value, void *copy,
                          int *flag)
{
    (void)type, (void)key, (void)state;
    *(void **)copy = value;
    *flag = true;
    return value ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static int count_deletion(MPI_Datatype type, int key, void *value, void *deletions)
{
    (void)type, (void)key, (void)value;
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

static void a_type_is_duplicated_only_if_its_attributes_are(void)
{
    expect_errors();
    int key;
    int deletions = 0;
    MPI_Datatype copy;
    MPI_Type_create_keyval(copy_or_refuse, count_deletion, &key, &deletions);
    MPI_Type_set_attr(MPI_INT, key, &key);
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_free(&copy);
    CHECK_EQUAL(deletions, 1);
    MPI_Type_set_attr(MPI_INT, key, NULL);
    CHECK_ERROR(MPI_Type_dup(MPI_INT, &copy), MPI_ERR_OTHER);
    MPI_Type_delete_attr(MPI_INT, key);
    CHECK_EQUAL(deletions, 3);
    MPI_Type_free_keyval(&key);
    CHECK_ERROR(MPI_Type_delete_attr(MPI_INT, key), MPI_ERR_KEYVAL);
}

static void info_cuts_values_and_refuses_what_does_not_fit(void)
{
    expect_errors();
    char text[MPI_MAX_INFO_VAL + 2] = "";
    int length;
    int found;
    MPI_Info info = info_with("key", "value");
    MPI_Info_get_valuelen(info, "key", &length, &found);
    MPI_Info_get(info, "key", 3, text, &found);
    CHECK(found && length == 5 && strcmp(text, "val") == 0);
    CHECK_ERROR(MPI_Info_get(info, "key", -1, text, &found), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Info_get_string(info, "key", &(int){-1}, text, &found), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Info_get_string(info, "key", &length, NULL, &found), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Info_set(info, "", "value"), MPI_ERR_INFO_KEY);
    CHECK_ERROR(MPI_Info_delete(info, NULL), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Info_set(info, "key", NULL), MPI_ERR_ARG);
    memset(text, 'x', sizeof text - 1);
    CHECK_ERROR(MPI_Info_set(info, "key", text), MPI_ERR_INFO_VALUE);
    CHECK_ERROR(MPI_Info_free(&(MPI_Info){MPI_INFO_ENV}), MPI_ERR_INFO);
    MPI_Info_free(&info);
}

static void classes_and_codes_are_not_mistaken_for_each_other(void)
{
    expect_errors();
    char text[MPI_MAX_ERROR_STRING + 2] = "";
    int class;
    int code;
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    CHECK_ERROR(MPI_Add_error_code(code, &(int){0}), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_class(code), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_code(class), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_code(MPI_ERR_TAG), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_string(code), MPI_ERR_ARG);
    memset(text, 'x', sizeof text - 1);
    CHECK_ERROR(MPI_Add_error_string(code, text), MPI_ERR_ARG);
    MPI_Add_error_string(code, "mine");
    CHECK_ERROR(MPI_Remove_error_code(code), MPI_ERR_ARG);
}

static int refuse_to_copy(MPI_Comm comm, int key, void *state, void *in, void *out, int *flag)
{
    (void)comm, (void)key, (void)state, (void)in, (void)out;
    *flag = false;
    return MPI_ERR_OTHER;
}

/* What was copied before the failure cannot be deleted either. */
static void a_failed_copy_leaves_no_communicator(void)
{
    expect_errors();
    int refusal = MPI_ERR_UNKNOWN;
    int keys[2];
    MPI_Comm comm;
    MPI_Comm copy;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, &keys[0], &refusal);
    MPI_Comm_create_keyval(refuse_to_copy, MPI_COMM_NULL_DELETE_FN, &keys[1], NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_attr(comm, keys[0], "a");
    MPI_Comm_set_attr(comm, keys[1], "b");
    CHECK_CAUSE(MPI_Comm_dup(comm, &copy), MPI_ERR_OTHER, "the copy callback");
    CHECK(copy == MPI_COMM_NULL && strcmp(attribute_of(comm, keys[0]), "a") == 0);
    refusal = MPI_SUCCESS;
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_SUCCESS);
    MPI_Comm_free_keyval(&keys[0]);
    MPI_Comm_free_keyval(&keys[1]);
}

static void a_program_may_call_the_predefined_copy_function(void)
{
#ifdef MPI_ABI_VERSION
    SKIP_IF(true, "in the standard ABI it is only a number");
#else
    void *copy = NULL;
    int flag = false;
    CHECK_ERROR(MPI_DUP_FN(MPI_COMM_SELF, 0, NULL, &flag, &copy, &flag), MPI_SUCCESS);
    CHECK(flag && copy == &flag);
#endif
}

static int handled_size;

static void ask_for_the_size(MPI_Comm *comm, int *code, ...)
{
    note_error(comm, code);
    MPI_Comm_size(*comm, &handled_size);
}

static void the_handler_of_a_freed_communicator_gets_a_valid_handle(void)
{
    MPI_Errhandler handler;
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_create_errhandler(ask_for_the_size, &handler);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    MPI_Irecv(&(char){0}, 1, MPI_CHAR, rank, 0, comm, &request);
    MPI_Send("ab", 2, MPI_CHAR, rank, 0, comm);
    MPI_Comm_free(&comm);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK(handled_class == MPI_ERR_TRUNCATE && handled_size == size);
}

static void a_code_without_a_string_has_an_empty_one(void)
{
    char text[MPI_MAX_ERROR_STRING] = "x";
    int code;
    int length;
    MPI_Add_error_code(MPI_ERR_IO, &code);
    MPI_Error_string(code, text, &length);
    CHECK(length == 0 && text[0] == '\0');
    MPI_Remove_error_code(code);
}

static void the_boundary_names_the_argument_that_it_refuses(void)
{
    expect_errors();
    char name[MPI_MAX_OBJECT_NAME];
    int number;
    MPI_Group group;
    MPI_Datatype pair;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    CHECK_CAUSE(MPI_Group_incl(group, -1, &rank, &(MPI_Group){0}), MPI_ERR_ARG, "n is -1");
    CHECK_CAUSE(MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &number), MPI_ERR_ARG, "status is");
    CHECK_CAUSE(
        MPI_Psend_init(name, 1, 1, pair, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &(MPI_Request){0}),
        MPI_ERR_TYPE, "not committed");
    CHECK_CAUSE(MPI_Comm_size((MPI_Comm)group, &number), MPI_ERR_COMM, "not a valid communicator");
    MPI_Datatype stale = pair;
    MPI_Type_free(&pair);
    CHECK_CAUSE(MPI_Type_get_name(stale, name, &number), MPI_ERR_TYPE, "has been freed");
    MPI_Group_free(&group);
}

RUN_TESTS(TEST(attributes_are_copied_and_deleted_by_their_callbacks),
          TEST(a_failing_callback_leaves_the_object_alive), TEST(names_are_not_inherited),
          TEST(null_handles_and_synonyms_have_names),
          TEST(info_keeps_its_order_and_respects_the_room_given),
          TEST(error_classes_and_codes_are_added_and_removed),
          TEST(a_handler_is_inherited_and_outlives_its_handle),
          TEST(each_kind_of_object_calls_only_its_kind_of_handler),
          TEST(a_type_is_duplicated_only_if_its_attributes_are),
          TEST(info_cuts_values_and_refuses_what_does_not_fit),
          TEST(classes_and_codes_are_not_mistaken_for_each_other),
          TEST(a_failed_copy_leaves_no_communicator),
          TEST(a_program_may_call_the_predefined_copy_function),
          TEST(the_handler_of_a_freed_communicator_gets_a_valid_handle),
          TEST(a_code_without_a_string_has_an_empty_one),
          TEST(the_boundary_names_the_argument_that_it_refuses))
