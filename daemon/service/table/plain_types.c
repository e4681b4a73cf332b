/* The field types that are checked without a world: numbers, texts, choices, vectors, records. */
#include "daemon/service/table/method.h"

#include <math.h>
#include <string.h>

anima_status anima_wrong_type(anima_call *call, const cJSON *json, const char *wanted)
{
    const char *found = cJSON_IsObject(json)   ? "an object"
                        : cJSON_IsArray(json)  ? "an array"
                        : cJSON_IsString(json) ? "a string"
                        : cJSON_IsNumber(json) ? "a number"
                        : cJSON_IsBool(json)   ? "a boolean"
                                               : "null";
    return anima_fail(call->err, ANIMA_BAD_VALUE, "must be %s, not %s", wanted, found);
}

static anima_status check_finite(anima_call *call, const cJSON *json)
{
    if (json->type != cJSON_Number)
        return anima_wrong_type(call, json, "a number");
    if (!isfinite(json->valuedouble))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "must be a finite number");
    return ANIMA_OK;
}

anima_status anima_read_float(anima_call *call, const cJSON *json, float *value)
{
    ANIMA_TRY(check_finite(call, json));
    double number = json->valuedouble;
    *value = (float)(fabs(number) <= ANIMA_MAX_VALUE ? number : copysign(ANIMA_MAX_VALUE, number));
    return ANIMA_OK;
}

static anima_status check_flag(anima_call *call, anima_arg *arg)
{
    arg->number = cJSON_IsTrue(arg->json);
    return cJSON_IsBool(arg->json) ? ANIMA_OK : anima_wrong_type(call, arg->json, "true or false");
}

static anima_status check_number(anima_call *call, anima_arg *arg)
{
    ANIMA_TRY(check_finite(call, arg->json));
    arg->number = arg->json->valuedouble;
    if (arg->number < arg->field->min || arg->number > arg->field->max)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "must be from %.16g to %.16g, not %.15g",
                          arg->field->min, arg->field->max, arg->number);
    return ANIMA_OK;
}

static anima_status check_integer(anima_call *call, anima_arg *arg)
{
    ANIMA_TRY(check_number(call, arg));
    if (arg->number != floor(arg->number))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "must be a whole number, not %.15g",
                          arg->number);
    return ANIMA_OK;
}

anima_status anima_check_text(anima_call *call, anima_arg *arg)
{
    return cJSON_IsString(arg->json) ? ANIMA_OK : anima_wrong_type(call, arg->json, "a string");
}

static anima_status check_choice(anima_call *call, anima_arg *arg)
{
    ANIMA_TRY(anima_check_text(call, arg));
    const char *const *choices = arg->field->choices;
    for (unsigned i = 0; choices[i]; i++) {
        arg->number = i;
        if (strcmp(choices[i], arg->json->valuestring) == 0)
            return ANIMA_OK;
    }
    anima_suggestion suggestion = anima_world_suggestion(call->world, arg->json->valuestring);
    for (unsigned i = 0; choices[i]; i++)
        anima_suggest(&suggestion, choices[i]);
    anima_error_unknown(call->err, ANIMA_BAD_VALUE, "choice", &suggestion);
    /* The choices are few, so all are listed: the nearest is no help after a wild guess. */
    for (unsigned i = 0; choices[i]; i++) {
        anima_error so_far = *call->err;
        anima_error_set(call->err, ANIMA_BAD_VALUE, "%s%s%s", so_far.message,
                        i ? ", " : " The choices are ", choices[i]);
    }
    return ANIMA_BAD_VALUE;
}

static anima_status check_name(anima_call *call, anima_arg *arg)
{
    ANIMA_TRY(anima_check_text(call, arg));
    size_t size = strlen(arg->json->valuestring);
    if (size == 0)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "must not be empty");
    if (size > call->limits->name_bytes)
        return anima_fail(call->err, ANIMA_LIMIT, "is longer than the limit of %u bytes",
                          call->limits->name_bytes);
    return ANIMA_OK;
}

/* Whether the valid UTF-8 here starts with one of Unicode's spaces or control characters. */
static bool is_space_or_control(const unsigned char *at)
{
    if (at[0] < 0x80)
        return at[0] <= ' ' || at[0] == 0x7F;
    if (at[0] == 0xC2)
        return at[1] <= 0xA0;
    if ((at[0] & 0xF0) != 0xE0)
        return false;
    unsigned code = (at[0] & 0x0FU) << 12 | (at[1] & 0x3FU) << 6 | (at[2] & 0x3FU);
    return code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 ||
           code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
}

anima_status anima_check_avatar_name(const char *name, anima_error *err)
{
    for (const char *at = name; *at; at++)
        if (*at == '/' || *at == '*' || is_space_or_control((const unsigned char *)at))
            return anima_fail(err, ANIMA_BAD_VALUE,
                              "a name must hold no space, control character, / or *");
    return ANIMA_OK;
}

static anima_status check_avatar_name(anima_call *call, anima_arg *arg)
{
    ANIMA_TRY(check_name(call, arg));
    return anima_check_avatar_name(arg->json->valuestring, call->err);
}

static anima_status check_object(anima_call *call, anima_arg *arg)
{
    return cJSON_IsObject(arg->json) ? ANIMA_OK : anima_wrong_type(call, arg->json, "an object");
}

static anima_status read_numbers(anima_call *call, anima_arg *arg, int least, int most)
{
    if (!cJSON_IsArray(arg->json))
        return anima_wrong_type(call, arg->json, "an array of numbers");
    int count = cJSON_GetArraySize(arg->json);
    if (least == most && count != most)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "must hold %d numbers, not %d", most, count);
    if (count < least || count > most)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "must hold %d to %d numbers, not %d", least,
                          most, count);
    for (const cJSON *item = arg->json->child; item; item = item->next)
        ANIMA_TRY(anima_read_float(call, item, &arg->vector[arg->count++]));
    return ANIMA_OK;
}

static anima_status check_channel_value(anima_call *call, anima_arg *arg)
{
    if (cJSON_IsNumber(arg->json))
        return check_number(call, arg);
    if (cJSON_IsArray(arg->json))
        return read_numbers(call, arg, 2, 4);
    return cJSON_IsBool(arg->json)
               ? check_flag(call, arg)
               : anima_wrong_type(call, arg->json, "a number, true, false or an array");
}

static anima_status check_point(anima_call *call, anima_arg *arg)
{
    static const anima_field axes[] = {{"x", &anima_number_type, ANIMA_ANY_VALUE},
                                       {"y", &anima_number_type, ANIMA_ANY_VALUE},
                                       {0}};
    if (cJSON_IsNumber(arg->json))
        return anima_read_float(call, arg->json, &arg->vector[arg->count++]);
    if (!cJSON_IsObject(arg->json))
        return read_numbers(call, arg, 1, 2);
    anima_args point;
    ANIMA_TRY(anima_check_args(call, axes, arg->json, &point));
    arg->vector[arg->count++] = anima_float_or(&point, "x", 0);
    arg->vector[arg->count++] = anima_float_or(&point, "y", 0);
    return ANIMA_OK;
}

static anima_status check_vector(anima_call *call, anima_arg *arg)
{
    return read_numbers(call, arg, 3, 3);
}

static anima_status check_rotation(anima_call *call, anima_arg *arg)
{
    ANIMA_TRY(read_numbers(call, arg, 4, 4));
    const float *q = arg->vector;
    if (q[0] == 0 && q[1] == 0 && q[2] == 0 && q[3] == 0)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "a quaternion must not be all zeros");
    anima_quat_normalise(arg->vector);
    return ANIMA_OK;
}

static anima_status check_records(anima_call *call, anima_arg *arg)
{
    if (!cJSON_IsArray(arg->json))
        return anima_wrong_type(call, arg->json, "an array of objects");
    const anima_field *field = arg->field;
    int count = cJSON_GetArraySize(arg->json);
    if (count < field->min || count > field->max)
        return anima_fail(call->err, count > field->max ? ANIMA_LIMIT : ANIMA_BAD_VALUE,
                          "must hold from %g to %g items, not %d", field->min, field->max, count);
    arg->records = ANIMA_NEW(call->arena, anima_args, (size_t)count);
    if (!arg->records)
        return anima_no_memory(call->err);
    for (const cJSON *item = arg->json->child; item; item = item->next, arg->count++)
        if (anima_check_args(call, field->members, item, &arg->records[arg->count]) != ANIMA_OK)
            return anima_error_within(call->err, "item %u", arg->count);
    return ANIMA_OK;
}

static anima_status resolve_records(anima_call *call, anima_arg *arg)
{
    for (uint32_t i = 0; i < arg->count; i++)
        if (anima_resolve_args(call, &arg->records[i]) != ANIMA_OK)
            return anima_error_within(call->err, "%s: item %u", arg->field->name, i);
    return ANIMA_OK;
}

#define TYPE(name) "\"type\":\"" name "\""
#define NUMBERS(count)                                                                             \
    TYPE("array") ",\"items\":{\"type\":\"number\"},\"minItems\":" #count ",\"maxItems\":" #count

const anima_type anima_flag_type = {"boolean", TYPE("boolean"), check_flag};
const anima_type anima_number_type = {"number", TYPE("number"), check_number};
const anima_type anima_channel_value_type = {"number, boolean or 2 to 4 numbers",
                                             "\"type\":[\"number\",\"boolean\",\"array\"]",
                                             check_channel_value};
const anima_type anima_integer_type = {"integer", TYPE("integer"), check_integer};
const anima_type anima_choice_type = {"one of", TYPE("string"), check_choice};
const anima_type anima_text_type = {"string", TYPE("string"), anima_check_text};
const anima_type anima_name_type = {"name", TYPE("string") ",\"minLength\":1", check_name};
const anima_type anima_avatar_name_type = {"name", TYPE("string") ",\"pattern\":\"^[^\\\\s/*]+$\"",
                                           check_avatar_name};
const anima_type anima_object_type = {"object", TYPE("object"), check_object};
const anima_type anima_point_type = {"x, [x], [x, y] or {x, y}",
                                     "\"type\":[\"number\",\"array\",\"object\"]", check_point};
const anima_type anima_vector_type = {"[x, y, z]", NUMBERS(3), check_vector};
const anima_type anima_rotation_type = {"quaternion [x, y, z, w]", NUMBERS(4), check_rotation};
const anima_type anima_records_type = {"list of objects", TYPE("array"), check_records,
                                       resolve_records};
