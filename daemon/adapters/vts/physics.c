/* Reading the physics settings, and one plugin at a time overriding them for a few seconds. */
#include "daemon/adapters/vts/models.h"

#include <math.h>
#include <string.h>

#define MAX_BASE 100
#define MAX_MULTIPLIER 2
#define LEAST_SECONDS 0.5
#define MOST_SECONDS 5

static const struct {
    const char *list, *base, *multiplier; /* VTube Studio's keys */
    const char *overall, *of_group;       /* those of `physics.override` */
    double base_of_1;                     /* the base value that is an overall level of 1 */
} factors[ANIMA_PHYSICS_FACTORS] = {
    {"strengthOverrides", "baseStrength", "strengthMultiplier", "strength", "strength",
     ANIMA_VTUBE_UNIT_STRENGTH},
    {"windOverrides", "baseWind", "windMultiplier", "gusts", "wind", ANIMA_VTUBE_UNIT_WIND},
};

static double clamped(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

/* The plugin whose overrides have yet to run out, or NULL. */
static const vts_plugin *controller_of(const vts_request *request)
{
    const anima_vts *vts = request->vts;
    bool lasts = request->avatar && request->avatar->id == vts->physics_control.avatar_id &&
                 anima_world_time(vts->world) < vts->physics_control.until &&
                 anima_physics_is_overridden(request->avatar);
    return lasts ? &vts->physics_control.plugin : NULL;
}

static void write_groups(const anima_avatar *avatar, anima_out *out)
{
    anima_out_array(out, "physicsGroups");
    for (uint32_t group = 1; avatar && group <= avatar->model->physics.group_count; group++) {
        const anima_physics_group *named = &avatar->model->physics.groups[group - 1];
        anima_out_object(out, NULL);
        anima_out_text(out, "groupID", named->id);
        anima_out_text(out, "groupName", named->name ? named->name : "");
        for (anima_physics_factor factor = 0; factor < ANIMA_PHYSICS_FACTORS; factor++)
            anima_out_float(out, factors[factor].multiplier,
                            anima_physics_lasting(avatar, group, factor));
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

vts_outcome anima_vts_get_physics(vts_request *request)
{
    const anima_avatar *avatar = request->avatar;
    const vts_plugin *controller = controller_of(request);
    float fps = avatar ? avatar->model->physics.fps : 0;
    anima_out *out = request->out;
    anima_vts_write_current(request);
    anima_out_bool(out, "modelHasPhysics", avatar && avatar->model->physics_plan);
    anima_out_bool(out, "physicsSwitchedOn", avatar && avatar->physics.enabled);
    anima_out_bool(out, "usingLegacyPhysics", false);
    anima_out_integer(out, "physicsFPSSetting",
                      fps == 30 || fps == 60 || fps == 120 ? (int)fps : -1);
    for (anima_physics_factor factor = 0; factor < ANIMA_PHYSICS_FACTORS; factor++) {
        double level = avatar ? anima_physics_lasting(avatar, ANIMA_OVERALL, factor) : 0;
        anima_out_integer(out, factors[factor].base,
                          lround(fmin(level * factors[factor].base_of_1, MAX_BASE)));
    }
    anima_out_bool(out, "apiPhysicsOverrideActive", controller != NULL);
    anima_out_text(out, "apiPhysicsOverridePluginName", controller ? controller->name : "");
    write_groups(avatar, out);
    return VTS_OK;
}

/* NULL if the request has none. */
static const cJSON *first_override(const vts_request *request, anima_physics_factor factor)
{
    const cJSON *list = anima_json_field(request->data, factors[factor].list);
    return cJSON_IsArray(list) ? list->child : NULL;
}

static vts_outcome check_overrides(vts_request *request, anima_physics_factor factor)
{
    const anima_pendulums *physics = &request->model->physics;
    const char *list = factors[factor].list;
    bool *seen = ANIMA_NEW(request->arena, bool, physics->group_count + 1);
    if (!seen)
        return vts_no_memory(request);
    unsigned index = 0;
    for (const cJSON *item = first_override(request, factor); item; item = item->next, index++) {
        const char *id = anima_vts_text(item, "id");
        bool is_base = anima_vts_flag(item, "setBaseValue");
        uint32_t group = is_base ? ANIMA_OVERALL : anima_physics_group_named(physics, id);
        if (!is_base && group == 0)
            return vts_refuse(request, VTS_PHYSICS_UNKNOWN_GROUP,
                              "%s[%u]: the model has no physics group \"%s\"", list, index, id);
        if (isnan(anima_vts_number(item, "value", NAN)))
            return vts_refuse(request, VTS_PHYSICS_NO_VALUE, "%s[%u]: value must be a number", list,
                              index);
        if (seen[group])
            return vts_refuse(request, VTS_PHYSICS_DUPLICATE, "%s[%u]: %s is given twice", list,
                              index, is_base ? "the base value" : id);
        seen[group] = true;
    }
    return VTS_OK;
}

/* Each override has its own duration, and so needs its own command. */
static void send_override(vts_request *request, anima_physics_factor factor, const cJSON *item)
{
    anima_vts *vts = request->vts;
    double value = anima_vts_number(item, "value", 0);
    double seconds =
        clamped(anima_vts_number(item, "overrideSeconds", 0), LEAST_SECONDS, MOST_SECONDS);
    vts->physics_control.until =
        fmax(vts->physics_control.until, anima_world_time(vts->world) + seconds);
    anima_out *command = anima_vts_begin_command(request, "physics.override");
    anima_out_double(command, "duration", seconds);
    if (anima_vts_flag(item, "setBaseValue")) {
        anima_out_double(command, factors[factor].overall,
                         clamped(value, 0, MAX_BASE) / factors[factor].base_of_1);
    } else {
        anima_out_array(command, "groups");
        anima_out_object(command, NULL);
        anima_out_text(command, "id", anima_vts_text(item, "id"));
        anima_out_double(command, factors[factor].of_group, clamped(value, 0, MAX_MULTIPLIER));
        anima_out_end_object(command);
        anima_out_end_array(command);
    }
    anima_vts_send_command(request);
}

vts_outcome anima_vts_set_physics(vts_request *request)
{
    if (!request->avatar)
        return vts_refuse(request, VTS_PHYSICS_NO_MODEL, "no model is loaded");
    if (!request->model->physics_plan)
        return vts_refuse(request, VTS_PHYSICS_NONE, "the model has no physics");
    const vts_plugin *plugin = &request->session->plugin, *controller = controller_of(request);
    if (controller && strcmp(controller->id, plugin->id) != 0)
        return vts_refuse(request, VTS_PHYSICS_OWNED, "physics is being set by the plugin \"%s\"",
                          controller->name);
    if (!first_override(request, ANIMA_PHYSICS_STRENGTH) &&
        !first_override(request, ANIMA_PHYSICS_WIND))
        return vts_refuse(request, VTS_PHYSICS_NO_OVERRIDES,
                          "strengthOverrides and windOverrides are both missing or empty");
    for (anima_physics_factor factor = 0; factor < ANIMA_PHYSICS_FACTORS; factor++)
        VTS_TRY(check_overrides(request, factor));
    if (!controller)
        request->vts->physics_control = (vts_physics_control){*plugin, request->avatar->id};
    request->hurried = true;
    for (anima_physics_factor factor = 0; factor < ANIMA_PHYSICS_FACTORS; factor++)
        for (const cJSON *item = first_override(request, factor); item; item = item->next)
            send_override(request, factor, item);
    return VTS_OK;
}
