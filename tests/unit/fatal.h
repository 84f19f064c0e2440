/* For unit tests of what ends the job. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

/* Runs `act` in a child, which must end with status 1 and these words in its first line. */
static inline void assert_fatal(void (*act)(void), const char *words)
{
    FILE *errors = tmpfile();
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(errors), STDERR_FILENO);
        act();
        _exit(0);
    }
    int status;
    char line[512] = "";
    assert_int_equal(waitpid(child, &status, 0), child);
    rewind(errors);
    if (!fgets(line, sizeof line, errors) || !strstr(line, words))
        fail_msg("no \"%s\" in \"%s\"", words, line);
    fclose(errors);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);
}
