/* Named copies of the store, and its defaults. */
#include "daemon/service/methods/families.h"

#include <string.h>

/* clang-format off */
#define NAME_FIELD {"name", &anima_name_type, "The copy's name.", .fallback = "\"default\""}
#define IDS_FIELD {"ids", &anima_slots_type, "If left out, all."}
/* clang-format on */

static const anima_field save_fields[] = {ANIMA_AVATAR_FIELD, NAME_FIELD, IDS_FIELD, {0}};
static const anima_field restore_fields[] = {
    ANIMA_AVATAR_FIELD, NAME_FIELD, IDS_FIELD, ANIMA_TRANSITION_FIELDS, {0}};
static const anima_field reset_fields[] = {
    ANIMA_AVATAR_FIELD, IDS_FIELD, ANIMA_TRANSITION_FIELDS, {0}};
static const anima_field delete_fields[] = {ANIMA_AVATAR_FIELD, NAME_FIELD, {0}};

static anima_status precheck_copy(anima_call *call)
{
    if (!call->avatar)
        return ANIMA_OK;
    anima_suggestion suggestion = {.wanted = anima_text(&call->args, "name")};
    for (uint32_t i = 0; i < call->avatar->copies.count; i++) {
        if (strcmp(call->avatar->copies.items[i].name, suggestion.wanted) == 0)
            return ANIMA_OK;
        anima_suggest(&suggestion, call->avatar->copies.items[i].name);
    }
    return anima_fail_unknown(call->err, ANIMA_UNKNOWN_NAME, "copy", &suggestion);
}

static anima_status on_save(anima_call *call)
{
    return anima_store_save(call->avatar, anima_text(&call->args, "name"),
                            anima_given_slots(&call->args, "ids"), call->err);
}

static anima_status on_restore(anima_call *call)
{
    const anima_args *args = &call->args;
    return anima_store_restore(call->avatar, anima_text(args, "name"),
                               anima_given_slots(args, "ids"), anima_given_transition(args),
                               call->err);
}

static anima_status on_reset(anima_call *call)
{
    return anima_store_reset(call->avatar, anima_given_slots(&call->args, "ids"),
                             anima_given_transition(&call->args), call->err);
}

static anima_status on_delete(anima_call *call)
{
    return anima_store_delete(call->avatar, anima_text(&call->args, "name"), call->err);
}

void anima_write_copies(anima_call *call)
{
    anima_out_array(call->out, "copies");
    for (uint32_t i = 0; i < call->avatar->copies.count; i++)
        anima_out_text(call->out, NULL, call->avatar->copies.items[i].name);
    anima_out_end_array(call->out);
}

const anima_method anima_store_methods[] = {
    {"store.save", "Copies stored values under a name, in place of any copy that had it.", NULL,
     save_fields, ANIMA_LASTING_CONTROL, .creates = ANIMA_CREATES_NAMES, .run = on_save},
    {"store.restore", "Puts a copy's values back in the store.", NULL, restore_fields,
     ANIMA_LASTING_CONTROL, .run = on_restore, .precheck = precheck_copy},
    {"store.reset", "Puts the model's defaults back in the store.", NULL, reset_fields,
     ANIMA_LASTING_CONTROL, .run = on_reset},
    {"store.delete", "Forgets a copy.", NULL, delete_fields, ANIMA_LASTING_CONTROL,
     .run = on_delete, .precheck = precheck_copy},
    {0},
};
