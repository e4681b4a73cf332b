/* The same commands give the same bits, at every vector width and with any number of threads. */
#include "daemon/platform/workers.h"
#include "tests/support/crowd.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Enough blocks for the threads to share, the last of them partly filled. */
enum { AVATARS = 555, TICKS = 150 };

/* What this crowd hashes to on any machine. Only a change to the demo or to the maths moves it. */
#define EXPECTED_HASH UINT64_C(0x200f11f7fcb8ca8c)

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

/* 0 if this machine lacks the width. */
static uint64_t hash_of_crowd(unsigned lanes, unsigned threads)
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
    anima_model *model = crowd_load(NULL);
    crowd c = crowd_gather(model, AVATARS, config);
    for (int tick = 0; tick < TICKS; tick++) {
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
    assert_int_equal(hash_of_crowd(1, 1), EXPECTED_HASH);
    assert_int_equal(hash_of_crowd(4, 1), EXPECTED_HASH);
    for (unsigned lanes = 8; lanes <= 16; lanes *= 2) {
        uint64_t hash = hash_of_crowd(lanes, 1);
        if (hash == 0)
            print_message("this machine cannot run %u lanes\n", lanes);
        else
            assert_int_equal(hash, EXPECTED_HASH);
    }
}

static void every_number_of_threads_gives_the_same_hash(void **state)
{
    (void)state;
    assert_int_equal(hash_of_crowd(0, 2), EXPECTED_HASH);
    assert_int_equal(hash_of_crowd(0, 5), EXPECTED_HASH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_width_gives_the_same_hash),
        cmocka_unit_test(every_number_of_threads_gives_the_same_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
