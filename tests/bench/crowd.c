/* Times the crowd of tests/support/crowd.h, and prints one line of name=value pairs.
 * Usage: crowd MODEL|demo AVATARS TICKS [THREADS [LANES]] */
#include "tests/support/crowd.h"

#include "core/runtime/avatar_pool.h"
#include "daemon/platform/workers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <uv.h>

enum { WARM_UP_TICKS = 2 * CROWD_RATE };

static double nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double resident_bytes(void)
{
    size_t bytes = 0;
    uv_resident_set_memory(&bytes);
    return (double)bytes;
}

/* What every tick uses of a steady avatar's own memory, in whole cache lines. */
static size_t bytes_touched(const crowd *c)
{
    return (size_t)c->avatars[0]->block->pool->busy_line_count * ANIMA_CACHE_LINE / ANIMA_BLOCK +
           2 * sizeof(anima_transform) * c->model->rig.joint_count;
}

/* Bytes a nanosecond that one core reads and writes back, over as much memory as the crowd uses,
 * and in pages of the same size. */
static double bandwidth(size_t bytes)
{
    enum { PASSES = 20, WORDS_A_LINE = 8, HUGE_PAGE = 2 << 20 };
    size_t room = (bytes / HUGE_PAGE + 1) * HUGE_PAGE;
    void *memory = aligned_alloc(HUGE_PAGE, room);
    if (!memory)
        return 0;
#ifdef MADV_HUGEPAGE
    madvise(memory, room, MADV_HUGEPAGE);
#endif
    volatile uint64_t *words = memset(memory, 0, room);
    double began = 0;
    for (int pass = -1; pass < PASSES; pass++) {
        began = pass == 0 ? nanoseconds(CLOCK_THREAD_CPUTIME_ID) : began;
        for (size_t i = 0; i < bytes / sizeof *words; i += WORDS_A_LINE)
            words[i]++;
    }
    double spent = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began;
    free(memory);
    return (double)bytes * PASSES / spent;
}

/* Nanoseconds to find an avatar by name, remove it and spawn it again. */
static double churn(crowd *c)
{
    enum { ROUNDS = 20000 };
    anima_error err;
    double began = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < ROUNDS; i++) {
        char name[16];
        snprintf(name, sizeof name, "a%u", anima_random_below(&c->random, c->count));
        anima_world_remove(c->world, anima_world_find(c->world, name));
        anima_avatar *avatar;
        if (anima_world_spawn(c->world, &(anima_spawn){name, c->model->name, .physics = true},
                              &avatar, &err))
            return -1;
    }
    return (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began) / ROUNDS;
}

static unsigned argument(int argc, char **argv, int index, unsigned otherwise)
{
    return index < argc ? (unsigned)strtoul(argv[index], NULL, 10) : otherwise;
}

int main(int argc, char **argv)
{
    unsigned count = argument(argc, argv, 2, 0), ticks = argument(argc, argv, 3, 0);
    anima_world_config config = {.lanes = argument(argc, argv, 5, 0)};
    anima_error err;
    if (count == 0 || ticks == 0 ||
        anima_workers_start(argument(argc, argv, 4, 1), &config.workers, &err)) {
        fputs("usage: crowd MODEL|demo AVATARS TICKS [THREADS [LANES]]\n", stderr);
        return 2;
    }
    anima_model *model = crowd_load(strcmp(argv[1], "demo") == 0 ? NULL : argv[1]);
    double memory = resident_bytes();
    crowd c = crowd_gather(model, count, config);
    for (int i = 0; i < WARM_UP_TICKS; i++)
        crowd_step(&c);

    double wall = nanoseconds(CLOCK_MONOTONIC), cpu = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    for (unsigned i = 0; i < ticks; i++)
        crowd_step(&c);
    wall = nanoseconds(CLOCK_MONOTONIC) - wall;
    cpu = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu;
    memory = resident_bytes() - memory;
    size_t touched = bytes_touched(&c);

    printf("ns_per_avatar_tick=%.1f cpu_ns=%.1f bytes_per_avatar=%.0f bytes_touched=%zu lanes=%u ",
           wall / ticks / count, cpu / ticks / count, memory / count, touched,
           anima_world_settings(c.world)->lanes);
    printf("bytes_per_ns=%.1f churn_ns=%.0f\n", bandwidth(touched * count), churn(&c));
    crowd_free(&c);
    anima_model_release(model);
    anima_workers_stop(&config.workers);
    return 0;
}
