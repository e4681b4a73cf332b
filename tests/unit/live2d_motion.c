#include "core/import/import.h"
#include "tests/support/live2d_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cjson/cJSON.h>
#include <cmocka.h>
#include <stdio.h>

static const anima_clip *load_motion(const char *text)
{
    live2d_write("");
    scratch_json(IN_MODEL("a.motion3.json"), text);
    const anima_model *model = live2d_load();
    assert_int_equal(model->clip_count, 1);
    return model->clips;
}

static void every_kind_of_segment_and_target_is_read(void **state)
{
    (void)state;
    const anima_clip *clip =
        load_motion("{'Meta': {'Duration': 4, 'Fps': 30, 'FadeInTime': 0.25, 'FadeOutTime': -5,"
                    "'CurveCount': 6, 'TotalSegmentCount': 4, 'TotalPointCount': 12}, 'Curves': ["
                    "{'Target': 'Parameter', 'Id': 'A', 'FadeOutTime': 2,"
                    " 'Segments': [0,0, 0,1,2, 1,1.2,3,1.8,5,2,6, 2,3,7, 3,4.003,99]},"
                    "{'Target': 'PartOpacity', 'Id': 'P', 'Segments': [0,1]},"
                    "{'Target': 'Model', 'Id': 'Opacity', 'Segments': [0,1]},"
                    "{'Target': 'Model', 'Id': 'EyeBlink', 'Segments': [0,1]},"
                    "{'Target': 'Model', 'Id': 'LipSync', 'Segments': [0,1]},"
                    "{'Target': 'Model', 'Id': 'Grip', 'Segments': [0,1]}]}");
    assert_no_warnings();
    assert_true(clip->duration == 4 && clip->fps == 30);
    assert_true(clip->fade_in == 0.25 && clip->fade_out == ANIMA_UNSET);
    const anima_curve *curve = clip->curves;
    assert_true(curve->closes_loop && curve->fade_in == ANIMA_UNSET && curve->fade_out == 2);
    assert_int_equal(curve->keys[2].kind, ANIMA_FREE_BEZIER);
    const double expected[] = {1, 4, 6, 99};
    for (int i = 0; i < 4; i++)
        assert_float_equal(anima_curve_value(curve, i + 0.5, 0), expected[i], 1e-4);
    const anima_target targets[] = {ANIMA_TARGET_PARAM, ANIMA_TARGET_PART, ANIMA_TARGET_OPACITY,
                                    ANIMA_TARGET_EYES,  ANIMA_TARGET_LIPS, ANIMA_TARGET_CHANNEL};
    for (size_t i = 0; i < ANIMA_COUNT(targets); i++)
        assert_int_equal(clip->curves[i].target, targets[i]);
}

static void the_flag_chooses_the_bezier_and_the_curves_outrank_meta(void **state)
{
    (void)state;
    const anima_clip *clip = load_motion(
        "{'Meta': {'AreBeziersRestricted': true, 'TotalPointCount': 0, 'Fps': 1e-300}, 'Curves': ["
        "{'Target': 'Parameter', 'Id': 'A', 'Segments': [0,0, 1,0,0,0,1,2,1]}]}");
    assert_warnings("a.motion3.json: with no Meta.Duration",
                    "a.motion3.json: Meta.TotalPointCount is 0, but the curves give 4");
    assert_int_equal(clip->curves[0].keys[1].kind, ANIMA_BEZIER);
    assert_true(clip->duration == 2 && clip->fps == 0);
}

static void a_broken_curve_costs_only_itself(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[0,0, 1,1,1]", "key 1: Segments ends in the middle"},
        {"[0]", "key 0: Segments ends in the middle"},
        {"[0,0, 4,1,1]", "type must be 0, 1, 2 or 3"},
        {"[0,0, 0.5,1,1]", "type must be 0, 1, 2 or 3"},
        {"[1,0, 0,0.5,1]", "time goes backwards"},
        {"[0,1e999]", "must hold numbers"},
        {"[0,'1']", "must hold numbers"},
        {"[]", "curve \"A\": it has no Segments"},
        {"{}", "Segments must be a list"},
    };
    for (size_t i = 0; i < ANIMA_COUNT(cases); i++) {
        char text[512];
        snprintf(text, sizeof text,
                 "{'Meta': {'Duration': 1}, 'Curves': ["
                 "{'Target': 'Parameter', 'Id': 'A', 'Segments': %s},"
                 "{'Target': '2422911982', 'Id': '1', 'Segments': [0,1]},"
                 "{'Target': 'Parameter', 'Id': 'Borrowed', 'Segments': [0,1]}]}",
                 cases[i][0]);
        const anima_clip *clip = load_motion(text);
        assert_warnings(cases[i][1], "Target must be", "\"Borrowed\"");
        assert_int_equal(clip->curve_count, 1);
        assert_string_equal(clip->curves[0].id, "Borrowed");
    }
}

static void events_are_put_in_order_within_the_clip(void **state)
{
    (void)state;
    const anima_clip *clip = load_motion(
        "{'Meta': {'Duration': 1}, 'Curves': [], 'UserData': [{'Time': 1.003, 'Value': 'end'},"
        "{'Time': 0.5, 'Value': 'z'}, {'Time': 0.5, 'Value': ''}, {'Time': 2, 'Value': 'late'}]}");
    assert_warnings("UserData[3]: Time is 2, after the motion's end");
    assert_int_equal(clip->marker_count, 3);
    assert_string_equal(clip->markers[0].value, "z");
    assert_string_equal(clip->markers[1].value, "");
    assert_true(clip->markers[2].time == 1);
}

/* "ok", or the error's message. */
static const char *define(const char *text)
{
    static anima_error err;
    cJSON *document = cJSON_Parse(text);
    anima_arena arena = {0};
    anima_clip clip;
    anima_status status = anima_import_motion(document, &arena, &clip, &err);
    anima_arena_free(&arena);
    cJSON_Delete(document);
    return status == ANIMA_OK ? "ok" : err.message;
}

static void what_a_file_would_lose_is_an_error_in_a_defined_motion(void **state)
{
    (void)state;
    assert_string_equal(define("{\"Curves\": [], \"Meta\": {\"CurveCount\": 5}}"), "ok");
    assert_says(define("[]"), "no list of Curves");
    assert_says(define("{\"Curves\": [{\"Id\": \"A\"}]}"), "curve \"A\": Target must be");
    assert_says(define("{\"Curves\": [], \"Meta\": {\"Duration\": -1}}"), "Duration must be");
    assert_says(define("{\"Curves\": [], \"Meta\": 1}"), "Meta: it must be an object");
    assert_says(define("{\"Curves\": [], \"UserData\": [{}]}"), "UserData[0]: Time is missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_kind_of_segment_and_target_is_read),
        scratch_test(the_flag_chooses_the_bezier_and_the_curves_outrank_meta),
        scratch_test(a_broken_curve_costs_only_itself),
        scratch_test(events_are_put_in_order_within_the_clip),
        scratch_test(what_a_file_would_lose_is_an_error_in_a_defined_motion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
