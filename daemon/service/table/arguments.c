/* Checks a JSON object against a list of fields, and reads the resulting arguments. */
#include "daemon/service/table/method.h"

#include <assert.h>
#include <string.h>

const char *const anima_easing_words[] = {"linear", "ease-in", "ease-out", "ease-in-out", NULL};
const char *const anima_blend_words[] = {"add", "multiply", "overwrite", NULL};
const char *const anima_priority_words[] = {"none", "idle", "normal", "force", NULL};
const char *const anima_ending_words[] = {"fade", "linger", "hold", "yield", NULL};

static anima_arg *find(const anima_args *args, const char *name)
{
    for (const anima_field *field = args->fields; field->name; field++)
        if (field->name[0] == name[0] && strcmp(field->name, name) == 0)
            return &args->items[field - args->fields];
    return NULL;
}

static anima_status refuse_field(anima_call *call, const anima_field *fields, const char *name)
{
    anima_suggestion suggestion = anima_world_suggestion(call->world, name);
    for (const anima_field *field = fields; field->name; field++)
        anima_suggest(&suggestion, field->name);
    return anima_fail_unknown(call->err, ANIMA_UNKNOWN_FIELD, "field", &suggestion);
}

static anima_status check_arg(anima_call *call, anima_arg *arg)
{
    const anima_field *field = arg->field;
    if (!arg->json && field->required)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "missing field \"%s\"", field->name);
    if (!arg->json && field->fallback)
        ANIMA_TRY(anima_read_json(field->fallback, strlen(field->fallback), call->limits->nesting,
                                  call->arena, &arg->json, call->err));
    if (!arg->json || (field->nullable && cJSON_IsNull(arg->json)))
        return ANIMA_OK;
    if (field->type->check(call, arg) != ANIMA_OK)
        return anima_error_within(call->err, "%s", field->name);
    return ANIMA_OK;
}

anima_status anima_check_args(anima_call *call, const anima_field *fields, const cJSON *object,
                              anima_args *args)
{
    static const anima_field none[] = {{0}};
    if (object && !cJSON_IsObject(object))
        return anima_wrong_type(call, object, "an object");
    size_t count = 0;
    while (fields && fields[count].name)
        count++;
    *args = (anima_args){object, fields ? fields : none, ANIMA_NEW(call->arena, anima_arg, count)};
    if (!args->items)
        return anima_no_memory(call->err);

    for (const cJSON *member = object ? object->child : NULL; member; member = member->next) {
        anima_arg *arg = find(args, member->string);
        if (!arg)
            return refuse_field(call, args->fields, member->string);
        arg->json = member;
    }
    for (size_t i = 0; i < count; i++) {
        args->items[i].field = &fields[i];
        args->items[i].siblings = args;
        ANIMA_TRY(check_arg(call, &args->items[i]));
    }
    return ANIMA_OK;
}

anima_status anima_resolve_args(anima_call *call, const anima_args *args)
{
    for (size_t i = 0; args->fields[i].name; i++) {
        anima_arg *arg = &args->items[i];
        if (arg->json && arg->field->type->resolve && !cJSON_IsNull(arg->json))
            ANIMA_TRY(arg->field->type->resolve(call, arg));
    }
    return ANIMA_OK;
}

const anima_arg *anima_arg_at(const anima_args *args, const char *name)
{
    const anima_arg *arg = find(args, name);
    assert(arg);
    return arg;
}

bool anima_is_null(const anima_args *args, const char *name)
{
    return cJSON_IsNull(anima_arg_at(args, name)->json);
}

const anima_arg *anima_given(const anima_args *args, const char *name)
{
    const anima_arg *arg = anima_arg_at(args, name);
    return arg->json && !cJSON_IsNull(arg->json) ? arg : NULL;
}

const char *anima_text(const anima_args *args, const char *name)
{
    return cJSON_GetStringValue(anima_arg_at(args, name)->json);
}

const anima_slots *anima_given_slots(const anima_args *args, const char *name)
{
    const anima_arg *arg = anima_given(args, name);
    return arg ? &arg->slots : NULL;
}

double anima_number_or(const anima_args *args, const char *name, double otherwise)
{
    const anima_arg *arg = anima_given(args, name);
    return arg ? arg->number : otherwise;
}

float anima_float_or(const anima_args *args, const char *name, float otherwise)
{
    return (float)anima_number_or(args, name, otherwise);
}

bool anima_flag_or(const anima_args *args, const char *name, bool otherwise)
{
    return anima_number_or(args, name, otherwise) != 0;
}

unsigned anima_whole_or(const anima_args *args, const char *name, unsigned otherwise)
{
    return (unsigned)anima_number_or(args, name, otherwise);
}

double anima_number(const anima_args *args, const char *name)
{
    return anima_number_or(args, name, 0);
}

bool anima_flag(const anima_args *args, const char *name)
{
    return anima_flag_or(args, name, false);
}

unsigned anima_whole(const anima_args *args, const char *name)
{
    return anima_whole_or(args, name, 0);
}

anima_transition anima_given_transition(const anima_args *args)
{
    return (anima_transition){anima_number(args, "duration"),
                              (anima_easing)anima_whole(args, "easing")};
}

uint32_t anima_given_transform(const anima_args *args, anima_transform *transform)
{
    static const char *const names[] = {
        [ANIMA_TRANSLATION] = "t", [ANIMA_ROTATION] = "r", [ANIMA_SCALE] = "s"};
    float *parts[] = {transform->t, transform->r, transform->s};
    uint32_t paths = 0;
    *transform = ANIMA_IDENTITY;
    for (unsigned path = 0; path < ANIMA_COUNT(names); path++) {
        const anima_arg *arg = anima_given(args, names[path]);
        if (arg) {
            memcpy(parts[path], arg->vector, arg->count * sizeof(float));
            paths |= 1U << path;
        }
    }
    return paths;
}
