/* The expressions stage, and the commands that turn expressions on and off. */
#include "core/runtime/serialize.h"
#include "core/runtime/slots.h"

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

/* This and end_mood never allocate, so the stage may call them. `fade` may be ANIMA_UNSET. */
static void fade_out(const anima_avatar *avatar, anima_active_expression *active, double fade)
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
        fade_out(avatar, &moods->items[i], ANIMA_UNSET);
    avatar->expressions.settled = NULL;
    if (moods->count == ANIMA_MAX_MOODS)
        ANIMA_REMOVE(moods, 0);
    moods->items[moods->count++] = mood;
}

static void end_mood(anima_avatar *avatar, double fade)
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

/* A toggle's weight, with its fades, `age` seconds after its start. */
static float toggle_weight(const anima_active_expression *toggle, double age)
{
    if (age >= toggle->end)
        return 0;
    return anima_mix(toggle->start_weight, toggle->weight, anima_ramp(age, toggle->fade_in)) *
           anima_ramp(toggle->end - age, toggle->fade_out);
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
            fade_out(avatar, toggle, fade);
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
            /* It fades on from where it is. */
            active.start_weight = toggle_weight(toggle, age);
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
        fade_out(avatar, toggle, fade);
    const anima_active_expression *mood = anima_expression_mood(avatar);
    if (mood && mood->expression == expression)
        end_mood(avatar, fade);
    anima_mark_dirty(avatar);
}

void anima_expression_clear(anima_avatar *avatar, const char *group, double fade)
{
    fade_out_toggles(avatar, group, NULL, fade);
    if (!group)
        end_mood(avatar, fade);
}

/* What a mood makes of a parameter: (base + sum) × factor. */
typedef struct {
    float base, sum, factor;
} triple;

static uint32_t term_count(const anima_active_expression *active)
{
    return active->expression ? active->expression->term_count : 0;
}

static triple triple_of(const anima_expression_term *term, float weight, float value)
{
    triple made = {value, 0, 1};
    float *part = term->blend == ANIMA_ADD
                      ? &made.sum
                      : (term->blend == ANIMA_MULTIPLY ? &made.factor : &made.base);
    *part = anima_blended(term->blend, *part, term->value, weight);
    return made;
}

static void apply_one(const anima_model *model, const anima_active_expression *mood, float presence,
                      float *row)
{
    for (uint32_t i = 0, count = term_count(mood); i < count; i++) {
        const anima_expression_term *term = &mood->expression->terms[i];
        float *value = &row[term->slot];
        float goal = anima_fit(model, term->slot,
                               anima_blended(term->blend, *value, term->value, mood->weight));
        *value = anima_mix(*value, goal, presence);
    }
}

/* Lists each slot that some mood names, and starts it as if none did. */
static uint32_t gather_slots(const anima_expression_stack *moods, const float *row,
                             anima_scratch *scratch)
{
    triple *mixed = (triple *)scratch->triples;
    for (uint32_t i = 0; i < moods->count; i++)
        for (uint32_t k = 0; k < term_count(&moods->items[i]); k++)
            mixed[moods->items[i].expression->terms[k].slot].factor = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < moods->count; i++) {
        for (uint32_t k = 0; k < term_count(&moods->items[i]); k++) {
            uint32_t slot = moods->items[i].expression->terms[k].slot;
            if (mixed[slot].factor == 0)
                scratch->touched[count++] = slot;
            mixed[slot] = (triple){row[slot], 0, 1};
        }
    }
    return count;
}

static void apply_many(const anima_step_context *step, const anima_expression_stack *moods,
                       float *row)
{
    triple *mixed = (triple *)step->scratch->triples;
    const uint32_t *slots = step->scratch->touched;
    uint32_t slot_count = gather_slots(moods, row, step->scratch);
    float presence = 0;
    for (uint32_t i = 0; i < moods->count; i++) {
        const anima_active_expression *mood = &moods->items[i];
        double age = anima_age(step, mood->start);
        float in = anima_ramp(age, mood->fade_in);
        float share = i == 0 ? 1 : in * anima_ramp(mood->end - age, mood->fade_out);
        presence += in;
        /* Mix toward neutral by the mood's share, then add that share of the mood's difference from
         * neutral. */
        for (uint32_t k = 0; k < slot_count; k++) {
            triple *t = &mixed[slots[k]];
            *t = (triple){anima_mix(t->base, row[slots[k]], share), anima_mix(t->sum, 0, share),
                          anima_mix(t->factor, 1, share)};
        }
        for (uint32_t k = 0; k < term_count(mood); k++) {
            const anima_expression_term *term = &mood->expression->terms[k];
            triple own = triple_of(term, mood->weight, row[term->slot]), *t = &mixed[term->slot];
            t->base += (own.base - row[term->slot]) * share;
            t->sum += own.sum * share;
            t->factor += (own.factor - 1) * share;
        }
    }
    for (uint32_t k = 0; k < slot_count; k++) {
        triple t = mixed[slots[k]];
        float goal = anima_fit(step->model, slots[k], (t.base + t.sum) * t.factor);
        row[slots[k]] = anima_mix(row[slots[k]], goal, presence < 1 ? presence : 1);
    }
}

/* Whether there is one mood, at full weight and with no end: the usual state of a plain avatar. */
static bool has_one_mood(const anima_step_context *step, const anima_expressions *active)
{
    const anima_active_expression *mood = active->moods.items;
    return active->moods.count == 1 && mood->weight == 1 && isinf(mood->expires) &&
           (double)(step->tick - mood->start - 1) > mood->fade_in * step->rate;
}

static void apply_fully(const anima_model *model, const anima_expression *expression, float *row)
{
    const float *low = model->low, *high = model->high;
    for (const anima_expression_term *term = expression->terms,
                                     *end = term + expression->term_count;
         term < end; term++)
        row[term->slot] = anima_clamp(row[term->slot] * term->scale + term->offset, low[term->slot],
                                      high[term->slot]);
}

static void run_moods(anima_step_context *step, anima_avatar *avatar)
{
    anima_expression_stack *moods = &avatar->expressions.moods;
    const anima_active_expression *newest = &moods->items[moods->count - 1];
    double age = anima_age(step, newest->start);
    if (age >= newest->expires - ANIMA_INSTANT) {
        end_mood(avatar, ANIMA_UNSET);
        newest = &moods->items[moods->count - 1];
        age = anima_age(step, newest->start);
    }
    float in = anima_ramp(age, newest->fade_in);
    if (age < newest->fade_in || !isinf(newest->expires))
        anima_stay_awake(step);
    if (moods->count > 1 && in == 1) {
        moods->items[0] = *newest;
        moods->count = 1;
    }
    if (moods->count == 1)
        apply_one(step->model, moods->items, in, avatar->values);
    else
        apply_many(step, moods, avatar->values);
}

static void run_toggle(anima_step_context *step, anima_avatar *avatar,
                       anima_active_expression *toggle)
{
    double age = anima_age(step, toggle->start);
    if (age >= toggle->expires - ANIMA_INSTANT)
        fade_out(avatar, toggle, ANIMA_UNSET);
    if (age >= toggle->end)
        return;
    if (age < toggle->fade_in || toggle->leaving || !isinf(toggle->expires))
        anima_stay_awake(step);
    float weight = toggle_weight(toggle, age);
    for (uint32_t i = 0; i < toggle->expression->term_count; i++) {
        const anima_expression_term *term = &toggle->expression->terms[i];
        float *value = &avatar->values[term->slot];
        *value = anima_fit(step->model, term->slot,
                           anima_blended(term->blend, *value, term->value, weight));
    }
}

static void run_active(anima_step_context *step, unsigned lane)
{
    anima_avatar *avatar = anima_visit(step, lane);
    anima_expressions *active = &avatar->expressions;
    if (active->settled && step->plain >> lane & 1) {
        apply_fully(step->model, active->settled, avatar->values);
    } else if (active->moods.count > 0) {
        run_moods(step, avatar);
        active->settled = has_one_mood(step, active) ? active->moods.items->expression : NULL;
    }
    for (uint32_t k = 0; k < active->toggles.count; k++)
        run_toggle(step, avatar, &active->toggles.items[k]);
    step->block->hot.mood[lane] = active->settled;
    anima_mark_lane(&step->block->emoting, lane,
                    active->toggles.count > 0 || (active->moods.count > 0 && !active->settled));
}

static void run(anima_step_context *step)
{
    const anima_model *model = step->model;
    const anima_block *block = step->block;
    if (model->expression_count == 0)
        return;
    unsigned calm = step->plain & ~(step->stale | block->emoting);
    for (unsigned lanes = block->occupied & ~calm; lanes;)
        run_active(step, anima_next_lane(&lanes));
    while (calm) {
        size_t lane = anima_next_lane(&calm);
        if (block->hot.mood[lane])
            apply_fully(model, block->hot.mood[lane], anima_frame_of(step, lane));
    }
}

static const anima_expression *rebind_expression(const anima_rebind *rebind,
                                                 const anima_expression *expression)
{
    return expression ? anima_names_find(&rebind->to->model->expression_names, expression->name)
                      : NULL;
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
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
static void serialize(anima_archive *archive, anima_avatar *avatar)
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

static void release(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->expressions.toggles.count; i++)
        free(avatar->expressions.toggles.items[i].group);
    free(avatar->expressions.toggles.items);
    free(avatar->expressions.moods.items);
}

static void note_active(const anima_active_expression *active, uint32_t slot,
                        anima_writers *writers)
{
    for (uint32_t i = 0; i < term_count(active); i++)
        if (active->expression->terms[i].slot == slot)
            anima_note_writer(writers, active->expression->name, 0);
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    for (uint32_t i = 0; i < avatar->expressions.moods.count; i++)
        note_active(&avatar->expressions.moods.items[i], slot, found);
    for (uint32_t i = 0; i < avatar->expressions.toggles.count; i++) {
        const anima_active_expression *toggle = &avatar->expressions.toggles.items[i];
        if (anima_seconds_since(avatar, toggle->start) < toggle->end)
            note_active(toggle, slot, found);
    }
}

static void skip_fades(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->expressions.moods.count; i++)
        avatar->expressions.moods.items[i].fade_in = 0;
    for (uint32_t i = 0; i < avatar->expressions.toggles.count; i++)
        avatar->expressions.toggles.items[i].fade_in = 0;
}

const anima_stage anima_expressions_stage = {.name = "expressions",
                                             .run = run,
                                             .rebind = rebind_state,
                                             .serialize = serialize,
                                             .skip_fades = skip_fades,
                                             .release = release,
                                             .writers = writers};
