/* A libpmix that agrees to everything, and gives the number 2 for every key. */
#include "core/base/compiler.h"

#include <pmix.h>
#include <stdlib.h>

static pmix_status_t agree(void)
{
    return PMIX_SUCCESS;
}

#define AGREEING(name)                                                                             \
    pmix_status_t agreeing_##name(void) __asm__(#name) __attribute__((alias("agree")))

AGREEING(PMIx_Init);
AGREEING(PMIx_Put);
AGREEING(PMIx_Commit);
AGREEING(PMIx_Fence);
AGREEING(PMIx_Finalize);
AGREEING(PMIx_Abort);
AGREEING(PMIx_Error_string);

pmix_status_t PMIx_Get(UNUSED const pmix_proc_t *proc, UNUSED const char key[],
                       UNUSED const pmix_info_t info[], UNUSED size_t ninfo, pmix_value_t **val)
{
    *val = malloc(sizeof **val);
    **val = (pmix_value_t){.type = PMIX_UINT32, .data.uint32 = 2};
    return PMIX_SUCCESS;
}
