/* The settings of a .vtube.json that bear on the whole model. */
#include "core/import/live2d/vtube.h"

#include "core/base/maths.h"

#include <math.h>

/* From the centre of a 16:9 window to its edges, in the units of a saved position. VTube Studio
 * does not publish them; these suit the files that it has saved. */
#define HALF_HEIGHT 100.0
#define HALF_WIDTH (HALF_HEIGHT * 16 / 9)

#define MAX_SLIDER 100

static anima_status optional_value(const anima_parser *in, const cJSON *object, const char *key,
                                   double *value)
{
    return anima_optional_number(in, object, key, -ANIMA_MAX_VALUE, ANIMA_MAX_VALUE, value);
}

/* A Unity transform: its rotation is a quaternion about z, which turns anticlockwise. */
static anima_status read_position(const anima_parser *in, const cJSON *saved,
                                  anima_vtube_start *start)
{
    double x = 0, y = 0, z = 0, w = 1, scale = 1;
    ANIMA_TRY(optional_value(in, anima_json_field(saved, "Position"), "x", &x));
    ANIMA_TRY(optional_value(in, anima_json_field(saved, "Position"), "y", &y));
    ANIMA_TRY(optional_value(in, anima_json_field(saved, "Rotation"), "z", &z));
    ANIMA_TRY(optional_value(in, anima_json_field(saved, "Rotation"), "w", &w));
    ANIMA_TRY(optional_value(in, anima_json_field(saved, "Scale"), "x", &scale));
    if (scale == 0)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "a Scale of 0 would hide the model");
    start->x = (float)(x / HALF_WIDTH);
    start->y = (float)(y / HALF_HEIGHT);
    start->scale = (float)scale;
    start->rotation = z == 0 ? 0 : (float)remainder(anima_atan2(z, w) * -360 / ANIMA_PI, 360);
    start->placed = x != 0 || y != 0 || z != 0 || scale != 1;
    return ANIMA_OK;
}

static anima_status read_movement(const anima_parser *in, const cJSON *settings,
                                  anima_vtube_movement movement[3])
{
    static const char *const keys[3][2] = {
        {"X", "SmoothingX"}, {"Y", "SmoothingY"}, {"Z", "SmoothingZ"}};
    bool used = false;
    ANIMA_TRY(anima_optional_flag(in, settings, "Use", &used));
    for (size_t axis = 0; used && axis < ANIMA_COUNT(keys); axis++) {
        double amount = 0, smoothing = 0;
        ANIMA_TRY(
            anima_optional_number(in, settings, keys[axis][0], -MAX_SLIDER, MAX_SLIDER, &amount));
        ANIMA_TRY(anima_optional_number(in, settings, keys[axis][1], 0, MAX_SLIDER, &smoothing));
        movement[axis] = (anima_vtube_movement){(float)amount, (float)smoothing};
    }
    return ANIMA_OK;
}

static anima_status find_expression(anima_file_index *expressions, const cJSON *file,
                                    uint32_t *index)
{
    if (!cJSON_IsString(file))
        return anima_fail(expressions->folder->main.err, ANIMA_BAD_VALUE,
                          "it must be the name of a file");
    const anima_indexed_file *item;
    ANIMA_TRY(anima_vtube_need_file(expressions, file->valuestring, &item));
    *index = (uint32_t)item->index;
    return ANIMA_OK;
}

static anima_status read_expressions(anima_file_index *expressions, const anima_parser *in,
                                     const cJSON *document, anima_vtube_start *start)
{
    anima_items files;
    bool saves = true;
    ANIMA_TRY(anima_optional_items(in, document, "SavedActiveExpressions", &files));
    ANIMA_TRY(anima_optional_flag(in, anima_json_field(document, "GeneralSettings"),
                                  "EnableExpressionSaving", &saves));
    if (files.count > 0 && !saves)
        return anima_parser_warn(
            in, "SavedActiveExpressions stay off, since EnableExpressionSaving is false");
    uint32_t *found = ANIMA_NEW(in->arena, uint32_t, files.count);
    if (!found)
        return anima_no_memory(in->err);
    start->expressions = found;
    ANIMA_EACH_ITEM (file, files) {
        anima_status status = find_expression(expressions, file, &found[start->expression_count]);
        start->expression_count += status == ANIMA_OK;
        ANIMA_TRY(anima_parser_skip_bad(in, status, "SavedActiveExpressions[%u]", files.index));
    }
    return ANIMA_OK;
}

static anima_status warn_of_physics(const anima_parser *in, const cJSON *settings)
{
    /* Live2DPhysicsFPS is an index into these; the next, and usual, one fixes no rate. */
    static const float rates[] = {30, 60, 120};
    if (cJSON_IsTrue(anima_json_field(settings, "UseLegacyPhysics")))
        ANIMA_TRY(anima_parser_warn(
            in, "UseLegacyPhysics is ignored, so the physics file's output weights count"));
    if (cJSON_GetNumberValue(anima_json_field(settings, "DraggingPhysicsStrength")) > 0)
        ANIMA_TRY(anima_parser_warn(
            in, "DraggingPhysicsStrength is ignored, so moving the avatar swings nothing"));
    double choice = cJSON_GetNumberValue(anima_json_field(settings, "Live2DPhysicsFPS"));
    for (size_t i = 0; i < ANIMA_COUNT(rates); i++)
        if (choice == (double)i && in->model->physics.fps != rates[i])
            return anima_parser_warn(in,
                                     "Live2DPhysicsFPS asks for %g steps a second, and is ignored; "
                                     "Meta.Fps in the physics file sets them",
                                     (double)rates[i]);
    return ANIMA_OK;
}

static anima_status read_multiplier(const anima_parser *in, const cJSON *item,
                                    anima_physics_factor factor)
{
    anima_pendulums *physics = &in->model->physics;
    const char *id;
    double value;
    ANIMA_TRY(anima_need_name(in, item, "ID", &id));
    ANIMA_TRY(anima_need_number(in, item, "Value", 0, ANIMA_MAX_PHYSICS_LEVEL, &value));
    uint32_t group = anima_physics_group_named(physics, id);
    if (group == 0)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "the model has no physics group \"%s\"", id);
    physics->groups[group - 1].presets[factor] = (anima_physics_level){true, (float)value};
    return ANIMA_OK;
}

static anima_status read_levels(const anima_parser *in, const cJSON *document,
                                anima_physics_factor factor)
{
    static const struct {
        const char *slider, *multipliers;
        double unit;
    } keys[] = {
        [ANIMA_PHYSICS_STRENGTH] = {"PhysicsStrength", "PhysicsMultipliersPerPhysicsGroup",
                                    ANIMA_VTUBE_UNIT_STRENGTH},
        [ANIMA_PHYSICS_WIND] = {"WindStrength", "WindMultipliersPerPhysicsGroup",
                                ANIMA_VTUBE_UNIT_WIND},
    };
    double slider = ANIMA_UNSET;
    ANIMA_TRY(anima_optional_number(in, anima_json_field(document, "PhysicsSettings"),
                                    keys[factor].slider, 0, MAX_SLIDER, &slider));
    if (slider >= 0)
        in->model->physics.presets[factor] =
            (anima_physics_level){true, (float)(slider / keys[factor].unit)};
    anima_items items;
    ANIMA_TRY(anima_optional_items(in, anima_json_field(document, "PhysicsCustomizationSettings"),
                                   keys[factor].multipliers, &items));
    ANIMA_EACH_ITEM (item, items)
        ANIMA_TRY(anima_parser_skip_bad(in, read_multiplier(in, item, factor), "%s[%u]",
                                        keys[factor].multipliers, items.index));
    return ANIMA_OK;
}

static anima_status read_physics(const anima_parser *in, const cJSON *document)
{
    const cJSON *settings = anima_json_field(document, "PhysicsSettings");
    bool used = true;
    ANIMA_TRY(anima_optional_flag(in, settings, "Use", &used));
    in->model->physics.starts_off = !used;
    ANIMA_TRY(read_levels(in, document, ANIMA_PHYSICS_STRENGTH));
    ANIMA_TRY(read_levels(in, document, ANIMA_PHYSICS_WIND));
    return used && in->model->physics.chain_count > 0 ? warn_of_physics(in, settings) : ANIMA_OK;
}

static anima_status warn_of_lists(const anima_parser *in, const cJSON *document)
{
    static const struct {
        const char *parent, *key, *effect;
    } lists[] = {
        {"ParameterCustomization", "ParametersExcludedFromVNetSmoothing",
         "a renderer may blend those parameters between frames"},
        {"ArtMeshDetails", "ArtMeshMultiplyAndScreenColors", "the meshes keep their own colours"},
        {NULL, "ExpressionGroups", "give expression.add a group in its place"},
    };
    for (size_t i = 0; i < ANIMA_COUNT(lists); i++) {
        const cJSON *parent =
            lists[i].parent ? anima_json_field(document, lists[i].parent) : document;
        if (cJSON_GetArraySize(anima_json_field(parent, lists[i].key)) > 0)
            ANIMA_TRY(anima_parser_warn(in, "%s is ignored; %s", lists[i].key, lists[i].effect));
    }
    return ANIMA_OK;
}

anima_status anima_vtube_read_settings(anima_animation_files *animations, const anima_parser *in,
                                       const cJSON *document, anima_vtube *vtube)
{
    ANIMA_TRY(anima_parser_skip_bad(
        in, read_position(in, anima_json_field(document, "SavedModelPosition"), &vtube->start),
        "SavedModelPosition"));
    ANIMA_TRY(
        read_movement(in, anima_json_field(document, "ModelPositionMovement"), vtube->movement));
    ANIMA_TRY(read_expressions(&animations->expressions, in, document, &vtube->start));
    ANIMA_TRY(read_physics(in, document));
    return warn_of_lists(in, document);
}
