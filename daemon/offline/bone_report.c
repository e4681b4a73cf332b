/* Shows a model's map of bones, where each came from, and what is missing. */
#include "daemon/offline/bone_report.h"

#include "core/model/footing.h"
#include "daemon/platform/log.h"

#include <string.h>

/* A rig with fewer joints than a humanoid's required bones is plainly something else. */
enum { FEWEST_JOINTS = 15, LINE_WIDTH = 100 };

static const struct {
    const char *word, *text;
} sources[] = {[ANIMA_BONE_GUESSED] = {"guess", "guess"},
               [ANIMA_BONE_FROM_VRM] = {"vrm", "VRM"},
               [ANIMA_BONE_FROM_SIDE_FILE] = {"side_file", "side file"}};

typedef bool bone_test(const anima_model *model, int bone);

static bool lacks_required(const anima_model *model, int bone)
{
    return model->bone_report->map.joints[bone] < 0 && anima_bone_is_required(bone);
}

static bool lacks_optional(const anima_model *model, int bone)
{
    return model->bone_report->map.joints[bone] < 0 && !anima_bone_is_required(bone);
}

static bool is_detached(const anima_model *model, int bone)
{
    const anima_bone_map *map = &model->bone_report->map;
    int32_t above = anima_bone_map_above(map, bone);
    return map->joints[bone] >= 0 && above >= 0 &&
           !anima_rig_holds(&model->rig, above, map->joints[bone]);
}

/* How a humanoid stands, in model space. `floor` is in metres along `up`. */
typedef struct {
    anima_vec facing, up;
    float floor;
} bearings;

/* To three decimals, and never -0. */
static float rounded(double number)
{
    return anima_finite(round(number * 1000) / 1000) + 0.0F;
}

static bearings bearings_of(const anima_t_pose *pose)
{
    anima_footing footing;
    anima_footing_measure(pose, &footing);
    bearings found = {.floor = rounded(footing.floor)};
    for (int i = 0; i < 3; i++) {
        found.up.v[i] = rounded(pose->axes.m[1][i]);
        found.facing.v[i] = rounded(pose->axes.m[2][i]);
    }
    return found;
}

/* Text --------------------------------------------------------------------------------------- */

static void print_map(const anima_model *model)
{
    const anima_bone_report *report = model->bone_report;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        if (report->map.joints[bone] >= 0)
            anima_print_line(stdout, "    %-23s %s (%s)", anima_bone_name(bone),
                             model->rig.joints[report->map.joints[bone]].name,
                             sources[report->sources[bone]].text);
}

static void print_bones(const anima_model *model, const char *heading, bone_test *test)
{
    int column = 0;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        if (!test(model, bone))
            continue;
        const char *name = anima_bone_name(bone);
        if (column == 0)
            column = printf("  %s: %s", heading, name);
        else if (column + (int)strlen(name) + (int)strlen(", ,") > LINE_WIDTH)
            column = printf(",\n    %s", name) - (int)strlen(",\n");
        else
            column += printf(", %s", name);
    }
    if (column != 0)
        putchar('\n');
}

static void print_direction(const char *heading, anima_vec direction)
{
    const float *v = direction.v;
    for (int axis = 0; axis < 3; axis++) {
        if (fabsf(v[axis]) == 1) {
            printf("  %s: %c%c\n", heading, v[axis] < 0 ? '-' : '+', "XYZ"[axis]);
            return;
        }
    }
    printf("  %s: %g, %g, %g\n", heading, v[0], v[1], v[2]);
}

static void print_bearings(const anima_t_pose *pose)
{
    bearings found = bearings_of(pose);
    print_direction("facing", found.facing);
    print_direction("up", found.up);
    printf("  floor: %g m\n", found.floor);
}

static void print_humanoid(const anima_model *model)
{
    puts("  humanoid:");
    print_map(model);
    print_bones(model, "missing required bones", lacks_required);
    print_bones(model, "missing optional bones", lacks_optional);
    print_bones(model, "detached from their parent bones", is_detached);
    if (model->rig.t_pose)
        print_bearings(model->rig.t_pose);
}

static void print_near_miss(const anima_model *model)
{
    puts("  not a humanoid: required bones are missing");
    print_map(model);
    print_bones(model, "missing required bones", lacks_required);
    anima_print_line(stdout,
                     "  if it is one, name their joints in the side file %s:", model->side_file);
    printf("    {\"version\": 1, \"humanoid\": {\"%s\": \"JOINT\"}}\n",
           anima_bone_name(anima_bone_map_first_missing(&model->bone_report->map)));
}

void anima_print_bone_report(const anima_model *model)
{
    if (!model->bone_report)
        return;
    switch (model->bone_report->verdict) {
    case ANIMA_IS_HUMANOID:
        print_humanoid(model);
        break;
    case ANIMA_LACKS_BONES:
        if (model->rig.joint_count >= FEWEST_JOINTS ||
            model->bone_report->map.joints[ANIMA_HIPS] >= 0)
            print_near_miss(model);
        break;
    case ANIMA_IS_QUADRUPED:
        puts("  not a humanoid: it stands on all fours");
        break;
    case ANIMA_DECLARED_NO_HUMANOID:
        anima_print_line(stdout, "  not a humanoid: %s says so", model->side_file);
        break;
    }
}

/* JSON --------------------------------------------------------------------------------------- */

static void write_map(const anima_model *model, anima_out *out)
{
    const anima_bone_report *report = model->bone_report;
    anima_out_object(out, "bones");
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        if (report->map.joints[bone] < 0)
            continue;
        anima_out_object(out, anima_bone_name(bone));
        anima_out_text(out, "joint", model->rig.joints[report->map.joints[bone]].name);
        anima_out_text(out, "source", sources[report->sources[bone]].word);
        anima_out_end_object(out);
    }
    anima_out_end_object(out);
}

static void write_bones(const anima_model *model, const char *key, bone_test *test, anima_out *out)
{
    anima_out_array(out, key);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        if (test(model, bone))
            anima_out_text(out, NULL, anima_bone_name(bone));
    anima_out_end_array(out);
}

static void write_bearings(const anima_t_pose *pose, anima_out *out)
{
    bearings found = bearings_of(pose);
    anima_out_floats(out, "facing", found.facing.v, 3);
    anima_out_floats(out, "up", found.up.v, 3);
    anima_out_float(out, "floor", found.floor);
}

void anima_write_bone_report(const anima_model *model, anima_out *out)
{
    static const char *const verdicts[] = {[ANIMA_IS_HUMANOID] = "humanoid",
                                           [ANIMA_LACKS_BONES] = "missing_bones",
                                           [ANIMA_IS_QUADRUPED] = "quadruped",
                                           [ANIMA_DECLARED_NO_HUMANOID] = "turned_off"};
    if (!model->bone_report)
        return;
    anima_out_object(out, "humanoid");
    anima_out_text(out, "verdict", verdicts[model->bone_report->verdict]);
    write_map(model, out);
    write_bones(model, "missing_required", lacks_required, out);
    write_bones(model, "missing_optional", lacks_optional, out);
    write_bones(model, "detached", is_detached, out);
    if (model->rig.t_pose)
        write_bearings(model->rig.t_pose, out);
    anima_out_end_object(out);
}
