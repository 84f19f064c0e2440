/* The PMIx client, for `srun --mpi=pmix` and PRRTE. libpmix is loaded only under such a launcher,
 * so this file uses its types but none of its macros, which call into the library. */
#include "config.h"

#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/job/launcher.h"

#ifdef HAVE_PMIX

#include <dlfcn.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    __typeof__(PMIx_Init) *init;
    __typeof__(PMIx_Get) *get;
    __typeof__(PMIx_Put) *put;
    __typeof__(PMIx_Commit) *commit;
    __typeof__(PMIx_Fence) *fence;
    __typeof__(PMIx_Finalize) *finalize;
    __typeof__(PMIx_Abort) *abort;
    __typeof__(PMIx_Error_string) *error_string;
} pmix;

static pmix_proc_t self;
static bool connected;

static void *symbol(void *library, const char *name)
{
    void *address = library ? dlsym(library, name) : NULL;
    if (!address)
        log_fatal("the launcher speaks PMIx, but libpmix cannot be loaded (%s); install it, or use "
                  "`srun --mpi=pmi2`",
                  dlerror());
    return address;
}

static void load_library(void)
{
    /* Its own plugins expect its symbols to be global. */
    void *library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);
    pmix.init = symbol(library, "PMIx_Init");
    pmix.get = symbol(library, "PMIx_Get");
    pmix.put = symbol(library, "PMIx_Put");
    pmix.commit = symbol(library, "PMIx_Commit");
    pmix.fence = symbol(library, "PMIx_Fence");
    pmix.finalize = symbol(library, "PMIx_Finalize");
    pmix.abort = symbol(library, "PMIx_Abort");
    pmix.error_string = symbol(library, "PMIx_Error_string");
}

static void require(pmix_status_t status, const char *call)
{
    if (status != PMIX_SUCCESS)
        log_fatal("the launcher failed in %s: %s", call, pmix.error_string(status));
}

static pmix_info_t flag(const char *key)
{
    pmix_info_t info = {.value = {.type = PMIX_BOOL, .data.flag = true}};
    snprintf(info.key, sizeof info.key, "%s", key);
    return info;
}

/* Returns a value from malloc, or NULL. An optional one is not sought beyond this process. */
static pmix_value_t *look_up(pmix_rank_t rank, const char *key, bool optional)
{
    pmix_proc_t owner = self;
    owner.rank = rank;
    pmix_info_t info = flag(PMIX_OPTIONAL);
    pmix_value_t *value = NULL;
    pmix_status_t status = pmix.get(&owner, key, optional ? &info : NULL, optional, &value);
    if (!optional)
        require(status, "PMIx_Get");
    return status == PMIX_SUCCESS ? value : NULL;
}

static int number(pmix_rank_t rank, const char *key, bool optional)
{
    pmix_value_t *value = look_up(rank, key, optional);
    int result = value ? (int)value->data.uint32 : -1;
    free(value);
    return result;
}

static bool start(void)
{
    load_library();
    require(pmix.init(&self, NULL, 0), "PMIx_Init");
    connected = true;
    unsetenv("PMIX_NAMESPACE"); /* a program that this one starts is not this rank */
    job.rank = (int)self.rank;
    job.size = number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, false);
    job.appnum = number(self.rank, PMIX_APPNUM, true);
    job.universe_size = number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE, true);
    return false;
}

static char *mapping(void)
{
    pmix_value_t *value = look_up(PMIX_RANK_WILDCARD, PMIX_ANL_MAP, true);
    char *text = value && value->type == PMIX_STRING ? value->data.string : NULL;
    free(value);
    return text;
}

static void put(const char *key, const void *data, size_t bytes)
{
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)data, bytes}};
    require(pmix.put(PMIX_GLOBAL, key, &value), "PMIx_Put");
}

static void fence(void)
{
    pmix_info_t collect = flag(PMIX_COLLECT_DATA);
    require(pmix.commit(), "PMIx_Commit");
    require(pmix.fence(NULL, 0, &collect, 1), "PMIx_Fence");
}

static size_t get(int rank, const char *key, void *data, size_t capacity)
{
    pmix_value_t *value = look_up((pmix_rank_t)rank, key, false);
    if (!value || value->type != PMIX_BYTE_OBJECT || value->data.bo.size > capacity)
        log_fatal("the launcher has a malformed %s of rank %d", key, rank);
    size_t bytes = value->data.bo.size;
    memcpy(data, value->data.bo.bytes, bytes);
    free(value->data.bo.bytes);
    free(value);
    return bytes;
}

static void finish(void)
{
    connected = false;
    pmix.finalize(NULL, 0);
}

static void abort_job(int status)
{
    if (connected)
        pmix.abort(status, "a rank aborted the job", NULL, 0);
}

const struct launcher pmix_launcher = {start, mapping, put, fence, get, finish, abort_job};

#else

static bool start(void)
{
    log_fatal("the launcher speaks PMIx, but Tern was built without libpmix's headers; use "
              "`srun --mpi=pmi2`, or build Tern again with them");
}

const struct launcher pmix_launcher = {.start = start};

#endif
