/* Which keys are remembered, when some come from elsewhere in no order of age. */
#include "daemon/service/rpc/keys.h"
#include "core/base/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>

enum { ROOM = 50, TICKS = 4000, AVATARS = 7 };

typedef struct {
    char text[16];
} label;

static label label_of(uint32_t number)
{
    label made;
    snprintf(made.text, sizeof made.text, "%u", number);
    return made;
}

static const anima_service_limits limits = {.keys = ROOM, .key_bytes = UINT32_MAX};

/* Each tick has at most one key, which is named after it. */
static void add(anima_keys *keys, uint32_t tick, bool own)
{
    label name = label_of(tick), avatar = label_of(tick % AVATARS);
    if (!own) {
        anima_known_key past = {name.text, "reply", .tick = tick};
        assert_true(anima_keys_inherit(keys, &past, avatar.text));
        return;
    }
    anima_known_key *key = anima_key_open(keys, name.text, 0, avatar.text);
    assert_non_null(key);
    key->tick = tick;
    anima_key_remember(keys, key, "reply");
}

/* Drops from `expected` all but the newest. */
static void assert_newest_are_kept(const anima_keys *keys, bool *expected)
{
    uint32_t count = 0;
    for (uint32_t tick = TICKS; tick-- > 0;) {
        expected[tick] &= count < ROOM;
        count += expected[tick];
        if (expected[tick])
            assert_non_null(anima_keys_find(keys, label_of(tick).text));
    }
    assert_int_equal(anima_keys_count(keys), count);
}

static void the_newest_stay_in_whatever_order_they_come(void **state)
{
    (void)state;
    anima_keys *keys = anima_keys_new(&limits, &(anima_tokens){0}, NULL, NULL);
    assert_non_null(keys);
    anima_random random = {9};
    bool expected[TICKS] = {0};
    for (uint32_t now = 4 * ROOM; now < TICKS; now++) {
        uint32_t choice = anima_random_below(&random, 40);
        if (choice < AVATARS / 2) {
            anima_keys_forget_avatar(keys, label_of(choice).text);
            for (uint32_t tick = choice; tick < TICKS; tick += AVATARS)
                expected[tick] = false;
        } else {
            bool own = choice % 4 == 0;
            uint32_t tick = own ? now : now - anima_random_below(&random, 4 * ROOM);
            add(keys, tick, own);
            expected[tick] = true;
        }
        assert_newest_are_kept(keys, expected);
    }
    anima_keys_free(keys);
}

static void of_two_with_one_name_the_newer_stays(void **state)
{
    (void)state;
    anima_keys *keys = anima_keys_new(&limits, &(anima_tokens){0}, NULL, NULL);
    assert_non_null(keys);
    const anima_known_key past[] = {
        {"k", "middle", .tick = 2}, {"k", "newest", .tick = 3}, {"k", "oldest", .tick = 1}};
    for (size_t i = 0; i < ANIMA_COUNT(past); i++)
        assert_true(anima_keys_inherit(keys, &past[i], "a"));
    assert_string_equal(anima_keys_of(keys, "a")->reply, "newest");
    assert_int_equal(anima_keys_bytes(keys), strlen("k") + strlen("newest"));
    anima_keys_free(keys);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_newest_stay_in_whatever_order_they_come),
        cmocka_unit_test(of_two_with_one_name_the_newer_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
