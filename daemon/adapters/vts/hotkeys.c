/* Hotkeys and expressions. Plugins know an expression by the name of its file. */
#include "core/import/path.h"
#include "core/model/unicode.h"
#include "daemon/adapters/vts/events.h"
#include "daemon/adapters/vts/models.h"

#include <math.h>
#include <string.h>

#define EXPRESSION_ENDING ".exp3.json"

/* NULL when memory runs out. */
static const char *file_of(anima_arena *arena, const anima_expression *expression)
{
    if (expression->file && anima_path_ends_with(expression->file, EXPRESSION_ENDING))
        return anima_path_base(expression->file);
    return anima_arena_format(arena, "%s" EXPRESSION_ENDING, expression->name);
}

static bool make_hotkey(anima_arena *arena, anima_hotkey_kind kind, const char *name,
                        const char *file, anima_hotkey *hotkey)
{
    char *id = ANIMA_NEW(arena, char, VTS_ID_BYTES);
    if (!id || !file)
        return false;
    const char *action = kind == ANIMA_HOTKEY_PLAY ? "TriggerAnimation" : "ToggleExpression";
    anima_vts_make_id(action, name, id);
    *hotkey = (anima_hotkey){id, name, action, file, kind, name, .screen_button = -1};
    return true;
}

/* The model's own, or if it has none, one for each motion and expression. */
static vts_outcome find_hotkeys(vts_request *request, const anima_model *model, anima_vtube *found)
{
    anima_arena *arena = request->arena;
    *found = model ? model->vtube : (anima_vtube){0};
    if (!model || found->hotkey_count > 0)
        return VTS_OK;
    found->hotkey_count = model->clip_count + model->expression_count;
    anima_hotkey *next = found->hotkeys = ANIMA_NEW(arena, anima_hotkey, found->hotkey_count);
    bool made = next != NULL;
    for (uint32_t i = 0; made && i < model->clip_count; i++) {
        const anima_clip *clip = &model->clips[i];
        made = make_hotkey(arena, ANIMA_HOTKEY_PLAY, clip->name,
                           clip->file ? anima_path_base(clip->file) : "", next++);
    }
    for (uint32_t i = 0; made && i < model->expression_count; i++)
        made = make_hotkey(arena, ANIMA_HOTKEY_TOGGLE_EXPRESSION, model->expressions[i].name,
                           file_of(arena, &model->expressions[i]), next++);
    return made ? VTS_OK : vts_no_memory(request);
}

vts_outcome anima_vts_list_hotkeys(vts_request *request)
{
    const anima_model *current = request->model, *model = current;
    const char *id = anima_vts_text(request->data, "modelID");
    if (!*id && anima_vts_gives(request->data, "live2DItemFileName"))
        return vts_refuse_item(request, VTS_UNKNOWN_ITEM_FILE);
    if (*id)
        VTS_TRY(anima_vts_find_model(request, id, &model));
    anima_vtube vtube;
    VTS_TRY(find_hotkeys(request, model, &vtube));
    anima_out *out = request->out;
    anima_vts_write_loaded(model, model && model == current, out);
    anima_out_array(out, "availableHotkeys");
    for (uint32_t i = 0; i < vtube.hotkey_count; i++) {
        const anima_hotkey *hotkey = &vtube.hotkeys[i];
        anima_out_object(out, NULL);
        anima_out_text(out, "name", hotkey->name);
        anima_out_text(out, "type", hotkey->action);
        anima_out_text(out, "description", hotkey->action);
        anima_out_text(out, "file", hotkey->file);
        anima_out_text(out, "hotkeyID", hotkey->id);
        anima_out_json(out, "keyCombination", "[]");
        anima_out_integer(out, "onScreenButtonID", hotkey->screen_button);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    return VTS_OK;
}

vts_outcome anima_vts_trigger_hotkey(vts_request *request)
{
    anima_vts *vts = request->vts;
    if (anima_vts_gives(request->data, "itemInstanceID"))
        return vts_refuse_item(request, VTS_HOTKEY_UNKNOWN_ITEM);
    if (!request->avatar)
        return vts_refuse(request, VTS_HOTKEY_NO_MODEL, "no model is loaded");
    const anima_model *model = request->model;
    anima_vtube vtube;
    VTS_TRY(find_hotkeys(request, model, &vtube));
    const char *wanted = anima_vts_text(request->data, "hotkeyID");
    const anima_hotkey *hotkey = *wanted ? anima_hotkey_find(&vtube, wanted) : NULL;
    if (!hotkey)
        return vts_refuse(request, VTS_UNKNOWN_HOTKEY, "the model has no hotkey \"%s\"", wanted);
    anima_out_text(request->out, "hotkeyID", hotkey->id);

    bool is_generated = model->vtube.hotkey_count == 0;
    if (!is_generated) {
        anima_out_text(anima_vts_begin_command(request, "hotkey.trigger"), "hotkey", wanted);
    } else if (hotkey->kind == ANIMA_HOTKEY_PLAY) {
        anima_out *command = anima_vts_begin_command(request, "motion.play");
        anima_out_text(command, "motion", hotkey->target);
        anima_out_bool(command, "overlay", true);
        anima_out_bool(command, "loop", false);
    } else {
        anima_out_text(anima_vts_begin_command(request, "expression.toggle"), "expression",
                       hotkey->target);
    }
    vts->triggering = true;
    anima_vts_send_command(request);
    if (is_generated && request->session->outcome == VTS_OK)
        anima_vts_announce_hotkey(vts, model, hotkey);
    vts->triggering = false;
    return VTS_OK;
}

/* `if_bad` is the error for a bad name. In both requests, the next number is for an unknown one. */
static vts_outcome find_expression(vts_request *request, vts_outcome if_bad,
                                   const anima_expression **found)
{
    const char *wanted = anima_vts_text(request->data, "expressionFile");
    if (!anima_path_ends_with(wanted, EXPRESSION_ENDING))
        return vts_refuse(request, if_bad, "expressionFile must end in " EXPRESSION_ENDING);
    for (uint32_t i = 0; request->avatar && i < request->model->expression_count; i++) {
        *found = &request->model->expressions[i];
        const char *file = file_of(request->arena, *found);
        if (!file)
            return vts_no_memory(request);
        if (anima_same_name_in_any_case(file, wanted))
            return VTS_OK;
    }
    return vts_refuse(request, (vts_outcome)(if_bad + 1), "the model has no expression \"%s\"",
                      wanted);
}

static void write_details(const anima_model *model, const anima_vtube *vtube,
                          const anima_expression *expression, bool wanted, anima_out *out)
{
    anima_out_array(out, "usedInHotkeys");
    for (uint32_t i = 0; wanted && i < vtube->hotkey_count; i++) {
        const anima_hotkey *hotkey = &vtube->hotkeys[i];
        if (hotkey->kind != ANIMA_HOTKEY_TOGGLE_EXPRESSION || !hotkey->target ||
            strcmp(hotkey->target, expression->name) != 0)
            continue;
        anima_out_object(out, NULL);
        anima_out_text(out, "name", hotkey->name);
        anima_out_text(out, "id", hotkey->id);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    anima_out_array(out, "parameters");
    for (uint32_t i = 0; wanted && i < expression->term_count; i++) {
        const anima_expression_term *term = &expression->terms[i];
        if (term->slot >= model->param_count)
            continue;
        anima_out_object(out, NULL);
        anima_out_text(out, "name", model->params[term->slot].id);
        anima_out_float(out, "value", term->value);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_activation(const vts_request *request, const anima_expression *expression)
{
    const anima_active_expression *active = anima_expression_toggle(request->avatar, expression);
    const anima_active_expression *mood = anima_expression_mood(request->avatar);
    if (!active && mood && mood->expression == expression)
        active = mood;
    bool expires = active && isfinite(active->expires);
    double end = expires ? (double)active->start / request->vts->config->rate + active->expires : 0;
    anima_out_bool(request->out, "active", active != NULL);
    anima_out_bool(request->out, "deactivateWhenKeyIsLetGo", false);
    anima_out_bool(request->out, "autoDeactivateAfterSeconds", expires);
    anima_out_double(request->out, "secondsRemaining",
                     fmax(end - anima_world_time(request->vts->world), 0));
}

vts_outcome anima_vts_list_expressions(vts_request *request)
{
    const anima_model *model = request->model;
    const anima_expression *only = NULL;
    if (*anima_vts_text(request->data, "expressionFile"))
        VTS_TRY(find_expression(request, VTS_STATE_BAD_FILE, &only));
    anima_vtube vtube;
    VTS_TRY(find_hotkeys(request, model, &vtube));
    anima_out *out = request->out;
    anima_vts_write_current(request);
    anima_out_array(out, "expressions");
    for (uint32_t i = 0; model && i < model->expression_count; i++) {
        const anima_expression *expression = &model->expressions[i];
        if (only && only != expression)
            continue;
        const char *file = file_of(request->arena, expression);
        if (!file)
            return vts_no_memory(request);
        anima_out_object(out, NULL);
        anima_out_text(out, "name", expression->name);
        anima_out_text(out, "file", file);
        write_activation(request, expression);
        write_details(model, &vtube, expression, anima_vts_flag(request->data, "details"), out);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    return VTS_OK;
}

vts_outcome anima_vts_activate_expression(vts_request *request)
{
    if (!request->avatar)
        return vts_refuse(request, VTS_ACTIVATE_NO_MODEL, "no model is loaded");
    const anima_expression *expression = NULL;
    VTS_TRY(find_expression(request, VTS_ACTIVATE_BAD_FILE, &expression));
    bool active = anima_vts_flag(request->data, "active");
    anima_out *command =
        anima_vts_begin_command(request, active ? "expression.add" : "expression.remove");
    anima_out_text(command, "expression", expression->name);
    if (active) /* it fades out as it faded in */
        anima_out_double(command, "fade",
                         fmin(fmax(anima_vts_number(request->data, "fadeTime", 0.25), 0), 2));
    anima_vts_send_command(request);
    return VTS_OK;
}
