/* Layers: their weights, masks and default states, and their plays in `avatar.get`. */
#include "daemon/service/features/definitions.h"
#include "daemon/service/features/fields.h"
#include "daemon/service/features/plays.h"
#include "daemon/service/features/unbound.h"
#include "protocol/frame.h"

static const anima_field layer_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"layer", &anima_integer_type, "The layer to set.", ANIMA_LAYER_RANGE, .fallback = "0"},
    {"weight", &anima_number_type, "Its share of the mix; 1 at first.", ANIMA_SHARE},
    {"idle", &anima_motion_type,
     "Its default state, which plays when nothing else does. Null clears it.", .nullable = true},
    {"from", &anima_model_type, "Another model or clip file to take `idle` from."},
    {"mask", &anima_mask_type, "All that it may write; a joint brings its subtree. Null clears it.",
     .nullable = true},
    ANIMA_TRANSITION_FIELDS,
    ANIMA_VARIANT_FIELDS,
    {0},
};

static anima_status check_layer(anima_call *call)
{
    const anima_args *args = &call->args;
    if (anima_number(args, "duration") > 0 && !anima_given(args, "weight"))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "a duration needs a weight to move to");
    if ((anima_flag(args, "mirror") || anima_flag(args, "retarget")) && !anima_given(args, "idle"))
        return anima_fail(call->err, ANIMA_BAD_VALUE,
                          "mirror and retarget need an idle to apply to");
    return ANIMA_OK;
}

static anima_status on_layer_set(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_arg *idle = anima_arg_at(args, "idle"), *mask = anima_arg_at(args, "mask");
    ANIMA_TRY(check_layer(call));
    anima_layer layer = anima_layer_get(call->avatar, anima_whole(args, "layer"));
    layer.weight = anima_float_or(args, "weight", layer.weight);
    if (idle->json)
        layer.idle = idle->playlist;
    if (mask->json) {
        layer.masked = !anima_is_null(args, "mask");
        layer.mask_params = mask->mask.params;
        layer.mask_joints = mask->mask.joints;
    }
    ANIMA_TRY(
        anima_given(args, "weight")
            ? anima_layer_tween_to(call->avatar, &layer, anima_given_transition(args), call->err)
            : anima_layer_set(call->avatar, &layer, call->err));
    /* This holds even if the model has no idle group just now. */
    if (layer.index == 0 && anima_is_null(args, "idle"))
        anima_layer_drop_models_idle(call->avatar);
    if (idle->playlist)
        anima_report_unbound(call, idle->playlist->entries, idle->playlist->count);
    return ANIMA_OK;
}

static const anima_method methods[] = {
    {"layer.set", "Changes a layer's settings. With `duration`, its weight changes gradually.",
     "with `idle`, " ANIMA_UNBOUND_RESULT, layer_fields, ANIMA_LASTING_CONTROL, .run = on_layer_set,
     .precheck = check_layer},
    {0},
};

static bool is_fading(const anima_call *call, const anima_play *play)
{
    double age = (double)(call->tick - play->start) / anima_world_settings(call->world)->rate;
    double fade_in = fmax(play->fade_in, play->motion->longest_fade_in);
    return play->leaving || (fade_in > 0 && age < play->fade_in_age + fade_in - ANIMA_INSTANT);
}

static void write_play(anima_call *call, const anima_play *play)
{
    anima_out *out = call->out;
    double start = (double)play->start / anima_world_settings(call->world)->rate;
    anima_out_object(out, NULL);
    anima_write_play_id(call->modules->play_ids, play->id, out);
    anima_out_text(out, "motion", play->entry->name);
    anima_out_double(out, "start", start);
    anima_out_double(out, "end", start + play->end);
    anima_out_double(out, "fade_in_start", start + play->fade_in_age);
    anima_out_double(out, "speed", play->speed);
    anima_out_float(out, "weight", play->weight);
    anima_out_float(out, "presence", anima_play_presence(call->avatar, play));
    anima_out_double(out, "time", play->shown_time);
    anima_out_double(out, "duration", play->length);
    anima_out_bool(out, "loop", play->loop);
    anima_out_bool(out, "overlay", play->overlay);
    anima_out_bool(out, "additive", play->additive);
    anima_out_bool(out, "mirror", play->playlist->variant.mirror);
    anima_out_bool(out, "idle", play->idle);
    anima_out_bool(out, "leaving", play->leaving);
    anima_out_text(out, "ending", anima_ending_words[play->ending]);
    anima_out_double(out, "fade_in", play->fade_in);
    anima_out_double(out, "fade_out", play->fade_out);
    anima_out_end_object(out);
}

static void write_playing(anima_call *call, uint32_t layer)
{
    const anima_plays *plays = &call->avatar->plays;
    bool default_state = true, settled = true;
    unsigned priority = ANIMA_PRIORITY_NONE;
    anima_out_array(call->out, "playing");
    for (uint32_t i = 0; i < plays->count; i++) {
        const anima_play *play = &plays->items[i];
        if (play->layer != layer || play->expired)
            continue;
        write_play(call, play);
        default_state &= play->idle || play->leaving;
        settled &= !is_fading(call, play);
        priority = play->overlay || play->additive ? priority : play->priority;
    }
    anima_out_end_array(call->out);
    anima_out_text(call->out, "priority", anima_priority_words[priority]);
    anima_out_bool(call->out, "default_state", default_state);
    anima_out_bool(call->out, "transition_finished", settled);
}

static void write_mask(const anima_model *model, const anima_layer *layer, anima_out *out)
{
    if (!layer->masked) {
        anima_out_text(out, "mask", NULL);
        return;
    }
    anima_out_array(out, "mask");
    for (uint32_t i = 0; i < layer->mask_params.count; i++)
        anima_out_text(out, NULL, anima_slot_id(model, layer->mask_params.slots[i]));
    for (uint32_t i = 0; i < layer->mask_joints.count; i++)
        anima_out_text(out, NULL, model->rig.joints[layer->mask_joints.slots[i]].name);
    anima_out_end_array(out);
}

static void inspect(anima_call *call)
{
    const anima_avatar *avatar = call->avatar;
    anima_out *out = call->out;
    bool in_use[ANIMA_LAYERS] = {true};
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        in_use[avatar->plays.items[i].layer] = true;
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++)
        in_use[avatar->plays.layers.items[i].index] = true;

    anima_out_array(out, "layers");
    for (uint32_t index = 0; index < ANIMA_LAYERS; index++) {
        if (!in_use[index])
            continue;
        anima_layer layer = anima_layer_get(avatar, index);
        const char *models_idle = index == 0 && avatar->plays.idles ? avatar->model->idle : NULL;
        anima_out_object(out, NULL);
        anima_out_integer(out, "layer", index);
        anima_out_float(out, "weight", anima_layer_weight(avatar, &layer, 0));
        anima_out_text(out, "idle", layer.idle ? layer.idle->name : models_idle);
        write_mask(avatar->model, &layer, out);
        write_playing(call, index);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_layers(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++) {
        const anima_layer *layer = &avatar->plays.layers.items[i];
        anima_out *out = anima_begin_item(writer);
        anima_out_integer(out, "layer", layer->index);
        anima_out_float(out, "weight", layer->weight);
        write_mask(avatar->model, layer, out);
    }
}

static void write_default_states(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++) {
        const anima_layer *layer = &avatar->plays.layers.items[i];
        if (!layer->idle)
            continue;
        anima_out *out = anima_begin_item(writer);
        anima_out_integer(out, "layer", layer->index);
        anima_write_motion_name(avatar, "idle", layer->idle->name, layer->idle, out);
    }
}

static bool may_borrow(const anima_avatar *avatar)
{
    return avatar->plays.layers.count > 0;
}

/* A default state is a section apart, so that its layer applies even if its motion is missing. */
#define LAYER_ITEMS                                                                                \
    .is_list = true, .key = "layer",                                                               \
    .lists = {{"mask", .params = true, .find = anima_model_joint}},                                \
    .unusable_name = anima_unresolved_blend

static const anima_document_section layers = {"layers", "layer.set", write_layers, LAYER_ITEMS};
const anima_document_section anima_default_states_section = {"default_states", "layer.set",
                                                             write_default_states, LAYER_ITEMS};

const anima_feature anima_layers_feature = {
    .methods = methods,
    .stage = &anima_motions_stage,
    .sections = ANIMA_SECTIONS(&layers, &anima_default_states_section),
    .rules = ANIMA_RULES({"layer.set", &layers, "layer", "mask"},
                         {"layer.set", &anima_default_states_section, "layer", "idle"}),
    .inspect = inspect,
    .may_borrow = may_borrow,
};
