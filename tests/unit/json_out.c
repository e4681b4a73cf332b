#include "protocol/json_out.h"
#include "core/base/random.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static anima_out out;

static const char *printed_float(float value)
{
    anima_out_clear(&out);
    anima_out_float(&out, NULL, value);
    return out.bytes;
}

static const char *printed_double(double value)
{
    anima_out_clear(&out);
    anima_out_double(&out, NULL, value);
    return out.bytes;
}

static void numbers_are_short(void **state)
{
    (void)state;
    assert_string_equal(printed_float(0.3F), "0.3");
    assert_string_equal(printed_float(-12.75F), "-12.75");
    assert_string_equal(printed_float(-0.0F), "0");
    assert_string_equal(printed_float(3000), "3000");
    assert_string_equal(printed_float(0.00125F), "0.00125");
    assert_string_equal(printed_float(1.5e-20F), "15e-21");
    assert_string_equal(printed_float(1e30F), "1e30");
    assert_string_equal(printed_float(NAN), "null");
    assert_string_equal(printed_double(-15.1933), "-15.1933");
    assert_string_equal(printed_double(0x1p53 - 1), "9007199254740991");
    assert_string_equal(printed_double(INFINITY), "null");
}

static void assert_reads_back(float value)
{
    if (isfinite(value) && strtof(printed_float(value), NULL) != value)
        fail_msg("%a came out as %s", value, out.bytes);
}

static void numbers_read_back_the_same(void **state)
{
    (void)state;
    for (int exponent = FLT_MIN_EXP - FLT_MANT_DIG; exponent <= FLT_MAX_EXP; exponent++) {
        float power = ldexpf(1, exponent);
        assert_reads_back(power);
        assert_reads_back(nextafterf(power, 0));
        assert_reads_back(nextafterf(power, INFINITY));
    }
    anima_random random = {1};
    for (int i = 0; i < 500000; i++) {
        uint64_t bits = anima_random_bits(&random);
        float any;
        memcpy(&any, &bits, sizeof any);
        assert_reads_back(any);
        double usual = 60 * anima_random_unit(&random) - 30;
        assert_reads_back((float)usual);
        if (i % 16 == 0)
            assert_true(strtod(printed_double(usual), NULL) == usual);
    }
}

static void text_is_escaped_and_always_valid_utf8(void **state)
{
    (void)state;
    anima_out_clear(&out);
    anima_out_text(&out, "k\xFF", "\"\\\n\x01 \xC3\xA9 \xC3 \xED\xA0\x80");
    assert_string_equal(out.bytes, "\"k\uFFFD\":\"\\\"\\\\\\n\\u0001 \u00E9 \uFFFD "
                                   "\uFFFD\uFFFD\uFFFD\"");
}

static void commas_go_between_members(void **state)
{
    (void)state;
    anima_out_clear(&out);
    anima_out_object(&out, NULL);
    anima_out_floats(&out, "a", (const float[]){1, 0.5F}, 2);
    anima_out_object(&out, "b");
    anima_out_end_object(&out);
    anima_out_integer(&out, "c", INT64_MIN);
    anima_out_text(&out, "d", NULL);
    anima_out_bool(&out, "e", true);
    anima_out_end_object(&out);
    assert_string_equal(
        out.bytes, "{\"a\":[1,0.5],\"b\":{},\"c\":-9223372036854775808,\"d\":null,\"e\":true}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_short),
        cmocka_unit_test(numbers_read_back_the_same),
        cmocka_unit_test(text_is_escaped_and_always_valid_utf8),
        cmocka_unit_test(commas_go_between_members),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    anima_out_free(&out);
    return failures;
}
