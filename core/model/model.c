/* A model's lifetime, its warnings, and the lookup of its parameters, parts and joints by name. */
#include "core/model/model.h"

#include "core/model/unicode.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

anima_model *anima_model_new(const char *name, anima_format format)
{
    anima_model *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    model->references = 1;
    model->format = format;
    model->param_names = model->part_names = model->joint_names = ANIMA_UNICODE_NAMES;
    model->param_aliases = model->playlists = model->expression_names = ANIMA_UNICODE_NAMES;
    model->motion_faults = model->expression_faults = ANIMA_UNICODE_NAMES;
    model->name = anima_arena_text(&model->arena, name);
    if (model->name)
        return model;
    free(model);
    return NULL;
}

anima_model *anima_model_retain(anima_model *model)
{
    model->references++;
    return model;
}

void anima_model_release(anima_model *model)
{
    if (!model || --model->references > 0)
        return;
    free(model->clip_aliases.items);
    free(model->expression_aliases.items);
    free(model->warnings.items);
    free(model->assets.items);
    anima_names_free(&model->asset_names);
    anima_names_free(&model->param_names);
    anima_names_free(&model->param_aliases);
    anima_names_free(&model->part_names);
    anima_names_free(&model->joint_names);
    anima_names_free(&model->playlists);
    anima_names_free(&model->expression_names);
    anima_names_free(&model->motion_faults);
    anima_names_free(&model->expression_faults);
    anima_arena_free(&model->arena);
    free(model);
}

static anima_status add_warning(anima_model *model, const char *text, uint32_t place_bytes,
                                anima_error *err)
{
    if (model->warnings.count >= ANIMA_MAX_WARNINGS) {
        text = "further warnings were left out";
        place_bytes = 0;
    }
    for (uint32_t i = model->warnings.count; i-- > 0;) {
        anima_warning *earlier = &model->warnings.items[i];
        if (strcmp(earlier->text + earlier->place_bytes, text + place_bytes) == 0) {
            earlier->repeats++;
            return ANIMA_OK;
        }
    }
    anima_warning warning = {anima_arena_text(&model->arena, text), 1, place_bytes};
    return warning.text && ANIMA_APPEND(&model->warnings, warning) ? ANIMA_OK
                                                                   : anima_no_memory(err);
}

anima_status anima_model_warn(anima_model *model, anima_error *err, const char *format, ...)
{
    char whole[2 * ANIMA_ERROR_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(whole, sizeof whole, format, args);
    va_end(args);
    anima_error cut; /* anima_error_set never cuts inside a character */
    anima_error_set(&cut, ANIMA_OK, "%s", whole);
    return add_warning(model, cut.message, 0, err);
}

anima_status anima_model_warn_of_unknown(anima_model *model, const char *file, const char *kind,
                                         const char *id, anima_error *err)
{
    anima_error cut;
    anima_error_set(&cut, ANIMA_OK, "%s: skipped the curve for unknown %s \"%s\"", file, kind, id);
    bool whole =
        strlen(cut.message) > strlen(file) && strncmp(cut.message, file, strlen(file)) == 0;
    return add_warning(model, cut.message, whole ? (uint32_t)strlen(file) : 0, err);
}

static bool index_aliases(anima_model *model)
{
    anima_slot_range *range = NULL;
    for (uint32_t slot = 0; slot < model->param_count; slot++) {
        const char *alias = model->params[slot].alias;
        if (!alias)
            continue;
        const char *before = slot > 0 ? model->params[slot - 1].alias : NULL;
        if (!range || !before || strcmp(before, alias) != 0) {
            range = ANIMA_NEW(&model->arena, anima_slot_range, 1);
            if (!range || !anima_names_put_first(&model->param_aliases, alias, range))
                return false;
            range->first = slot;
        }
        range->count++;
    }
    return true;
}

static bool index_nodes(anima_model *model)
{
    const anima_rig *rig = &model->rig;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rig->joint_count; i++)
        count = rig->joints[i].node < count ? count : rig->joints[i].node + 1;
    uint32_t *joints = ANIMA_NEW(&model->arena, uint32_t, count);
    if (!joints)
        return false;
    for (uint32_t node = 0; node < count; node++)
        joints[node] = ANIMA_NO_SLOT;
    for (uint32_t i = 0; i < rig->joint_count; i++)
        joints[rig->joints[i].node] = i;
    model->node_joints = joints;
    model->node_count = count;
    return true;
}

anima_status anima_model_index(anima_model *model, anima_error *err)
{
    if (model->param_count > ANIMA_MAX_PARAMS)
        return anima_fail(err, ANIMA_LIMIT, "%u parameters, and the limit is %d",
                          model->param_count, ANIMA_MAX_PARAMS);
    if (model->part_count > ANIMA_MAX_PARTS)
        return anima_fail(err, ANIMA_LIMIT, "%u parts, and the limit is %d", model->part_count,
                          ANIMA_MAX_PARTS);
    const anima_joint *joints = model->rig.joints;
    bool fits = index_aliases(model) && index_nodes(model);
    for (uint32_t i = 0; fits && i < model->param_count; i++)
        fits = anima_names_put_first(&model->param_names, model->params[i].id, &model->params[i]);
    for (uint32_t i = 0; fits && i < model->part_count; i++)
        fits = anima_names_put_first(&model->part_names, model->parts[i].id, &model->parts[i]);
    for (uint32_t i = 0; fits && i < model->rig.joint_count; i++)
        fits = anima_names_put_first(&model->joint_names, joints[i].name, &joints[i]);
    for (uint32_t i = 0; fits && i < model->rig.joint_count; i++)
        fits = anima_names_put_first(&model->joint_names, joints[i].bone, &joints[i]);
    return fits ? ANIMA_OK : anima_no_memory(err);
}

/* Whether `name` is <shape's name>, or <shape's name>/<target index>. */
static bool names_shape(const anima_model *model, const anima_shape_use *use, const char *name)
{
    const anima_param *param = &model->params[use->slot];
    const char *own = anima_param_bare_name(param);
    size_t length = strlen(own);
    if (strncmp(name, own, length) != 0)
        return false;
    char index[16];
    snprintf(index, sizeof index, "/%u", use->target);
    return !name[length] || strcmp(name + length, index) == 0;
}

static uint32_t shape_of_node(const anima_model *model, uint32_t node, const char *name)
{
    const anima_shape_use *uses = model->shape_uses; /* in order of node */
    uint32_t first = 0;
    for (uint32_t end = model->shape_use_count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (uses[middle].node < node)
            first = middle + 1;
        else
            end = middle;
    }
    for (uint32_t i = first; i < model->shape_use_count && uses[i].node == node; i++)
        if (names_shape(model, &uses[i], name))
            return uses[i].slot;
    return ANIMA_NO_SLOT;
}

/* The slot of <joint>/<shape>. Either name may have slashes of its own. */
static uint32_t shape_by_joint(const anima_model *model, const char *name)
{
    char joint_name[256];
    uint32_t slot = ANIMA_NO_SLOT;
    for (size_t at = 0; slot == ANIMA_NO_SLOT && name[at] && at < sizeof joint_name; at++) {
        joint_name[at] = '\0';
        uint32_t joint = name[at] == '/' ? anima_model_joint(model, joint_name) : ANIMA_NO_SLOT;
        if (joint != ANIMA_NO_SLOT)
            slot = shape_of_node(model, model->rig.joints[joint].node, name + at + 1);
        joint_name[at] = name[at];
    }
    return slot;
}

anima_slot_range anima_model_params(const anima_model *model, const char *name)
{
    const anima_param *param = anima_names_find(&model->param_names, name);
    if (param)
        return (anima_slot_range){(uint32_t)(param - model->params), 1};
    const anima_slot_range *range = anima_names_find(&model->param_aliases, name);
    if (range)
        return *range;
    uint32_t slot = shape_by_joint(model, name);
    return (anima_slot_range){slot, slot != ANIMA_NO_SLOT};
}

uint32_t anima_model_param(const anima_model *model, const char *id)
{
    return anima_model_params(model, id).first;
}

uint32_t anima_model_part(const anima_model *model, const char *id)
{
    const anima_part *part = anima_names_find(&model->part_names, id);
    return part ? (uint32_t)(part - model->parts) : ANIMA_NO_SLOT;
}

uint32_t anima_pose_member_of(const anima_model *model, const char *part_id)
{
    uint32_t part = anima_model_part(model, part_id);
    for (uint32_t i = 0; i < model->pose.member_count; i++)
        if (model->pose.members[i].part == part)
            return i;
    return ANIMA_NO_SLOT;
}

static uint32_t joint_by_number(const anima_model *model, const char *name)
{
    if (strncmp(name, "node/", strlen("node/")) != 0)
        return ANIMA_NO_SLOT;
    const char *digits = name + strlen("node/");
    unsigned long node = strtoul(digits, NULL, 10);
    bool is_number = *digits && !digits[strspn(digits, "0123456789")];
    return is_number && node < model->node_count ? model->node_joints[node] : ANIMA_NO_SLOT;
}

uint32_t anima_model_joint(const anima_model *model, const char *name)
{
    const anima_joint *joint = anima_names_find(&model->joint_names, name);
    return joint ? (uint32_t)(joint - model->rig.joints) : joint_by_number(model, name);
}
