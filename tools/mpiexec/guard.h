/* Makes sure that no process of a failed job is left, even if its proxy is killed. */
#pragma once

#include <stdbool.h>

/* Splits the process. The parent stays as the guard, and sweeps if the child does not exit with 0.
 * The child returns. It gets SIGTERM if the guard dies, and adopts its own orphans. */
void guard_start(void);

/* Whether this process has any descendant. */
bool guard_has_wards(void);

/* Kills every descendant of this process. */
void guard_sweep(void);
