/* Reads the pendulum chains of a .physics3.json. */
#include "core/import/live2d/readers.h"

#include <math.h>

/* Far above what editors allow, yet low enough that no step overflows a float: the largest term,
 * acceleration * (30 * delay / fps)^2, stays under 1e13, and it is squared once more. */
#define MAX_LENGTH 1e4 /* a radius, an acceleration or a normalisation bound */
#define MAX_FACTOR 1e3 /* a mobility or a delay */
#define MAX_WEIGHT 1e4
#define MAX_SCALE 1e6
#define LOWEST_FPS 1

/* A step divides by the delay, so one below this counts as none. */
#define LEAST_DELAY 1e-6F

_Static_assert((int)ANIMA_LIVE2D_MAX_CHAINS <= (int)ANIMA_MAX_PHYSICS_GROUPS,
               "each chain may be a group");

typedef struct {
    const anima_parser *in;
    anima_pendulums physics;
    uint32_t items_left;
    unsigned index; /* of the setting being read */
} physics_file;

static anima_status read_axis(const anima_parser *in, const cJSON *item, anima_axis *axis)
{
    static const char *const types[ANIMA_AXES] = {
        [ANIMA_AXIS_X] = "X", [ANIMA_AXIS_Y] = "Y", [ANIMA_AXIS_ANGLE] = "Angle"};
    *axis = (anima_axis)anima_text_index(types, ANIMA_AXES, anima_json_text(item, "Type", ""));
    if (*axis == ANIMA_AXES)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "Type must be X, Y or Angle");
    return ANIMA_OK;
}

static anima_status add_input(const anima_parser *in, const cJSON *item, anima_chain *chain)
{
    anima_chain_input input = {0};
    ANIMA_TRY(anima_need_param(in, anima_json_field(anima_json_field(item, "Source"), "Id"),
                               &input.slot));
    ANIMA_TRY(read_axis(in, item, &input.axis));
    ANIMA_TRY(anima_need_float(in, item, "Weight", MAX_WEIGHT, &input.weight));
    ANIMA_TRY(anima_optional_flag(in, item, "Reflect", &input.reflect));
    chain->inputs[chain->input_count++] = input;
    return ANIMA_OK;
}

static anima_status add_output(const anima_parser *in, const cJSON *item, anima_chain *chain)
{
    anima_chain_output output = {0};
    double vertex = 0, weight = 0;
    const cJSON *id = anima_json_field(anima_json_field(item, "Destination"), "Id");
    ANIMA_TRY(anima_need_param(in, id, &output.slot));
    ANIMA_TRY(read_axis(in, item, &output.axis));
    ANIMA_TRY(anima_need_number(in, item, "VertexIndex", 1, chain->vertex_count - 1.0, &vertex));
    ANIMA_TRY(anima_need_number(in, item, "Weight", 0, MAX_WEIGHT, &weight));
    ANIMA_TRY(anima_need_float(in, item, "Scale", MAX_SCALE, &output.scale));
    ANIMA_TRY(anima_optional_flag(in, item, "Reflect", &output.reflect));
    output.vertex = (uint32_t)vertex;
    output.weight = (float)weight;
    chain->outputs[chain->output_count++] = output;
    if (output.axis == ANIMA_AXIS_ANGLE)
        return ANIMA_OK;
    return anima_parser_warn(in, "the output to \"%s\" is of type X or Y, which always gives 0",
                             in->model->params[output.slot].id);
}

static anima_status read_vertex(const anima_parser *in, const cJSON *item, anima_vertex *vertex)
{
    ANIMA_TRY(anima_need_float(in, item, "Mobility", MAX_FACTOR, &vertex->mobility));
    ANIMA_TRY(anima_need_float(in, item, "Delay", MAX_FACTOR, &vertex->delay));
    ANIMA_TRY(anima_need_float(in, item, "Acceleration", MAX_LENGTH, &vertex->acceleration));
    ANIMA_TRY(anima_need_float(in, item, "Radius", MAX_LENGTH, &vertex->radius));
    if (fabsf(vertex->delay) < LEAST_DELAY)
        vertex->delay = 0;
    return ANIMA_OK;
}

/* The root's numbers are never used, so they are not read. */
static anima_status read_vertices(const anima_parser *in, anima_items vertices, anima_chain *chain)
{
    if (!vertices.first)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "it has no Vertices");
    chain->vertex_count = 1;
    for (const cJSON *item = vertices.first->next; item; item = item->next, chain->vertex_count++)
        if (read_vertex(in, item, &chain->vertices[chain->vertex_count]) != ANIMA_OK)
            return anima_error_within(in->err, "Vertices[%u]", chain->vertex_count);
    return ANIMA_OK;
}

static anima_status read_normalisation(const anima_parser *in, const cJSON *setting,
                                       const char *key, anima_normalisation *range)
{
    const cJSON *item = anima_json_field(anima_json_field(setting, "Normalization"), key);
    if (anima_need_float(in, item, "Minimum", MAX_LENGTH, &range->minimum) != ANIMA_OK ||
        anima_need_float(in, item, "Default", MAX_LENGTH, &range->middle) != ANIMA_OK ||
        anima_need_float(in, item, "Maximum", MAX_LENGTH, &range->maximum) != ANIMA_OK)
        return anima_error_within(in->err, "Normalization.%s", key);
    return ANIMA_OK;
}

static anima_status take_items(physics_file *file, const cJSON *setting, const char *key,
                               anima_items *items)
{
    ANIMA_TRY(anima_member_items(file->in, setting, key, ANIMA_LIVE2D_MAX_CHAIN_ITEMS, items));
    if (items->count > file->items_left)
        return anima_fail(file->in->err, ANIMA_LIMIT,
                          "the file has more inputs, outputs and vertices than the limit of %d",
                          ANIMA_LIVE2D_MAX_PHYSICS_ITEMS);
    file->items_left -= items->count;
    return ANIMA_OK;
}

/* A chain with no Id is in no group. */
static anima_status join_group(physics_file *file, const cJSON *setting, anima_chain *chain)
{
    anima_pendulums *physics = &file->physics;
    const char *id = anima_member_text(setting, "Id");
    chain->group = id ? anima_physics_group_named(physics, id) : 0;
    if (!id || chain->group != 0)
        return ANIMA_OK;
    chain->group = ++physics->group_count;
    return anima_parser_copy(file->in, id, &physics->groups[chain->group - 1].id);
}

static anima_status name_groups(physics_file *file, const cJSON *dictionary)
{
    const cJSON *entry = cJSON_IsArray(dictionary) ? dictionary->child : NULL;
    for (unsigned i = 0; entry && i < ANIMA_LIVE2D_MAX_CHAINS; entry = entry->next, i++) {
        const char *id = anima_member_text(entry, "Id"), *name = anima_member_text(entry, "Name");
        uint32_t group = id && name ? anima_physics_group_named(&file->physics, id) : 0;
        if (group != 0)
            ANIMA_TRY(anima_parser_copy(file->in, name, &file->physics.groups[group - 1].name));
    }
    return ANIMA_OK;
}

static anima_status add_chain(physics_file *file, const cJSON *setting)
{
    const anima_parser *in = file->in;
    anima_items inputs, outputs, vertices;
    ANIMA_TRY(take_items(file, setting, "Input", &inputs));
    ANIMA_TRY(take_items(file, setting, "Output", &outputs));
    ANIMA_TRY(take_items(file, setting, "Vertices", &vertices));
    anima_chain chain = {.inputs = ANIMA_NEW(in->arena, anima_chain_input, inputs.count),
                         .outputs = ANIMA_NEW(in->arena, anima_chain_output, outputs.count),
                         .vertices = ANIMA_NEW(in->arena, anima_vertex, vertices.count)};
    if (!chain.inputs || !chain.outputs || !chain.vertices)
        return anima_no_memory(in->err);
    ANIMA_TRY(read_vertices(in, vertices, &chain));
    ANIMA_TRY(read_normalisation(in, setting, "Position", &chain.position));
    ANIMA_TRY(read_normalisation(in, setting, "Angle", &chain.angle));
    ANIMA_EACH_ITEM (item, inputs)
        ANIMA_TRY(anima_parser_skip_bad(in, add_input(in, item, &chain),
                                        "PhysicsSettings[%u].Input[%u]", file->index,
                                        inputs.index));
    ANIMA_EACH_ITEM (item, outputs)
        ANIMA_TRY(anima_parser_skip_bad(in, add_output(in, item, &chain),
                                        "PhysicsSettings[%u].Output[%u]", file->index,
                                        outputs.index));
    ANIMA_TRY(join_group(file, setting, &chain));
    file->physics.chains[file->physics.chain_count++] = chain;
    return ANIMA_OK;
}

anima_status anima_physics3_read(const anima_parser *in, const cJSON *document)
{
    physics_file file = {.in = in, .items_left = ANIMA_LIVE2D_MAX_PHYSICS_ITEMS};
    anima_items settings;
    double fps = 0;
    ANIMA_TRY(
        anima_member_items(in, document, "PhysicsSettings", ANIMA_LIVE2D_MAX_CHAINS, &settings));
    ANIMA_TRY(anima_optional_number(in, anima_json_field(document, "Meta"), "Fps", -ANIMA_MAX_VALUE,
                                    ANIMA_MAX_VALUE, &fps));
    file.physics.fps = fps > 0 ? (float)fmin(fmax(fps, LOWEST_FPS), ANIMA_MAX_PHYSICS_FPS) : 0;
    file.physics.chains = ANIMA_NEW(in->arena, anima_chain, settings.count);
    file.physics.groups = ANIMA_NEW(in->arena, anima_physics_group, settings.count);
    if (!file.physics.chains || !file.physics.groups)
        return anima_no_memory(in->err);
    for (const cJSON *setting = settings.first; setting; setting = setting->next, file.index++)
        ANIMA_TRY(anima_parser_skip_bad(in, add_chain(&file, setting), "PhysicsSettings[%u]",
                                        file.index));
    ANIMA_TRY(name_groups(
        &file, anima_json_field(anima_json_field(document, "Meta"), "PhysicsDictionary")));
    in->model->physics = file.physics;
    return ANIMA_OK;
}
