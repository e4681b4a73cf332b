/* Finds the parameters that shut the eyes and open the mouth, by the names in common use. */
#include "core/import/gltf/shapes.h"
#include "core/model/shape_names.h"

#include <limits.h>
#include <string.h>

/* Plain names, as shape_names.h has them, that go together: both eyes, or the five vowels. */
typedef const char *name_set[ANIMA_VOWEL_COUNT];

/* In order of preference. The first of each list are VRM's presets. */
static const name_set eye_namings[] = {
    {"blink"},
    {"blinkleft", "blinkright"},
    {"eyeblinkleft", "eyeblinkright"},
    {"eyeblink"},
    {"eyesblink"},
    {"eyesclosed"},
    {"eyesclosedleft", "eyesclosedright"},
    {"fcleyeclose"},
    {"fcleyecloseleft", "fcleyecloseright"},
    {"eyeclose"},
    {"eyecloseleft", "eyecloseright"},
    {"eyeclosed"},
    {"eyeclosedleft", "eyeclosedright"},
    {"まばたき"},
};
static const name_set mouth_namings[] = {
    {"aa"},      {"jawopen"}, {"mouthopen"}, {"visemeaa"}, {"vaa"},
    {"fclmtha"}, {"mtha"},    {"vopen"},     {"あ"},
};
static const name_set vowel_namings[] = {
    {"aa", "ih", "ou", "ee", "oh"},
    {"visemeaa", "visemei", "visemeu", "visemee", "visemeo"},
    {"vaa", "vih", "vou", "ve", "voh"},
    {"fclmtha", "fclmthi", "fclmthu", "fclmthe", "fclmtho"},
    {"mtha", "mthi", "mthu", "mthe", "mtho"},
    {"あ", "い", "う", "え", "お"},
    {"a", "i", "u", "e", "o"},
};

/* A meaning is the index of a set of names times ANIMA_VOWEL_COUNT, plus the name's place in the
 * set. */
static int find_in(const name_set *namings, size_t count, const char *plain_name)
{
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < ANIMA_VOWEL_COUNT && namings[i][k]; k++)
            if (strcmp(namings[i][k], plain_name) == 0)
                return (int)(i * ANIMA_VOWEL_COUNT + k);
    return ANIMA_NO_MEANING;
}

static int find_eye(const char *plain_name)
{
    return find_in(eye_namings, ANIMA_COUNT(eye_namings), plain_name);
}

static int find_mouth(const char *plain_name)
{
    return find_in(mouth_namings, ANIMA_COUNT(mouth_namings), plain_name);
}

static int find_vowel(const char *plain_name)
{
    return find_in(vowel_namings, ANIMA_COUNT(vowel_namings), plain_name);
}

typedef struct {
    anima_model *model;
    uint32_t expression_count;
    anima_shape_match *matches; /* for each parameter, by the list that is being searched */
    bool *flat;                 /* for each parameter, whether all that it moves is flat */
} shape_search;

/* The meanings from `first` up to `end`, among the expressions or else among the shapes. */
typedef struct {
    int first, end;
    bool of_expressions;
} shape_choice;

static bool is_usable(const shape_search *s, uint32_t slot)
{
    return s->matches[slot].meaning != ANIMA_NO_MEANING && !s->matches[slot].redundant &&
           !s->model->params[slot].inert;
}

static bool is_chosen(const shape_search *s, shape_choice chosen, uint32_t slot)
{
    int meaning = s->matches[slot].meaning;
    return is_usable(s, slot) && meaning >= chosen.first && meaning < chosen.end &&
           (slot < s->expression_count) == chosen.of_expressions;
}

static uint32_t count_chosen(const shape_search *s, shape_choice chosen)
{
    uint32_t count = 0;
    for (uint32_t slot = 0; slot < s->model->param_count; slot++)
        count += is_chosen(s, chosen, slot);
    return count;
}

/* False when memory runs out, here and below. */
static bool list_chosen(const shape_search *s, shape_choice chosen, anima_slots *found)
{
    *found = (anima_slots){ANIMA_NEW(&s->model->arena, uint32_t, count_chosen(s, chosen)), 0};
    for (uint32_t slot = 0; found->slots && slot < s->model->param_count; slot++)
        if (is_chosen(s, chosen, slot))
            found->slots[found->count++] = slot;
    return found->slots != NULL;
}

/* Ranks a candidate, and lower is better. A flat shape comes last but still counts, since a file's
 * stated bounds can be wrong. An expression beats a shape, since VRM's overrides reach it. */
static int rank(const shape_search *s, uint32_t slot)
{
    const anima_shape_match *match = &s->matches[slot];
    int doubts = 4 * s->flat[slot] + 2 * match->guessed + (slot >= s->expression_count);
    return doubts * ANIMA_MAX_MEANINGS + match->meaning;
}

/* Lists the best parameter, and those that follow the same naming. */
static bool list_best(const shape_search *s, anima_slots *found)
{
    shape_choice chosen = {0};
    int best = INT_MAX;
    for (uint32_t slot = 0; slot < s->model->param_count; slot++) {
        if (!is_usable(s, slot) || rank(s, slot) >= best)
            continue;
        best = rank(s, slot);
        int first = s->matches[slot].meaning / ANIMA_VOWEL_COUNT * ANIMA_VOWEL_COUNT;
        chosen = (shape_choice){first, first + ANIMA_VOWEL_COUNT, slot < s->expression_count};
    }
    return list_chosen(s, chosen, found);
}

static bool list_vowels(const shape_search *s, bool of_expressions)
{
    for (int first = 0; first < (int)ANIMA_COUNT(vowel_namings) * ANIMA_VOWEL_COUNT;
         first += ANIMA_VOWEL_COUNT) {
        shape_choice vowels[ANIMA_VOWEL_COUNT];
        bool whole = true, fits = true;
        for (int v = 0; v < ANIMA_VOWEL_COUNT; v++) {
            vowels[v] = (shape_choice){first + v, first + v + 1, of_expressions};
            whole = whole && count_chosen(s, vowels[v]) > 0;
        }
        for (int v = 0; whole && fits && v < ANIMA_VOWEL_COUNT; v++)
            fits = list_chosen(s, vowels[v], &s->model->vowels[v]);
        if (whole)
            return fits;
    }
    return true;
}

static bool find_eyes(const shape_search *s)
{
    anima_model *model = s->model;
    anima_match_shapes(model, find_eye, s->matches);
    for (uint32_t slot = 0; slot < model->param_count; slot++)
        model->params[slot].shuts_eye = s->matches[slot].meaning != ANIMA_NO_MEANING;
    return list_best(s, &model->eyes);
}

/* Vowels are of the same kind as the lips, or an expression and its own shape would add up. */
static bool find_lips(const shape_search *s)
{
    anima_model *model = s->model;
    anima_match_shapes(model, find_mouth, s->matches);
    if (!list_best(s, &model->lips))
        return false;
    anima_match_shapes(model, find_vowel, s->matches);
    if (!list_vowels(s, model->lips.count > 0 && model->lips.slots[0] < s->expression_count))
        return false;
    if (model->lips.count == 0 && model->vowels[0].count > 0)
        model->lips = model->vowels[0];
    return true;
}

static void find_flat(const anima_gltf *gltf, const shape_search *s)
{
    const anima_model *model = s->model;
    for (uint32_t slot = s->expression_count; slot < model->param_count; slot++)
        s->flat[slot] = true;
    for (uint32_t i = 0; i < model->shape_use_count; i++) {
        const anima_shape_use *use = &model->shape_uses[i];
        s->flat[use->slot] &= gltf->nodes[use->node].shapes[use->target].morph->is_flat;
    }
    for (uint32_t slot = 0; slot < s->expression_count; slot++) {
        const anima_face_expression *expression = &model->face->expressions[slot];
        s->flat[slot] = expression->bind_count > 0;
        for (uint32_t i = 0; i < expression->bind_count; i++)
            s->flat[slot] &= s->flat[expression->binds[i].slot];
    }
}

/* Most glTF files are not characters, and a VRM may leave a preset out on purpose. So this warns
 * only of a VRM with no working face at all, or of a preset that exists and moves nothing. */
static anima_status warn_of_missing(anima_gltf *gltf)
{
    const anima_model *model = gltf->model;
    bool no_eyes = model->eyes.count == 0, no_lips = model->lips.count == 0;
    if (no_eyes && (no_lips || anima_model_param(model, "blink") != ANIMA_NO_SLOT))
        ANIMA_TRY(anima_gltf_warn(
            gltf, "it has nothing to blink with: no expression or shape such as "
                  "\"blink\" moves anything; name others in the `ids` of blink.set"));
    if (no_lips && (no_eyes || anima_model_param(model, "aa") != ANIMA_NO_SLOT))
        ANIMA_TRY(anima_gltf_warn(
            gltf, "it has nothing to speak with: no expression or shape such as "
                  "\"aa\" moves anything; name others in the `ids` of lipsync.set"));
    return ANIMA_OK;
}

anima_status anima_gltf_find_eyes_and_mouth(anima_gltf *gltf)
{
    anima_model *model = gltf->model;
    shape_search s = {model, model->face ? model->face->expression_count : 0,
                      ANIMA_NEW(&gltf->scratch, anima_shape_match, model->param_count),
                      ANIMA_NEW(&gltf->scratch, bool, model->param_count)};
    if (!s.matches || !s.flat)
        return anima_no_memory(gltf->err);
    find_flat(gltf, &s);
    if (!find_eyes(&s) || !find_lips(&s))
        return anima_no_memory(gltf->err);
    model->blink_eyes = model->eyes;
    model->speech_lips = model->lips;
    return model->format == ANIMA_VRM ? warn_of_missing(gltf) : ANIMA_OK;
}
