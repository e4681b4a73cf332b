#include "core/base/utf8.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

static void every_character_is_valid_whole_and_invalid_cut(void **state)
{
    (void)state;
    for (uint32_t code = 0; code <= 0x10FFFF; code += code < 0x11000 ? 1 : 97) {
        char text[4];
        size_t length = anima_utf8_encode(code, text);
        assert_true(anima_utf8_valid(text, length));
        assert_int_equal(anima_utf8_span(text, length - 1), 0);
    }
}

static void overlong_forms_surrogates_and_strays_are_invalid(void **state)
{
    (void)state;
    const char *invalid[] = {
        "\xC0\x80", "\xE0\x9F\xBF", "\xF0\x8F\xBF\xBF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\x80",
        "\xFF",     "\xC3("};
    for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++)
        assert_int_equal(anima_utf8_span(invalid[i], strlen(invalid[i])), 0);
}

static void mending_replaces_each_invalid_byte_and_keeps_the_rest(void **state)
{
    (void)state;
    anima_arena arena = {0};
    assert_string_equal(anima_utf8_copy(&arena, "\xFFミク\xE3\x83!\x80"),
                        "\uFFFDミク\uFFFD\uFFFD!\uFFFD");
    anima_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_character_is_valid_whole_and_invalid_cut),
        cmocka_unit_test(overlong_forms_surrogates_and_strays_are_invalid),
        cmocka_unit_test(mending_replaces_each_invalid_byte_and_keeps_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
