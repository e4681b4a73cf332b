#include "core/import/live2d/live2d.h"
#include "core/model/playlists.h"
#include "tests/support/live2d_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_motion(const char *path)
{
    scratch_json(path, "{'Meta': {'Duration': 1}, 'Curves': []}");
}

static void write_expression(const char *path)
{
    scratch_json(path, "{'Parameters': []}");
}

static const anima_entry *entry(const anima_model *model, const char *name)
{
    const anima_playlist *playlist;
    anima_error err;
    if (anima_model_playlist(model, name, &playlist, &err) != ANIMA_OK)
        fail_msg("%s", err.message);
    return playlist->entries;
}

static const char *motion_file(const anima_model *model, const char *name)
{
    return entry(model, name)->motion->clip->file;
}

static const char *expression_file(const anima_model *model, const char *name)
{
    const anima_expression *expression;
    anima_error err;
    return anima_model_expression(model, name, &expression, &err) == ANIMA_OK ? expression->file
                                                                              : "";
}

static void skipped_entries_leave_the_others_their_indices(void **state)
{
    (void)state;
    live2d_write("'Motions': {'': [{'Sound': 'a.wav'}, {'File': 'lost.motion3.json'},"
                 "{'File': 'e.exp3.json'}, {'File': 'bad.motion3.json'}, {'File': '../../a.json'},"
                 "{'File': 'a.motion3.json'}], 'Odd': 3}");
    write_motion(IN_MODEL("a.motion3.json"));
    write_motion("a.json");
    write_expression(IN_MODEL("e.exp3.json"));
    scratch_json(IN_MODEL("bad.motion3.json"), "{'Curves': [");
    assert_int_equal(mkfifo(IN_MODEL("pipe.motion3.json"), 0600), 0);
    const anima_model *model = live2d_load();
    assert_warnings("motion /0: it names no File", "lost.motion3.json: no such file",
                    "e.exp3.json is an expression", "bad.motion3.json: line 1",
                    "../../a.json: the path leads outside", "motion group \"Odd\"",
                    "pipe.motion3.json: it is not a regular file");
    assert_true(model->clip_count == 1 && model->expression_count == 1);
    assert_string_equal(motion_file(model, "/5"), "a.motion3.json");
}

static void a_file_listed_in_many_ways_is_one_clip_with_fades_for_each_entry(void **state)
{
    (void)state;
    live2d_write("'Motions': {'G': [{'File': 'sub/A.motion3.json', 'FadeInTime': 2},"
                 "{'File': 'SUB\\\\a.motion3.json'}, {'File': '../m/sub/A.motion3.json'}]}");
    write_motion(IN_MODEL("sub/A.motion3.json"));
    const anima_model *model = live2d_load();
    assert_warnings("sub/A.motion3.json: listed in another letter case");
    assert_int_equal(model->clip_count, 1);
    assert_string_equal(model->clips->name, "A");
    assert_true(entry(model, "G/0")->fade_in == 2 && entry(model, "G/1")->fade_in == ANIMA_UNSET);
    assert_string_equal(motion_file(model, "G/2"), "sub/A.motion3.json");
}

static void clips_with_one_stem_go_by_their_paths(void **state)
{
    (void)state;
    live2d_write("'Motions': {'G': [{'File': 'y/a.motion3.json'}]}");
    write_motion(IN_MODEL("x/a.motion3.json"));
    write_motion(IN_MODEL("y/a.motion3.json"));
    write_motion(IN_MODEL("._a.motion3.json"));
    const anima_model *model = live2d_load();
    assert_int_equal(model->clip_count, 2);
    assert_string_equal(model->clips[0].name, "y/a");
    assert_string_equal(model->clips[1].name, "x/a");
    assert_string_equal(motion_file(model, "a"), "y/a.motion3.json");
}

static void a_listed_expression_keeps_its_name_with_or_without_the_ending(void **state)
{
    (void)state;
    live2d_write(
        "'Expressions': [{'Name': 'joy.exp3.json', 'File': 'e/1.exp3.json'},"
        "{'Name': 'joy', 'File': 'e/2.exp3.json'}, {'Name': 'glad', 'File': 'e/1.exp3.json'}]");
    write_expression(IN_MODEL("e/1.exp3.json"));
    write_expression(IN_MODEL("e/2.exp3.json"));
    write_expression(IN_MODEL("x/joy.exp3.json"));
    const anima_model *model = live2d_load();
    assert_int_equal(model->expression_count, 3);
    const char *first[] = {"joy", "joy.exp3.json", "glad", "1"};
    for (size_t i = 0; i < ANIMA_COUNT(first); i++)
        assert_string_equal(expression_file(model, first[i]), "e/1.exp3.json");
    assert_string_equal(model->expressions[1].name, "2");
    assert_string_equal(model->expressions[2].name, "x/joy");
}

static void garbled_file_names_still_give_valid_and_distinct_names(void **state)
{
    (void)state;
    live2d_write("");
    write_expression(IN_MODEL("\xFD.exp3.json"));
    write_expression(IN_MODEL("\xFE.exp3.json"));
    write_expression(IN_MODEL("\xFF.exp3.json"));
    assert_int_equal(live2d_load()->expression_count, 3);
    assert_no_warnings();
}

static void vtube_settings_give_the_idle_and_further_names(void **state)
{
    (void)state;
    live2d_write("'Motions': {'Idle': [{'File': ''}]}");
    write_motion(IN_MODEL("sub/Loop.motion3.json"));
    write_expression(IN_MODEL("sub/e.exp3.json"));
    scratch_json(
        IN_MODEL("m.vtube.json"),
        "{'FileReferences': {'Model': 'm.model3.json', 'IdleAnimation': 'loop.motion3.json'},"
        "'Hotkeys': [{'Name': '眼鏡', 'File': 'e.exp3.json'}, {'Name': 'Sky', 'File': 'a.png'},"
        "{'Name': 'Dance', 'File': 'Loop.motion3.json'}, {'Name': 'X', 'File': 'x.exp3.json'}]}");
    scratch_json(IN_MODEL("other.model3.json"), "{}");
    scratch_json(IN_MODEL("other.vtube.json"),
                 "{'FileReferences': {'Model': 'other.model3.json'},"
                 "'Hotkeys': [{'Name': 'Theirs', 'File': 'e.exp3.json'}]}");
    const anima_model *model = live2d_load();
    assert_warnings("names no File", "m.vtube.json: Hotkeys[3]: no file named x.exp3.json");
    assert_string_equal(model->idle, "Loop");
    assert_string_equal(motion_file(model, "Dance"), "sub/Loop.motion3.json");
    assert_string_equal(expression_file(model, "眼鏡"), "sub/e.exp3.json");
    assert_string_equal(expression_file(model, "Theirs"), "");

    live2d_write("'Motions': {'IDLE': [{'File': 'sub/Loop.motion3.json'}]}");
    assert_string_equal(live2d_load()->idle, "IDLE");
}

static void an_oversized_file_costs_only_itself(void **state)
{
    (void)state;
    live2d_write("");
    write_motion(IN_MODEL("a.motion3.json"));
    write_motion(IN_MODEL("b.motion3.json"));
    assert_int_equal(truncate(IN_MODEL("a.motion3.json"), ANIMA_LIVE2D_MAX_FILE_BYTES + 1), 0);
    assert_int_equal(live2d_load()->clip_count, 1);
    assert_warnings("a.motion3.json: the file has 33554433 bytes");
}

static void a_flood_of_faults_stops_the_reading_of_further_files(void **state)
{
    (void)state;
    enum { FAULTS = ANIMA_LIVE2D_MAX_ITEMS, READ = ANIMA_LIVE2D_MAX_FAULTS / FAULTS + 1 };
    static char text[2 * FAULTS + 32] = "{\"Parameters\": [";
    size_t size = strlen(text);
    for (int i = 0; i < FAULTS; i++) {
        text[size++] = '0';
        text[size++] = i + 1 < FAULTS ? ',' : ']';
    }
    text[size++] = '}';
    live2d_write("");
    for (int i = 0; i < READ + 2; i++) {
        char path[64];
        snprintf(path, sizeof path, IN_MODEL("%d.exp3.json"), i);
        scratch_write(path, text, size);
    }
    assert_int_equal(live2d_load()->expression_count, READ);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(skipped_entries_leave_the_others_their_indices),
        scratch_test(a_file_listed_in_many_ways_is_one_clip_with_fades_for_each_entry),
        scratch_test(clips_with_one_stem_go_by_their_paths),
        scratch_test(a_listed_expression_keeps_its_name_with_or_without_the_ending),
        scratch_test(garbled_file_names_still_give_valid_and_distinct_names),
        scratch_test(vtube_settings_give_the_idle_and_further_names),
        scratch_test(an_oversized_file_costs_only_itself),
        scratch_test(a_flood_of_faults_stops_the_reading_of_further_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
