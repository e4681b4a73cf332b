/* The store, which holds the values that each tick starts from, and its named copies. */
#include "daemon/service/features/store.h"
#include "daemon/service/features/fields.h"
#include "protocol/frame.h"

#include <string.h>

static const anima_field set_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"values", &anima_param_values_type, "Each is fitted to its range."},
    {"parts", &anima_part_values_type, "Opacities, from 0 to 1."},
    ANIMA_TRANSITION_FIELDS,
    {0},
};

/* Lists, under the slot's id, the stages after the store that are writing to the slot. */
static void write_overriders(const anima_avatar *avatar, uint32_t slot, anima_out *out)
{
    anima_lazy_array stages = {out, anima_slot_id(avatar->model, slot)};
    const char *name;
    for (unsigned stage = 1; (name = anima_world_stage_name(avatar->world, stage)); stage++)
        if (anima_stage_writers(avatar, stage, slot, &(anima_writer){0}, 1) > 0)
            anima_out_text(anima_lazy_open(&stages), NULL, name);
    anima_lazy_close(&stages);
}

static anima_status on_set(anima_call *call)
{
    const anima_value *values;
    uint32_t count;
    ANIMA_TRY(anima_gather_values(call, &values, &count));
    ANIMA_TRY(anima_store_set(call->avatar, values, count, anima_given_transition(&call->args),
                              call->err));
    anima_out_object(call->out, "overridden");
    for (uint32_t i = 0; i < count; i++)
        write_overriders(call->avatar, values[i].slot, call->out);
    anima_out_end_object(call->out);
    return ANIMA_OK;
}

static const anima_method param_methods[] = {
    {"param.set", "Writes values into the store, where they stay until something else writes them.",
     "`overridden`: for each id that later stages are writing now, the list of those stages.",
     set_fields, ANIMA_LASTING_CONTROL, .run = on_set},
    {0},
};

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
    const char *name = anima_text(&call->args, "name");
    for (uint32_t i = 0; i < call->avatar->copies.count; i++)
        if (strcmp(call->avatar->copies.items[i].name, name) == 0)
            return ANIMA_OK;
    anima_suggestion suggestion = anima_world_suggestion(call->world, name);
    for (uint32_t i = 0; i < call->avatar->copies.count; i++)
        anima_suggest(&suggestion, call->avatar->copies.items[i].name);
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

static const anima_method methods[] = {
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

static void inspect(anima_call *call)
{
    anima_out_array(call->out, "copies");
    for (uint32_t i = 0; i < call->avatar->copies.count; i++)
        anima_out_text(call->out, NULL, call->avatar->copies.items[i].name);
    anima_out_end_array(call->out);
}

/* The document --------------------------------------------------------------------------------- */

static void write_asked(const anima_avatar *avatar, const char *key, uint32_t first, uint32_t end,
                        anima_out *out)
{
    anima_out_object(out, key);
    for (uint32_t slot = first; avatar->asked && slot < end; slot++)
        if (!isnan(avatar->asked[slot]))
            anima_out_float(out, anima_slot_id(avatar->model, slot), avatar->asked[slot]);
    anima_out_end_object(out);
}

static void write_copied(const anima_model *model, const anima_copy *copy, bool parts,
                         anima_out *out)
{
    anima_out_object(out, parts ? "parts" : "values");
    for (const anima_value *value = copy->values; value < copy->values + copy->count; value++)
        if ((value->slot >= model->param_count) == parts)
            anima_out_float(out, anima_slot_id(model, value->slot), value->value);
    anima_out_end_object(out);
}

static void write_store(const anima_avatar *avatar, anima_section_writer *writer)
{
    const anima_model *model = avatar->model;
    anima_out *out = anima_begin_item(writer);
    write_asked(avatar, "values", 0, model->param_count, out);
    write_asked(avatar, "parts", model->param_count, anima_opacity_slot(model), out);
}

static void write_copies(const anima_avatar *avatar, anima_section_writer *writer)
{
    for (uint32_t i = 0; i < avatar->copies.count; i++) {
        anima_out *out = anima_begin_stamped_item(writer, avatar->copies.items[i].stamp);
        if (!out)
            continue;
        anima_out_text(out, "name", avatar->copies.items[i].name);
        write_copied(avatar->model, &avatar->copies.items[i], false, out);
        write_copied(avatar->model, &avatar->copies.items[i], true, out);
    }
}

static anima_status import_values(anima_call *call)
{
    const anima_arg *values = anima_arg_at(&call->args, "values");
    const anima_arg *parts = anima_arg_at(&call->args, "parts");
    ANIMA_TRY(anima_store_import(call->avatar, values->values, values->count, call->err));
    return anima_store_import(call->avatar, parts->values, parts->count, call->err);
}

static const anima_field copy_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"name", &anima_name_type, .required = true},
    {"values", &anima_param_values_type},
    {"parts", &anima_part_values_type},
    {0},
};

static void spread(const anima_value *values, uint32_t count, anima_value *row)
{
    for (uint32_t i = 0; i < count; i++)
        row[values[i].slot] = values[i];
}

/* Adds to a copy of that name, since a part of the copy may have been unresolved. */
static anima_status add_to_copy(anima_call *call)
{
    const char *name = anima_text(&call->args, "name");
    const anima_arg *values = anima_arg_at(&call->args, "values");
    const anima_arg *parts = anima_arg_at(&call->args, "parts");
    const anima_copies *copies = &call->avatar->copies;
    uint32_t size = call->avatar->model->row_size, count = 0;
    anima_value *row = ANIMA_NEW(call->arena, anima_value, size);
    if (!row)
        return anima_no_memory(call->err);
    for (uint32_t slot = 0; slot < size; slot++)
        row[slot].slot = ANIMA_NO_SLOT;
    for (uint32_t i = 0; i < copies->count; i++)
        if (strcmp(copies->items[i].name, name) == 0)
            spread(copies->items[i].values, copies->items[i].count, row);
    spread(values->values, values->count, row);
    spread(parts->values, parts->count, row);
    for (uint32_t slot = 0; slot < size; slot++)
        if (row[slot].slot != ANIMA_NO_SLOT)
            row[count++] = row[slot];
    return anima_store_put_copy(call->avatar, name, row, count, call->err);
}

const anima_document_section anima_store_section = {
    .name = "store",
    .own_method = &(const anima_method){.fields = set_fields, .run = import_values},
    .write = write_store,
    .early = true,
    .lists = {{"values", .params = true}, {"parts", .find = anima_model_part}},
};

const anima_document_section anima_copies_section = {
    .name = "copies",
    .own_method = &(const anima_method){.fields = copy_fields, .run = add_to_copy},
    .write = write_copies,
    .is_list = true,
    .early = true,
    .key = "name",
    .lists = {{"values", .params = true}, {"parts", .find = anima_model_part}},
};

/* `param.set` is listed apart, because the reference page shows it beside `param.drive`. */
const anima_feature anima_params_feature = {.methods = param_methods};

const anima_feature anima_store_feature = {
    .methods = methods,
    .stage = &anima_store_stage,
    .sections = ANIMA_SECTIONS(&anima_store_section, &anima_copies_section),
    .rules = ANIMA_RULES({"store.save", &anima_copies_section, "name"},
                         {"store.delete", &anima_copies_section, "name"}),
    .hooks = anima_store_hooks,
    .inspect = inspect,
};
