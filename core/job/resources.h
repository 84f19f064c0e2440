/* What the kernel and this process's cgroups allow it. */
#pragma once

#include "core/base/compiler.h"

/* The CPU quota in whole CPUs, rounded down, or INT64_MAX. */
int64_t resources_cpu_quota(void);

/* An estimate of the bytes that can still be used without anything being killed. */
int64_t resources_available_memory(void);
