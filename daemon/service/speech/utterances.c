#include "daemon/service/speech/utterances.h"

#include "core/base/json_fields.h"
#include "daemon/service/base/alloc.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/table/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

anima_utterance *anima_utterance_for(anima_utterances *utterances, const char *avatar)
{
    anima_utterance *utterance = anima_names_find(&utterances->by_avatar, avatar);
    if (utterance || !ANIMA_RESERVE(&utterances->all, 1))
        return utterance;
    utterance = ANIMA_NEW_NAMED(&utterances->by_avatar, anima_utterance, avatar, avatar);
    if (utterance)
        utterances->all.items[utterances->all.count++] = utterance;
    return utterance;
}

static bool can_be_cued(const anima_method *method)
{
    return method->role == ANIMA_ROLE_CONTROL && !method->immediate && !method->after_step &&
           method->fields && method->fields[0].type == &anima_avatar_type &&
           strncmp(method->name, "speech.", strlen("speech.")) != 0;
}

static anima_status read_cue(anima_call *call, const anima_args *args, anima_cue *cue)
{
    anima_out discarded = {.failed = true};
    anima_call inner = anima_new_call(call->modules, call->arena, &discarded, call->err);
    inner.token = call->token;
    ANIMA_TRY(anima_table_find(call->modules->table, anima_text(args, "method"), &inner.method,
                               call->err));
    if (!can_be_cued(inner.method))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "%s cannot be a cue", inner.method->name);
    const cJSON *given = anima_arg_at(args, "params")->json;
    const cJSON *named = anima_json_get(given, "avatar");
    if (named && !(cJSON_IsString(named) && strcmp(named->valuestring, call->avatar->name) == 0))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "a cue is only for the avatar that speaks");
    if (anima_json_get(given, "until_disconnect"))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "a cue cannot take until_disconnect");

    cJSON avatar = {.type = cJSON_String,
                    .string = "avatar",
                    .valuestring = call->avatar->name,
                    .next = given->child};
    cJSON params = {.type = cJSON_Object, .child = named ? given->child : &avatar};
    cue->time = anima_number(args, "time");
    return anima_prepare_cue(&inner, &params, &cue->call);
}

anima_status anima_read_cues(anima_call *call, anima_cue *cues)
{
    const anima_arg *given = anima_arg_at(&call->args, "cues");
    for (uint32_t i = 0; i < given->count; i++)
        if (read_cue(call, &given->records[i], &cues[i]) != ANIMA_OK)
            return anima_error_within(call->err, "cues: item %u", i);
    return ANIMA_OK;
}

static size_t bytes_of(const anima_cue *cue)
{
    return sizeof *cue + strlen(cue->call.params);
}

anima_status anima_utterance_make_room(anima_call *call, anima_utterance *utterance,
                                       const anima_cue *cues, uint32_t count)
{
    size_t bytes = 0;
    uint32_t limit = call->limits->scheduled_bytes;
    for (uint32_t i = 0; i < count; i++)
        bytes += bytes_of(&cues[i]);
    if (count > 0 && call->modules->utterances->cue_bytes + bytes > limit)
        return anima_fail(call->err, ANIMA_LIMIT, "waiting cues would pass the limit of %u bytes",
                          limit);
    if (count > 0)
        ANIMA_TRY(anima_account_check(anima_account_of(call), ANIMA_SHARED_CUE_BYTES, bytes, limit,
                                      call->err));
    return ANIMA_RESERVE(&utterance->cues, count) ? ANIMA_OK : anima_no_memory(call->err);
}

static void drop_first_cues(anima_utterances *utterances, anima_utterance *utterance,
                            uint32_t count)
{
    if (count == 0)
        return;
    anima_cue *cues = utterance->cues.items;
    for (uint32_t i = 0; i < count; i++) {
        utterances->cue_bytes -= bytes_of(&cues[i]);
        anima_charge_release(&cues[i].charge);
        free(cues[i].call.params);
    }
    utterance->cues.count -= count;
    memmove(cues, cues + count, utterance->cues.count * sizeof *cues);
}

static bool is_current(const anima_utterance *utterance, const anima_avatar *avatar)
{
    return avatar && avatar->id == utterance->avatar_id && anima_speech_of(avatar) &&
           avatar->speech->number == utterance->speech;
}

void anima_utterance_add_cues(anima_utterances *utterances, anima_utterance *utterance,
                              const anima_avatar *avatar, anima_cue *cues, uint32_t count)
{
    if (!is_current(utterance, avatar))
        drop_first_cues(utterances, utterance, utterance->cues.count);
    utterance->avatar_id = avatar->id;
    utterance->speech = avatar->speech->number;
    for (uint32_t i = 0; i < count; i++) {
        anima_cue *sorted = utterance->cues.items;
        uint32_t at = utterance->cues.count++;
        for (; at > 0 && sorted[at - 1].time > cues[i].time; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = cues[i];
        utterances->cue_bytes += bytes_of(&cues[i]);
        anima_charge_set(&sorted[at].charge,
                         anima_tokens_account(utterances->tokens, cues[i].call.token),
                         ANIMA_SHARED_CUE_BYTES, bytes_of(&cues[i]));
        cues[i].call.params = NULL;
    }
}

static void free_utterance(anima_utterances *utterances, anima_utterance *utterance)
{
    drop_first_cues(utterances, utterance, utterance->cues.count);
    anima_names_remove(&utterances->by_avatar, utterance->avatar);
    free(utterance->audio.items);
    free(utterance->cues.items);
    free(utterance);
}

static void run_cues(const anima_modules *modules, anima_utterance *utterance,
                     const anima_avatar *avatar)
{
    double time = anima_speech_is_ending(avatar) ? INFINITY : anima_speech_time(avatar);
    const anima_cue *cues = utterance->cues.items;
    uint32_t due = 0;
    for (; due < utterance->cues.count && cues[due].time <= time + ANIMA_INSTANT; due++)
        anima_run_cue(modules, &cues[due].call);
    drop_first_cues(modules->utterances, utterance, due);
}

anima_utterance *anima_utterance_of(const anima_utterances *utterances, const anima_avatar *avatar)
{
    anima_utterance *utterance =
        avatar ? anima_names_find(&utterances->by_avatar, avatar->name) : NULL;
    return utterance && is_current(utterance, avatar) ? utterance : NULL;
}

void anima_run_cues_of(const anima_modules *modules, const anima_avatar *avatar)
{
    anima_utterance *utterance = anima_utterance_of(modules->utterances, avatar);
    if (utterance)
        run_cues(modules, utterance, avatar);
}

void anima_run_due_cues(const anima_modules *modules)
{
    anima_utterances *utterances = modules->utterances;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < utterances->all.count; i++) {
        anima_utterance *utterance = utterances->all.items[i];
        const anima_avatar *avatar = anima_world_find(modules->env->world, utterance->avatar);
        if (!is_current(utterance, avatar)) {
            free_utterance(utterances, utterance);
            continue;
        }
        utterances->all.items[kept++] = utterance;
        run_cues(modules, utterance, avatar);
    }
    utterances->all.count = kept;
}

void anima_utterance_forget(anima_utterances *utterances, const char *avatar)
{
    anima_utterance *utterance = anima_names_find(&utterances->by_avatar, avatar);
    if (!utterance)
        return;
    drop_first_cues(utterances, utterance, utterance->cues.count);
    utterance->avatar_id = 0;
}

void anima_utterances_free(anima_utterances *utterances)
{
    for (uint32_t i = 0; i < utterances->all.count; i++)
        free_utterance(utterances, utterances->all.items[i]);
    free(utterances->all.items);
    anima_names_free(&utterances->by_avatar);
}
