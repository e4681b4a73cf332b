#include "core/import/files.h"
#include "core/import/assets.h"
#include "core/import/json.h"
#include "tests/support/scratch_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const anima_files disk = {.roots = (const char *[]){"models"}, .root_count = 1};
static bool inexact;

/* The path, or else the error's message. */
static const char *resolve(const anima_files *files, const char *reference)
{
    static anima_error answer;
    anima_arena arena = {0};
    const char *path;
    if (anima_files_resolve(files, "models/m/main", reference, &arena, &path, &inexact, &answer) ==
        ANIMA_OK)
        snprintf(answer.message, sizeof answer.message, "%s", path);
    anima_arena_free(&arena);
    return answer.message;
}

static void assert_cannot_load(const char *path, const char *words)
{
    cJSON *document;
    anima_error err;
    assert_int_not_equal(anima_json_load(&disk, path, 8, &document, &err), ANIMA_OK);
    assert_says(err.message, words);
}

static void backslashes_dots_and_case_mean_the_same_on_disk_and_in_memory(void **state)
{
    (void)state;
    const anima_memory_file table[] = {{.path = "models/m/Sub/A.json"}, {.path = "models/n/b"}};
    const anima_files memory = {.memory = table, .memory_count = 2};
    scratch_json(table[0].path, "");
    scratch_json(table[1].path, "");
    for (int i = 0; i < 2; i++) {
        const anima_files *files = i ? &memory : &disk;
        assert_string_equal(resolve(files, ".\\x\\..\\Sub//A.json"), "models/m/Sub/A.json");
        assert_false(inexact);
        assert_string_equal(resolve(files, "sub/a.JSON"), "models/m/Sub/A.json");
        assert_true(inexact);
        assert_string_equal(resolve(files, "../N/B"), "models/m/../n/b");
        assert_string_equal(resolve(files, "Sub/c"), "no such file");
    }
}

static void the_exact_case_wins(void **state)
{
    (void)state;
    scratch_json("models/m/ab", "");
    scratch_json("models/m/AB", "");
    assert_string_equal(resolve(&disk, "ab"), "models/m/ab");
    assert_string_equal(resolve(&disk, "aB"), "models/m/AB");
}

static void nothing_outside_the_roots_is_found_or_opened(void **state)
{
    (void)state;
    scratch_json("models2/other", "{}");
    scratch_link("models/m/file", "../../models2/other");
    scratch_link("models/m/folder", "../../models2");
    const char *ways_out[] = {"../../models2/other", "../../models2/absent", "file",
                              "folder/other",        "folder/absent",        "/other",
                              "C:\\other",           "\\\\server\\other"};
    for (size_t i = 0; i < sizeof ways_out / sizeof *ways_out; i++)
        assert_says(resolve(&disk, ways_out[i]), "outside the models folders");
    assert_cannot_load("models/m/file", "outside");
    assert_cannot_load("models2/other", "outside");
}

static void a_root_may_be_a_link_and_hold_links(void **state)
{
    (void)state;
    scratch_json("real/a", "{}");
    scratch_link("real/m/b", "../a");
    scratch_link("models", "real");
    assert_string_equal(resolve(&disk, "b"), "models/m/b");
}

static void pipes_folders_loops_and_large_files_are_refused(void **state)
{
    (void)state;
    scratch_json("models/large", "[1, 2, 3]");
    scratch_link("models/loop", "loop");
    assert_int_equal(mkfifo("models/pipe", 0600), 0);
    assert_cannot_load("models/pipe", "not a regular file");
    assert_cannot_load("models", "a folder");
    assert_cannot_load("models/loop", "links");
    assert_cannot_load("models/large", "the limit is 8");
}

static void a_read_stays_inside_its_file(void **state)
{
    (void)state;
    anima_file file;
    anima_error err;
    char bytes[3] = {0};
    scratch_json("models/a", "abcd");
    assert_int_equal(anima_file_open(&disk, "models/a", &file, &err), ANIMA_OK);
    assert_int_equal(anima_file_read(&file, 2, 2, bytes, &err), ANIMA_OK);
    assert_string_equal(bytes, "cd");
    assert_int_equal(anima_file_read(&file, 3, 2, bytes, &err), ANIMA_BAD_FILE);
    assert_int_equal(anima_file_read(&file, UINT64_MAX, 2, bytes, &err), ANIMA_BAD_FILE);
    anima_file_close(&file);
}

/* Of a model whose one asset is zeros, but for the byte at `changed`. */
static uint64_t assets_digest(size_t size, size_t changed)
{
    unsigned char *bytes = calloc(size + 1, 1);
    anima_model *model = anima_model_new("m", ANIMA_LIVE2D);
    anima_error err;
    assert_true(bytes && model);
    bytes[changed] = 1;
    scratch_write("models/art", bytes, size);
    assert_int_equal(anima_assets_add(model, "art", "models/art", &err), ANIMA_OK);
    anima_assets_digest(model, &disk);
    uint64_t digest = model->assets_digest;
    anima_model_release(model);
    free(bytes);
    return digest;
}

static void assets_are_hashed_whole_or_by_size_and_samples(void **state)
{
    (void)state;
    size_t whole = ANIMA_WHOLE_ASSET_BYTES, large = whole + 1;
    assert_int_not_equal(assets_digest(0, 0), assets_digest(1, 1));
    assert_int_not_equal(assets_digest(whole - 1, whole - 2), assets_digest(whole - 1, whole - 1));
    assert_int_not_equal(assets_digest(whole, ANIMA_SAMPLE_BYTES), assets_digest(whole, whole));

    uint64_t plain = assets_digest(large, large);
    assert_int_equal(assets_digest(large, ANIMA_SAMPLE_BYTES), plain); /* between two samples */
    assert_int_not_equal(assets_digest(large, 0), plain);
    assert_int_not_equal(assets_digest(large, large - 1), plain);
    assert_int_not_equal(assets_digest(large + 1, large + 1), plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(backslashes_dots_and_case_mean_the_same_on_disk_and_in_memory),
        scratch_test(the_exact_case_wins),
        scratch_test(nothing_outside_the_roots_is_found_or_opened),
        scratch_test(a_root_may_be_a_link_and_hold_links),
        scratch_test(pipes_folders_loops_and_large_files_are_refused),
        scratch_test(a_read_stays_inside_its_file),
        scratch_test(assets_are_hashed_whole_or_by_size_and_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
