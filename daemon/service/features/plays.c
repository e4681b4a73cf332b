/* Plays: starting motions on an avatar, and steering them. */
#include "daemon/service/features/plays.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/features/definitions.h"
#include "daemon/service/features/fields.h"
#include "daemon/service/features/unbound.h"

#include <string.h>

#define SPEED_RANGE ANIMA_RANGE(0, ANIMA_MAX_SPEED)
#define PLAY_RANGE ANIMA_RANGE(0, ANIMA_MAX_INTEGER)

bool anima_play_lasts(const anima_play *play)
{
    return (!play->idle || play->speed != 1) && !play->leaving && !play->expired &&
           isinf(play->end);
}

static const anima_field play_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"motion", &anima_motion_type,
     "`Group/index`, a group to pick from, a file stem, a clip's name, or a defined motion or "
     "blend.",
     .required = true},
    {"from", &anima_model_type,
     "Another model or clip file to take it from: retargeted between humanoids, "
     "and otherwise bound by name."},
    {"layer", &anima_integer_type, "Higher layers write over lower ones.", ANIMA_LAYER_RANGE,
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
    {"additive", &anima_flag_type,
     "Add the clip's difference from its first frame, by `weight`, to what else plays.",
     .fallback = "false"},
    ANIMA_VARIANT_FIELDS,
    {0},
};

/* The list that a call to `motion.play` names. */
static unsigned given_list(const anima_args *args)
{
    return anima_play_list(anima_whole(args, "layer"), anima_flag(args, "overlay"),
                           anima_flag(args, "additive"));
}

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
        .additive = anima_flag(args, "additive"),
    };
    const anima_play *play;
    ANIMA_TRY(anima_play_start(call->avatar, &request, &play, call->err));
    /* A client already holds the id of a scheduled play, and would wait for ever for its end. */
    if (!play && call->play)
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

/* Whether the new play ends by itself, and displaces no lasting play. */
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
        if (anima_play_lasts(play) && anima_list_of(play) == given_list(args))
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
     ANIMA_LAYER_RANGE},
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
     ANIMA_LAYER_RANGE},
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
     ANIMA_LAYER_RANGE},
    {0},
};

static anima_status on_speed(anima_call *call)
{
    ANIMA_TRY(check_choice(call));
    double speed = anima_number(&call->args, "speed");
    ANIMA_TRY(anima_play_check_speed(call->avatar, chosen(call, 0), speed, call->err));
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

#define COUNT_RESULT                                                                               \
    "`count`, the plays that it changed: 0 if the play has ended or is yet to start."

static const anima_method methods[] = {
    {"motion.play", "Fades into a motion, and fades out what played in its layer.",
     "`play`, an id that events repeat; `started`; and `motion`, the one picked. Losing on "
     "priority is no error: `play` is then null and `started` false. One that starts also "
     "gives " ANIMA_UNBOUND_RESULT,
     play_fields, ANIMA_LASTING_CONTROL, .triggers = true, .work = 4, .run = on_play,
     .precheck = reserve_play, .is_live = is_one_off},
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
    {0},
};

/* The document --------------------------------------------------------------------------------- */

/* A play's time in its clip at the coming tick. */
static double phase_of(const anima_avatar *avatar, const anima_play *play)
{
    double age = (double)(anima_world_tick(avatar->world) - play->start) /
                 anima_world_settings(avatar->world)->rate;
    double time = play->anchor_time + (age - play->anchor_age) * play->speed;
    return fmax(0, play->loop ? time - floor(time / play->length) * play->length
                              : fmin(time, play->length));
}

/* The newest play owns a channel, so where there are any, plays must come back oldest first. */
static bool comes_before(const anima_avatar *avatar, const anima_play *a, const anima_play *b)
{
    if (avatar->channels.all.count == 0 || (a->start == b->start && a->turn == b->turn))
        return a < b;
    return a->start != b->start ? a->start < b->start : a->turn < b->turn;
}

/* Iterates over the plays that a document holds, in its order. Start with NULL for `after`. */
static const anima_play *next_play(const anima_avatar *avatar, const anima_play *after)
{
    const anima_play *next = NULL, *end = avatar->plays.items + avatar->plays.count;
    for (const anima_play *play = avatar->plays.items; play < end; play++)
        if (anima_play_lasts(play) && !play->idle &&
            (!after || comes_before(avatar, after, play)) &&
            (!next || comes_before(avatar, play, next)))
            next = play;
    return next;
}

static void write_default_plays(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        const anima_play *play = &avatar->plays.items[i];
        if (!play->idle || !anima_play_lasts(play))
            continue;
        anima_out *out = anima_begin_item(writer);
        anima_out_integer(out, "layer", play->layer);
        anima_out_text(out, "motion", play->entry->name);
        anima_out_double(out, "time", phase_of(avatar, play));
        anima_out_double(out, "speed", play->speed);
    }
}

static void write_plays(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (const anima_play *play = NULL; (play = next_play(avatar, play));) {
        anima_out *out = anima_begin_item(writer);
        anima_write_motion_name(avatar, "motion", play->entry->name, play->playlist, out);
        anima_out_integer(out, "layer", play->layer);
        anima_out_bool(out, "overlay", play->overlay);
        if (play->additive)
            anima_out_bool(out, "additive", true);
        anima_out_text(out, "priority", anima_priority_words[play->priority]);
        anima_out_bool(out, "loop", play->loop);
        anima_out_text(out, "end", anima_ending_words[play->ending]);
        anima_out_double(out, "time", phase_of(avatar, play));
        anima_out_double(out, "speed", play->speed);
        anima_out_float(out, "weight", play->weight);
        anima_out_double(out, "fade_in", fmin(play->fade_in, ANIMA_MAX_SECONDS));
        anima_out_double(out, "fade_out", fmin(play->fade_out, ANIMA_MAX_SECONDS));
    }
}

static void write_ids(const anima_avatar *avatar, anima_out *out)
{
    for (const anima_play *play = NULL; (play = next_play(avatar, play));)
        anima_out_integer(out, NULL, (int64_t)play->id);
}

static const anima_field default_play_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"layer", &anima_integer_type, NULL, ANIMA_LAYER_RANGE, .fallback = "0"},
    {"motion", &anima_text_type, .required = true},
    {"time", &anima_number_type, NULL, ANIMA_SECONDS, .fallback = "0"},
    {"speed", &anima_number_type, NULL, SPEED_RANGE, .fallback = "1"},
    {0},
};

static anima_status resume_default_play(anima_call *call)
{
    const anima_args *args = &call->args;
    return anima_layer_resume_idle(call->avatar, anima_whole(args, "layer"),
                                   anima_text(args, "motion"), anima_number(args, "time"),
                                   anima_number(args, "speed"), call->err);
}

/* The stored clip times are right only for the lengths that the plays had. */
static double total_length(const anima_avatar *avatar)
{
    double total = 0;
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        if (anima_play_lasts(&avatar->plays.items[i]))
            total += avatar->plays.items[i].length;
    return total;
}

static bool may_borrow(const anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        if (avatar->plays.items[i].playlist->from)
            return true;
    return false;
}

/* Unresolved plays ----------------------------------------------------------------------------- */

static unsigned list_of_item(const anima_item *play)
{
    return anima_play_list(
        (uint32_t)anima_clamp((float)anima_item_number(play, "layer", 0), 0, ANIMA_LAYERS - 1),
        cJSON_IsTrue(anima_json_get(play->params, "overlay")),
        cJSON_IsTrue(anima_json_get(play->params, "additive")));
}

bool anima_is_play_in(const anima_item *item, unsigned list)
{
    return item->section == &anima_plays_section && list_of_item(item) == list;
}

/* A play that comes back displaces the unresolved plays that came before it in its list. */
static uint32_t displace_earlier(anima_importer *importer, uint32_t index)
{
    anima_unresolved *list = &importer->unresolved;
    unsigned own_list = list_of_item(&list->items[index]);
    for (uint32_t i = index; i-- > 0;) {
        if (anima_is_play_in(&list->items[i], own_list)) {
            anima_unresolved_drop(list, i);
            index--;
        }
    }
    return index;
}

/* Returns the index among `words` of a field's value, or `otherwise` if the field is left out. */
static unsigned choice_of(const anima_item *item, const char *field, const char *const *words,
                          unsigned otherwise)
{
    for (unsigned i = 0; words[i]; i++)
        if (anima_item_names(item, field, words[i]))
            return i;
    return otherwise;
}

static bool is_chosen(const anima_call *call, const anima_item *play)
{
    const anima_arg *id = anima_given(&call->args, "play");
    double layer = anima_item_number(play, "layer", 0);
    double usual = strcmp(call->method->name, "motion.stop") == 0 ? layer : 0;
    return id ? id->play == play->play : anima_number_or(&call->args, "layer", usual) == layer;
}

/* A new play that would have lost to the unresolved one starts anyway, since nothing is playing
 * there. It gives way when the unresolved play comes back. */
static bool is_outranked(const anima_call *call, const anima_item *play)
{
    const anima_args *args = &call->args;
    unsigned priority = ANIMA_PRIORITY_IDLE + anima_whole(args, "priority");
    return anima_is_play_in(play, given_list(args)) &&
           (priority == ANIMA_PRIORITY_FORCE ||
            priority > choice_of(play, "priority", anima_priority_words, ANIMA_PRIORITY_FORCE));
}

static bool displace(anima_supersession *command, anima_item *play)
{
    (void)play;
    return command->call->started != 0;
}

static void set_clip_time(anima_supersession *command, anima_item *play, double time)
{
    anima_replace_member(command, play, play->params, "time", cJSON_CreateNumber(fmax(0, time)));
    play->as_of = anima_world_time(command->call->world);
}

static bool seek(anima_supersession *command, anima_item *play)
{
    set_clip_time(command, play, anima_number(&command->call->args, "time"));
    return false;
}

/* A paused play that is given a speed may then end by itself, and so is no longer lasting state. */
static bool change_speed(anima_supersession *command, anima_item *play)
{
    double speed = anima_number(&command->call->args, "speed");
    set_clip_time(command, play,
                  anima_item_clip_time(play, anima_world_time(command->call->world)));
    anima_replace_member(command, play, play->params, "speed", cJSON_CreateNumber(speed));
    return speed > 0 && !cJSON_IsTrue(anima_json_get(play->params, "loop")) &&
           !anima_ending_holds(choice_of(play, "end", anima_ending_words, ANIMA_END_FADE));
}

static const anima_supersede_rule rules[] = {
    {"motion.play", &anima_plays_section, .reaches = is_outranked, .apply = displace},
    {"motion.stop", &anima_plays_section, .reaches = is_chosen},
    {"motion.seek", &anima_plays_section, .reaches = is_chosen, .apply = seek},
    {"motion.speed", &anima_plays_section, .reaches = is_chosen, .apply = change_speed},
    {0},
};

static const anima_document_section default_plays = {
    .name = "default_plays",
    .own_method = &(const anima_method){.fields = default_play_fields, .run = resume_default_play},
    .write = write_default_plays,
    .is_list = true,
    .clock = ANIMA_CLIP_TIME,
};

const anima_document_section anima_plays_section = {
    .name = "plays",
    .method = "motion.play",
    .write = write_plays,
    .is_list = true,
    .clock = ANIMA_CLIP_TIME,
    .write_ids = write_ids,
    .unusable_name = anima_unresolved_blend,
    .on_resolved = displace_earlier,
};

/* In `avatar.get`, plays appear under their layers: see layers.c. */
const anima_feature anima_plays_feature = {
    .methods = methods,
    .stage = &anima_motions_stage,
    .sections = ANIMA_SECTIONS(&default_plays, &anima_plays_section),
    .rules = rules,
    .may_borrow = may_borrow,
    .fingerprint = total_length,
};
