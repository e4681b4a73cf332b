/* Builds a model's mapping rules from its file, its parameter names and the user's mappings. */
#include "daemon/adapters/tracking/mapping_rules.h"

#include "core/base/maths.h"
#include "core/import/live2d/standard_ids.h"
#include "core/model/shape_names.h"
#include "core/runtime/stages/speech.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *id;
    anima_signal signal;
    float from[2], to[2];
    anima_face_region region;
} standard_rule;

#define S(name) ANIMA_SIGNAL_##name

static const standard_rule live2d_rules[] = {
    {"ParamAngleX", S(FaceAngleX), {-30, 30}, {-30, 30}},
    {"ParamAngleY", S(FaceAngleY), {-30, 30}, {-30, 30}},
    {"ParamAngleZ", S(FaceAngleZ), {-30, 30}, {-30, 30}},
    {"ParamBodyAngleX", S(FaceAngleX), {-30, 30}, {-10, 10}},
    {"ParamBodyAngleY", S(FaceAngleY), {-30, 30}, {-10, 10}},
    {"ParamBodyAngleZ", S(FaceAngleZ), {-30, 30}, {-10, 10}},
    {"ParamEyeLOpen", S(EyeOpenLeft), {0, 0.5F}, {0, 1}},
    {"ParamEyeROpen", S(EyeOpenRight), {0, 0.5F}, {0, 1}},
    {"ParamEyeBallX", S(GazeX), {-1, 1}, {-1, 1}},
    {"ParamEyeBallX", S(EyeRightX), {-1, 1}, {1, -1}},
    {"ParamEyeBallX", S(EyeLeftX), {-1, 1}, {1, -1}},
    {"ParamEyeBallY", S(GazeY), {-1, 1}, {-1, 1}},
    {"ParamEyeBallY", S(EyeRightY), {-1, 1}, {-1, 1}},
    {"ParamEyeBallY", S(EyeLeftY), {-1, 1}, {-1, 1}},
    {"ParamBrowLY", S(BrowLeftY), {0, 1}, {-1, 1}},
    {"ParamBrowLY", S(Brows), {0, 1}, {-1, 1}},
    {"ParamBrowRY", S(BrowRightY), {0, 1}, {-1, 1}},
    {"ParamBrowRY", S(Brows), {0, 1}, {-1, 1}},
    {"ParamBrowLForm", S(Brows), {0, 1}, {-1, 1}},
    {"ParamBrowRForm", S(Brows), {0, 1}, {-1, 1}},
    {"ParamMouthOpenY", S(MouthOpen), {0, 1}, {0, 1}},
    {"ParamMouthForm", S(MouthSmile), {0, 1}, {-1, 1}},
    {"ParamEyeLSmile", S(MouthSmile), {0.5F, 1}, {0, 1}},
    {"ParamEyeRSmile", S(MouthSmile), {0.5F, 1}, {0, 1}},
    {"ParamMouthX", S(MouthX), {-1, 1}, {-1, 1}},
    {"ParamCheekPuff", S(cheekPuff), {0, 1}, {0, 1}},
};

static const standard_rule vrm_rules[] = {
    {"aa", S(MouthOpen), {0, 1}, {0, 1}, ANIMA_MOUTH},
    {"ou", S(mouthPucker), {0.3F, 1}, {0, 1}, ANIMA_MOUTH},
    {"oh", S(mouthFunnel), {0.1F, 1}, {0, 1}, ANIMA_MOUTH},
    {"happy", S(MouthSmile), {0.6F, 1}, {0, 0.7F}, ANIMA_MOOD},
    {"lookLeft", S(GazeX), {0, 1}, {0, 1}, ANIMA_GAZE},
    {"lookLeft", S(EyeRightX), {0, -1}, {0, 1}, ANIMA_GAZE},
    {"lookRight", S(GazeX), {0, -1}, {0, 1}, ANIMA_GAZE},
    {"lookRight", S(EyeRightX), {0, 1}, {0, 1}, ANIMA_GAZE},
    {"lookUp", S(GazeY), {0, 1}, {0, 1}, ANIMA_GAZE},
    {"lookUp", S(EyeRightY), {0, 1}, {0, 1}, ANIMA_GAZE},
    {"lookDown", S(GazeY), {0, -1}, {0, 1}, ANIMA_GAZE},
    {"lookDown", S(EyeRightY), {0, -1}, {0, 1}, ANIMA_GAZE},
};

typedef struct {
    const anima_model *model;
    anima_rules *rules;
    bool failed;
    bool moved[ANIMA_WEIGHT_COUNT]; /* whether a parameter named for the weight moves something */
} rule_builder;

static void add(rule_builder *m, anima_rule rule)
{
    if (rule.slot == ANIMA_NO_SLOT)
        return;
    rule.curve = 1;
    rule.voice = anima_voice_find(rule.custom);
    m->failed |= !ANIMA_APPEND(m->rules, rule);
}

static void add_standard(rule_builder *m, uint32_t slot, const standard_rule *row)
{
    add(m, (anima_rule){slot, row->signal, .from = {row->from[0], row->from[1]},
                        .to = {row->to[0], row->to[1]}, .smoothing = ANIMA_USUAL_SMOOTHING,
                        .clamps = m->model->format != ANIMA_LIVE2D, .yields = row->region});
}

static void add_authors_rules(rule_builder *m)
{
    for (uint32_t i = 0; i < m->model->vtube.mapping_count; i++) {
        const anima_vtube_mapping *mapping = &m->model->vtube.mappings[i];
        bool follows = *mapping->input && mapping->from[0] != mapping->from[1];
        if (follows || mapping->breathes || mapping->blinks)
            add(m,
                (anima_rule){mapping->slot, anima_signal_find(mapping->input), mapping->input,
                             .from = {mapping->from[0], mapping->from[1]},
                             .to = {mapping->to[0], mapping->to[1]},
                             .smoothing = mapping->smoothing * ANIMA_STUDIO_SMOOTHING,
                             .clamps = mapping->clamps, .breathes = mapping->breathes,
                             .blinks = mapping->blinks, .rests = !follows && !mapping->breathes});
    }
}

static unsigned region_of(anima_signal weight)
{
    if (weight == S(eyeBlinkLeft) || weight == S(eyeBlinkRight) ||
        (weight >= S(blink) && weight <= S(blinkRight)))
        return ANIMA_LIDS;
    if (weight == S(eyeLookOutLeft) || (weight >= S(lookLeft) && weight <= S(lookDown)))
        return ANIMA_GAZE;
    if (weight == S(jawOpen) || (weight >= S(aa) && weight <= S(oh)))
        return ANIMA_MOUTH;
    if (weight == S(mouthSmileLeft) || (weight >= S(happy) && weight <= S(neutral)))
        return ANIMA_MOOD;
    return 0;
}

anima_signal anima_param_weight(const anima_param *param)
{
    const char *name = anima_param_bare_name(param);
    const char *dot = strrchr(name, '.'); /* Maya writes blendShape1.jawOpen */
    return anima_weight_find(dot ? dot + 1 : name);
}

static bool is_expression(const anima_model *model, uint32_t slot)
{
    return model->face && slot < model->face->expression_count;
}

static int find_weight(const char *plain_name)
{
    _Static_assert((int)ANIMA_WEIGHT_COUNT <= ANIMA_MAX_MEANINGS, "each weight is a meaning");
    anima_signal weight = anima_weight_find(plain_name);
    return weight == ANIMA_NO_SIGNAL ? ANIMA_NO_MEANING : (int)weight;
}

/* Live2D's ids are their authors' own, and have no exporter's prefix to drop. */
static anima_signal weight_of(const anima_model *model, const anima_shape_match *matches,
                              uint32_t slot)
{
    if (model->format == ANIMA_LIVE2D)
        return anima_param_weight(&model->params[slot]);
    bool follows = matches[slot].meaning != ANIMA_NO_MEANING && !matches[slot].redundant;
    return follows ? (anima_signal)matches[slot].meaning : ANIMA_NO_SIGNAL;
}

/* A shape is left alone if a working expression has its name, since that one moves it already. */
static void add_name_matches(rule_builder *m)
{
    const anima_model *model = m->model;
    anima_shape_match *matches = calloc((size_t)model->param_count + 1, sizeof *matches);
    if (!matches) {
        m->failed = true;
        return;
    }
    anima_match_shapes(model, find_weight, matches);
    bool expressed[ANIMA_WEIGHT_COUNT] = {0};
    for (uint32_t slot = 0; slot < model->param_count; slot++) {
        const anima_param *param = &model->params[slot];
        anima_signal weight = weight_of(model, matches, slot);
        if (weight != ANIMA_NO_SIGNAL && expressed[weight])
            continue;
        if (weight != ANIMA_NO_SIGNAL && !param->inert) {
            expressed[weight] = is_expression(model, slot);
            m->moved[weight] = true;
        }
        const char *input = param->alias && !is_expression(model, slot) ? param->alias : param->id;
        add(m, (anima_rule){slot, weight, input, .from = {0, 1}, .to = {0, 1},
                            .smoothing = ANIMA_USUAL_SMOOTHING,
                            .takes = param->inert ? 0 : region_of(weight)});
    }
    free(matches);
}

/* A smile must not shut out the tracked eyes and mouth. */
static bool blocks_others(const anima_model *model, uint32_t slot)
{
    if (!is_expression(model, slot))
        return false;
    const anima_face_expression *expression = &model->face->expressions[slot];
    for (int kind = 0; kind < ANIMA_FACE_OTHER; kind++)
        if (expression->overrides[kind] == ANIMA_OVERRIDE_BLOCK)
            return true;
    return false;
}

static const standard_rule left_lid = {NULL, S(EyeOpenLeft), {0.5F, 0}, {0, 1}, ANIMA_LIDS};
static const standard_rule right_lid = {NULL, S(EyeOpenRight), {0.5F, 0}, {0, 1}, ANIMA_LIDS};

static bool has_sided_lids(const rule_builder *m)
{
    return m->moved[S(blinkLeft)] && m->moved[S(blinkRight)];
}

static void add_lids(rule_builder *m)
{
    const anima_model *model = m->model;
    bool sided = has_sided_lids(m);
    for (uint32_t i = 0, name_matches = m->rules->count; sided && i < name_matches; i++) {
        anima_rule rule = m->rules->items[i];
        if (rule.takes && (rule.signal == S(blinkLeft) || rule.signal == S(blinkRight)))
            add_standard(m, rule.slot, rule.signal == S(blinkLeft) ? &left_lid : &right_lid);
    }
    for (uint32_t i = 0; i < model->blink_eyes.count; i++) {
        uint32_t slot = model->blink_eyes.slots[i];
        if (!sided)
            add_standard(m, slot,
                         anima_shape_is_right(&model->params[slot]) ? &right_lid : &left_lid);
        /* Held open in any case, which keeps automatic blinks off the tracked ones. */
        add_standard(m, slot, &(standard_rule){NULL, S(EyeOpenLeft), {0, 1}, {0, 0}});
    }
}

static void add_shape_rules(rule_builder *m)
{
    const anima_model *model = m->model;
    for (size_t i = 0; i < ANIMA_COUNT(vrm_rules); i++) {
        uint32_t slot = anima_model_param(model, vrm_rules[i].id);
        anima_slot_range range = anima_model_params(model, vrm_rules[i].id);
        bool is_safe = vrm_rules[i].region != ANIMA_MOOD || !blocks_others(model, slot);
        for (uint32_t k = 0; is_safe && k < range.count; k++)
            add_standard(m, range.first + k, &vrm_rules[i]);
    }
    for (uint32_t i = 0; i < model->speech_lips.count; i++)
        add_standard(m, model->speech_lips.slots[i], &vrm_rules[0]);
    add_lids(m);
}

static void add_extra_input(rule_builder *m, anima_signal preset, anima_signal extra)
{
    for (uint32_t i = 0; i < m->rules->count; i++) {
        anima_rule *rule = &m->rules->items[i];
        if (rule->takes && rule->signal == preset)
            rule->extra_inputs[rule->extra_count++] = extra;
    }
}

/* A sender that moves a region by ARKit's shapes, eye bones or one lid at a time still sends the
 * preset for it, at 0. A model that has only that preset must follow all the same. */
static void add_extra_inputs(rule_builder *m)
{
    bool has[ANIMA_SIGNAL_COUNT] = {0}, sided = has_sided_lids(m);
    for (uint32_t i = 0; i < m->rules->count; i++) {
        const anima_rule *rule = &m->rules->items[i];
        if (rule->signal != ANIMA_NO_SIGNAL && !m->model->params[rule->slot].inert)
            has[rule->signal] = true;
    }
    const anima_signal shapes[][2] = {
        {S(aa), S(jawOpen)},
        {sided ? S(blinkLeft) : S(blink), S(eyeBlinkLeft)},
        {S(blinkRight), S(eyeBlinkRight)},
        {S(lookLeft), S(eyeLookOutLeft)},
        {S(lookRight), S(eyeLookInLeft)},
        {S(lookUp), S(eyeLookUpLeft)},
        {S(lookDown), S(eyeLookDownLeft)},
    };
    for (size_t i = 0; i < ANIMA_COUNT(shapes); i++)
        if (!has[shapes[i][1]])
            add_extra_input(m, shapes[i][0], shapes[i][1]);
    if (!sided) {
        add_extra_input(m, S(blink), S(blinkLeft));
    } else if (!m->moved[S(blink)]) {
        add_extra_input(m, S(blinkLeft), S(blink));
        add_extra_input(m, S(blinkRight), S(blink));
    }
}

static bool lacks(const anima_model *model, const char *standard_id)
{
    return anima_standard_param(model, standard_id) == ANIMA_NO_SLOT;
}

/* A mouth or eyes by other ids are found through the vowels and the model's own groups. */
static void add_live2d_rules(rule_builder *m)
{
    const anima_model *model = m->model;
    for (size_t i = 0; i < ANIMA_COUNT(live2d_rules); i++)
        add_standard(m, anima_standard_param(model, live2d_rules[i].id), &live2d_rules[i]);
    for (uint32_t i = 0; lacks(model, "ParamEyeLOpen") && i < model->blink_eyes.count; i++) {
        anima_signal eye = i % 2 ? S(EyeOpenRight) : S(EyeOpenLeft);
        add_standard(m, model->blink_eyes.slots[i], &(standard_rule){NULL, eye, {0, 0.5F}, {0, 1}});
    }
    if (!lacks(model, "ParamMouthOpenY"))
        return;
    uint32_t vowels[ANIMA_VISEME_OPEN];
    anima_find_vowels(model, vowels);
    for (int v = 0; v < ANIMA_VISEME_OPEN; v++)
        add(m, (anima_rule){vowels[v], (anima_signal)(S(aa) + v), .from = {0, 1}, .to = {0, 1},
                            .smoothing = ANIMA_USUAL_SMOOTHING, .takes = ANIMA_MOUTH});
    add_standard(m, vowels[ANIMA_VISEME_AA], &vrm_rules[0]);
    for (uint32_t i = 0; i < model->speech_lips.count; i++)
        add_standard(m, model->speech_lips.slots[i], &vrm_rules[0]);
}

static void adjust(anima_rule *rule, const anima_mapping *mapping)
{
    if (mapping->has_from)
        memcpy(rule->from, mapping->from, sizeof rule->from);
    if (mapping->has_to)
        memcpy(rule->to, mapping->to, sizeof rule->to);
    if (mapping->has_clamp)
        rule->clamps = mapping->clamps;
    if (mapping->smoothing >= 0)
        rule->smoothing = mapping->smoothing;
    rule->curve = mapping->curve;
}

static void override_slot(rule_builder *m, uint32_t slot, const anima_mapping *mapping,
                          double smoothing)
{
    anima_rules *rules = m->rules;
    for (uint32_t i = rules->count; i-- > 0;)
        if (rules->items[i].slot == slot && (mapping->input || !mapping->enabled))
            ANIMA_REMOVE(rules, i);
    if (mapping->input && mapping->enabled)
        add(m, (anima_rule){slot, anima_signal_find(mapping->input), mapping->input, .from = {0, 1},
                            .to = {0, 1}, .smoothing = smoothing});
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i].slot == slot)
            adjust(&rules->items[i], mapping);
}

bool anima_rules_make(const anima_model *model, const anima_mapping_settings *tuning,
                      anima_rules *rules)
{
    rule_builder m = {model, rules};
    rules->count = 0;
    add_authors_rules(&m);
    add_name_matches(&m);
    if (model->format != ANIMA_LIVE2D)
        add_shape_rules(&m);
    else if (model->vtube.mapping_count == 0)
        add_live2d_rules(&m);
    add_extra_inputs(&m);
    for (uint32_t i = 0; tuning->smoothing >= 0 && i < rules->count; i++)
        rules->items[i].smoothing = tuning->smoothing;
    for (uint32_t i = 0; i < tuning->mapping_count; i++) {
        anima_slot_range range = anima_model_params(model, tuning->mappings[i].param);
        for (uint32_t k = 0; k < range.count; k++)
            override_slot(&m, range.first + k, &tuning->mappings[i],
                          tuning->smoothing >= 0 ? tuning->smoothing : ANIMA_USUAL_SMOOTHING);
    }
    return !m.failed;
}

static double bend(double share, double curve)
{
    return curve == 1 ? share : copysign(pow(fabs(share), curve), share);
}

/* A range that spans 0, as an angle's does, bends alike on both sides of it. */
float anima_rule_apply(const anima_rule *rule, float input)
{
    double low = rule->from[0], high = rule->from[1], share;
    if (low * high < 0) {
        double end = input * high > 0 ? high : low;
        share = (bend(input / end, rule->curve) * end - low) / (high - low);
    } else {
        share = bend((input - low) / (high - low), rule->curve);
    }
    if (rule->clamps)
        share = fmax(0, fmin(share, 1));
    float output = anima_finite(rule->to[0] + share * ((double)rule->to[1] - rule->to[0]));
    return anima_clamp(output, -(float)ANIMA_MAX_VALUE, (float)ANIMA_MAX_VALUE);
}

void anima_signals_from_live2d(const anima_model *model, const float *values,
                               anima_signals *signals)
{
    *signals = (anima_signals){0};
    for (size_t i = 0; i < ANIMA_COUNT(live2d_rules); i++) {
        const standard_rule *row = &live2d_rules[i];
        uint32_t slot = anima_standard_param(model, row->id);
        anima_rule reverse = {
            .from = {row->to[0], row->to[1]}, .to = {row->from[0], row->from[1]}, .curve = 1};
        if (slot != ANIMA_NO_SLOT && !signals->given[row->signal])
            anima_signals_set(signals, row->signal, anima_rule_apply(&reverse, values[slot]));
    }
    const anima_slots *eyes = &model->blink_eyes, *lips = &model->speech_lips;
    if (!signals->given[S(EyeOpenLeft)] && eyes->count > 0) {
        anima_signals_set(signals, S(EyeOpenLeft), values[eyes->slots[0]] / 2);
        anima_signals_set(signals, S(EyeOpenRight), values[eyes->slots[1 % eyes->count]] / 2);
    }
    if (!signals->given[S(MouthOpen)] && lips->count > 0)
        anima_signals_set(signals, S(MouthOpen), values[lips->slots[0]]);
    uint32_t vowels[ANIMA_VISEME_OPEN];
    bool has_vowels = anima_find_vowels(model, vowels);
    for (int v = 0; has_vowels && v < ANIMA_VISEME_OPEN; v++)
        anima_signals_set(signals, (anima_signal)(S(aa) + v), values[vowels[v]]);
    anima_signals_set(signals, S(aa), fmaxf(signals->values[S(aa)], signals->values[S(MouthOpen)]));
}
