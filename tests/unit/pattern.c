#include "core/base/pattern.h"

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
        cmocka_unit_test(only_the_star_is_special),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
