/* The parameters and parts of a model that has no .moc3. */
#include "core/import/live2d/readers.h"

#include "core/base/maths.h"
#include "core/import/live2d/standard_ids.h"

typedef struct {
    const anima_parser *in;
    anima_model *model;
    bool guesses; /* the lists are a .cdi3.json's, which give ids only */
    anima_names param_ids, part_ids;
} declarations;

static anima_status claim_id(const anima_parser *in, const cJSON *item, anima_names *ids,
                             const char **id)
{
    const char *text;
    ANIMA_TRY(anima_need_name(in, item, "Id", &text));
    if (anima_names_find(ids, text))
        return anima_fail(in->err, ANIMA_BAD_VALUE, "\"%s\" is listed twice", text);
    *id = anima_arena_text(in->arena, text);
    return *id && anima_names_put(ids, *id, *id) ? ANIMA_OK : anima_no_memory(in->err);
}

static anima_status override_float(const anima_parser *in, const cJSON *item, const char *key,
                                   float *number)
{
    return anima_json_field(item, key) ? anima_need_float(in, item, key, ANIMA_MAX_VALUE, number)
                                       : ANIMA_OK;
}

static anima_status read_range(const anima_parser *in, const cJSON *item, anima_param *param)
{
    ANIMA_TRY(override_float(in, item, "Minimum", &param->min));
    ANIMA_TRY(override_float(in, item, "Maximum", &param->max));
    ANIMA_TRY(override_float(in, item, "Default", &param->initial));
    ANIMA_TRY(anima_optional_flag(in, item, "Repeat", &param->repeats));
    if (param->min > param->max)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "Minimum is above Maximum");
    if (param->repeats && (param->min == -ANIMA_UNBOUNDED || param->max == ANIMA_UNBOUNDED))
        return anima_fail(in->err, ANIMA_BAD_VALUE, "Repeat needs Minimum and Maximum");
    param->initial = anima_clamp(param->initial, param->min, param->max);
    return ANIMA_OK;
}

static anima_status add_param(declarations *all, const cJSON *item)
{
    anima_param param = {0};
    ANIMA_TRY(claim_id(all->in, item, &all->param_ids, &param.id));
    anima_give_usual_range(&param);
    if (!all->guesses)
        ANIMA_TRY(read_range(all->in, item, &param));
    all->model->params[all->model->param_count++] = param;
    return ANIMA_OK;
}

static anima_status add_part(declarations *all, const cJSON *item)
{
    const char *id = NULL;
    double opacity = 1;
    ANIMA_TRY(claim_id(all->in, item, &all->part_ids, &id));
    ANIMA_TRY(anima_optional_number(all->in, item, "Opacity", 0, 1, &opacity));
    all->model->parts[all->model->part_count++] = (anima_part){.id = id, .initial = (float)opacity};
    return ANIMA_OK;
}

static anima_status read_lists(declarations *all, const cJSON *document)
{
    const anima_parser *in = all->in;
    anima_items params, parts;
    if (!anima_json_field(document, "Parameters"))
        return anima_fail(in->err, ANIMA_BAD_FILE, "it has no Parameters");
    ANIMA_TRY(anima_member_items(in, document, "Parameters", ANIMA_MAX_PARAMS, &params));
    ANIMA_TRY(anima_member_items(in, document, "Parts", ANIMA_MAX_PARTS, &parts));
    all->model->params = ANIMA_NEW(in->arena, anima_param, params.count);
    all->model->parts = ANIMA_NEW(in->arena, anima_part, parts.count);
    if (!all->model->params || !all->model->parts)
        return anima_no_memory(in->err);
    ANIMA_EACH_ITEM (item, params)
        ANIMA_TRY(anima_parser_skip_bad(in, add_param(all, item), "Parameters[%u]", params.index));
    ANIMA_EACH_ITEM (item, parts)
        ANIMA_TRY(anima_parser_skip_bad(in, add_part(all, item), "Parts[%u]", parts.index));
    return ANIMA_OK;
}

static anima_status declare(const anima_parser *in, const cJSON *document, bool guesses)
{
    declarations all = {.in = in, .model = in->model, .guesses = guesses};
    anima_status status = read_lists(&all, document);
    anima_names_free(&all.param_ids);
    anima_names_free(&all.part_ids);
    return status;
}

anima_status anima_declared_read(const anima_parser *in, const cJSON *document)
{
    return declare(in, document, false);
}

anima_status anima_cdi3_guess(const anima_parser *in, const cJSON *document)
{
    return declare(in, document, true);
}
