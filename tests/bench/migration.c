/* Times the moving of a crowd from one service to another, and prints one line of name=value pairs.
 * Usage: migration MODEL|demo AVATARS TICKS_LATE */
#include "daemon/cluster/migration/format.h"
#include "tests/support/crowd.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static anima_error err;

static void must(bool worked)
{
    if (worked)
        return;
    fprintf(stderr, "migration: %s\n", err.message);
    exit(1); /* NOLINT(concurrency-mt-unsafe): there is one thread */
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static anima_service *open_service(anima_model *model)
{
    anima_service_config config = {.world = {.rate = CROWD_RATE, .limits = ANIMA_DEFAULT_LIMITS}};
    anima_service *service;
    must(anima_service_new(&config, &service, &err) == ANIMA_OK &&
         anima_service_put_model(service, model, &err) == ANIMA_OK);
    return service;
}

typedef struct {
    char name[16];
    anima_out bundle;
} mover;

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    anima_model *model = crowd_load(strcmp(arguments[1], "demo") == 0 ? NULL : arguments[1]);
    unsigned avatars = (unsigned)strtoul(arguments[2], NULL, 10);
    anima_service *from = open_service(model), *to = open_service(model);
    mover *movers = calloc(avatars, sizeof *movers);
    must(movers != NULL);
    for (unsigned i = 0; i < avatars; i++) {
        snprintf(movers[i].name, sizeof movers[i].name, "a%u", i);
        anima_spawn spawn = {movers[i].name, model->name,     .idle = true, .blink = true,
                             .breath = true, .physics = true, .pose = true};
        anima_avatar *avatar;
        must(anima_world_spawn(anima_service_world(from), &spawn, &avatar, &err) == ANIMA_OK);
    }
    for (int tick = 0; tick < CROWD_RATE; tick++)
        anima_service_step(from);
    anima_world_skip_to(anima_service_world(to), CROWD_RATE + strtol(arguments[3], NULL, 10));

    double began = microseconds();
    for (mover *m = movers; m < movers + avatars; m++) {
        must(anima_migration_write(from, m->name, NULL, &m->bundle, &err) == ANIMA_OK);
        anima_service_evict(from, m->name);
    }
    double packed = microseconds();
    for (mover *m = movers; m < movers + avatars; m++)
        must(anima_migration_read(to, m->name, m->bundle.bytes, m->bundle.size, (anima_records){0},
                                  &(bool){false}, &err) == ANIMA_OK);
    printf("pack_us=%.1f unpack_us=%.1f bytes=%zu\n", (packed - began) / avatars,
           (microseconds() - packed) / avatars, movers->bundle.size);

    for (unsigned i = 0; i < avatars; i++)
        anima_out_free(&movers[i].bundle);
    free(movers);
    anima_service_free(from);
    anima_service_free(to);
    anima_model_release(model);
    return 0;
}
