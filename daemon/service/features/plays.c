/* Starting and steering plays, and the layers that they run in. */
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/document/document.h"
#include "daemon/service/features/unbound.h"
#include "daemon/service/methods/families.h"
#include "protocol/frame.h"

#define LAYER_RANGE ANIMA_RANGE(0, ANIMA_LAYERS - 1)
#define SPEED_RANGE ANIMA_RANGE(0, ANIMA_MAX_SPEED)
#define PLAY_RANGE ANIMA_RANGE(0, ANIMA_MAX_INTEGER)

static const anima_field play_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"motion", &anima_motion_type,
     "`Group/index`, a group to pick from, a file stem, a clip's name, or a defined motion or "
     "blend.",
     .required = true},
    {"from", &anima_model_type, "Another model or clip file to take it from, bound by name."},
    {"layer", &anima_integer_type, "Higher layers write over lower ones.", LAYER_RANGE,
     .fallback = "0"},
    {"priority", &anima_choice_type, "It starts only if this is above its layer's, or is `force`.",
     .choices = &anima_priority_words[ANIMA_PRIORITY_IDLE], .fallback = "\"force\""},
    {"loop", &anima_flag_type, "Repeat until stopped or displaced.", .fallback = "false"},
    {"speed", &anima_number_type, "Clip seconds for each second.", SPEED_RANGE, .fallback = "1"},
    {"weight", &anima_number_type, "How strongly it writes.", ANIMA_SHARE, .fallback = "1"},
    {"time", &anima_number_type, "The clip time of its first frame.", ANIMA_SECONDS,
     .fallback = "0"},
    {"fade_in", &anima_number_type, "If left out, the motion's own.", ANIMA_SECONDS},
    {"fade_out", &anima_number_type, "Likewise.", ANIMA_SECONDS},
    {"overlay", &anima_flag_type, "Outrank drives, and leave no trace in the store.",
     .fallback = "false"},
    {"end", &anima_choice_type,
     "Fade out inside the clip, fade out after its last key, stay there, or stay there but give "
     "way to drives.",
     .choices = anima_ending_words, .fallback = "\"fade\""},
    {0},
};

static anima_status reserve_play(anima_call *call)
{
    call->play = anima_world_new_play_id(call->world);
    anima_write_play_id(call->modules->play_ids, call->play, call->out);
    const anima_playlist *playlist = anima_arg_at(&call->args, "motion")->playlist;
    if (call->avatar)
        anima_report_unbound(call, playlist->entries, playlist->count);
    return ANIMA_OK;
}

static anima_status on_play(anima_call *call)
{
    const anima_args *args = &call->args;
    anima_play_request request = {
        .playlist = anima_arg_at(args, "motion")->playlist,
        .id = call->play,
        .layer = anima_whole(args, "layer"),
        .priority = (anima_priority)(ANIMA_PRIORITY_IDLE + anima_whole(args, "priority")),
        .ending = (anima_ending)anima_whole(args, "end"),
        .loop = anima_flag(args, "loop"),
        .overlay = anima_flag(args, "overlay"),
        .time = anima_number(args, "time"),
        .speed = anima_number(args, "speed"),
        .weight = (float)anima_number(args, "weight"),
        .fade_in = anima_number_or(args, "fade_in", ANIMA_UNSET),
        .fade_out = anima_number_or(args, "fade_out", ANIMA_UNSET),
        .displaces = call->restores,
    };
    const anima_play *play;
    ANIMA_TRY(anima_play_start(call->avatar, &request, &play, call->err));
    if (!play && call->play) /* someone holds its id, and would wait for its end for ever */
        return anima_fail(call->err, ANIMA_OUTRANKED, "motion \"%s\" lost on priority",
                          request.playlist->name);
    if (play)
        anima_write_play_id(call->modules->play_ids, play->id, call->out);
    else
        anima_out_text(call->out, "play", NULL);
    call->started = play ? play->id : 0;
    anima_out_bool(call->out, "started", play != NULL);
    anima_out_text(call->out, "motion", play ? play->entry->name : NULL);
    if (play)
        anima_report_unbound(call, play->entry, 1);
    return ANIMA_OK;
}

/* A play that ends by itself, and displaces none that would not have. */
static bool is_one_off(const anima_call *call)
{
    const anima_args *args = &call->args;
    if (anima_flag(args, "loop") || anima_ending_holds((anima_ending)anima_whole(args, "end")) ||
        anima_number(args, "speed") == 0)
        return false;
    const anima_playlist *playlist = anima_arg_at(args, "motion")->playlist;
    for (const anima_entry *entry = playlist->entries; entry < playlist->entries + playlist->count;
         entry++)
        if ((entry->blend ? entry->blend->duration : entry->motion->duration) <= 0)
            return false;
    const anima_plays *plays = &call->avatar->plays;
    for (const anima_play *play = plays->items; play < plays->items + plays->count; play++)
        if (anima_play_lasts(play) && play->layer == anima_whole(args, "layer") &&
            play->overlay == anima_flag(args, "overlay"))
            return false;
    return true;
}

static anima_status check_choice(anima_call *call)
{
    if (anima_given(&call->args, "play") && anima_given(&call->args, "layer"))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "give either play or layer, not both");
    return ANIMA_OK;
}

static anima_play_choice chosen(const anima_call *call, uint32_t usual_layer)
{
    return (anima_play_choice){anima_arg_at(&call->args, "play")->play,
                               anima_whole_or(&call->args, "layer", usual_layer)};
}

static bool chooses_nothing_lasting(const anima_call *call)
{
    anima_play_choice choice = chosen(call, ANIMA_EVERY_LAYER);
    const anima_plays *plays = &call->avatar->plays;
    for (const anima_play *play = plays->items; play < plays->items + plays->count; play++)
        if (anima_play_lasts(play) && anima_play_is_chosen(play, choice))
            return false;
    return true;
}

static const anima_field stop_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"play", &anima_play_type, "The play to stop.", PLAY_RANGE},
    {"layer", &anima_integer_type, "Or all plays of this layer. With neither, every layer's.",
     LAYER_RANGE},
    {"fade_out", &anima_number_type, "If left out, each play's own.", ANIMA_SECONDS},
    {0},
};

static anima_status on_stop(anima_call *call)
{
    ANIMA_TRY(check_choice(call));
    double fade_out = anima_number_or(&call->args, "fade_out", ANIMA_UNSET);
    anima_play_choice choice = chosen(call, ANIMA_EVERY_LAYER);
    uint32_t count = anima_play_stop(call->avatar, choice, fade_out);
    bool withdrawn = false;
    if (count == 0 && choice.id != 0)
        ANIMA_TRY(anima_withdraw_play(call, choice.id, &withdrawn));
    anima_out_integer(call->out, "count", count + withdrawn);
    return ANIMA_OK;
}

static const anima_field seek_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"time", &anima_number_type, "The clip time, counted across loops.",
     ANIMA_RANGE(-ANIMA_MAX_SECONDS, ANIMA_MAX_SECONDS), .required = true},
    {"play", &anima_play_type, "The play to move.", PLAY_RANGE},
    {"layer", &anima_integer_type, "Or the plays of this layer. With neither, layer 0's.",
     LAYER_RANGE},
    {0},
};

static anima_status on_seek(anima_call *call)
{
    uint32_t count;
    ANIMA_TRY(check_choice(call));
    ANIMA_TRY(anima_play_seek(call->avatar, chosen(call, 0), anima_number(&call->args, "time"),
                              &count, call->err));
    anima_out_integer(call->out, "count", count);
    return ANIMA_OK;
}

static const anima_field speed_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"speed", &anima_number_type, "0 pauses.", SPEED_RANGE, .required = true},
    {"play", &anima_play_type, "The play to change.", PLAY_RANGE},
    {"layer", &anima_integer_type, "Or the plays of this layer. With neither, layer 0's.",
     LAYER_RANGE},
    {0},
};

static anima_status on_speed(anima_call *call)
{
    ANIMA_TRY(check_choice(call));
    double speed = anima_number(&call->args, "speed");
    anima_out_integer(call->out, "count",
                      anima_play_set_speed(call->avatar, chosen(call, 0), speed));
    return ANIMA_OK;
}

static bool speeds_nothing_lasting(const anima_call *call)
{
    const anima_plays *plays = &call->avatar->plays;
    for (const anima_play *play = plays->items; play < plays->items + plays->count; play++)
        if (play->idle && play->loop && anima_play_is_chosen(play, chosen(call, 0)))
            return false;
    return anima_number(&call->args, "speed") > 0 && chooses_nothing_lasting(call);
}

static const anima_field layer_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"layer", &anima_integer_type, "The layer to set.", LAYER_RANGE, .fallback = "0"},
    {"weight", &anima_number_type, "Its share of the mix; 1 at first.", ANIMA_SHARE},
    {"idle", &anima_motion_type,
     "Its default state, which plays when nothing else does. Null clears it.", .nullable = true},
    {"from", &anima_model_type, "Another model or clip file to take `idle` from."},
    {"mask", &anima_mask_type, "All that it may write; a joint brings its subtree. Null clears it.",
     .nullable = true},
    {0},
};

static anima_status on_layer_set(anima_call *call)
{
    const anima_args *args = &call->args;
    const anima_arg *idle = anima_arg_at(args, "idle"), *mask = anima_arg_at(args, "mask");
    anima_layer layer = anima_layer_get(call->avatar, anima_whole(args, "layer"));
    layer.weight = anima_float_or(args, "weight", layer.weight);
    if (idle->json)
        layer.idle = idle->playlist;
    if (mask->json) {
        layer.masked = !anima_is_null(args, "mask");
        layer.mask_params = mask->mask.params;
        layer.mask_joints = mask->mask.joints;
    }
    ANIMA_TRY(anima_layer_set(call->avatar, &layer, call->err));
    if (layer.index == 0 && anima_is_null(args, "idle"))
        call->avatar->plays.idles = false; /* even if the model has no idle group just now */
    if (idle->playlist)
        anima_report_unbound(call, idle->playlist->entries, idle->playlist->count);
    return ANIMA_OK;
}

#define COUNT_RESULT                                                                               \
    "`count`, the plays that it changed: 0 if the play has ended or is yet to start."

const anima_method anima_motion_methods[] = {
    {"motion.play", "Fades into a motion, and fades out what played in its layer.",
     "`play`, an id that events repeat; `started`; and `motion`, the one picked. Losing on "
     "priority is no error: `play` is then null and `started` false. One that starts also "
     "gives " ANIMA_UNBOUND_RESULT,
     play_fields, ANIMA_LASTING_CONTROL, .triggers = true, .run = on_play, .precheck = reserve_play,
     .is_live = is_one_off},
    {"motion.stop", "Fades plays out. A scheduled play that is named by its id never starts.",
     "`count`, the plays that it stopped: 0 if the play has ended.", stop_fields,
     ANIMA_LASTING_CONTROL, .triggers = true, .run = on_stop, .precheck = check_choice,
     .is_live = chooses_nothing_lasting},
    {"motion.seek",
     "Moves plays to a clip time, and reports the edges of watched channels on the way.",
     COUNT_RESULT, seek_fields, ANIMA_LASTING_CONTROL, .triggers = true, .run = on_seek,
     .precheck = check_choice, .is_live = chooses_nothing_lasting},
    {"motion.speed", "Changes the speed of plays, which moves their ends.", COUNT_RESULT,
     speed_fields, ANIMA_LASTING_CONTROL, .triggers = true, .run = on_speed,
     .precheck = check_choice, .is_live = speeds_nothing_lasting},
    {"layer.set", "Changes a layer's settings.", "with `idle`, " ANIMA_UNBOUND_RESULT, layer_fields,
     ANIMA_LASTING_CONTROL, .run = on_layer_set},
    {0},
};
