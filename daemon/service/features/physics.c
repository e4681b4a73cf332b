/* Physics: its switch, its strength and its winds. */
#include "daemon/service/features/fields.h"

#include <math.h>

#define LEVEL ANIMA_RANGE(0, ANIMA_MAX_PHYSICS_LEVEL)

/* The names of the fields for each anima_physics_factor: overall, and in a group. */
static const char *const overall_keys[] = {"strength", "gusts"};
static const char *const group_keys[] = {"strength", "wind"};

static anima_status resolve_group(anima_call *call, anima_arg *arg)
{
    const anima_pendulums *physics = &call->avatar->model->physics;
    anima_suggestion suggestion = anima_world_suggestion(call->world, arg->json->valuestring);
    arg->slot = anima_physics_group_named(physics, suggestion.wanted);
    if (arg->slot != 0)
        return ANIMA_OK;
    for (uint32_t i = 0; i < physics->group_count; i++)
        anima_suggest(&suggestion, physics->groups[i].id);
    return anima_fail_unknown(call->err, ANIMA_BAD_VALUE, "physics group", &suggestion);
}

static const anima_type group_type = {"group id", "\"type\":\"string\"", anima_check_text,
                                      resolve_group};

static const anima_field group_fields[] = {
    {"id", &group_type, "The `Id` of one of the physics file's settings.", .required = true},
    {"strength", &anima_number_type, "Multiplies the overall strength.", LEVEL},
    {"wind", &anima_number_type, "Multiplies the wind and the gusts.", LEVEL},
    {0},
};

typedef struct {
    anima_physics_change *items;
    uint32_t count;
} physics_changes;

static void add_given(const anima_args *args, const char *const *keys, uint32_t group,
                      physics_changes *changes)
{
    for (anima_physics_factor factor = 0; factor < ANIMA_PHYSICS_FACTORS; factor++) {
        const anima_arg *given = anima_given(args, keys[factor]);
        if (given || anima_is_null(args, keys[factor]))
            changes->items[changes->count++] = (anima_physics_change){
                group, factor, {given != NULL, given ? (float)given->number : 0}};
    }
}

/* With `replaces`, a list of groups first takes back what was set for any group. */
static anima_status list_changes(anima_call *call, bool replaces, physics_changes *changes)
{
    const anima_arg *groups = anima_given(&call->args, "groups");
    uint32_t cleared = groups && replaces ? call->avatar->model->physics.group_count : 0;
    uint32_t named = groups ? groups->count : 0;
    size_t most = ANIMA_PHYSICS_FACTORS * (1 + (size_t)cleared + named);
    *changes = (physics_changes){ANIMA_NEW(call->arena, anima_physics_change, most)};
    if (!changes->items)
        return anima_no_memory(call->err);
    add_given(&call->args, overall_keys, ANIMA_OVERALL, changes);
    for (uint32_t group = 1; group <= cleared; group++)
        for (anima_physics_factor factor = 0; factor < ANIMA_PHYSICS_FACTORS; factor++)
            changes->items[changes->count++] = (anima_physics_change){group, factor};
    for (uint32_t i = 0; i < named; i++)
        add_given(&groups->records[i], group_keys, anima_arg_at(&groups->records[i], "id")->slot,
                  changes);
    return ANIMA_OK;
}

static const anima_field set_fields[] = {
    ANIMA_AVATAR_FIELD,
    ANIMA_ENABLED_FIELD,
    {"wind", &anima_point_type,
     "A steady force on every pendulum; each axis is fitted between -1000 and 1000."},
    {"strength", &anima_number_type,
     "Multiplies what physics writes; 1 is as authored. Null gives back the model's.", LEVEL,
     .nullable = true},
    {"gusts", &anima_number_type,
     "The peak of a sideways wind that comes and goes, in the unit of `wind`. Null gives back the "
     "model's.",
     LEVEL, .nullable = true},
    {"groups", &anima_records_type,
     "Multipliers for single groups. What the list leaves out goes back to the model's.",
     ANIMA_RANGE(0, ANIMA_MAX_PHYSICS_GROUPS), .members = group_fields},
    {0},
};

static anima_status on_set(anima_call *call)
{
    physics_changes changes;
    ANIMA_TRY(list_changes(call, true, &changes));
    ANIMA_TRY(anima_physics_tune(call->avatar, changes.items, changes.count, call->err));
    const anima_arg *wind = anima_given(&call->args, "wind");
    anima_physics physics = call->avatar->physics;
    physics.enabled = anima_flag_or(&call->args, "enabled", physics.enabled);
    for (size_t axis = 0; wind && axis < ANIMA_COUNT(physics.wind); axis++)
        physics.wind[axis] = fminf(fmaxf(wind->vector[axis], -ANIMA_MAX_WIND), ANIMA_MAX_WIND);
    anima_physics_set(call->avatar, physics);
    return ANIMA_OK;
}

static const anima_field override_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"duration", &anima_number_type, "Seconds that these values last; 0 ends their overrides.",
     ANIMA_SECONDS, .required = true},
    {"strength", &anima_number_type, "As in `physics.set`.", LEVEL},
    {"gusts", &anima_number_type, "Likewise.", LEVEL},
    {"groups", &anima_records_type, "Multipliers for single groups; the others stay as they are.",
     ANIMA_RANGE(0, ANIMA_MAX_PHYSICS_GROUPS), .members = group_fields},
    {0},
};

static anima_status on_override(anima_call *call)
{
    physics_changes changes;
    ANIMA_TRY(list_changes(call, false, &changes));
    return anima_physics_override(call->avatar, changes.items, changes.count,
                                  anima_number(&call->args, "duration"), call->err);
}

static const anima_method methods[] = {
    {"physics.set",
     "Switches physics, or sets its strength and winds. Turned on again, it starts from rest.",
     NULL, set_fields, ANIMA_LASTING_CONTROL, .run = on_set},
    {"physics.override",
     "Replaces some of `physics.set`'s values for a while. Each runs out by itself, and none is "
     "stored.",
     NULL, override_fields, ANIMA_ROLE_CONTROL, .run = on_override},
    {0},
};

static void write_levels(const anima_avatar *avatar, uint32_t group, bool live, anima_out *out)
{
    const char *const *keys = group == ANIMA_OVERALL ? overall_keys : group_keys;
    for (anima_physics_factor factor = 0; factor < ANIMA_PHYSICS_FACTORS; factor++)
        if (live || anima_physics_own(avatar, group, factor).given)
            anima_out_float(out, keys[factor], anima_physics_lasting(avatar, group, factor));
}

static void write_physics(const anima_avatar *avatar, anima_section_writer *writer)
{
    const anima_pendulums *physics = &avatar->model->physics;
    anima_out *out = anima_begin_item(writer);
    anima_out_bool(out, "enabled", avatar->physics.enabled);
    anima_out_floats(out, "wind", avatar->physics.wind, ANIMA_COUNT(avatar->physics.wind));
    write_levels(avatar, ANIMA_OVERALL, writer->live, out);
    anima_lazy_array groups = {out, "groups"};
    if (writer->live)
        anima_lazy_open(&groups);
    for (uint32_t group = 1; group <= physics->group_count; group++) {
        if (!writer->live && !anima_physics_own(avatar, group, ANIMA_PHYSICS_STRENGTH).given &&
            !anima_physics_own(avatar, group, ANIMA_PHYSICS_WIND).given)
            continue;
        anima_out_object(anima_lazy_open(&groups), NULL);
        anima_out_text(out, "id", physics->groups[group - 1].id);
        write_levels(avatar, group, writer->live, out);
        anima_out_end_object(out);
    }
    anima_lazy_close(&groups);
}

static bool knows_group(const anima_importer *importer, const char *name, const cJSON *element)
{
    (void)element;
    return anima_physics_group_named(&importer->call->avatar->model->physics, name) != 0;
}

static const anima_document_section section = {"physics", "physics.set", write_physics,
                                               .shown = true,
                                               .lists = {{"groups", "id", .knows = knows_group}}};

const anima_feature anima_physics_feature = {
    .methods = methods,
    .stage = &anima_physics_stage,
    .sections = ANIMA_SECTIONS(&section),
    .rules = ANIMA_RULES({"physics.set", &section, .with = "groups"}),
};
