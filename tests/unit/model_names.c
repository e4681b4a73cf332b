/* Names in either Unicode form, and names that stay with their files. */
#include "core/base/random.h"
#include "core/model/unicode.h"
#include "daemon/models/name_conflicts.h"
#include "daemon/models/registry_file.h"
#include "tests/support/scratch_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMPOSED "\u30C0\u30D1"
#define DECOMPOSED "\u30BF\u3099\u30CF\u309A"
#define MIXED "\u30C0\u30CF\u309A"

static void a_table_finds_any_spelling_and_prefers_the_exact_one(void **state)
{
    (void)state;
    anima_names names = ANIMA_UNICODE_NAMES;
    static char others[100][8];
    assert_true(anima_names_put(&names, DECOMPOSED, "first"));
    assert_string_equal(anima_names_find(&names, COMPOSED), "first");
    assert_string_equal(anima_names_find(&names, MIXED), "first");
    assert_null(anima_names_find_exact(&names, COMPOSED));
    assert_null(anima_names_find(&names, "\u30BF\u30CF"));

    assert_true(anima_names_put(&names, COMPOSED, "second"));
    for (size_t i = 0; i < ANIMA_COUNT(others); i++) {
        snprintf(others[i], sizeof others[i], "%zu\xFF", i);
        assert_true(anima_names_put(&names, others[i], others[i]));
    }
    assert_string_equal(anima_names_find(&names, DECOMPOSED), "first");
    assert_string_equal(anima_names_find(&names, COMPOSED), "second");
    assert_ptr_equal(anima_names_find(&names, "7\xFF"), others[7]);
    anima_names_remove(&names, DECOMPOSED);
    assert_string_equal(anima_names_find(&names, DECOMPOSED), "second");
    anima_names_free(&names);
}

static void the_longest_name_matches_in_both_forms(void **state)
{
    (void)state;
    enum { COUNT = 512 }; /* U+0390 takes two bytes, and decomposes into three characters */
    static char composed[2 * COUNT + 1], decomposed[6 * COUNT + 1];
    for (size_t i = 0; i < COUNT; i++) {
        memcpy(composed + 2 * i, "\u0390", sizeof "\u0390");
        memcpy(decomposed + 6 * i, "\u03B9\u0308\u0301", sizeof "\u03B9\u0308\u0301");
    }
    assert_true(anima_same_name(composed, decomposed));
}

/* Which of two files called cat gets that name: 0, 1, or -1 for neither. */
static int senior(const char *first, const char *second, double seconds_apart, bool is_in_use)
{
    anima_found_model files[] = {{.path = first, .below = first, .stem = "cat"},
                                 {.path = second, .below = second, .stem = "cat"}};
    anima_catalog catalog = {.models = {files, ANIMA_COUNT(files)}};
    anima_names in_use = {0};
    assert_true(!is_in_use || anima_names_put(&in_use, "cat", "cat"));
    assert_true(anima_resolve_name_conflicts(&catalog, (double[]){1000, 1000 + seconds_apart},
                                             &(anima_names){0}, &in_use));
    anima_names_free(&in_use);
    assert_int_equal(catalog.warnings.count, is_in_use);
    catalog.models = (anima_found_models){0};
    anima_catalog_free(&catalog);
    assert_false(files[0].name && files[1].name);
    return files[0].name ? 0 : files[1].name ? 1 : -1;
}

static void a_stem_goes_to_the_file_that_had_it_first(void **state)
{
    (void)state;
    assert_int_equal(senior("pets/cat.glb", "cat/cat.glb", 61, false), 0);
    assert_int_equal(senior("cat/cat.glb", "pets/cat.glb", -61, false), 1);
    assert_int_equal(senior("pets/cat.glb", "Cat/runtime/cat.glb", 59, false), 1);
    assert_int_equal(senior("a/cat.glb", "b/cat.glb", -1, false), -1);
    assert_int_equal(senior("a/cat.glb", "b/cat.glb", -1, true), 1);
    assert_int_equal(senior("a/cat/cat.glb", "b/cat/cat.glb", 1, false), -1);
    assert_int_equal(senior("a/cat/cat.glb", "b/cat/cat.glb", 1, true), 0);
}

enum { STEPS = 40, PATH_BYTES = 64 };

typedef struct {
    char path[PATH_BYTES]; /* empty once it is deleted */
    char name[PATH_BYTES]; /* empty until a search has seen it */
} test_file;

/* No path is used twice, since a new file at an old path counts as a new version of the old. */
static void change_folders(test_file *files, unsigned step, anima_random *random)
{
    static const char *const folders[] = {"", "cat/", "a/dog/", "\xFF%"};
    static const char *const names[] = {"cat.glb", "cat.vrm", "dog.glb", "demo.glb"};
    const char *folder = folders[anima_random_bits(random) % ANIMA_COUNT(folders)];
    test_file *made = &files[step], *old = &files[anima_random_bits(random) % (step + 1)];
    bool exists = *old->path;
    snprintf(made->path, PATH_BYTES, "m/%s%u/%s", folder, step,
             names[anima_random_bits(random) % ANIMA_COUNT(names)]);
    static const char content[STEPS] = {0};
    scratch_write(made->path, content, step);
    uint64_t choice = anima_random_bits(random) % 3;
    if (exists && choice == 0) {
        assert_int_equal(remove(old->path), 0);
        *old->path = '\0';
    } else if (exists && choice == 1) {
        assert_int_equal(rename(old->path, made->path), 0);
        memcpy(old->path, made->path, PATH_BYTES);
        *made->path = '\0';
    }
}

static void check_names(test_file *files, const anima_catalog *catalog)
{
    for (test_file *file = files; file < files + STEPS; file++) {
        for (uint32_t i = 0; !*file->name && i < catalog->models.count; i++)
            if (strcmp(catalog->models.items[i].path, file->path) == 0)
                snprintf(file->name, PATH_BYTES, "%s", catalog->models.items[i].name);
        const anima_found_model *found = anima_catalog_lookup(catalog, file->name);
        assert_string_equal(found ? found->path : "", file->path);
        assert_string_not_equal(file->name, "demo");
    }
}

static void no_name_leaves_its_file_through_additions_moves_removals_and_restarts(void **state)
{
    (void)state;
    anima_random random = {12};
    test_file files[STEPS] = {0};
    for (unsigned step = 0; step < STEPS; step++) {
        change_folders(files, step, &random);
        anima_registry registry = {.built_in = "demo"};
        anima_catalog catalog;
        anima_error err;
        bool existed;
        assert_int_equal(anima_registry_open(&registry, ".", "names.json", true, &existed, &err),
                         ANIMA_OK);
        assert_int_equal(existed, step > 0);
        assert_int_equal(anima_registry_search(&registry, (const char *[]){"m"}, 1, &catalog, &err),
                         ANIMA_OK);
        check_names(files, &catalog);
        anima_catalog_free(&catalog);
        anima_registry_free(&registry);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_finds_any_spelling_and_prefers_the_exact_one),
        cmocka_unit_test(the_longest_name_matches_in_both_forms),
        cmocka_unit_test(a_stem_goes_to_the_file_that_had_it_first),
        scratch_test(no_name_leaves_its_file_through_additions_moves_removals_and_restarts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
