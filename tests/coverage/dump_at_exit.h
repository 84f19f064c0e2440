/* scripts/coverage includes this in every file. gcov writes its counts at exit() and exec(), but
 * not at _exit(), with which fatal errors and most of mpiexec's processes end. */
#pragma once

#include <unistd.h>

void __gcov_dump(void);

#define _exit(status) (__gcov_dump(), _exit(status))
