/* The commands that turn expressions on and off. expressions_stage.c applies them in the tick. */
#include "core/runtime/serialize.h"
#include "core/runtime/stages/expressions_internal.h"

#include <stdlib.h>

static anima_active_expression activate(const anima_avatar *avatar,
                                        const anima_expression_request *request)
{
    return (anima_active_expression){
        .expression = request->expression,
        .start = avatar->world->tick,
        .weight = request->weight,
        .fade_in = request->fade >= 0 ? request->fade : request->expression->fade_in,
        .fade_out = request->fade >= 0 ? request->fade : request->expression->fade_out,
        .end = INFINITY,
        .expires = request->duration > 0 ? request->duration : INFINITY};
}

void anima_expression_fade_out(const anima_avatar *avatar, anima_active_expression *active,
                               double fade)
{
    if (active->leaving)
        return;
    active->leaving = true;
    active->expires = INFINITY;
    if (fade >= 0)
        active->fade_out = fade;
    active->end = anima_seconds_since(avatar, active->start) + active->fade_out;
}

static void push_mood(anima_avatar *avatar, anima_active_expression mood)
{
    anima_expression_stack *moods = &avatar->expressions.moods;
    for (uint32_t i = 0; i < moods->count; i++)
        anima_expression_fade_out(avatar, &moods->items[i], ANIMA_UNSET);
    avatar->expressions.settled = NULL;
    if (moods->count == ANIMA_MAX_MOODS)
        ANIMA_REMOVE(moods, 0);
    moods->items[moods->count++] = mood;
}

void anima_mood_end(anima_avatar *avatar, double fade)
{
    const anima_active_expression *mood = anima_expression_mood(avatar);
    if (mood)
        push_mood(avatar, (anima_active_expression){.start = avatar->world->tick,
                                                    .fade_in = fade >= 0 ? fade : mood->fade_out,
                                                    .fade_out = mood->fade_out,
                                                    .end = INFINITY,
                                                    .expires = INFINITY});
}

/* Reserves one more than `extra`, so that a mood can always end without allocating. */
static bool reserve_moods(anima_expression_stack *moods, uint32_t extra)
{
    uint32_t wanted = moods->count + extra + 1;
    return ANIMA_RESERVE(moods,
                         (wanted < ANIMA_MAX_MOODS ? wanted : ANIMA_MAX_MOODS) - moods->count);
}

anima_status anima_expression_set(anima_avatar *avatar, const anima_expression_request *request,
                                  anima_error *err)
{
    if (!reserve_moods(&avatar->expressions.moods, 1))
        return anima_no_memory(err);
    push_mood(avatar, activate(avatar, request));
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

const anima_active_expression *anima_expression_mood(const anima_avatar *avatar)
{
    const anima_expression_stack *moods = &avatar->expressions.moods;
    const anima_active_expression *newest = moods->count ? &moods->items[moods->count - 1] : NULL;
    return newest && newest->expression ? newest : NULL;
}

static anima_active_expression *toggle_of(const anima_avatar *avatar,
                                          const anima_expression *expression)
{
    for (uint32_t i = 0; i < avatar->expressions.toggles.count; i++)
        if (avatar->expressions.toggles.items[i].expression == expression)
            return &avatar->expressions.toggles.items[i];
    return NULL;
}

const anima_active_expression *anima_expression_toggle(const anima_avatar *avatar,
                                                       const anima_expression *expression)
{
    const anima_active_expression *toggle = toggle_of(avatar, expression);
    return toggle && !toggle->leaving ? toggle : NULL;
}

static void drop_faded_toggles(anima_avatar *avatar)
{
    anima_expression_stack *toggles = &avatar->expressions.toggles;
    for (uint32_t i = toggles->count; i-- > 0;) {
        if (anima_seconds_since(avatar, toggles->items[i].start) >= toggles->items[i].end) {
            free(toggles->items[i].group);
            ANIMA_REMOVE(toggles, i);
        }
    }
}

static void fade_out_toggles(anima_avatar *avatar, const char *group,
                             const anima_active_expression *spared, double fade)
{
    for (uint32_t i = 0; i < avatar->expressions.toggles.count; i++) {
        anima_active_expression *toggle = &avatar->expressions.toggles.items[i];
        if (toggle != spared && (!group || (toggle->group && strcmp(toggle->group, group) == 0)))
            anima_expression_fade_out(avatar, toggle, fade);
    }
    anima_mark_dirty(avatar);
}

anima_status anima_expression_add(anima_avatar *avatar, const anima_expression_request *request,
                                  anima_error *err)
{
    anima_expression_stack *toggles = &avatar->expressions.toggles;
    drop_faded_toggles(avatar);
    anima_active_expression *toggle = toggle_of(avatar, request->expression);
    if (!toggle)
        ANIMA_TRY(anima_check_limit(toggles->count, avatar->world->config.limits.toggles,
                                    "expressions at once", err));
    char *group = request->group ? strdup(request->group) : NULL;
    if ((request->group && !group) || (!toggle && !ANIMA_RESERVE(toggles, 1))) {
        free(group);
        return anima_no_memory(err);
    }

    anima_active_expression active = activate(avatar, request);
    active.group = group;
    if (!toggle) {
        toggle = &toggles->items[toggles->count++];
    } else {
        double age = anima_seconds_since(avatar, toggle->start);
        if (toggle->leaving || toggle->weight != active.weight) {
            active.start_weight =
                anima_toggle_weight(toggle, age); /* it fades on from where it is */
        } else {
            active.start = toggle->start;
            active.start_weight = toggle->start_weight;
            active.fade_in = toggle->fade_in;
            active.expires += age;
        }
        if (group)
            free(toggle->group);
        else
            active.group = toggle->group;
    }
    *toggle = active;
    if (active.group)
        fade_out_toggles(avatar, active.group, toggle, request->fade);
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

void anima_expression_restack(anima_avatar *avatar, const anima_expression *expression,
                              const anima_expression *beneath)
{
    anima_expression_stack *toggles = &avatar->expressions.toggles;
    anima_active_expression *place = toggle_of(avatar, expression);
    if (!place)
        return;
    anima_active_expression moved = *place;
    ANIMA_REMOVE(toggles, (size_t)(place - toggles->items));
    place = toggle_of(avatar, beneath);
    place = place ? place + 1 : toggles->items;
    memmove(place + 1, place, (size_t)(toggles->items + toggles->count++ - place) * sizeof moved);
    *place = moved;
    anima_mark_dirty(avatar);
}

void anima_expression_remove(anima_avatar *avatar, const anima_expression *expression, double fade)
{
    anima_active_expression *toggle = toggle_of(avatar, expression);
    if (toggle)
        anima_expression_fade_out(avatar, toggle, fade);
    const anima_active_expression *mood = anima_expression_mood(avatar);
    if (mood && mood->expression == expression)
        anima_mood_end(avatar, fade);
    anima_mark_dirty(avatar);
}

void anima_expression_clear(anima_avatar *avatar, const char *group, double fade)
{
    fade_out_toggles(avatar, group, NULL, fade);
    if (!group)
        anima_mood_end(avatar, fade);
}

static const anima_expression *rebind_expression(const anima_rebind *rebind,
                                                 const anima_expression *expression)
{
    return expression ? anima_names_find(&rebind->to->model->expression_names, expression->name)
                      : NULL;
}

anima_status anima_expressions_rebind(const anima_rebind *rebind, anima_error *err)
{
    const anima_expressions *from = &rebind->from->expressions;
    anima_expressions *to = &rebind->to->expressions;
    if ((from->moods.count && !reserve_moods(&to->moods, from->moods.count)) ||
        !ANIMA_RESERVE(&to->toggles, from->toggles.count))
        return anima_no_memory(err);
    for (uint32_t i = 0; i < from->moods.count; i++) {
        anima_active_expression mood = from->moods.items[i];
        mood.expression = rebind_expression(rebind, mood.expression);
        to->moods.items[to->moods.count++] = mood;
    }
    for (uint32_t i = 0; i < from->toggles.count; i++) {
        anima_active_expression toggle = from->toggles.items[i];
        toggle.expression = rebind_expression(rebind, toggle.expression);
        if (!toggle.expression)
            continue;
        if (toggle.group && !(toggle.group = strdup(toggle.group)))
            return anima_no_memory(err);
        to->toggles.items[to->toggles.count++] = toggle;
    }
    return ANIMA_OK;
}

static void serialize_expression(anima_archive *archive, const anima_model *model,
                                 const anima_expression **expression)
{
    uint32_t number = *expression ? (uint32_t)(*expression - model->expressions) + 1 : 0;
    if (ANIMA_ARCHIVE_BELOW(archive, number, model->expression_count + 1) && archive->reading &&
        number > 0)
        *expression = &model->expressions[number - 1];
}

ANIMA_ASSERT_SERIALIZED(anima_active_expression, 72);
static void serialize_active(anima_archive *archive, const anima_model *model,
                             anima_active_expression *active)
{
    serialize_expression(archive, model, &active->expression);
    ANIMA_ARCHIVE(archive, active->start);
    ANIMA_ARCHIVE(archive, active->weight);
    ANIMA_ARCHIVE(archive, active->start_weight);
    ANIMA_ARCHIVE(archive, active->leaving);
    ANIMA_ARCHIVE(archive, active->fade_in);
    ANIMA_ARCHIVE(archive, active->fade_out);
    ANIMA_ARCHIVE(archive, active->end);
    ANIMA_ARCHIVE(archive, active->expires);
}

ANIMA_ASSERT_SERIALIZED(anima_expressions, 40);
void anima_expressions_serialize(anima_archive *archive, anima_avatar *avatar)
{
    anima_expression_stack *moods = &avatar->expressions.moods,
                           *toggles = &avatar->expressions.toggles;
    serialize_expression(archive, avatar->model, &avatar->expressions.settled);
    ANIMA_ARCHIVE_LIST(archive, moods);
    for (uint32_t i = 0; i < moods->count; i++)
        serialize_active(archive, avatar->model, &moods->items[i]);
    if (anima_archive_check(archive, moods->count <= ANIMA_MAX_MOODS) && archive->reading &&
        moods->count)
        anima_archive_check_alloc(archive, reserve_moods(moods, 0));
    ANIMA_ARCHIVE_LIST(archive, toggles);
    for (uint32_t i = 0; i < toggles->count; i++) {
        serialize_active(archive, avatar->model, &toggles->items[i]);
        anima_archive_own_text(archive, &toggles->items[i].group, true);
        anima_archive_check(archive, toggles->items[i].expression != NULL);
    }
}

void anima_expressions_release(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->expressions.toggles.count; i++)
        free(avatar->expressions.toggles.items[i].group);
    free(avatar->expressions.toggles.items);
    free(avatar->expressions.moods.items);
}
