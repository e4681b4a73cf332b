/* Reads an expression from a .exp3.json. */
#include "core/import/live2d/readers.h"

#include <math.h>
#include <string.h>

static anima_blend_mode blend_of(const cJSON *item)
{
    const char *blend = anima_json_text(item, "Blend", "");
    if (strcmp(blend, "Multiply") == 0)
        return ANIMA_MULTIPLY;
    return strcmp(blend, "Overwrite") == 0 ? ANIMA_OVERWRITE : ANIMA_ADD;
}

/* Of two entries for one parameter, the first counts. */
static anima_status add_term(const anima_parser *in, const cJSON *item, bool *seen,
                             anima_expression *expression)
{
    anima_expression_term term = {.blend = blend_of(item)};
    ANIMA_TRY(anima_need_param(in, anima_json_field(item, "Id"), &term.slot));
    ANIMA_TRY(anima_need_float(in, item, "Value", ANIMA_MAX_VALUE, &term.value));
    if (!seen[term.slot])
        expression->terms[expression->term_count++] = term;
    seen[term.slot] = true;
    return ANIMA_OK;
}

anima_status anima_exp3_read(const anima_parser *in, const cJSON *document,
                             anima_expression *expression)
{
    *expression = (anima_expression){.fade_in = 1, .fade_out = 1};
    anima_items terms;
    ANIMA_TRY(anima_member_items(in, document, "Parameters", ANIMA_LIVE2D_MAX_ITEMS, &terms));
    if (!anima_json_field(document, "Parameters"))
        ANIMA_TRY(anima_parser_warn(in, "it has no Parameters, so it is the neutral face"));
    ANIMA_TRY(anima_optional_fades(in, document, &expression->fade_in, &expression->fade_out));
    expression->fade_in = fmax(expression->fade_in, 0);
    expression->fade_out = fmax(expression->fade_out, 0);
    expression->terms = ANIMA_NEW(in->arena, anima_expression_term, terms.count);
    if (!expression->terms)
        return anima_no_memory(in->err);
    bool seen[ANIMA_MAX_PARAMS] = {0};
    ANIMA_EACH_ITEM (item, terms)
        ANIMA_TRY(anima_parser_skip_bad(in, add_term(in, item, seen, expression), "Parameters[%u]",
                                        terms.index));
    return ANIMA_OK;
}
