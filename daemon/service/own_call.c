#include "daemon/service/own_call.h"

#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/internal.h"
#include "protocol/digits.h"

#include <math.h>

anima_members anima_own_call_begin(anima_own_call *call, anima_service *service)
{
    *call = (anima_own_call){.service = service, .params.type = cJSON_Object};
    return (anima_members){call, &call->params.child};
}

static cJSON *add(anima_members *members, const char *key, int type)
{
    anima_own_call *call = members->call;
    cJSON *member = ANIMA_NEW(&call->arena, cJSON, 1);
    if (!member) {
        call->failed = true;
        return &call->lost;
    }
    member->string = (char *)key;
    member->type = type;
    *members->end = member;
    members->end = &member->next;
    return member;
}

anima_members anima_members_object(anima_members *members, const char *key)
{
    return (anima_members){members->call, &add(members, key, cJSON_Object)->child};
}

void anima_members_text(anima_members *members, const char *key, const char *text)
{
    add(members, key, cJSON_String)->valuestring = (char *)text;
}

void anima_members_float(anima_members *members, const char *key, float value)
{
    anima_own_call *call = members->call;
    cJSON *number = add(members, key, cJSON_Number);
    number->valuedouble = value == 0 ? 0 : value; /* a recording has no -0 */
    if (!anima_journal_is_on(&call->service->journal) || !isfinite(value))
        return;
    /* A float's own digits are half as many as those of the double that holds it. */
    number->valuestring = ANIMA_NEW(&call->arena, char, ANIMA_DIGITS_BYTES + 1);
    if (number->valuestring)
        anima_float_digits(value, number->valuestring);
}

void anima_members_floats(anima_members *members, const char *key, const float *values,
                          size_t count)
{
    anima_members items = {members->call, &add(members, key, cJSON_Array)->child};
    for (size_t i = 0; i < count; i++)
        anima_members_float(&items, NULL, values[i]);
}

void anima_own_call_run(anima_own_call *call, const char *method)
{
    const anima_modules *modules = &call->service->modules;
    if (!call->failed) {
        anima_run_due_commands(modules); /* scheduled commands arrived before this one */
        anima_out discarded = {.failed = true};
        anima_error err;
        anima_call run = anima_new_call(modules, &call->arena, &discarded, &err);
        bool refused = anima_table_find(modules->table, method, &run.method, &err) != ANIMA_OK ||
                       anima_dispatch(&run, &call->params, NULL) != ANIMA_OK;
        anima_count_request(call->service, refused);
    }
    anima_own_call_drop(call);
}

void anima_own_call_drop(anima_own_call *call)
{
    anima_arena_free(&call->arena);
}
