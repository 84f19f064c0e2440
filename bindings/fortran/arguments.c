/* Arguments that have to be copied: strings, lists of strings and narrow addresses. */
#include "bindings/fortran/wrappers.h"

#include <err.h>
#include <string.h>

/* C code may be handed Fortran's sentinels, and compares them with these variables. */
__attribute__((constructor)) static void tell_c_the_sentinels(void)
{
    MPI_F_STATUS_IGNORE = mpipriv1_.status_ignore;
    MPI_F_STATUSES_IGNORE = mpipriv2_.statuses_ignore;
    MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
    MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
}

void *fortran_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        err(1, "tern: cannot copy a Fortran argument");
    return memory;
}

MPI_Aint *widened(const int *values, int count)
{
    MPI_Aint *wide = fortran_allocate((size_t)max64(count, 0), sizeof *wide);
    for (int i = 0; i < count; i++)
        wide[i] = values[i];
    return wide;
}

char *trimmed(const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return memcpy(fortran_allocate(length + 1, 1), text, length);
}

char *stripped(const char *text, size_t length)
{
    size_t blanks = 0;
    while (blanks < length && text[blanks] == ' ')
        blanks++;
    return trimmed(text + blanks, length - blanks);
}

void pad(char *text, size_t length, const char *from)
{
    memset(text, ' ', length);
    memcpy(text, from, strnlen(from, length));
}

static char *string_at(struct strings strings, size_t index)
{
    return stripped(strings.text + index * strings.length, strings.length);
}

/* Takes every `step`th string from `first` on, up to a blank one. The list ends with NULL. */
static char **list_of(struct strings strings, size_t first, size_t step)
{
    size_t count = 0;
    for (;; count++) {
        OWNED char *word = string_at(strings, first + count * step);
        if (!*word)
            break;
    }
    char **list = fortran_allocate(count + 1, sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = string_at(strings, first + i * step);
    return list;
}

static void free_list(char **list)
{
    for (char **word = list; word && *word; word++)
        free(*word);
    free(list);
}

/* The other ranks' strings mean nothing, and need not end anywhere. */
static bool is_root(MPI_Comm comm, int root)
{
    int rank;
    return PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}

static bool is_null(struct strings arguments)
{
    return arguments.text == &mpiprivc_.argv_null || arguments.text == &mpiprivc_.argvs_null ||
           arguments.text == &f08_argv_null || arguments.text == &f08_argvs_null;
}

int fortran_comm_spawn(const char *command, struct strings arguments, int ranks, MPI_Info info,
                       int root, MPI_Comm comm, MPI_Comm *intercomm, int *codes)
{
    char **list = is_root(comm, root) && !is_null(arguments) ? list_of(arguments, 0, 1) : NULL;
    int error = MPI_Comm_spawn(command, list, ranks, info, root, comm, intercomm, codes);
    free_list(list);
    return error;
}

int fortran_comm_spawn_multiple(int count, struct strings commands, struct strings arguments,
                                const int *ranks, const MPI_Info *infos, int root, MPI_Comm comm,
                                MPI_Comm *intercomm, int *codes)
{
    size_t programs = is_root(comm, root) ? (size_t)max64(count, 0) : 0;
    char **names = fortran_allocate(programs + 1, sizeof *names);
    OWNED char ***lists = fortran_allocate(programs, sizeof *lists);
    for (size_t i = 0; i < programs; i++) {
        names[i] = string_at(commands, i);
        lists[i] = is_null(arguments) ? NULL : list_of(arguments, i, programs);
    }
    int error = MPI_Comm_spawn_multiple(count, names, is_null(arguments) ? MPI_ARGVS_NULL : lists,
                                        ranks, infos, root, comm, intercomm, codes);
    for (size_t i = 0; i < programs; i++)
        free_list(lists[i]);
    free_list(names);
    return error;
}
