#include "core/import/json.h"
#include "tests/support/scratch_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

static void assert_bytes_read_as(const void *bytes, size_t size, const char *expected)
{
    cJSON *document;
    anima_error err;
    if (anima_json_parse(bytes, size, &document, &err) != ANIMA_OK)
        fail_msg("%s", err.message);
    char *printed = cJSON_PrintUnformatted(document);
    assert_string_equal(printed, expected);
    cJSON_free(printed);
    cJSON_Delete(document);
}
#define assert_reads_as(literal, expected)                                                         \
    assert_bytes_read_as(literal, sizeof(literal) - 1, expected)

static void assert_fails(const char *text, const char *words)
{
    cJSON *document;
    anima_error err;
    assert_int_not_equal(anima_json_parse(text, strlen(text), &document, &err), ANIMA_OK);
    assert_null(document);
    assert_says(err.message, words);
}

static void marks_line_ends_and_padding_change_nothing(void **state)
{
    (void)state;
    assert_reads_as("\xEF\xBB\xBF[1,\r\n2e1]\r\n\0\0\x1A", "[1,20]");
}

static void comments_and_trailing_commas_are_dropped_but_not_inside_strings(void **state)
{
    (void)state;
    assert_reads_as("// \"top\r{\"a\": [1, /* ], */ ], /**/ \"b\": \"//,]\\\"/*\", // end\n}",
                    "{\"a\":[1],\"b\":\"//,]\\\"/*\"}");
}

static void utf16_reads_in_either_order_with_or_without_a_mark(void **state)
{
    (void)state;
    const unsigned units[] = {0xFEFF, '[', '"', 0x30DF, 0xD83D, 0xDE00, 0xD800, '"', ']', 0};
    unsigned char bytes[2 * sizeof units / sizeof *units];
    for (size_t big = 0; big < 2; big++) {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (unsigned char)(units[i / 2] >> (i % 2 == big ? 0 : 8));
        assert_bytes_read_as(bytes, sizeof bytes, "[\"ミ😀\uFFFD\"]");
        assert_bytes_read_as(bytes + 2, sizeof bytes - 2, "[\"ミ😀\uFFFD\"]");
    }
}

static void what_is_not_text_is_replaced(void **state)
{
    (void)state;
    assert_reads_as("[\"\x83~\", \"\\ud83d\\ude00\\udc00\\u0000\\ud800\"]",
                    "[\"\uFFFD~\",\"😀\uFFFD\uFFFD\uFFFD\"]");
}

static void an_error_gives_line_and_column_in_characters(void **state)
{
    (void)state;
    assert_fails("{\r\n/* one\r\ntwo */\r\n\"ミク\": NaN}",
                 "line 4, column 7: not valid JSON near 'NaN}'");
    assert_fails("[\"motions\\idle\"]", "column 10: not valid JSON: a backslash");
    assert_fails("[\"open", "column 2: not valid JSON: this string never ends");
    assert_fails("[1, 2", "ends too soon");
    assert_fails("[,]", "column 2");
    assert_fails("[1,,]", "not valid JSON");
    assert_fails("{} {}", "column 4");
    assert_fails("[] /* open", "column 4");
    assert_fails(" \n", "empty");
}

static void depth_and_count_have_limits(void **state)
{
    (void)state;
    size_t size = 2 * (size_t)ANIMA_MAX_JSON_VALUES + 8;
    char *text = calloc(size + 1, 1);
    assert_non_null(text);
    memset(text, '[', ANIMA_MAX_JSON_DEPTH);
    memset(text + ANIMA_MAX_JSON_DEPTH, ']', ANIMA_MAX_JSON_DEPTH);
    assert_bytes_read_as(text, strlen(text), text);
    text[ANIMA_MAX_JSON_DEPTH] = '[';
    assert_fails(text, "nested deeper");
    for (size_t i = 1; i < size; i++)
        text[i] = i % 2 ? '0' : ',';
    assert_fails(text, "more JSON values");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_line_ends_and_padding_change_nothing),
        cmocka_unit_test(comments_and_trailing_commas_are_dropped_but_not_inside_strings),
        cmocka_unit_test(utf16_reads_in_either_order_with_or_without_a_mark),
        cmocka_unit_test(what_is_not_text_is_replaced),
        cmocka_unit_test(an_error_gives_line_and_column_in_characters),
        cmocka_unit_test(depth_and_count_have_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
