/* The hotkeys of a model's .vtube.json. They work through other features, and have no state. */
#include "core/model/playlists.h"
#include "daemon/service/features/expressions.h"
#include "daemon/service/features/plays.h"
#include "daemon/service/features/unbound.h"
#include "daemon/service/state/events.h"

static const anima_field list_fields[] = {ANIMA_AVATAR_FIELD, {0}};

static anima_status on_list(anima_call *call)
{
    const anima_vtube *vtube = &call->avatar->model->vtube;
    anima_out_array(call->out, "hotkeys");
    for (uint32_t i = 0; i < vtube->hotkey_count; i++) {
        const anima_hotkey *hotkey = &vtube->hotkeys[i];
        anima_out_object(call->out, NULL);
        anima_out_text(call->out, "id", hotkey->id);
        anima_out_text(call->out, "name", hotkey->name);
        anima_out_text(call->out, "action", hotkey->action);
        anima_out_text(call->out, "file", hotkey->file);
        anima_out_array(call->out, "keys");
        for (uint32_t k = 0; k < hotkey->key_count; k++)
            anima_out_text(call->out, NULL, hotkey->keys[k]);
        anima_out_end_array(call->out);
        anima_out_bool(call->out, "active", hotkey->active);
        if (hotkey->screen_button > 0)
            anima_out_integer(call->out, "button", hotkey->screen_button);
        anima_out_end_object(call->out);
    }
    anima_out_end_array(call->out);
    return ANIMA_OK;
}

static const anima_field trigger_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"hotkey", &anima_text_type, "Its id, or its name in any letter case.", .required = true},
    {0},
};

static bool is_holding(const anima_play *play, const anima_playlist *playlist)
{
    return play->overlay && !play->additive && !play->leaving && !play->expired &&
           play->entry == playlist->entries;
}

/* As in VTube Studio, the motion outranks tracking until its last frame. If it holds there, it
 * keeps only what is not tracked, and a second press ends it. */
static anima_status play(anima_call *call, const anima_hotkey *hotkey)
{
    anima_avatar *avatar = call->avatar;
    anima_play_request request = ANIMA_DEFAULT_PLAY;
    ANIMA_TRY(anima_model_playlist(avatar->model, hotkey->target, &request.playlist, call->err));
    for (uint32_t i = 0; hotkey->holds && i < avatar->plays.count; i++) {
        if (is_holding(&avatar->plays.items[i], request.playlist)) {
            anima_play_stop(avatar, (anima_play_choice){avatar->plays.items[i].id}, hotkey->fade);
            return ANIMA_OK;
        }
    }
    request.overlay = true;
    request.ending = hotkey->holds ? ANIMA_END_YIELD : ANIMA_END_LINGER;
    request.fade_in = request.fade_out = hotkey->fade;
    anima_warn_of_unbound(call, request.playlist);
    const anima_play *started;
    return anima_play_start(avatar, &request, &started, call->err);
}

static anima_status change_idle(anima_call *call, const anima_hotkey *hotkey)
{
    anima_layer layer = anima_layer_get(call->avatar, 0);
    ANIMA_TRY(anima_model_playlist(call->avatar->model, hotkey->target, &layer.idle, call->err));
    anima_warn_of_unbound(call, layer.idle);
    return anima_layer_set(call->avatar, &layer, call->err);
}

static anima_status toggle(anima_call *call, const anima_hotkey *hotkey)
{
    anima_avatar *avatar = call->avatar;
    anima_expression_request request = {
        .weight = 1, .fade = hotkey->fade, .duration = hotkey->duration};
    ANIMA_TRY(
        anima_model_expression(avatar->model, hotkey->target, &request.expression, call->err));
    const anima_active_expression *mood = anima_expression_mood(avatar);
    if (!anima_expression_toggle(avatar, request.expression) &&
        !(mood && mood->expression == request.expression))
        return anima_expression_add(avatar, &request, call->err);
    anima_expression_remove(avatar, request.expression, hotkey->fade);
    return ANIMA_OK;
}

static anima_status refuse_unloaded(anima_call *call, const anima_hotkey *hotkey)
{
    const anima_model *model = call->avatar->model;
    const char *fault = anima_names_find(&model->motion_faults, hotkey->file);
    if (!fault)
        fault = anima_names_find(&model->expression_faults, hotkey->file);
    return anima_fail(call->err, ANIMA_NOT_FOUND, "hotkey: its file \"%s\" was not loaded%s%s",
                      hotkey->file, fault ? ": " : "", fault ? fault : "");
}

static anima_status carry_out(anima_call *call, const anima_hotkey *hotkey)
{
    if (hotkey->kind == ANIMA_HOTKEY_CLEAR_EXPRESSIONS)
        anima_expression_clear(call->avatar, NULL, hotkey->fade);
    if (hotkey->kind != ANIMA_HOTKEY_PLAY && hotkey->kind != ANIMA_HOTKEY_CHANGE_IDLE &&
        hotkey->kind != ANIMA_HOTKEY_TOGGLE_EXPRESSION)
        return ANIMA_OK;
    if (!hotkey->target)
        return refuse_unloaded(call, hotkey);
    return hotkey->kind == ANIMA_HOTKEY_PLAY          ? play(call, hotkey)
           : hotkey->kind == ANIMA_HOTKEY_CHANGE_IDLE ? change_idle(call, hotkey)
                                                      : toggle(call, hotkey);
}

static anima_status on_trigger(anima_call *call)
{
    const anima_vtube *vtube = &call->avatar->model->vtube;
    anima_suggestion suggestion =
        anima_world_suggestion(call->world, anima_text(&call->args, "hotkey"));
    const anima_hotkey *hotkey = anima_hotkey_find(vtube, suggestion.wanted);
    if (!hotkey) {
        for (uint32_t i = 0; i < vtube->hotkey_count; i++)
            anima_suggest(&suggestion, vtube->hotkeys[i].name);
        return anima_fail_unknown(call->err, ANIMA_UNKNOWN_NAME, "hotkey", &suggestion);
    }
    ANIMA_TRY(carry_out(call, hotkey));
    anima_announce(
        call->modules,
        (anima_event){.kind = ANIMA_HOTKEY_TRIGGERED, .avatar = call->avatar, .hotkey = hotkey});
    anima_out_text(call->out, "hotkey", hotkey->id);
    return ANIMA_OK;
}

static const anima_method methods[] = {
    {"hotkey.list", "Lists the hotkeys of the model's `.vtube.json`.",
     "`hotkeys`, each with `id`, `name`, `action`, `file`, `keys` (pressed together, by VTube "
     "Studio's names), `active` (false if its keys and button are turned off) and, if it has one, "
     "the phone's `button`.",
     list_fields, ANIMA_QUERY, .run = on_list},
    {"hotkey.trigger",
     "Carries out a hotkey that plays a motion, changes the idle, or toggles or clears "
     "expressions. Every hotkey sends the event `hotkey.triggered`.",
     "`hotkey`, its id, and `warnings` if its motion binds nothing.", trigger_fields,
     ANIMA_LASTING_CONTROL, .run = on_trigger},
    {0},
};

/* Whether the hotkey that was just triggered ends an unresolved item. */
static bool ends_item(const anima_call *call, const anima_item *item)
{
    const anima_avatar *avatar = call->avatar;
    const anima_hotkey *hotkey =
        anima_hotkey_find(&avatar->model->vtube, anima_text(&call->args, "hotkey"));
    if (hotkey->kind == ANIMA_HOTKEY_PLAY)
        return anima_is_play_in(item, anima_play_list(0, true, false));
    if (hotkey->kind == ANIMA_HOTKEY_CHANGE_IDLE)
        return item->section == &anima_default_states_section &&
               anima_item_number(item, "layer", 0) == 0;
    if (hotkey->kind == ANIMA_HOTKEY_TOGGLE_EXPRESSION)
        return anima_shares_group(
            avatar, anima_names_find(&avatar->model->expression_names, hotkey->target), item);
    return hotkey->kind == ANIMA_HOTKEY_CLEAR_EXPRESSIONS &&
           (item->section == &anima_mood_section || item->section == &anima_toggles_section);
}

const anima_feature anima_hotkeys_feature = {
    .methods = methods,
    .rules = ANIMA_RULES({"hotkey.trigger", .reaches = ends_item}),
};
