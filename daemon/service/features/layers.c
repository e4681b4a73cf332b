/* Layers and their plays as `avatar.get` shows them. */
#include "daemon/service/methods/families.h"
#include "protocol/frame.h"

static double start_of(const anima_call *call, const anima_play *play)
{
    return (double)play->start / anima_world_settings(call->world)->rate;
}

static bool is_fading(const anima_call *call, const anima_play *play)
{
    double age = (double)(call->tick - play->start) / anima_world_settings(call->world)->rate;
    double fade_in = fmax(play->fade_in, play->motion->longest_fade_in);
    return play->leaving || (fade_in > 0 && age < play->fade_in_age + fade_in - ANIMA_INSTANT);
}

static void write_play(anima_call *call, const anima_play *play)
{
    anima_out *out = call->out;
    double start = start_of(call, play);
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
        priority = play->overlay ? priority : play->priority;
    }
    anima_out_end_array(call->out);
    anima_out_text(call->out, "priority", anima_priority_words[priority]);
    anima_out_bool(call->out, "default_state", default_state);
    anima_out_bool(call->out, "transition_finished", settled);
}

void anima_write_mask(const anima_model *model, const anima_layer *layer, anima_out *out)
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

void anima_write_layers(anima_call *call)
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
        anima_out_float(out, "weight", layer.weight);
        anima_out_text(out, "idle", layer.idle ? layer.idle->name : models_idle);
        anima_write_mask(avatar->model, &layer, out);
        write_playing(call, index);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}
