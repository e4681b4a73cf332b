/* Typed fields and warnings for the readers of Live2D's JSON files. */
#include "core/import/live2d/parser.h"

#include "core/base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void
format_whole_characters(char text[ANIMA_ERROR_BYTES], const char *format, va_list args)
{
    vsnprintf(text, ANIMA_ERROR_BYTES, format, args);
    text[anima_utf8_span(text, strlen(text))] = '\0';
}

anima_status anima_parser_recover(const anima_parser *in, anima_status outcome, const char *remedy)
{
    if (outcome == ANIMA_OK || outcome == ANIMA_NO_MEMORY || !in->model)
        return outcome;
    return anima_parser_warn(in, "%s; %s", in->err->message, remedy);
}

anima_status anima_parser_skip_bad(const anima_parser *in, anima_status outcome, const char *format,
                                   ...)
{
    if (outcome == ANIMA_OK || outcome == ANIMA_NO_MEMORY)
        return outcome;
    char item[ANIMA_ERROR_BYTES];
    va_list args;
    va_start(args, format);
    format_whole_characters(item, format, args);
    va_end(args);
    anima_error_within(in->err, "%s", item);
    return anima_parser_recover(in, outcome, "skipped");
}

anima_status anima_parser_warn(const anima_parser *in, const char *format, ...)
{
    if (!in->model)
        return ANIMA_OK;
    char text[ANIMA_ERROR_BYTES];
    va_list args;
    va_start(args, format);
    format_whole_characters(text, format, args);
    va_end(args);
    return anima_model_warn(in->model, in->err, "%s: %s", in->file, text);
}

static anima_status skip_bad_field(const anima_parser *in, anima_status outcome)
{
    return anima_parser_recover(in, outcome, "skipped the field");
}

const char *anima_member_text(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(anima_json_field(object, key));
    return text && *text ? text : NULL;
}

anima_status anima_parser_copy(const anima_parser *in, const char *text, const char **copy)
{
    if (!text)
        return ANIMA_OK;
    *copy = anima_arena_text(in->arena, text);
    return *copy ? ANIMA_OK : anima_no_memory(in->err);
}

anima_status anima_need_name(const anima_parser *in, const cJSON *object, const char *key,
                             const char **name)
{
    *name = anima_member_text(object, key);
    if (!*name)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "%s must be text, and not empty", key);
    if (strlen(*name) > ANIMA_LIVE2D_MAX_NAME_BYTES)
        return anima_fail(in->err, ANIMA_LIMIT, "%s is longer than the limit of %d bytes", key,
                          ANIMA_LIVE2D_MAX_NAME_BYTES);
    return ANIMA_OK;
}

anima_status anima_need_number(const anima_parser *in, const cJSON *object, const char *key,
                               double low, double high, double *number)
{
    const cJSON *member = anima_json_field(object, key);
    if (!member)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "%s is missing", key);
    if (cJSON_IsString(member))
        return anima_fail(in->err, ANIMA_BAD_VALUE, "%s must be a number, not text", key);
    if (!cJSON_IsNumber(member) || !(member->valuedouble >= low && member->valuedouble <= high))
        return anima_fail(in->err, ANIMA_BAD_VALUE, "%s must be a number from %g to %g", key, low,
                          high);
    *number = member->valuedouble;
    return ANIMA_OK;
}

anima_status anima_need_float(const anima_parser *in, const cJSON *object, const char *key,
                              double bound, float *number)
{
    double wide = 0;
    ANIMA_TRY(anima_need_number(in, object, key, -bound, bound, &wide));
    *number = (float)wide;
    return ANIMA_OK;
}

anima_status anima_optional_number(const anima_parser *in, const cJSON *object, const char *key,
                                   double low, double high, double *number)
{
    if (!anima_json_field(object, key))
        return ANIMA_OK;
    return skip_bad_field(in, anima_need_number(in, object, key, low, high, number));
}

anima_status anima_optional_flag(const anima_parser *in, const cJSON *object, const char *key,
                                 bool *flag)
{
    const cJSON *member = anima_json_field(object, key);
    if (!member)
        return ANIMA_OK;
    if (!cJSON_IsBool(member))
        return skip_bad_field(
            in, anima_fail(in->err, ANIMA_BAD_VALUE, "%s must be true or false", key));
    *flag = cJSON_IsTrue(member);
    return ANIMA_OK;
}

static anima_status optional_fade(const anima_parser *in, const cJSON *object, const char *key,
                                  double *fade)
{
    ANIMA_TRY(anima_optional_number(in, object, key, -ANIMA_MAX_SECONDS, ANIMA_MAX_SECONDS, fade));
    if (*fade < 0)
        *fade = ANIMA_UNSET;
    return ANIMA_OK;
}

anima_status anima_optional_fades(const anima_parser *in, const cJSON *object, double *fade_in,
                                  double *fade_out)
{
    ANIMA_TRY(optional_fade(in, object, "FadeInTime", fade_in));
    return optional_fade(in, object, "FadeOutTime", fade_out);
}

anima_status anima_list_items(const anima_parser *in, const cJSON *list, const char *label,
                              uint32_t limit, anima_items *items)
{
    *items = (anima_items){0};
    if (!list || cJSON_IsNull(list))
        return ANIMA_OK;
    if (!cJSON_IsArray(list))
        return anima_fail(in->err, ANIMA_BAD_VALUE, "%s must be a list", label);
    uint32_t count = (uint32_t)cJSON_GetArraySize(list);
    if (count > limit)
        return anima_fail(in->err, ANIMA_LIMIT, "%s has %u items, and the limit is %u", label,
                          count, limit);
    *items = (anima_items){list->child, count};
    return ANIMA_OK;
}

anima_status anima_member_items(const anima_parser *in, const cJSON *object, const char *key,
                                uint32_t limit, anima_items *items)
{
    return anima_list_items(in, anima_json_field(object, key), key, limit, items);
}

anima_status anima_optional_items(const anima_parser *in, const cJSON *object, const char *key,
                                  anima_items *items)
{
    return skip_bad_field(in, anima_member_items(in, object, key, ANIMA_LIVE2D_MAX_ITEMS, items));
}

static anima_status need_known(const anima_parser *in, const cJSON *id, const char *kind,
                               uint32_t (*find)(const anima_model *, const char *), uint32_t *index)
{
    const char *text = cJSON_GetStringValue(id);
    if (!text)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "the id of a %s must be text", kind);
    *index = find(in->model, text);
    if (*index == ANIMA_NO_SLOT)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "the model has no %s \"%s\"", kind, text);
    return ANIMA_OK;
}

anima_status anima_need_param(const anima_parser *in, const cJSON *id, uint32_t *slot)
{
    return need_known(in, id, "parameter", anima_model_param, slot);
}

anima_status anima_need_part(const anima_parser *in, const cJSON *id, uint32_t *part)
{
    return need_known(in, id, "part", anima_model_part, part);
}
