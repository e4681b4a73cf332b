/* The same commands give the same bits, at every vector width and with any number of threads. */
#include "daemon/platform/workers.h"
#include "tests/support/crowd.h"
#include "tests/support/fixtures.h"
#include "tests/support/performer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Enough blocks for the threads to share, the last of them partly filled. */
enum { AVATARS = 555, TICKS = 150, COMMANDS_A_TICK = 20 };

typedef struct {
    crowd_kind kind;
    bool
        of_fixture; /* rather than of the demo, which has no pose, and no curve with its own fade */
    uint64_t hash;  /* on any machine: only a change to the model or to the maths moves it */
} known_crowd;

static const known_crowd crowds[] = {
    {CROWD_PLAIN, false, UINT64_C(0x200f11f7fcb8ca8c)},
    {CROWD_TRACKED, false, UINT64_C(0x58f1152384797712)},
    {CROWD_TRACKED, true, UINT64_C(0xf7fb272756970bd3)},
};

static void fold(uint64_t *hash, uint64_t word)
{
    *hash = anima_random_bits(&(anima_random){*hash ^ word});
}

static void fold_event(void *hash, const anima_event *event)
{
    uint64_t time;
    memcpy(&time, &event->time, sizeof time);
    fold(hash, event->kind);
    fold(hash, event->play);
    fold(hash, time);
}

static anima_model *model_of(const known_crowd *known)
{
    if (!known->of_fixture)
        return crowd_load(NULL);
    anima_model *model;
    anima_error err;
    assert_int_equal(fixture_load(FIXTURE_FLAT, FIXTURE_ORIGINAL, &model, &err), ANIMA_OK);
    return model;
}

static void perform(crowd *c)
{
    crowd_track(c);
    for (int i = 0; i < COMMANDS_A_TICK; i++) {
        anima_avatar *avatar = c->avatars[anima_random_below(&c->random, c->count)];
        performer_command(avatar, (anima_random){anima_random_bits(&c->random)});
    }
}

/* 0 if this machine lacks the width. */
static uint64_t hash_of_crowd(const known_crowd *known, unsigned lanes, unsigned threads)
{
    uint64_t hash = 0;
    anima_error err;
    anima_world *world;
    anima_world_config config = {
        .rate = CROWD_RATE, .lanes = lanes, .on_event = fold_event, .context = &hash};
    if (anima_world_new(&config, &world, &err) != ANIMA_OK)
        return 0;
    anima_world_free(world);

    assert_int_equal(anima_workers_start(threads, &config.workers, &err), ANIMA_OK);
    anima_model *model = model_of(known);
    crowd c = crowd_gather_for((crowd_work){.kind = known->kind}, model, AVATARS, config);
    for (int tick = 0; tick < TICKS; tick++) {
        if (known->kind == CROWD_TRACKED)
            perform(&c);
        crowd_step(&c);
        for (uint32_t i = (uint32_t)tick % 8; i < c.count; i += 8) {
            for (uint32_t slot = 0; slot <= anima_opacity_slot(model); slot++) {
                uint32_t bits;
                memcpy(&bits, &c.avatars[i]->values[slot], sizeof bits);
                fold(&hash, bits);
            }
        }
    }
    crowd_free(&c);
    anima_model_release(model);
    anima_workers_stop(&config.workers);
    return hash;
}

static void every_width_gives_the_same_hash(void **state)
{
    (void)state;
    for (const known_crowd *known = crowds; known < crowds + ANIMA_COUNT(crowds); known++) {
        assert_int_equal(hash_of_crowd(known, 1, 1), known->hash);
        assert_int_equal(hash_of_crowd(known, 4, 1), known->hash);
        for (unsigned lanes = 8; lanes <= 16; lanes *= 2) {
            uint64_t hash = hash_of_crowd(known, lanes, 1);
            if (hash == 0)
                print_message("this machine cannot run %u lanes\n", lanes);
            else
                assert_int_equal(hash, known->hash);
        }
    }
}

static void every_number_of_threads_gives_the_same_hash(void **state)
{
    (void)state;
    for (const known_crowd *known = crowds; known < crowds + ANIMA_COUNT(crowds); known++) {
        assert_int_equal(hash_of_crowd(known, 0, 2), known->hash);
        assert_int_equal(hash_of_crowd(known, 0, 5), known->hash);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_width_gives_the_same_hash),
        cmocka_unit_test(every_number_of_threads_gives_the_same_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
