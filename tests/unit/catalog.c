#include "core/import/import.h"
#include "tests/support/scratch_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>

/* "name=path " for each model and then each warning, or else the error. */
static const char *describe(const char *const *paths, size_t count)
{
    static char text[2048];
    anima_catalog catalog;
    anima_error err;
    size_t at = 0;
    text[0] = '\0';
    if (anima_catalog_search(paths, count, "demo", &catalog, &err) != ANIMA_OK)
        snprintf(text, sizeof text, "error: %s", err.message);
    for (uint32_t i = 0; i < catalog.models.count; i++)
        at += (size_t)snprintf(text + at, sizeof text - at, "%s=%s ", catalog.models.items[i].name,
                               catalog.models.items[i].path);
    for (uint32_t i = 0; i < catalog.warnings.count; i++)
        at += (size_t)snprintf(text + at, sizeof text - at, "%s", catalog.warnings.items[i]);
    anima_catalog_free(&catalog);
    return text;
}
#define search(...)                                                                                \
    describe((const char *[]){__VA_ARGS__}, ANIMA_COUNT(((const char *[]){__VA_ARGS__})))

static void touch(const char *path)
{
    scratch_json(path, "");
}

static void models_are_found_in_depth_and_litter_is_not(void **state)
{
    (void)state;
    touch("m/x/y/b.MODEL3.json");
    touch("m/a.v2.model3.json");
    touch("m/a.motion3.json");
    touch("m/._a.model3.json");
    touch("m/.trash/c.model3.json");
    touch("m/__MACOSX/d.model3.json");
    assert_string_equal(search("m/"), "a.v2=m/a.v2.model3.json b=m/x/y/b.MODEL3.json ");
}

static void a_file_reached_twice_is_one_model_under_its_own_path(void **state)
{
    (void)state;
    touch("m/z/a.model3.json");
    scratch_link("m/alias", "z");
    scratch_link("m/b.model3.json", "z/a.model3.json");
    scratch_link("m/z/loop", "..");
    assert_string_equal(search("m", "m/z", "./m/z/a.model3.json"), "a=m/z/a.model3.json ");
}

static void stems_that_collide_give_way_to_paths_in_any_order(void **state)
{
    (void)state;
    touch("m/x/a.model3.json");
    touch("m/y/a.model3.json");
    touch("n/y/a.model3.json");
    const char *expected = "m/y/a=m/y/a.model3.json n/y/a=n/y/a.model3.json x/a=m/x/a.model3.json ";
    assert_string_equal(search("m", "n"), expected);
    assert_string_equal(search("n", "m"), expected);
}

static void one_stem_in_two_formats_is_told_apart_by_the_ending(void **state)
{
    (void)state;
    touch("m/a.VRM");
    touch("m/a.vrma");
    touch("m/b.glb");
    assert_string_equal(search("m"), "a.VRM=m/a.VRM a.vrma=m/a.vrma b=m/b.glb ");
}

static void names_that_are_equal_all_the_way_get_numbers(void **state)
{
    (void)state;
    touch("x/m/a.model3.json");
    touch("y/m/a.model3.json");
    assert_string_equal(search("x/m", "y/m"), "m/a=x/m/a.model3.json m/a#2=y/m/a.model3.json ");
}

static void no_model_takes_the_reserved_name_or_an_invalid_one(void **state)
{
    (void)state;
    touch("m/demo.model3.json");
    touch("m/\xFF.model3.json");
    assert_string_equal(search("m"),
                        "demo.model3.json=m/demo.model3.json \uFFFD=m/\xFF.model3.json ");
}

static void what_is_not_searched_gets_a_warning(void **state)
{
    (void)state;
    touch("elsewhere/a.model3.json");
    scratch_link("m/link", "../elsewhere");
    assert_says(search("m"), "m/link: not searched: the link leads outside");
    assert_string_equal(search("m", "elsewhere"), "a=m/link/a.model3.json ");
    touch("n/1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16/a.model3.json");
    touch("n/1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16/17/b.model3.json");
    assert_says(search("n"), "16/a.model3.json n/1/");
    assert_says(search("n"), "17: not searched: it lies deeper");
}

static void a_path_that_is_no_folder_or_model_is_an_error(void **state)
{
    (void)state;
    touch("a.txt");
    assert_string_equal(search("absent"), "error: absent: no such file or folder");
    assert_says(search("a.txt"), "error: a.txt: not a model");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(models_are_found_in_depth_and_litter_is_not),
        scratch_test(a_file_reached_twice_is_one_model_under_its_own_path),
        scratch_test(stems_that_collide_give_way_to_paths_in_any_order),
        scratch_test(one_stem_in_two_formats_is_told_apart_by_the_ending),
        scratch_test(names_that_are_equal_all_the_way_get_numbers),
        scratch_test(no_model_takes_the_reserved_name_or_an_invalid_one),
        scratch_test(what_is_not_searched_gets_a_warning),
        scratch_test(a_path_that_is_no_folder_or_model_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
