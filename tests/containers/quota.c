/* Prints how many CPUs the control groups allow. */
#include "core/job/resources.h"

#include <inttypes.h>
#include <stdio.h>

int main(void)
{
    printf("%" PRId64 "\n", resources_cpu_quota());
}
