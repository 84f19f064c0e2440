/* Changes the pages under registered buffers in every way, on both ends. A stale registration would
 * carry the old pages' bytes. Two ranks. */
#define THREAD_LEVEL MPI_THREAD_FUNNELED
#include "tests/network/pattern.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const size_t BYTES = 128 << 10;

enum {
    ROUNDS = 8,
    GUARD_INSTALL = 102, /* MADV_GUARD_INSTALL */
    GUARD_REMOVE = 103
};

static char *map(void *address, size_t bytes, int flags)
{
    char *start =
        mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

static void survives(void (*change)(char *buffer))
{
    char *buffer = map(NULL, BYTES, 0);
    for (int round = 0; round < ROUNDS; round++) {
        pattern_transfer(buffer, BYTES);
        pattern_transfer(buffer, BYTES);
        change(buffer);
    }
    munmap(buffer, BYTES);
}

static void unmap_and_map(char *buffer)
{
    CHECK_EQUAL(syscall(SYS_munmap, buffer, BYTES), 0);
    map(buffer, BYTES, MAP_FIXED_NOREPLACE);
}

static void map_over_one_page(char *buffer)
{
    map(buffer + BYTES / 2, getpagesize(), MAP_FIXED);
}

static void move_other_pages_in(char *buffer)
{
    char *other = map(NULL, BYTES, 0);
    CHECK(mremap(other, BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, buffer) == buffer);
}

static void move_pages_out(char *buffer)
{
    char *other = map(NULL, BYTES, 0);
    int flags = MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP;
    CHECK(mremap(buffer, BYTES, BYTES, flags, other) == other);
    munmap(other, BYTES);
}

static void discard(char *buffer)
{
    CHECK_EQUAL(madvise(buffer, BYTES, MADV_DONTNEED), 0);
}

/* By the system call, so that only the kernel can tell. */
static void attach_segment(char *buffer)
{
    int segment = shmget(IPC_PRIVATE, BYTES, 0600);
    CHECK_EQUAL(syscall(SYS_shmat, segment, buffer, SHM_REMAP), buffer);
    shmctl(segment, IPC_RMID, NULL);
}

/* More events than the monitor's queue holds, with the one that matters first. */
static void discard_among_many_changes(char *buffer)
{
    char *other = map(NULL, BYTES, 0);
    pattern_transfer(other, BYTES);
    discard(buffer);
    for (int i = 0; i < 300; i++)
        discard(other);
    munmap(other, BYTES);
}

static void *unmap(void *buffer)
{
    munmap(buffer, BYTES);
    return NULL;
}

static void data_is_current_after_munmap(void)
{
    survives(unmap_and_map);
}

static void data_is_current_after_a_fixed_mapping(void)
{
    survives(map_over_one_page);
}

static void data_is_current_after_mremap(void)
{
    survives(move_other_pages_in);
    survives(move_pages_out);
}

static void data_is_current_after_madvise(void)
{
    survives(discard);
    survives(discard_among_many_changes);
}

static void data_is_current_after_shmat(void)
{
    survives(attach_segment);
}

/* No event tells of this, and a transfer from next door has the new mapping watched. */
static void data_is_current_after_shmdt(void)
{
    char *buffer = map(NULL, 2 * BYTES, 0);
    pattern_transfer(buffer, BYTES);
    attach_segment(buffer);
    attach_segment(buffer + BYTES);
    CHECK(shmdt(buffer) == 0 && shmdt(buffer + BYTES) == 0);
    map(buffer, 2 * BYTES, MAP_FIXED_NOREPLACE);
    pattern_transfer(buffer + BYTES, BYTES);
    pattern_transfer(buffer, BYTES);
    munmap(buffer, 2 * BYTES);
}

/* No event tells of any step, and the mapping ends up with the bounds and flags that it had. */
static void regrow_over_a_detached_segment(char *buffer)
{
    int segment = shmget(IPC_PRIVATE, BYTES, 0600);
    CHECK(shmat(segment, buffer, SHM_REMAP) == buffer);
    shmctl(segment, IPC_RMID, NULL);
    CHECK_EQUAL(shmdt(buffer), 0);
    CHECK(mremap(buffer - BYTES, BYTES, 2 * BYTES, 0) == buffer - BYTES);
}

static void data_is_current_after_a_neighbour_grows_in_place(void)
{
    char *buffer = map(NULL, 2 * BYTES, 0) + BYTES;
    pattern_transfer(buffer, BYTES);
    regrow_over_a_detached_segment(buffer);
    pattern_transfer(buffer, BYTES);
    munmap(buffer - BYTES, 2 * BYTES);
}

static void guard_one_page_for_a_moment(char *buffer)
{
    CHECK_EQUAL(syscall(SYS_madvise, buffer + BYTES / 2, getpagesize(), GUARD_INSTALL), 0);
    CHECK_EQUAL(syscall(SYS_madvise, buffer, BYTES, GUARD_REMOVE), 0);
}

/* Then the kernel takes the fault that brings the new page. */
static void guard_and_read_into(char *buffer)
{
    guard_one_page_for_a_moment(buffer);
    CHECK_EQUAL(getrandom(buffer + BYTES / 2, 1, 0), 1);
}

static void *guard_and_write(void *buffer)
{
    guard_one_page_for_a_moment(buffer);
    return memset(buffer, 1, BYTES);
}

static void guard_in_another_thread(char *buffer)
{
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, guard_and_write, buffer), 0);
    pthread_join(thread, NULL);
}

static void data_is_current_after_a_guard_region(void)
{
    SKIP_IF(madvise(NULL, 0, GUARD_INSTALL) != 0, "guard regions came with Linux 6.13");
    survives(guard_one_page_for_a_moment);
    survives(guard_and_read_into);
    survives(guard_in_another_thread);

    const size_t bytes = 160 * BYTES; /* more than the cache examines at once */
    char *large = map(NULL, bytes, 0);
    pattern_transfer(large, bytes);
    guard_one_page_for_a_moment(large + bytes - BYTES);
    pattern_transfer(large, bytes);
    munmap(large, bytes);
}

static void data_is_current_after_the_heap_is_trimmed(void)
{
    int trims = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char *buffer = sbrk((intptr_t)BYTES);
        pattern_transfer(buffer, BYTES);
        /* malloc may have grown the heap meanwhile. */
        if (sbrk(0) == buffer + BYTES) {
            CHECK_EQUAL(syscall(SYS_brk, buffer), buffer);
            CHECK_EQUAL(syscall(SYS_brk, buffer + BYTES), buffer + BYTES);
            trims++;
        }
        pattern_transfer(buffer, BYTES);
    }
    CHECK(trims > 0);
}

static void data_is_current_after_free(void)
{
    for (int round = 0; round < 4 * ROUNDS; round++) {
        size_t bytes = BYTES << round % 4;
        char *buffer = malloc(bytes);
        pattern_transfer(buffer, bytes);
        free(buffer);
    }
}

static void data_is_current_after_a_file_is_truncated(void)
{
    int file = memfd_create("buffer", 0);
    char *buffer = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(ftruncate(file, 0) == 0 && ftruncate(file, (off_t)BYTES) == 0);
        pattern_transfer(buffer, BYTES);
    }
    munmap(buffer, BYTES);
    close(file);
}

/* The address is free while the other thread is still inside munmap, its event unread. */
static void data_is_current_while_another_thread_unmaps(void)
{
    char *buffer = map(NULL, BYTES, 0);
    pattern_transfer(buffer, BYTES);
    for (int round = 0; round < 16 * ROUNDS; round++) {
        pthread_t thread;
        CHECK_EQUAL(pthread_create(&thread, NULL, unmap, buffer), 0);
        while (msync(buffer, BYTES, MS_ASYNC) == 0)
            sched_yield();
        map(buffer, BYTES, MAP_FIXED_NOREPLACE);
        pattern_transfer(buffer, BYTES);
        pthread_join(thread, NULL);
    }
    munmap(buffer, BYTES);
}

static void a_child_keeps_the_rest_of_a_registered_page(void)
{
    const size_t half = getpagesize() / 2;
    char *pages = map(NULL, BYTES, 0);
    pattern_fill(pages, half, 7);
    for (int round = 0; round < 2; round++) {
        pattern_transfer(pages + half, BYTES - half);
        int hold[2];
        CHECK_EQUAL(pipe(hold), 0);
        pid_t child = fork();
        if (child == 0) {
            close(hold[1]);
            _exit(read(hold[0], &round, 1) != 0 || pattern_count_wrong(pages, half, 7));
        }
        pattern_transfer(pages + half, BYTES - half);
        close(hold[0]);
        close(hold[1]);
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    munmap(pages, BYTES);
}

static char *outlasting_buffer;

/* With the child's copy of the monitor's descriptor open, this would wait for a reader for ever. */
static void unmap_after_finalize(void)
{
    munmap(outlasting_buffer, BYTES);
}

static void a_child_may_outlast_mpi(void)
{
    outlasting_buffer = map(NULL, BYTES, 0);
    pattern_transfer(outlasting_buffer, BYTES);
    int hold[2];
    CHECK_EQUAL(pipe(hold), 0);
    if (fork() == 0) {
        close(hold[1]);
        _exit(read(hold[0], &(char){0}, 1) != 0);
    }
    CHECK_EQUAL(atexit(unmap_after_finalize), 0);
}

static void neighbouring_pages_may_be_discarded_during_a_transfer(void)
{
    char *buffer = map(NULL, 2 * BYTES, 0);
    for (unsigned round = 0; round < ROUNDS; round++) {
        pattern_transfer(buffer, 2 * BYTES);
        MPI_Request request;
        pattern_fill(buffer, BYTES, rank ? 0 : round);
        if (rank == 0)
            MPI_Issend(buffer, (int)BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
        else
            MPI_Irecv(buffer, (int)BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        discard(buffer + BYTES);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQUAL(pattern_count_wrong(buffer, BYTES, round), 0);
    }
    munmap(buffer, 2 * BYTES);
}

static void a_partly_registered_mapping_can_still_grow(void)
{
    char *buffer = map(NULL, 3 * BYTES, 0);
    pattern_transfer(buffer + BYTES, BYTES);
    buffer = mremap(buffer, 3 * BYTES, 6 * BYTES, MREMAP_MAYMOVE);
    CHECK(buffer != MAP_FAILED);
    pattern_transfer(buffer, 6 * BYTES);
    munmap(buffer, 6 * BYTES);
}

static void read_only_memory_can_be_sent(void)
{
    char *buffer = map(NULL, BYTES, 0);
    for (unsigned round = 1; round <= 2; round++) {
        if (rank == 0) {
            pattern_fill(buffer, BYTES, round);
            mprotect(buffer, BYTES, PROT_READ);
            MPI_Send(buffer, (int)BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
            mprotect(buffer, BYTES, PROT_READ | PROT_WRITE);
        } else {
            MPI_Recv(buffer, (int)BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        CHECK_EQUAL(pattern_count_wrong(buffer, BYTES, round), 0);
    }
    munmap(buffer, BYTES);
}

/* Hardware's queues are resident from the start. The stand-in's fault until they have wrapped. */
static void the_queues_are_filled(void)
{
    char message[1024] = {0};
    for (int i = 0; i < 10000; i++)
        MPI_Sendrecv_replace(message, sizeof message, MPI_BYTE, 1 - rank, 0, 1 - rank, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* The driver reads the hits and misses of this one and the next from TERN_REPORT. */
static void one_buffer_is_sent_1000_times(void)
{
    char *buffer = malloc(BYTES / 4);
    for (int i = 0; i < 1000; i++)
        pattern_transfer(buffer, BYTES / 4);
    free(buffer);
}

/* The first such field after the line that starts with `section`. */
static long kibibytes_in(const char *path, const char *section, const char *field)
{
    char line[128];
    long value = -1;
    bool is_inside = false;
    FILE *file = fopen(path, "r");
    while (value < 0 && fgets(line, sizeof line, file)) {
        is_inside |= strncmp(line, section, strlen(section)) == 0;
        if (is_inside && strncmp(line, field, strlen(field)) == 0)
            value = strtol(line + strlen(field), NULL, 10);
    }
    fclose(file);
    return value;
}

static long pinned_kibibytes(void)
{
    return kibibytes_in("/proc/self/status", "", "VmPin:");
}

static long huge_kibibytes(const void *mapping)
{
    char section[32];
    snprintf(section, sizeof section, "%lx-", (unsigned long)mapping);
    return kibibytes_in("/proc/self/smaps", section, "AnonHugePages:");
}

static void freed_memory_is_unpinned_with_no_further_call(void)
{
    char *buffer = map(NULL, 8 * BYTES, 0);
    pattern_transfer(buffer, 8 * BYTES);
    long expected = pinned_kibibytes() - 8 * (long)BYTES / 1024;
    munmap(buffer, 8 * BYTES);
    SKIP_IF(expected < 0, "nothing is pinned here");
    for (int tries = 0; tries < 2000 && pinned_kibibytes() > expected; tries++)
        usleep(10000);
    CHECK(pinned_kibibytes() <= expected);
}

/* What splits them also takes the right to write, and an old kernel then copies pinned pages. */
static void a_hit_leaves_huge_pages_whole(void)
{
    const size_t huge = 2 << 20;
    char *block = map(NULL, 2 * huge, 0);
    char *buffer = block + -(uintptr_t)block % huge;
    madvise(buffer, huge, MADV_HUGEPAGE);
    memset(buffer, 1, huge);
    long before = huge_kibibytes(buffer);
    for (int round = 0; round < 3; round++)
        pattern_transfer(buffer, BYTES);
    CHECK(huge_kibibytes(buffer) >= before);
    munmap(block, 2 * huge);
    SKIP_IF(before <= 0, "no huge page was to be had");
}

static void protect_for_a_moment(char *buffer)
{
    CHECK_EQUAL(mprotect(buffer, BYTES, PROT_READ), 0);
    CHECK_EQUAL(mprotect(buffer, BYTES, PROT_READ | PROT_WRITE), 0);
}

static void data_is_current_after_mprotect(void)
{
    survives(protect_for_a_moment);
}

/* The driver counts the hits. */
static void a_buffer_spans_three_mappings(void)
{
    char *buffer = map(NULL, BYTES, 0);
    CHECK_EQUAL(madvise(buffer + BYTES / 8 * 3, getpagesize(), MADV_DONTDUMP), 0);
    for (int round = 0; round < ROUNDS; round++)
        pattern_transfer(buffer, BYTES);
    int segment = shmget(IPC_PRIVATE, getpagesize(), 0600);
    char *last_page = buffer + BYTES - getpagesize();
    CHECK_EQUAL(syscall(SYS_shmat, segment, last_page, SHM_REMAP), last_page);
    shmctl(segment, IPC_RMID, NULL);
    pattern_transfer(buffer, BYTES);
    munmap(buffer, BYTES);
}

static void send_distinct_buffers(size_t count)
{
    const size_t bytes = 16 << 10;
    char *buffers = map(NULL, bytes + 64 * count, 0);
    long before = pinned_kibibytes();
    for (size_t i = 0; i < count; i++)
        pattern_transfer(buffers + 64 * i, bytes);
    CHECK(pinned_kibibytes() - before < 1024);
    munmap(buffers, bytes + 64 * count);
}

/* For TERN_VERBS_CACHE_ENTRIES=16. */
static void distinct_buffers_are_evicted(void)
{
    send_distinct_buffers(1000);
}

/* Rank 1 has two entries at one address: it received into the whole, and sent the first half. */
static void the_older_of_two_entries_at_one_address_is_evicted(void)
{
    char *buffer = map(NULL, BYTES, 0);
    pattern_transfer(buffer, BYTES);
    if (rank == 1)
        MPI_Ssend(buffer, (int)BYTES / 2, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(buffer, (int)BYTES / 2, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    send_distinct_buffers(32);
    discard(buffer);
    pattern_transfer(buffer, BYTES);
    munmap(buffer, BYTES);
}

static void a_hundred_thousand_buffers_are_evicted(void)
{
    send_distinct_buffers(100000);
}

RUN_TESTS(TEST(data_is_current_after_munmap), TEST(data_is_current_after_a_fixed_mapping),
          TEST(data_is_current_after_mremap), TEST(data_is_current_after_madvise),
          TEST(data_is_current_after_shmat), TEST(data_is_current_after_shmdt),
          TEST(data_is_current_after_the_heap_is_trimmed), TEST(data_is_current_after_free),
          TEST(data_is_current_after_a_file_is_truncated),
          TEST(data_is_current_while_another_thread_unmaps),
          TEST(a_child_keeps_the_rest_of_a_registered_page), TEST(a_child_may_outlast_mpi),
          TEST(neighbouring_pages_may_be_discarded_during_a_transfer),
          TEST(a_partly_registered_mapping_can_still_grow), TEST(read_only_memory_can_be_sent),
          TEST(data_is_current_after_a_neighbour_grows_in_place),
          TEST(data_is_current_after_mprotect), TEST(a_hit_leaves_huge_pages_whole),
          SLOW_TEST(freed_memory_is_unpinned_with_no_further_call),
          SLOW_TEST(a_buffer_spans_three_mappings), SLOW_TEST(the_queues_are_filled),
          SLOW_TEST(data_is_current_after_a_guard_region), SLOW_TEST(one_buffer_is_sent_1000_times),
          SLOW_TEST(distinct_buffers_are_evicted),
          SLOW_TEST(the_older_of_two_entries_at_one_address_is_evicted),
          SLOW_TEST(a_hundred_thousand_buffers_are_evicted))
