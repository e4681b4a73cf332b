#include "tests/support/live2d_folder.h"
#include "tests/support/moc3_builder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

#define NO_GROUPS "group EyeBlink is missing", "group LipSync is missing"

static moc3_file sample_moc(void)
{
    static const anima_param params[] = {
        {.id = "Spin", .min = -180, .max = 90, .initial = 5, .repeats = true},
        {.id = "PARAM_EYE_L_OPEN", .max = 1, .initial = 7},
        {.id = "ParamEyeROpen", .min = -1e30F, .max = 1},
        {.id = "Bad\xFF"}};
    static const anima_part parts[] = {{.id = "Shown", .initial = 1}, {.id = "Hidden"}};
    return moc3_build(params, ANIMA_COUNT(params), parts, ANIMA_COUNT(parts));
}

static void write_moc(const moc3_file *moc)
{
    scratch_json(IN_MODEL("m.model3.json"),
                 "{'FileReferences': {'Moc': 'm.moc3', 'DisplayInfo': 'm.cdi3.json'}}");
    scratch_json(IN_MODEL("m.cdi3.json"),
                 "{'Parameters': [{'Id': 'Gone', 'Name': 'Stale'}, {'Id': 'PARAM_ANGLE_X'},"
                 "{'Id': 'Spin', 'Name': '回転', 'GroupId': 'G'}, {'Id': 'ParamEyeLOpen'}],"
                 "'ParameterGroups': [{'Id': 'G', 'Name': 'Props'}],"
                 "'Parts': [{'Id': 'Hidden', 'Name': 'Hat'}]}");
    scratch_write(IN_MODEL("m.moc3"), moc->bytes, moc->size);
}

static void assert_range(const anima_param *param, float min, float max, float initial)
{
    assert_true(param->min == min && param->max == max && param->initial == initial);
}

static void the_moc3_gives_the_ids_and_the_cdi3_only_their_names(void **state)
{
    (void)state;
    moc3_file moc = sample_moc();
    write_moc(&moc);
    const anima_model *model = live2d_load();
    assert_int_equal(model->param_count, 4);
    assert_range(&model->params[0], -180, 90, 5);
    assert_range(&model->params[1], 0, 1, 1);
    assert_range(&model->params[2], -1e9F, 1, 0);
    assert_true(model->params[0].repeats && !model->params[1].repeats);
    assert_string_equal(model->params[0].name, "回転");
    assert_string_equal(model->params[0].group, "Props");
    assert_string_equal(model->params[3].id, "Bad\uFFFD");
    assert_true(model->parts[0].initial == 1 && model->parts[1].initial == 0);
    assert_string_equal(model->parts[1].name, "Hat");
    assert_string_equal(model->path, IN_MODEL("m.model3.json"));
}

static void standard_ids_in_either_spelling_stand_in_for_a_missing_group(void **state)
{
    (void)state;
    moc3_file moc = sample_moc();
    write_moc(&moc);
    const anima_model *model = live2d_load();
    assert_warnings(NO_GROUPS);
    assert_int_equal(model->eyes.count + model->speech_lips.count, 0);
    assert_int_equal(model->blink_eyes.count, 2);
    assert_memory_equal(model->blink_eyes.slots, ((uint32_t[]){1, 2}), 2 * sizeof(uint32_t));
}

static void a_newer_moc3_loads_with_a_warning(void **state)
{
    (void)state;
    moc3_file moc = sample_moc();
    moc.bytes[4] = 7;
    write_moc(&moc);
    live2d_load();
    assert_warnings("m.moc3: version 7 is newer", NO_GROUPS);
}

static void a_moc3_cut_anywhere_is_refused(void **state)
{
    (void)state;
    moc3_file moc = sample_moc();
    write_moc(&moc);
    for (size_t size = 0; size < moc.size; size++) {
        scratch_write(IN_MODEL("m.moc3"), moc.bytes, size);
        assert_refused("m.moc3: the file is truncated");
    }
}

static void a_moc3_cut_among_its_meshes_is_refused(void **state)
{
    (void)state;
    enum { COUNTS_BYTES = 24, MESH_SLOT = 60 };
    moc3_file moc = sample_moc();
    /* The counts move to the end, which leaves room for a longer table. */
    unsigned char *counts = moc.bytes + moc3_array_at(&moc, 0);
    memcpy(moc.bytes + moc.size, counts, COUNTS_BYTES);
    memset(counts, 0, COUNTS_BYTES);
    moc3_put_word(&moc, moc3_slot_at(0), (uint32_t)moc.size);
    moc.size += COUNTS_BYTES + 100;
    moc3_put_word(&moc, moc3_slot_at(MESH_SLOT), (uint32_t)moc.size);
    write_moc(&moc);
    live2d_load();
    moc.size--;
    write_moc(&moc);
    assert_refused("and section 60 starts at");
}

static void assert_refused_with_word(size_t at, uint32_t word, const char *words)
{
    moc3_file moc = sample_moc();
    moc3_put_word(&moc, at, word);
    write_moc(&moc);
    assert_refused(words);
}

static void a_damaged_moc3_is_refused_with_the_cause(void **state)
{
    (void)state;
    moc3_file moc = sample_moc();
    assert_refused_with_word(0, 0, "does not start with MOC3");
    assert_refused_with_word(4, 0, "version is 0");
    assert_refused_with_word(4, 0x103, "not little-endian");
    assert_refused_with_word(moc3_slot_at(51), 283, "inside the header");
    assert_refused_with_word(moc3_slot_at(50), UINT32_MAX, "truncated");
    assert_refused_with_word(moc3_array_at(&moc, 0) + 20, 1U << 26, "the limits are");
    assert_refused_with_word(moc3_array_at(&moc, 53), 0x7FC00000,
                             "\"Spin\" has a number that is not finite");
    assert_refused_with_word(moc3_array_at(&moc, 52), 0x44000000, "minimum above its maximum");
    memset(moc.bytes + moc3_array_at(&moc, 3), 'x', 64);
    write_moc(&moc);
    assert_refused("does not end within 64 bytes");
}

static void without_its_moc3_a_model_takes_its_ids_from_the_cdi3(void **state)
{
    (void)state;
    moc3_file moc = sample_moc();
    write_moc(&moc);
    scratch_json(IN_MODEL("m.model3.json"),
                 "{'FileReferences': {'Moc': 'lost.moc3', 'DisplayInfo': 'm.cdi3.json'}}");
    const anima_model *model = live2d_load();
    assert_warnings("lost.moc3: no such file; the ids come from m.cdi3.json", NO_GROUPS);
    assert_range(&model->params[0], -ANIMA_UNBOUNDED, ANIMA_UNBOUNDED, 0);
    assert_range(&model->params[1], -30, 30, 0);
    assert_range(&model->params[3], 0, 1, 1);
    assert_string_equal(model->params[0].name, "Stale");

    scratch_json(IN_MODEL("m.cdi3.json"), "{");
    assert_refused("lost.moc3: no such file, and m.cdi3.json cannot stand in for it: line 1");
    scratch_json(IN_MODEL("m.model3.json"), "{'FileReferences': {'Moc': '../../m.moc3'}}");
    assert_refused("../../m.moc3: the path leads outside the models folders");
    scratch_json(IN_MODEL("m.model3.json"), "[]");
    assert_refused("m.model3.json: the file must hold a JSON object");
}

static void a_model_may_declare_its_ids(void **state)
{
    (void)state;
    scratch_json(IN_MODEL("m.model3.json"),
                 "{'Parameters': [{'Id': 'A', 'Minimum': 1, 'Maximum': 3, 'Repeat': true},"
                 "{'Id': 'ParamAngleX', 'Default': 4}, {'Id': 'A'}, {'Id': 'C', 'Maximum': 1e99},"
                 "{'Id': 'D', 'Minimum': 1, 'Maximum': 0}, {'Id': 'E', 'Repeat': true}, 7],"
                 "'Parts': [{'Id': 'P', 'Opacity': 0.5}],"
                 "'Groups': [{'Name': 'EyeBlink', 'Ids': ['A', 'Z', 'A']}, {'Name': 'LipSync'}]}");
    const anima_model *model = live2d_load();
    assert_warnings("\"A\" is listed twice", "Parameters[3]: Maximum must be a number",
                    "Minimum is above Maximum", "Repeat needs", "Parameters[6]: Id must be text",
                    "group EyeBlink: the model has no parameter \"Z\"", "LipSync has no ids");
    assert_int_equal(model->param_count, 2);
    assert_range(&model->params[0], 1, 3, 1);
    assert_range(&model->params[1], -30, 30, 4);
    assert_true(model->params[0].repeats && model->parts[0].initial == 0.5F);
    assert_int_equal(model->eyes.count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_moc3_gives_the_ids_and_the_cdi3_only_their_names),
        scratch_test(standard_ids_in_either_spelling_stand_in_for_a_missing_group),
        scratch_test(a_newer_moc3_loads_with_a_warning),
        scratch_test(a_moc3_cut_anywhere_is_refused),
        scratch_test(a_moc3_cut_among_its_meshes_is_refused),
        scratch_test(a_damaged_moc3_is_refused_with_the_cause),
        scratch_test(without_its_moc3_a_model_takes_its_ids_from_the_cdi3),
        scratch_test(a_model_may_declare_its_ids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
