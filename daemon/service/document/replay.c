/* Replays items as commands. What the model lacks becomes unresolved, and is resumed later. */
#include "daemon/service/document/internal.h"
#include "daemon/service/table/table.h"

double anima_item_clip_time(const anima_item *item, double now)
{
    double passed = (now - item->as_of) * anima_item_number(item, "speed", 1);
    return fmin(anima_item_number(item, "time", 0) + passed, ANIMA_MAX_SECONDS);
}

double anima_item_time_left(const anima_item *item, double now)
{
    bool counts_down = item->section->clock == ANIMA_COUNTDOWN;
    double duration = counts_down ? anima_item_number(item, "duration", 0) : 0;
    return duration > 0 ? duration - (now - item->as_of) : INFINITY;
}

static void let_time_pass(anima_item_clock clock, anima_args *args, double elapsed)
{
    if (clock == ANIMA_CLIP_TIME) {
        anima_arg *time = &args->items[anima_arg_at(args, "time") - args->items];
        time->number += elapsed * anima_number(args, "speed");
    } else if (clock == ANIMA_COUNTDOWN) {
        anima_arg *duration = &args->items[anima_arg_at(args, "duration") - args->items];
        duration->number = fmax(0, duration->number - elapsed);
    }
}

/* An item has no `avatar`, so that field, which is always the first, is skipped. */
static anima_status check_params(anima_call *replay, const cJSON *params)
{
    return anima_check_args(replay, replay->method->fields + 1, params, &replay->args);
}

anima_status anima_check_item(const anima_importer *importer, const anima_item *item,
                              anima_out *discarded, anima_call *replay)
{
    const anima_call *call = importer->call;
    anima_arena *arena = importer->part_arena ? importer->part_arena : call->arena;
    *discarded = (anima_out){.failed = true};
    *replay = anima_new_call(call->modules, arena, discarded, call->err);
    replay->method = item->section->own_method;
    replay->avatar = call->avatar;
    replay->tick = call->tick;
    if (call->method && call->method->creates == ANIMA_CREATES_AVATAR)
        replay->token = call->token; /* which pays for what the import defines */
    replay->exempt = call->restores || call->adopts;
    if (!replay->method)
        ANIMA_TRY(anima_table_find(call->modules->table, item->section->method, &replay->method,
                                   call->err));
    return check_params(replay, item->params);
}

/* Sets *missing to the first name that the model does not know, or to NULL. */
static anima_status resolve_params(anima_call *replay, const char **missing)
{
    const anima_args *args = &replay->args;
    *missing = NULL;
    for (anima_arg *arg = args->items; args->fields[arg - args->items].name; arg++) {
        if (!arg->json || cJSON_IsNull(arg->json) || !arg->field->type->resolve)
            continue;
        anima_status status = arg->field->type->resolve(replay, arg);
        if (status == ANIMA_NO_MEMORY || status == ANIMA_LIMIT)
            return status;
        if (status != ANIMA_OK) {
            /* If a whole list fails, what goes missing is the thing that the item defines. */
            *missing = cJSON_GetStringValue(
                cJSON_IsString(arg->json) ? arg->json : anima_json_get(args->json, "name"));
            return *missing ? ANIMA_OK : status;
        }
    }
    return ANIMA_OK;
}

static anima_status run_replay(anima_call *replay)
{
    if (!replay->exempt && !replay->restores)
        return replay->method->run(replay);
    bool waived = anima_world_waive_workload(replay->world, true);
    anima_status status = replay->method->run(replay);
    anima_world_waive_workload(replay->world, waived);
    return status;
}

anima_status anima_replay_item(anima_importer *importer, const anima_item *item, anima_item_use use,
                               const cJSON **rest)
{
    const anima_document_section *section = item->section;
    anima_out discarded;
    anima_call replay;
    ANIMA_TRY(anima_check_item(importer, item, &discarded, &replay));
    double now = anima_world_time(replay.world);
    *rest = NULL;
    if (anima_item_time_left(item, now) <= 0)
        return ANIMA_OK;

    anima_item_halves halves = {item->params};
    ANIMA_TRY(section->split ? section->split(importer, item, use, &halves)
                             : anima_split_item(importer, item, &halves));
    *rest = halves.rest;
    if (!halves.known)
        return ANIMA_OK;
    if (halves.rest)
        ANIMA_TRY(check_params(&replay, halves.known));
    const char *missing;
    ANIMA_TRY(resolve_params(&replay, &missing));
    if (!missing && section->unusable_name)
        missing = section->unusable_name(importer, item->params);
    if (missing) {
        *rest = item->params;
        return anima_note_missing(importer, missing);
    }
    let_time_pass(section->clock, &replay.args, now - item->as_of);
    replay.restores = use == ANIMA_RESUME_ITEM;
    /* A resumed play gets a new id, since clients have been told that the old one ended. */
    replay.play = replay.restores ? 0 : item->play;
    /* A probed item is in place already, unless it uses an alias. An alias may stand for other
     * shapes after a reload, which copies the state of only the first. */
    if (use == ANIMA_PROBE_ITEM &&
        !anima_item_uses_alias(replay.avatar->model, section, halves.known))
        return ANIMA_OK;
    anima_status status = run_replay(&replay);
    importer->call->work += replay.work;
    return status;
}

anima_status anima_note_missing(anima_importer *importer, const char *name)
{
    if (!importer->notes_missing)
        return ANIMA_OK;
    const char *copy = anima_arena_text(importer->call->arena, name);
    return copy && anima_names_put(&importer->missing, copy, copy)
               ? ANIMA_OK
               : anima_no_memory(importer->call->err);
}

anima_status anima_defer_item(anima_importer *importer, anima_item item)
{
    anima_unresolved *list = &importer->unresolved;
    bool fits = anima_unresolved_add(list, item);
    if (fits && item.section->on_unresolved)
        fits = item.section->on_unresolved(importer, &list->items[list->count - 1]);
    return fits ? ANIMA_OK : anima_no_memory(importer->call->err);
}

/* Moves *index to the next item. An item that is refused, say by a limit, stays unresolved. */
static anima_status resume_item(anima_importer *importer, uint32_t *index)
{
    anima_item *item = &importer->unresolved.items[*index];
    const cJSON *rest = item->params;
    anima_status status = anima_replay_item(importer, item, ANIMA_RESUME_ITEM, &rest);
    if (status == ANIMA_NO_MEMORY)
        return status;
    if (status == ANIMA_OK && !rest) {
        if (item->section->on_resolved)
            *index = item->section->on_resolved(importer, *index);
        anima_unresolved_drop(&importer->unresolved, *index);
        return ANIMA_OK;
    }
    ++*index;
    if (status != ANIMA_OK || rest == item->params)
        return ANIMA_OK;
    cJSON *copy = cJSON_Duplicate(rest, true);
    if (!copy)
        return anima_no_memory(importer->call->err);
    cJSON_Delete(item->params);
    item->params = copy;
    item->stamp = 0;
    return ANIMA_OK;
}

anima_status anima_resume_section(anima_importer *importer, const anima_document_section *section)
{
    for (uint32_t i = 0; i < importer->unresolved.count;) {
        if (importer->unresolved.items[i].section == section)
            ANIMA_TRY(resume_item(importer, &i));
        else
            i++;
    }
    return ANIMA_OK;
}

anima_status anima_resume_unresolved(anima_importer *importer)
{
    const anima_feature_registry *registry = importer->call->modules->registry;
    for (uint32_t i = 0; i < registry->features.count; i++)
        if (registry->features.items[i]->resume_first)
            ANIMA_TRY(registry->features.items[i]->resume_first(importer));
    importer->notes_missing = true;
    for (uint32_t i = 0; i < registry->read.count; i++)
        ANIMA_TRY(anima_resume_section(importer, registry->read.items[i]));
    return ANIMA_OK;
}
