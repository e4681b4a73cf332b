#include "core/base/pattern.h"
#include "core/base/pattern_index.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fnmatch.h>

/* The index-th string over an alphabet, shortest first. */
static void spell(unsigned index, const char *letters, unsigned letter_count, char *text)
{
    for (; index > 0; index = (index - 1) / letter_count)
        *text++ = letters[(index - 1) % letter_count];
    *text = '\0';
}

static void every_short_pattern_matches_as_in_a_shell(void **state)
{
    (void)state;
    char pattern[8], name[8];
    for (unsigned p = 0; p < 1093; p++) {
        spell(p, "ab*", 3, pattern);
        for (unsigned n = 0; n < 127; n++) {
            spell(n, "ab", 2, name);
            if (anima_pattern_matches(pattern, name) != (fnmatch(pattern, name, 0) == 0))
                fail_msg("\"%s\" on \"%s\"", pattern, name);
        }
    }
}

/* The sets have from 1 to 24 of the short patterns, some of them twice. */
static void an_index_finds_a_match_whenever_a_shell_would(void **state)
{
    (void)state;
    enum { MOST = 24 };
    char texts[MOST][8], name[8];
    const char *patterns[MOST];
    anima_pattern_anchor index[MOST];
    for (unsigned set = 0; set < 1093; set++) {
        uint32_t count = 1 + set % MOST;
        for (unsigned i = 0; i < count; i++) {
            spell((set + i * i * (set % 97)) % 1093, "ab*", 3, texts[i]);
            patterns[i] = texts[i];
        }
        anima_pattern_index_fill(index, patterns, count);
        for (unsigned n = 0; n < 127; n++) {
            spell(n, "ab", 2, name);
            uint32_t found = anima_pattern_index_find(index, patterns, count, name);
            if (found < count)
                assert_int_equal(fnmatch(patterns[found], name, 0), 0);
            for (uint32_t i = 0; found == count && i < count; i++)
                assert_int_equal(fnmatch(patterns[i], name, 0), FNM_NOMATCH);
        }
    }
}

static void only_the_star_is_special(void **state)
{
    (void)state;
    assert_false(anima_pattern_matches("a?c", "abc"));
    assert_false(anima_pattern_matches("[ab]", "a"));
    assert_true(anima_pattern_matches("[a?]\\*", "[a?]\\ミク"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_short_pattern_matches_as_in_a_shell),
        cmocka_unit_test(an_index_finds_a_match_whenever_a_shell_would),
        cmocka_unit_test(only_the_star_is_special),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
