/* Hands the loader the module of tools/drop-in, which does the work. */
#include "tools/mpiexec/drop_in.h"

#include "tools/mpiexec/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char module[] = LIBDIR "/tern/drop-in.so";

const char *drop_in_set_environment(void)
{
    /* The loader would go on without it, and the program would stay on its own MPI. */
    if (access(module, R_OK) != 0)
        return module;
    const char *others = getenv("LD_AUDIT");
    if (others && strstr(others, module))
        return NULL;
    char *list =
        others && *others ? text_format("%s:%s", module, others) : text_format("%s", module);
    setenv("LD_AUDIT", list, 1);
    free(list);
    return NULL;
}
