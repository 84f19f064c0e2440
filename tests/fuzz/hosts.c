/* Host lists and hostfiles. A refusal ends mpiexec, so here it jumps back. */
#include "fuzz.h"

#include "tools/mpiexec/hosts.h"

#include <err.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/mman.h>

static jmp_buf refused;

void errx(UNUSED int status, UNUSED const char *format, ...)
{
    longjmp(refused, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char path[32];
    struct host_list list = {0};
    int fd = memfd_create("hostfile", 0);
    if (write(fd, data, bytes) < 0)
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (!setjmp(refused)) {
        if (bytes % 2)
            hosts_add_file(&list, path);
        else
            hosts_add_text(&list, strndupa((const char *)data, bytes), "-hosts");
        for (int i = 0; i < list.count; i++) {
            if (list.entries[i].slots < 0 || strchr("-", list.entries[i].name[0]))
                abort();
        }
    }
    closefrom(fd);
    return 0;
}
