/* Times a crowd of tests/support/crowd.h, and prints one line of name=value pairs. The time that
 * trackers' updates take is left out of ns_per_avatar_tick, and given as tracking_ns. */
#include "tests/support/crowd.h"

#include "core/runtime/avatar_pool.h"
#include "daemon/platform/workers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

enum { WARM_UP_TICKS = 2 * CROWD_RATE };

static const char *const kind_names[] = {
    [CROWD_PLAIN] = "plain",     [CROWD_TRACKED] = "tracked", [CROWD_FADING] = "fading",
    [CROWD_LOOPING] = "looping", [CROWD_ALIVE] = "alive",
};

/* In nanoseconds. */
typedef struct {
    double wall, cpu;
    double tracking; /* no part of the other two */
} timing;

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

static timing run(crowd *c, unsigned ticks)
{
    double wall = nanoseconds(CLOCK_MONOTONIC), cpu = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    double tracking = 0, tracking_cpu = 0;
    for (unsigned i = 0; i < ticks; i++) {
        if (c->work.kind == CROWD_TRACKED) {
            tracking -= nanoseconds(CLOCK_MONOTONIC);
            tracking_cpu -= nanoseconds(CLOCK_THREAD_CPUTIME_ID);
            crowd_track(c);
            tracking_cpu += nanoseconds(CLOCK_THREAD_CPUTIME_ID);
            tracking += nanoseconds(CLOCK_MONOTONIC);
        }
        crowd_step(c);
    }
    return (timing){.wall = nanoseconds(CLOCK_MONOTONIC) - wall - tracking,
                    .cpu = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu - tracking_cpu,
                    .tracking = tracking_cpu};
}

static _Noreturn void usage(void)
{
    fputs(
        "usage: crowd [-k KIND] [-f LENDER] [-c CLIP] MODEL|demo AVATARS TICKS [THREADS [LANES]]\n"
        "KIND is plain (the default), tracked, fading, looping or alive.\n"
        "The last two loop CLIP (by default a walk) of the model file LENDER (by default MODEL).\n",
        stderr);
    exit(2);
}

static crowd_kind kind_named(const char *name)
{
    for (size_t kind = 0; kind < ANIMA_COUNT(kind_names); kind++)
        if (strcmp(name, kind_names[kind]) == 0)
            return (crowd_kind)kind;
    usage();
}

static crowd_work read_options(int argc, char **argv)
{
    crowd_work work = {.kind = CROWD_PLAIN};
    const char *lender = NULL;
    for (int option; (option = getopt(argc, argv, "k:f:c:")) != -1;) {
        if (option == 'k')
            work.kind = kind_named(optarg);
        else if (option == 'f')
            lender = optarg;
        else if (option == 'c')
            work.clip = optarg;
        else
            usage();
    }
    work.lender = lender ? crowd_load_lender(lender) : NULL;
    return work;
}

static unsigned argument(int argc, char **argv, int index, unsigned otherwise)
{
    return index < argc ? (unsigned)strtoul(argv[index], NULL, 10) : otherwise;
}

int main(int argc, char **argv)
{
    crowd_work work = read_options(argc, argv);
    argc -= optind;
    argv += optind;
    unsigned count = argument(argc, argv, 1, 0), ticks = argument(argc, argv, 2, 0);
    anima_world_config config = {.lanes = argument(argc, argv, 4, 0)};
    anima_error err;
    if (count == 0 || ticks == 0 ||
        anima_workers_start(argument(argc, argv, 3, 1), &config.workers, &err))
        usage();
    anima_model *model = crowd_load(strcmp(argv[0], "demo") == 0 ? NULL : argv[0]);
    double memory = resident_bytes();
    crowd c = crowd_gather_for(work, model, count, config);
    run(&c, WARM_UP_TICKS);
    timing spent = run(&c, ticks);
    memory = resident_bytes() - memory;
    size_t touched = bytes_touched(&c);

    printf("ns_per_avatar_tick=%.1f cpu_ns=%.1f bytes_per_avatar=%.0f bytes_touched=%zu lanes=%u ",
           spent.wall / ticks / count, spent.cpu / ticks / count, memory / count, touched,
           anima_world_settings(c.world)->lanes);
    printf("tracking_ns=%.1f ", spent.tracking / ticks / count);
    printf("bytes_per_ns=%.1f churn_ns=%.0f\n", bandwidth(touched * count), churn(&c));
    crowd_free(&c);
    anima_model_release(model);
    anima_model_release(work.lender);
    anima_workers_stop(&config.workers);
    return 0;
}
