/* The commands that start, extend and interrupt a speech. lipsync.c plays it in the tick. */
#include "core/runtime/stages/speech_internal.h"

#include "core/runtime/serialize.h"

#include <stdlib.h>

static const char *const vowel_namings[][ANIMA_VISEME_OPEN] = {
    {"aa", "ih", "ou", "ee", "oh"},
    {"ParamA", "ParamI", "ParamU", "ParamE", "ParamO"},
    {"PARAM_A", "PARAM_I", "PARAM_U", "PARAM_E", "PARAM_O"},
    {"ParamMouthA", "ParamMouthI", "ParamMouthU", "ParamMouthE", "ParamMouthO"},
    {"viseme_aa", "viseme_I", "viseme_U", "viseme_E", "viseme_O"},
};

bool anima_find_vowels(const anima_model *model, uint32_t vowels[ANIMA_VISEME_OPEN])
{
    _Static_assert((int)ANIMA_VOWEL_COUNT == ANIMA_VISEME_OPEN, "the vowels are the first visemes");
    if (model->vowels[0].count > 0) {
        for (unsigned v = 0; v < ANIMA_VISEME_OPEN; v++)
            vowels[v] = model->vowels[v].slots[0];
        return true;
    }
    /* Vowel parameters that move nothing must not take a viseme away from lips that do move. */
    bool takes_inert = model->speech_lips.count == 0;
    for (size_t i = 0; i < ANIMA_COUNT(vowel_namings); i++) {
        unsigned found = 0;
        for (unsigned v = 0; v < ANIMA_VISEME_OPEN; v++) {
            vowels[v] = anima_model_param(model, vowel_namings[i][v]);
            found += vowels[v] != ANIMA_NO_SLOT && (takes_inert || !model->params[vowels[v]].inert);
        }
        if (found == ANIMA_VISEME_OPEN)
            return true;
    }
    for (unsigned v = 0; v < ANIMA_VISEME_OPEN; v++)
        vowels[v] = ANIMA_NO_SLOT;
    return false;
}

static void bind_to(anima_speech *speech, const anima_model *model)
{
    speech->form = ANIMA_NO_SLOT;
    if (anima_find_vowels(model, speech->vowels))
        return;
    speech->form = anima_model_param(model, "ParamMouthForm");
    if (speech->form == ANIMA_NO_SLOT)
        speech->form = anima_model_param(model, "PARAM_MOUTH_FORM");
}

bool anima_voice_add_level(anima_voice *voice, float level, double seconds)
{
    anima_mouth_key key = {voice->length, (float)seconds, level, ANIMA_VISEME_OPEN};
    if (!ANIMA_APPEND(&voice->keys, key))
        return false;
    voice->length += seconds;
    return true;
}

/* Changes nothing if it fails. */
static anima_status extend(anima_voice *voice, const anima_voice *piece, anima_error *err)
{
    if ((size_t)voice->keys.count + piece->keys.count > ANIMA_MAX_MOUTH_KEYS)
        return anima_fail(err, ANIMA_LIMIT, "more than %d levels or visemes would be waiting",
                          ANIMA_MAX_MOUTH_KEYS);
    if (!ANIMA_RESERVE(&voice->keys, piece->keys.count))
        return anima_no_memory(err);
    for (uint32_t i = 0; i < piece->keys.count; i++) {
        anima_mouth_key key = piece->keys.items[i];
        key.time += voice->length;
        voice->keys.items[voice->keys.count++] = key;
    }
    voice->length += piece->length;
    return ANIMA_OK;
}

/* Keeps the key that the mouth is on. */
static void forget_played_keys(anima_speech *speech)
{
    if (speech->next_key < 2)
        return;
    uint32_t played = speech->next_key - 1;
    anima_mouth_key *keys = speech->voice.keys.items;
    speech->voice.keys.count -= played;
    speech->next_key = 1;
    memmove(keys, keys + played, speech->voice.keys.count * sizeof *keys);
}

static double unbounded_time(const anima_avatar *avatar)
{
    return avatar->speech->offset + anima_seconds_since(avatar, avatar->speech->since);
}

double anima_speech_time(const anima_avatar *avatar)
{
    return fmin(unbounded_time(avatar), avatar->speech->voice.length);
}

double anima_speech_overrun(const anima_avatar *avatar)
{
    return unbounded_time(avatar) - avatar->speech->voice.length;
}

bool anima_speech_is_ending(const anima_avatar *avatar)
{
    return !avatar->speech->more && anima_speech_overrun(avatar) >= -ANIMA_INSTANT;
}

const anima_speech *anima_speech_of(const anima_avatar *avatar)
{
    return avatar->speech && avatar->speech->speaking ? avatar->speech : NULL;
}

static void end(anima_avatar *avatar, const char *reason, double ago)
{
    anima_speech *speech = avatar->speech;
    speech->speaking = false;
    free(speech->voice.keys.items);
    speech->voice = (anima_voice){0};
    anima_event event = {.kind = reason ? ANIMA_SPEECH_INTERRUPTED : ANIMA_SPEECH_FINISHED,
                         .speech = speech->number,
                         .reason = reason};
    anima_emit(avatar, event, fmax(ago, 0));
}

void anima_speech_interrupt(anima_avatar *avatar, const char *reason)
{
    if (!anima_speech_of(avatar))
        return;
    end(avatar, reason, 0);
    anima_mark_dirty(avatar);
}

void anima_speech_report(anima_avatar *avatar)
{
    const anima_speech *speech = avatar->speech;
    if (!speech->speaking)
        return;
    double overrun = anima_speech_overrun(avatar);
    if (anima_speech_is_ending(avatar))
        end(avatar, NULL, overrun);
    else if (overrun >= speech->timeout - ANIMA_INSTANT)
        end(avatar, "timeout", overrun - speech->timeout);
}

anima_status anima_speech_play(anima_avatar *avatar, const anima_voice *voice, bool more,
                               anima_speech_settings settings, anima_error *err)
{
    anima_voice copy = {0};
    ANIMA_TRY(extend(&copy, voice, err));
    if (!avatar->speech)
        avatar->speech = calloc(1, sizeof *avatar->speech);
    anima_speech *speech = avatar->speech;
    if (!speech) {
        free(copy.keys.items);
        return anima_no_memory(err);
    }
    anima_speech_interrupt(avatar, "replaced");
    bind_to(speech, avatar->model);
    speech->number++;
    speech->speaking = true;
    speech->more = more;
    speech->timeout = settings.timeout;
    speech->voice = copy;
    speech->next_key = 0;
    speech->since = avatar->world->tick;
    speech->offset = -settings.delay;
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

anima_status anima_speech_append(anima_avatar *avatar, const anima_voice *voice, bool more,
                                 anima_error *err)
{
    anima_speech *speech = avatar->speech;
    double time = anima_speech_time(avatar);
    bool ran_dry = anima_speech_overrun(avatar) > ANIMA_INSTANT;
    forget_played_keys(speech);
    ANIMA_TRY(extend(&speech->voice, voice, err));
    if (ran_dry) {
        speech->since = avatar->world->tick;
        speech->offset = time;
    }
    speech->more = more;
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

anima_status anima_speech_rebind(const anima_rebind *rebind, anima_error *err)
{
    anima_speech *speech = rebind->to->speech = malloc(sizeof *speech);
    if (!speech)
        return anima_no_memory(err);
    *speech = *rebind->from->speech;
    speech->voice = (anima_voice){0};
    bind_to(speech, rebind->to->model);
    return extend(&speech->voice, &rebind->from->speech->voice, err);
}

ANIMA_ASSERT_SERIALIZED(anima_speech, 128);
ANIMA_ASSERT_SERIALIZED(anima_mouth_key, 24);
void anima_speech_serialize(anima_archive *archive, anima_avatar *avatar)
{
    if (archive->reading)
        avatar->speech = calloc(1, sizeof *avatar->speech);
    anima_speech *speech = avatar->speech;
    if (!anima_archive_check_alloc(archive, speech != NULL))
        return;
    ANIMA_ARCHIVE(archive, speech->number);
    ANIMA_ARCHIVE(archive, speech->speaking);
    ANIMA_ARCHIVE(archive, speech->more);
    ANIMA_ARCHIVE(archive, speech->timeout);
    ANIMA_ARCHIVE(archive, speech->next_key);
    ANIMA_ARCHIVE(archive, speech->since);
    ANIMA_ARCHIVE(archive, speech->offset);
    ANIMA_ARCHIVE(archive, speech->shape);
    ANIMA_ARCHIVE(archive, speech->presence);
    ANIMA_ARCHIVE(archive, speech->voice.length);
    ANIMA_ARCHIVE_LIST(archive, &speech->voice.keys);
    for (uint32_t i = 0; i < speech->voice.keys.count; i++) {
        anima_mouth_key *key = &speech->voice.keys.items[i];
        ANIMA_ARCHIVE(archive, key->time);
        ANIMA_ARCHIVE(archive, key->ramp);
        ANIMA_ARCHIVE(archive, key->level);
        ANIMA_ARCHIVE(archive, key->viseme);
    }
    anima_archive_check(archive, !speech->speaking || speech->next_key <= speech->voice.keys.count);
    if (archive->reading)
        bind_to(speech, avatar->model);
}

void anima_speech_release(anima_avatar *avatar)
{
    free(avatar->speech->voice.keys.items);
    free(avatar->speech);
}
