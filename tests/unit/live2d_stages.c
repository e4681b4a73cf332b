#include "tests/support/live2d_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define VERTEX "{'Mobility': 0.5, 'Delay': 2, 'Acceleration': 3, 'Radius': 4}"
#define NORMALISATION                                                                              \
    "'Normalization': {'Position': {'Minimum': -1, 'Default': 0, 'Maximum': 2},"                   \
    "'Angle': {'Minimum': -3, 'Default': 1, 'Maximum': 4}}"

static void an_expression_keeps_the_first_entry_for_each_known_id(void **state)
{
    (void)state;
    live2d_write("");
    scratch_json(IN_MODEL("a.exp3.json"),
                 "{'FadeInTime': 0.25, 'FadeOutTime': 'slow', 'Parameters': ["
                 "{'Id': 'A', 'Value': 2, 'Blend': 'Multiply'}, {'Id': 'A', 'Value': 9},"
                 "{'Id': 'Z', 'Value': 1}, {'Id': 'B', 'Value': 3, 'Blend': 'Overwrite'},"
                 "{'Id': 'Eye', 'Value': 4, 'Blend': 'Other'}, {'Id': 'Lip', 'Value': 1e39}]}");
    const anima_expression *expression = live2d_load()->expressions;
    assert_warnings("a.exp3.json: FadeOutTime must be a number", "no parameter \"Z\"",
                    "Parameters[5]: Value must be");
    assert_true(expression->fade_in == 0.25 && expression->fade_out == 1);
    const anima_expression_term terms[] = {{0, ANIMA_MULTIPLY, 2, .scale = 2},
                                           {1, ANIMA_OVERWRITE, 3, .offset = 3},
                                           {2, ANIMA_ADD, 4, .scale = 1, .offset = 4}};
    assert_int_equal(expression->term_count, 3);
    assert_memory_equal(expression->terms, terms, sizeof terms);
}

static const anima_pendulums *load_physics(const char *text)
{
    live2d_write("'Physics': 'p.json'");
    scratch_json(IN_MODEL("p.json"), text);
    return &live2d_load()->physics;
}

static void a_chain_keeps_the_inputs_and_outputs_that_can_work(void **state)
{
    (void)state;
    const anima_pendulums *physics = load_physics(
        "{'Meta': {'Fps': 5000}, 'PhysicsSettings': [{'Vertices': [{}, " VERTEX "]," NORMALISATION
        ",'Input': [{'Source': {'Id': 'Z'}, 'Type': 'X', 'Weight': 1},"
        "{'Source': {'Id': 'B'}, 'Type': 'Y', 'Weight': 60, 'Reflect': true}], 'Output': ["
        "{'Destination': {'Id': 'A'}, 'Type': 'Angle', 'VertexIndex': 0, 'Scale': 1, 'Weight': 1},"
        "{'Destination': {'Id': 'A'}, 'Type': 'Angle', 'VertexIndex': 2, 'Scale': 1, 'Weight': 1},"
        "{'Destination': {'Id': 'B'}, 'Type': 'X', 'VertexIndex': 1, 'Scale': 7, 'Weight': "
        "80}]}]}");
    assert_warnings("Input[0]: the model has no parameter", "Output[0]: VertexIndex",
                    "p.json: PhysicsSettings[0].Output[1]: VertexIndex", "always gives 0");
    const anima_chain *chain = physics->chains;
    assert_true(physics->fps == ANIMA_MAX_PHYSICS_FPS);
    assert_true(chain->input_count == 1 && chain->output_count == 1 && chain->vertex_count == 2);
    assert_true(chain->inputs->slot == 1 && chain->inputs->axis == ANIMA_AXIS_Y);
    assert_true(chain->inputs->weight == 60 && chain->inputs->reflect);
    assert_true(chain->outputs->scale == 7 && chain->outputs->weight == 80);
    assert_memory_equal(&chain->vertices[1], (&(anima_vertex){0.5F, 2, 3, 4}),
                        sizeof(anima_vertex));
    assert_true(chain->position.maximum == 2 && chain->angle.minimum == -3 &&
                chain->angle.middle == 1);
}

static void a_chain_that_could_overflow_is_skipped_alone(void **state)
{
    (void)state;
    const anima_pendulums *physics = load_physics(
        "{'Meta': {'Fps': 1e-30}, 'PhysicsSettings': ["
        "{'Vertices': [{}, {'Mobility': 1, 'Delay': 1e20}]," NORMALISATION "},"
        "{'Vertices': [{}, " VERTEX "]}, {}, {" NORMALISATION ",'Input': [], 'Output': [],"
        "'Vertices': [{}, {'Mobility': 1, 'Delay': 1e-40, 'Acceleration': 1, 'Radius': 1}]}]}");
    assert_warnings("Vertices[1]: Delay must be", "Normalization.Position: Minimum is missing",
                    "it has no Vertices");
    assert_int_equal(physics->chain_count, 1);
    assert_true(physics->fps == 1 && physics->chains->vertices[1].delay == 0);
}

static void a_pose_keeps_the_parts_that_the_model_has(void **state)
{
    (void)state;
    live2d_write("'Pose': 'p.json'");
    scratch_json(IN_MODEL("p.json"),
                 "{'FadeInTime': -1, 'Groups': [[{'Id': 'Z'}], [],"
                 "[{'Id': 'Q', 'Link': ['Y', 'S']}, {'Id': 'P'}], [{'Id': 'P'}, {'Id': 'R'}]]}");
    const anima_pose_groups *pose = &live2d_load()->pose;
    assert_warnings("no part \"Z\"", "Link of \"Q\": the model has no part \"Y\"",
                    "\"P\" is already in a group");
    assert_true(pose->fade_in == 0.5 && pose->group_count == 2);
    assert_true(pose->group_sizes[0] == 2 && pose->group_sizes[1] == 1);
    assert_true(pose->members[0].part == 1 && pose->members[2].part == 2);
    assert_true(pose->members[0].link_count == 1 && pose->members[0].links[0] == 3);
}

static void an_absent_stage_is_silent_and_a_broken_one_is_named(void **state)
{
    (void)state;
    live2d_write("'Physics': null, 'Pose': 'p.json', 'DisplayInfo': '', 'Controllers': {}");
    scratch_json(IN_MODEL("p.json"), "{'Groups': []}");
    assert_null(live2d_load()->physics_plan);
    assert_no_warnings();
    live2d_write("'Physics': 7, 'Pose': 'p.json', 'DisplayInfo': 'lost.json'");
    scratch_json(IN_MODEL("p.json"), "{'Groups': [\n[}");
    live2d_load();
    assert_warnings("lost.json: no such file", "Physics: it must be", "p.json: line 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(an_expression_keeps_the_first_entry_for_each_known_id),
        scratch_test(a_chain_keeps_the_inputs_and_outputs_that_can_work),
        scratch_test(a_chain_that_could_overflow_is_skipped_alone),
        scratch_test(a_pose_keeps_the_parts_that_the_model_has),
        scratch_test(an_absent_stage_is_silent_and_a_broken_one_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
