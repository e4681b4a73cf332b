/* Speech: levels, visemes or audio, whole or in pieces. */
#include "daemon/service/features/lipsync.h"
#include "daemon/service/speech/decodes.h"

#include <inttypes.h>
#include <stdlib.h>

/* In seconds: how long the mouth takes to reach a viseme, and how long a piece's last viseme lasts
 * if the piece has no `duration`. */
static const double viseme_ramp = 0.06, last_viseme = 0.1;

static const char *const viseme_words[] = {"aa", "ih", "ou", "ee", "oh", "open", "sil", NULL};

static anima_status check_levels(anima_call *call, anima_arg *arg)
{
    if (!cJSON_IsArray(arg->json))
        return anima_wrong_type(call, arg->json, "an array of numbers");
    for (const cJSON *item = arg->json->child; item; item = item->next, arg->count++)
        if (anima_read_float(call, item, &(float){0}) != ANIMA_OK)
            return anima_error_within(call->err, "item %u", arg->count);
    return ANIMA_OK;
}

static anima_status check_base64(anima_call *call, anima_arg *arg)
{
    return cJSON_IsString(arg->json) ? ANIMA_OK : anima_wrong_type(call, arg->json, "base64 text");
}

static const anima_type levels_type = {
    "list of numbers", "\"type\":\"array\",\"items\":{\"type\":\"number\"}", check_levels};
static const anima_type base64_type = {"base64", "\"type\":\"string\"", check_base64};

static const anima_field viseme_fields[] = {
    {"time", &anima_number_type, "From the start of this piece.", ANIMA_SECONDS, .required = true},
    {"viseme", &anima_choice_type, "The mouth's shape from then on.", .choices = viseme_words,
     .required = true},
    {"weight", &anima_number_type, "How strongly.", ANIMA_SHARE, .fallback = "1"},
    {0},
};

static const anima_field cue_fields[] = {
    {"time", &anima_number_type, "From the start of the speech.", ANIMA_SECONDS, .required = true},
    {"method", &anima_name_type, "One that animates an avatar.", .required = true},
    {"params", &anima_object_type, "`avatar` may be left out.", .fallback = "{}"},
    {0},
};

/* clang-format off */
#define PIECE_FIELDS                                                                               \
    {"levels", &levels_type, "How loud the voice is; each is fitted between 0 and 1."},            \
    {"interval", &anima_number_type, "Seconds from one level to the next.",                        \
     ANIMA_RANGE(0.001, 60), .fallback = "0.02"},                                                  \
    {"visemes", &anima_records_type, "In order of time.", ANIMA_RANGE(0, ANIMA_MAX_MOUTH_KEYS),    \
     .members = viseme_fields},                                                                    \
    {"duration", &anima_number_type,                                                               \
     "Of a piece of visemes. If left out, it ends 0.1 s after the last.", ANIMA_SECONDS},          \
    {"audio", &base64_type,                                                                        \
     "WAV, MP3, Ogg Vorbis, Ogg Opus or FLAC, or the next bytes of the piece before."},            \
    {"sample_rate", &anima_integer_type,                                                           \
     "Says that `audio`, from this piece on, is raw 16-bit little-endian PCM at this rate.",       \
     ANIMA_RANGE(ANIMA_MIN_AUDIO_RATE, ANIMA_MAX_AUDIO_RATE)},                                     \
    {"channels", &anima_integer_type, "Of raw PCM. If left out, 1.",                               \
     ANIMA_RANGE(1, ANIMA_MAX_AUDIO_CHANNELS)},                                                    \
    {"wav", &base64_type, "The older name of `audio`."},                                           \
    {"more", &anima_flag_type, "Further pieces follow.", .fallback = "false"},                     \
    {"cues", &anima_records_type, "Commands to run on the way.", ANIMA_RANGE(0, ANIMA_MAX_CUES),   \
     .members = cue_fields}
#define SPEECH_FIELD                                                                               \
    {"speech", &anima_integer_type, "Only if this speech is still the one that plays.",            \
     ANIMA_RANGE(1, ANIMA_MAX_INTEGER)}
/* clang-format on */

static const anima_field play_fields[] = {
    ANIMA_AVATAR_FIELD,
    PIECE_FIELDS,
    {"delay", &anima_number_type, "Seconds before it starts.", ANIMA_RANGE(0, 3600),
     .fallback = "0"},
    {"timeout", &anima_number_type, "Seconds to wait for a piece, once all have been played.",
     ANIMA_RANGE(0.1, 3600), .fallback = "5"},
    {0},
};
static const anima_field append_fields[] = {ANIMA_AVATAR_FIELD, SPEECH_FIELD, PIECE_FIELDS, {0}};
static const anima_field cancel_fields[] = {ANIMA_AVATAR_FIELD, SPEECH_FIELD, {0}};

/* One call's share of a speech, read before anything is changed. */
typedef struct {
    anima_decoded_audio audio; /* levels and visemes are added to its voice */
    anima_cue *cues;
    uint32_t cue_count;
} piece;

static anima_status read_levels(anima_call *call, anima_voice *voice)
{
    double interval = anima_number(&call->args, "interval");
    const cJSON *levels = anima_arg_at(&call->args, "levels")->json;
    for (const cJSON *item = levels->child; item; item = item->next) {
        float level;
        ANIMA_TRY(anima_read_float(call, item, &level));
        if (!anima_voice_add_level(voice, anima_clamp(level, 0, 1), interval))
            return anima_no_memory(call->err);
    }
    return ANIMA_OK;
}

static anima_status read_visemes(anima_call *call, anima_voice *voice)
{
    const anima_arg *given = anima_arg_at(&call->args, "visemes");
    if (!ANIMA_RESERVE(&voice->keys, given->count))
        return anima_no_memory(call->err);
    double time = 0;
    for (uint32_t i = 0; i < given->count; i++) {
        const anima_args *item = &given->records[i];
        if (anima_number(item, "time") < time)
            return anima_fail(call->err, ANIMA_BAD_VALUE,
                              "visemes: item %u: time must not be before item %u's", i, i - 1);
        time = anima_number(item, "time");
        voice->keys.items[voice->keys.count++] = (anima_mouth_key){
            voice->length + time, (float)viseme_ramp, anima_float_or(item, "weight", 1),
            (anima_viseme)anima_whole(item, "viseme")};
    }
    double length = anima_number_or(&call->args, "duration", given->count ? time + last_viseme : 0);
    voice->length += length;
    if (length < time)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "duration: must reach the last viseme, at %g",
                          time);
    return ANIMA_OK;
}

static anima_status check_form(anima_call *call)
{
    const anima_args *args = &call->args;
    int shapes = (anima_given(args, "levels") != NULL) + (anima_given(args, "visemes") != NULL);
    int kinds = shapes + (anima_given(args, "audio") != NULL) + (anima_given(args, "wav") != NULL);
    if (kinds > 1 || (kinds == 0 && args->fields == play_fields && !anima_flag(args, "more")))
        return anima_fail(call->err, ANIMA_BAD_VALUE,
                          "give either audio, or one of levels, visemes and wav");
    if (anima_given(args, "duration") && !anima_given(args, "visemes"))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "duration: is only for visemes");
    if (anima_given(args, "sample_rate") && shapes > 0)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "sample_rate: is only for audio");
    if (anima_given(args, "channels") && !anima_given(args, "sample_rate"))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "channels: needs sample_rate");
    return ANIMA_OK;
}

static anima_status precheck_piece(anima_call *call)
{
    ANIMA_TRY(check_form(call));
    return anima_schedule_audio(call);
}

static anima_status read_piece(anima_call *call, const anima_audio_state *before, piece *p)
{
    const anima_args *args = &call->args;
    ANIMA_TRY(check_form(call));
    ANIMA_TRY(anima_read_cues(call, p->cues));
    /* Even a piece with no audio flushes what the decoder still holds. */
    if (anima_call_has_audio(call) || before->count > 0)
        ANIMA_TRY(anima_decode_audio(call, before, &p->audio));
    if (anima_given(args, "visemes"))
        return read_visemes(call, &p->audio.voice);
    return anima_given(args, "levels") ? read_levels(call, &p->audio.voice) : ANIMA_OK;
}

static anima_status take_piece(anima_call *call, bool starts, piece *p)
{
    const anima_args *args = &call->args;
    anima_utterance *utterance = anima_utterance_for(call->modules->utterances, call->avatar->name);
    if (!utterance)
        return anima_no_memory(call->err);
    if (!starts && utterance->cues.count + p->cue_count > ANIMA_MAX_CUES)
        return anima_fail(call->err, ANIMA_LIMIT, "more than %d cues would be waiting",
                          ANIMA_MAX_CUES);
    ANIMA_TRY(read_piece(call, starts ? &(anima_audio_state){0} : &utterance->audio, p));
    ANIMA_TRY(anima_utterance_make_room(call, utterance, p->cues, p->cue_count));
    bool more = anima_flag(args, "more");
    if (starts) {
        anima_speech_settings settings = {anima_number(args, "delay"),
                                          anima_number(args, "timeout")};
        ANIMA_TRY(anima_speech_play(call->avatar, &p->audio.voice, more, settings, call->err));
    } else {
        ANIMA_TRY(anima_speech_append(call->avatar, &p->audio.voice, more, call->err));
    }
    free(utterance->audio.items);
    utterance->audio = p->audio.state;
    p->audio.state = (anima_audio_state){0};
    anima_utterance_add_cues(call->modules->utterances, utterance, call->avatar, p->cues,
                             p->cue_count);
    const anima_speech *speech = call->avatar->speech;
    anima_out_integer(call->out, "speech", (int64_t)speech->number);
    anima_out_double(call->out, "duration", speech->voice.length);
    anima_out_double(call->out, "remaining",
                     speech->voice.length - anima_speech_time(call->avatar));
    bool only_levels = !anima_given(args, "visemes") &&
                       (anima_given(args, "levels") || anima_call_has_audio(call));
    anima_write_audio_warnings(&p->audio, anima_why_no_speech(call->avatar, !only_levels),
                               call->out);
    return ANIMA_OK;
}

static anima_status speak(anima_call *call, bool starts)
{
    piece p = {.cue_count = anima_arg_at(&call->args, "cues")->count};
    p.cues = ANIMA_NEW(call->arena, anima_cue, p.cue_count);
    if (!p.cues)
        return anima_no_memory(call->err);
    anima_status status = take_piece(call, starts, &p);
    for (uint32_t i = 0; i < p.cue_count; i++)
        free(p.cues[i].call.params);
    anima_decoded_audio_free(&p.audio);
    return status;
}

static anima_status on_play(anima_call *call)
{
    return speak(call, true);
}

/* Returns the speech that the call refers to, or NULL if that speech is not playing. */
static const anima_speech *meant_speech(const anima_call *call)
{
    const anima_speech *speech = anima_speech_of(call->avatar);
    const anima_arg *number = anima_given(&call->args, "speech");
    return speech && (!number || number->number == (double)speech->number) ? speech : NULL;
}

static anima_status on_append(anima_call *call)
{
    const anima_speech *speech = meant_speech(call);
    if (!speech)
        return anima_fail(call->err, ANIMA_NOT_FOUND,
                          "that speech is not playing; start one with speech.play");
    if (!speech->more)
        return anima_fail(call->err, ANIMA_BAD_VALUE,
                          "speech %" PRIu64 " is whole: its last piece did not say `more`",
                          speech->number);
    return speak(call, false);
}

static anima_status on_cancel(anima_call *call)
{
    bool cancelled = meant_speech(call) != NULL;
    if (cancelled)
        anima_speech_interrupt(call->avatar, "cancelled");
    anima_out_bool(call->out, "cancelled", cancelled);
    return ANIMA_OK;
}

#define PIECE_RESULT                                                                               \
    "`speech`, a number that its end event repeats; its `duration` so far; and the seconds "       \
    "`remaining` to be played. `warnings` lists any faults in the audio, and says if no mouth "    \
    "can move."

static const anima_method methods[] = {
    {"speech.play",
     "Moves the mouth to a voice, in place of any that is playing. It ends in one "
     "`speech.finished` or `speech.interrupted`.",
     PIECE_RESULT, play_fields, ANIMA_ROLE_CONTROL, .triggers = true, .work = 25, .run = on_play,
     .precheck = precheck_piece},
    {"speech.append", "Adds a piece to a speech whose last piece said `more`.", PIECE_RESULT,
     append_fields, ANIMA_ROLE_CONTROL, .triggers = true, .work = 25, .run = on_append,
     .precheck = precheck_piece},
    {"speech.cancel", "Stops the speech, and drops its cues.",
     "`cancelled`, which is false if it was not playing.", cancel_fields, ANIMA_ROLE_CONTROL,
     .triggers = true, .run = on_cancel},
    {0},
};

/* A speech is never stored. The lip sync stage plays it, and takes it to another node. */
const anima_feature anima_speech_feature = {.methods = methods, .stage = &anima_lipsync_stage};
