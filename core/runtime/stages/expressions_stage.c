/* The expressions stage. expressions.c has its commands. */
#include "core/runtime/slots.h"
#include "core/runtime/stages/expressions_internal.h"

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
        anima_mood_end(avatar, ANIMA_UNSET);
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

float anima_toggle_weight(const anima_active_expression *toggle, double age)
{
    if (age >= toggle->end)
        return 0;
    return anima_mix(toggle->start_weight, toggle->weight, anima_ramp(age, toggle->fade_in)) *
           anima_ramp(toggle->end - age, toggle->fade_out);
}

static void run_toggle(anima_step_context *step, anima_avatar *avatar,
                       anima_active_expression *toggle)
{
    double age = anima_age(step, toggle->start);
    if (age >= toggle->expires - ANIMA_INSTANT)
        anima_expression_fade_out(avatar, toggle, ANIMA_UNSET);
    if (age >= toggle->end)
        return;
    if (age < toggle->fade_in || toggle->leaving || !isinf(toggle->expires))
        anima_stay_awake(step);
    float weight = anima_toggle_weight(toggle, age);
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
            apply_fully(model, block->hot.mood[lane], block->values + lane * model->row_size);
    }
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
                                             .rebind = anima_expressions_rebind,
                                             .serialize = anima_expressions_serialize,
                                             .skip_fades = skip_fades,
                                             .release = anima_expressions_release,
                                             .writers = writers};
