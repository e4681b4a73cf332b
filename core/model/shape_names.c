/* Reduces blend shape names to plain names, by dropping prefixes, separators and copy marks. */
#include "core/model/shape_names.h"

#include "core/base/ascii.h"
#include "core/model/unicode.h"

#include <limits.h>
#include <string.h>

enum { PLAIN_NAME_BYTES = 48 };

/* What each way of departing from the plain name adds to the distance. Character Creator has both
 * A14_Eye_Blink_Left and Eye_Blink_L, and its numbered shapes are the ones made for trackers. */
enum { NUMBERED = 1, COPIED = 1, SEPARATED = 2, ABBREVIATED = 4, GUESSED = 8 };

static bool is_separator(char c)
{
    return c && strchr("._- :|/()[]", c);
}

/* A name, less the endings that are not compared as they stand. */
typedef struct {
    const char *text;
    size_t length;
    const char *side; /* "left" or "right" in place of a final L or R, or else "" */
    unsigned distance;
} stem;

/* The shape's name as the file has it, in composed form. The result may live in `room`. */
static const char *name_of(const anima_param *param, anima_name_room *room)
{
    return anima_composed(anima_param_bare_name(param), room);
}

static stem stem_of(const char *text)
{
    stem s = {text, strlen(text), "", 0};
    const char *dot = strrchr(text, '.');
    if (dot && strlen(dot) == strlen(".001") && strspn(dot + 1, "0123456789") == strlen("001")) {
        s.length = (size_t)(dot - text); /* Blender's mark of a copy */
        s.distance += COPIED;
    }
    if (s.length < 2)
        return s;
    char before = text[s.length - 2], last = text[s.length - 1];
    if (strchr("LRlr", last) &&
        (is_separator(before) || (anima_is_lower(before) && anima_is_upper(last)))) {
        s.length -= is_separator(before) ? 2 : 1;
        s.side = last == 'L' || last == 'l' ? "left" : "right";
        s.distance += ABBREVIATED;
    }
    return s;
}

/* The stem from `start` on, as a plain name. False if it is too long to be one. */
static bool fold(const stem *s, size_t start, char plain[PLAIN_NAME_BYTES])
{
    if (s->length - start + strlen(s->side) >= PLAIN_NAME_BYTES)
        return false;
    for (const char *c = s->text + start; c < s->text + s->length; c++)
        if (!is_separator(*c))
            *plain++ = (char)(anima_is_upper(*c) ? *c + ('a' - 'A') : *c);
    memcpy(plain, s->side, strlen(s->side) + 1);
    return true;
}

static bool has_separator(const stem *s, size_t start)
{
    for (size_t i = start; i < s->length; i++)
        if (is_separator(s->text[i]))
            return true;
    return false;
}

static bool has_several_words(const stem *s, size_t start)
{
    for (size_t i = start + 1; i < s->length; i++)
        if (anima_is_lower(s->text[i - 1]) && anima_is_upper(s->text[i]))
            return true;
    return *s->side || has_separator(s, start);
}

/* Whether the word that ends at `end` is one that exporters put before every shape. */
static bool ends_exporters_word(const char *text, size_t end)
{
    static const char *const words[] = {"vrc", "bs", "blendshape", "shapekey", "morph", "face"};
    size_t start = end;
    while (start > 0 && !is_separator(text[start - 1]))
        start--;
    char plain[PLAIN_NAME_BYTES];
    return fold(&(stem){text, end, ""}, start, plain) &&
           anima_text_index(words, ANIMA_COUNT(words), plain) < ANIMA_COUNT(words);
}

static bool ends_number(const char *text, size_t end)
{
    while (end > 0 && is_separator(text[end - 1]))
        end--;
    return end > 0 && anima_is_digit(text[end - 1]);
}

typedef enum { NO_PREFIX, NAMESPACE, NUMBER, WORDS } prefix_kind;

/* What kind of prefix the bytes before `start` would be. An empty one counts as a namespace. */
static prefix_kind prefix_before(const char *text, size_t start)
{
    if (start == 0)
        return NAMESPACE;
    if (is_separator(text[start]) || anima_is_digit(text[start]))
        return NO_PREFIX;
    char last = text[start - 1], before = (char)(start > 1 ? text[start - 2] : ' ');
    if (strchr(".:|/", last) || (last == '_' && before == '_'))
        return NAMESPACE;
    if (ends_number(text, start))
        return NUMBER;
    if (is_separator(last) && ends_exporters_word(text, start - 1))
        return NAMESPACE;
    if (anima_is_lower(last) && anima_is_upper(text[start]) && ends_exporters_word(text, start))
        return NAMESPACE;
    bool ends_capitals = /* as Daz's eCTRLEyesClosed */
        anima_is_upper(before) && anima_is_upper(last) && anima_is_upper(text[start]) &&
        anima_is_lower(text[start + 1]);
    return is_separator(last) || ends_capitals ? WORDS : NO_PREFIX;
}

/* The shortest prefix wins. One word is too little to guess from, as Fcl_BRW_Angry is not `angry`,
 * unless the prefix lies in the first `common` bytes, which every shape of its mesh has. */
static anima_shape_match match_name(const anima_param *param, size_t common,
                                    anima_meaning_finder *find)
{
    anima_name_room room;
    stem s = stem_of(name_of(param, &room));
    for (size_t start = 0; start < s.length; start++) {
        prefix_kind prefix = prefix_before(s.text, start);
        char plain[PLAIN_NAME_BYTES];
        if (prefix == NO_PREFIX || !fold(&s, start, plain) ||
            (prefix == WORDS && start > common && !has_several_words(&s, start)))
            continue;
        anima_shape_match match = {find(plain), s.distance, .guessed = prefix == WORDS};
        if (match.meaning == ANIMA_NO_MEANING)
            continue;
        if (prefix == NUMBER)
            match.distance += NUMBERED;
        else if (has_separator(&s, start))
            match.distance += SEPARATED;
        match.distance += match.guessed ? GUESSED : 0;
        return match;
    }
    return (anima_shape_match){.meaning = ANIMA_NO_MEANING};
}

/* The length of the prefix that all the names share, or 0 if they are all the same name. Here and
 * below, `uses` are the shapes of one node. */
static size_t common_length(const anima_model *model, const anima_shape_use *uses, uint32_t count)
{
    anima_name_room first_room, room;
    const char *first = name_of(&model->params[uses[0].slot], &first_room);
    size_t common = strlen(first);
    bool differ = false;
    for (uint32_t i = 1; i < count; i++) {
        const char *name = name_of(&model->params[uses[i].slot], &room);
        size_t length = 0;
        while (length < common && name[length] == first[length])
            length++;
        common = length;
        differ |= strcmp(name, first) != 0;
    }
    return differ ? common : 0;
}

static void match_past_common_prefix(const anima_model *model, const anima_shape_use *uses,
                                     uint32_t count, anima_meaning_finder *find,
                                     anima_shape_match *matches)
{
    size_t common = common_length(model, uses, count);
    for (uint32_t i = 0; common > 0 && i < count; i++)
        if (matches[uses[i].slot].meaning == ANIMA_NO_MEANING)
            matches[uses[i].slot] = match_name(&model->params[uses[i].slot], common, find);
}

static void mark_redundant(const anima_shape_use *uses, uint32_t count, anima_shape_match *matches)
{
    unsigned closest[ANIMA_MAX_MEANINGS];
    for (size_t i = 0; i < ANIMA_COUNT(closest); i++)
        closest[i] = UINT_MAX;
    for (uint32_t i = 0; i < count; i++) {
        const anima_shape_match *match = &matches[uses[i].slot];
        if (match->meaning != ANIMA_NO_MEANING && match->distance < closest[match->meaning])
            closest[match->meaning] = match->distance;
    }
    for (uint32_t i = 0; i < count; i++) {
        anima_shape_match *match = &matches[uses[i].slot];
        if (match->meaning != ANIMA_NO_MEANING && match->distance > closest[match->meaning])
            match->redundant = true;
    }
}

void anima_match_shapes(const anima_model *model, anima_meaning_finder *find,
                        anima_shape_match *matches)
{
    for (uint32_t slot = 0; slot < model->param_count; slot++)
        matches[slot] = match_name(&model->params[slot], 0, find);
    const anima_shape_use *uses = model->shape_uses;
    for (uint32_t first = 0, end = 0; first < model->shape_use_count; first = end) {
        while (end < model->shape_use_count && uses[end].node == uses[first].node)
            end++;
        match_past_common_prefix(model, uses + first, end - first, find, matches);
        mark_redundant(uses + first, end - first, matches);
    }
}

bool anima_shape_is_right(const anima_param *param)
{
    anima_name_room room;
    stem s = stem_of(name_of(param, &room));
    char plain[PLAIN_NAME_BYTES];
    size_t ending = strlen("right");
    return strcmp(s.side, "right") == 0 ||
           (s.length >= ending && fold(&s, s.length - ending, plain) && !strcmp(plain, "right"));
}
