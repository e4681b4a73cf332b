/* The readers of messages and packets have short cuts, which must give what the long way gives. */
#include "core/base/random.h"
#include "daemon/adapters/inputs/decoders.h"
#include "protocol/json_in.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static anima_error err;

static anima_status read_json(const char *text, double *number)
{
    anima_arena arena = {0};
    const cJSON *value;
    anima_status status = anima_read_json(text, strlen(text), 4, &arena, &value, &err);
    *number = status == ANIMA_OK ? value->valuedouble : 0;
    anima_arena_free(&arena);
    return status;
}

static void assert_as_strtod(const char *text)
{
    double number, expected = strtod(text, NULL);
    assert_int_equal(read_json(text, &number), ANIMA_OK);
    if (number != expected || signbit(number) != signbit(expected))
        fail_msg("%s is read as %a, not %a", text, number, expected);
}

static void long_numbers_are_rounded_as_strtod_rounds_them(void **state)
{
    (void)state;
    static const char *const edges[] = {"-0",
                                        "-0.00000000000000000000000",
                                        "9007199254740993",
                                        "9007199254740993.001",
                                        "4503599627370497.5",
                                        "9999999999999999999",
                                        "18446744073709551616",
                                        "0.00018446744073709551617"};
    for (size_t i = 0; i < ANIMA_COUNT(edges); i++)
        assert_as_strtod(edges[i]);
    anima_random random = {3};
    for (int i = 0; i < 100000; i++) {
        char digits[32], text[64];
        int count = snprintf(digits, sizeof digits, "%" PRIu64,
                             (anima_random_bits(&random) >> i % 13) | 1U << 30);
        int whole = i % 7 < 3 ? 0 : i % count;
        snprintf(text, sizeof text, "%.*s.%.*s%s", whole ? whole : 1, whole ? digits : "0",
                 whole ? 0 : i % 9, "00000000", digits + whole);
        assert_as_strtod(text);
    }
}

static void a_repeated_key_is_found_in_an_object_of_any_size_and_in_any_spelling(void **state)
{
    (void)state;
    static const char padding[] = "abcdefghijklmnopqrstuvwxyz";
    anima_out keys = {0};
    anima_out_format(&keys, "{");
    for (int count = 1; count <= 100; count++) {
        anima_out_format(&keys, "\"k%d%.*s\":1,", count, count % 25, padding);
        size_t size = keys.size;
        for (int again = 1; again <= count + 1; again++) {
            anima_out_format(&keys, "\"%s%d%.*s\" : 2}", again % 2 ? "k" : "\\u006b", again,
                             again % 25, padding);
            assert_int_equal(read_json(keys.bytes, &(double){0}),
                             again <= count ? ANIMA_BAD_JSON : ANIMA_OK);
            assert_true(again > count || strstr(err.message, "duplicate key"));
            anima_out_rewind(&keys, size, false);
        }
    }
    anima_out_free(&keys);
}

static void every_weight_and_bone_is_found_in_any_case(void **state)
{
    (void)state;
    for (anima_signal weight = 0; weight < (int)ANIMA_WEIGHT_COUNT; weight++) {
        char name[64] = {0};
        for (size_t i = 0; anima_signal_vrm0_name(weight)[i]; i++)
            name[i] = (char)toupper(anima_signal_vrm0_name(weight)[i]);
        assert_int_equal(anima_weight_find(anima_signal_name(weight)), weight);
        assert_int_equal(anima_weight_find(name), weight);
        name[strlen(name)] = 'x';
        assert_int_equal(anima_weight_find(name), ANIMA_NO_SIGNAL);
    }
    assert_int_equal(anima_weight_find("eyeBlink_r"), ANIMA_SIGNAL_eyeBlinkRight);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        char name[ANIMA_UNITY_BONE_BYTES];
        anima_unity_bone_name(bone, name);
        assert_int_equal(anima_unity_bone_find(name), bone);
        name[0] = (char)tolower(name[0]);
        assert_int_equal(anima_unity_bone_find(name), bone);
    }
}

static void append_osc_text(anima_out *out, const char *text, const char *more)
{
    anima_out_format(out, "%s%s", text, more);
    anima_out_raw(out, "\0\0\0", 4 - out->size % 4);
}

/* A further argument, such as T, which has no bytes, sends a message through liblo. */
static bool decode_vmc(const char *const head[2], const char *further, const anima_out *values,
                       anima_sample *sample)
{
    anima_out message = {0};
    append_osc_text(&message, head[0], "");
    append_osc_text(&message, head[1], further);
    anima_out_raw(&message, values->bytes, values->size);
    anima_sample_clear(sample);
    bool good = anima_decode_vmc((const uint8_t *)message.bytes, message.size, sample);
    anima_out_free(&message);
    return good;
}

static void vmc_is_read_in_place_as_liblo_reads_it(void **state)
{
    (void)state;
    static const char *const heads[][2] = {{"/VMC/Ext/Blend/Val", ",sf"},
                                           {"/VMC/Ext/Bone/Pos", ",sfffffff"}};
    static const char *const names[] = {"", "A", "Joy", "Head", "Spine", "jawOpen", "own"};
    static anima_sample quick, slow;
    anima_random random = {5};
    int accepted = 0, rounds = 20000;
    for (int i = 0; i < rounds; i++) {
        const char *const *head = heads[i % 2];
        anima_out values = {0};
        append_osc_text(&values, names[i % 7], "");
        size_t floats = strlen(head[1]) - 2 + (i % 11 == 0) - (i % 13 == 0);
        for (size_t f = 0; f < floats; f++)
            anima_out_raw(&values, (char[]){0x3E, (char)anima_random_bits(&random), 1, 2}, 4);
        uint64_t damage = anima_random_bits(&random);
        if (i % 3 == 0)
            values.bytes[damage % values.size] = "\0x\x7F"[(damage >> 32) % 3];

        bool good = decode_vmc(head, "", &values, &quick);
        assert_int_equal(good, decode_vmc(head, "T", &values, &slow));
        assert_memory_equal(&quick, &slow, offsetof(anima_sample, mocap.customs[1]));
        accepted += good;
        anima_out_free(&values);
    }
    assert_in_range(accepted, rounds / 2, rounds * 9 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_numbers_are_rounded_as_strtod_rounds_them),
        cmocka_unit_test(a_repeated_key_is_found_in_an_object_of_any_size_and_in_any_spelling),
        cmocka_unit_test(every_weight_and_bone_is_found_in_any_case),
        cmocka_unit_test(vmc_is_read_in_place_as_liblo_reads_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
