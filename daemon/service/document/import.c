/* From a document to an avatar. */
#include "daemon/service/document/document.h"
#include "daemon/service/state/records.h"
#include "daemon/service/table/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const anima_section anima_sections[] = {
    {"store", "param.set"},
    {"copies", NULL, true, "name"},
    {"motions", "motion.define", true},
    {"blends", "blend.define", true, "name"},
    {"blend_positions", "blend.set", true},
    {"channels", "channel.define", true},
    {"layers", "layer.set", true, "layer"},
    {"default_states", "layer.set", true, "layer"},
    {"default_plays", NULL, true},
    {"plays", "motion.play", true},
    {"watches", "channel.watch", true},
    {"props", "prop.add", true},
    {"mood", "expression.set"},
    {"toggles", "expression.add", true},
    {"place", "avatar.move"},
    {"blink", "blink.set"},
    {"look", "look.set"},
    {"breath", "breath.set"},
    {"lipsync", "lipsync.set"},
    {"physics", "physics.set"},
    {"pose", "pose.set"},
    {0},
};

enum { SECTION_COUNT = ANIMA_COUNT(anima_sections) - 1 };

static const char *const head_members[] = {"format", "version", "avatar", "model",
                                           "seed",   "idle",    "kept",   NULL};

static const cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

const anima_section *anima_section_named(const char *name)
{
    for (size_t i = 0; i < SECTION_COUNT; i++)
        if (strcmp(anima_sections[i].name, name) == 0)
            return &anima_sections[i];
    return NULL;
}

anima_status anima_read_given_clip(anima_given_clip *given, anima_error *err)
{
    enum { DEEPEST = 1024 };
    anima_arena arena = {0};
    const cJSON *document;
    anima_status status =
        anima_read_json(given->document, strlen(given->document), DEEPEST, &arena, &document, err);
    if (status == ANIMA_OK)
        status = anima_import_motion(document, &given->arena, &given->clip, err);
    anima_arena_free(&arena);
    return status;
}

/* Items that no command sets as they stand ---------------------------------------------------- */

static anima_status import_values(anima_call *call)
{
    const anima_arg *values = anima_arg_at(&call->args, "values");
    const anima_arg *parts = anima_arg_at(&call->args, "parts");
    ANIMA_TRY(anima_store_import(call->avatar, values->values, values->count, call->err));
    return anima_store_import(call->avatar, parts->values, parts->count, call->err);
}

static const anima_field default_play_fields[] = {
    ANIMA_AVATAR_FIELD,
    {"layer", &anima_integer_type, NULL, ANIMA_RANGE(0, ANIMA_LAYERS - 1), .fallback = "0"},
    {"motion", &anima_text_type, .required = true},
    {"time", &anima_number_type, NULL, ANIMA_SECONDS, .fallback = "0"},
    {"speed", &anima_number_type, NULL, ANIMA_RANGE(0, ANIMA_MAX_SPEED), .fallback = "1"},
    {0},
};

static anima_status resume_default_play(anima_call *call)
{
    const anima_args *args = &call->args;
    return anima_layer_resume_idle(call->avatar, anima_whole(args, "layer"),
                                   anima_text(args, "motion"), anima_number(args, "time"),
                                   anima_number(args, "speed"), call->err);
}

static const anima_method default_play_method = {.fields = default_play_fields,
                                                 .run = resume_default_play};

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

/* Adds to a copy of that name, since the rest of one may have been kept. */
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

static const anima_method copy_method = {.fields = copy_fields, .run = add_to_copy};

/* Items --------------------------------------------------------------------------------------- */

/* The avatar is given, so its field, which is always the first, is left out. */
static anima_status check_item(anima_call *step, const cJSON *item)
{
    return anima_check_args(step, step->method->fields + 1, item, &step->args);
}

/* *lacking is the name that the model does not know, or NULL. */
static anima_status resolve_item(const anima_parser *reading, anima_call *step,
                                 const char **lacking)
{
    const char *from = cJSON_GetStringValue(member(step->args.json, "from"));
    *lacking = NULL;
    for (anima_arg *arg = step->args.items; step->args.fields[arg - step->args.items].name; arg++) {
        if (!arg->json || cJSON_IsNull(arg->json) || !arg->field->type->resolve)
            continue;
        anima_status status = arg->field->type->resolve(step, arg);
        if (status == ANIMA_NO_MEMORY || status == ANIMA_LIMIT)
            return status;
        if (status != ANIMA_OK || (arg->field->type == &anima_motion_type &&
                                   anima_names_kept_blend(reading, arg->json->valuestring, from))) {
            /* Of a list that fails, such as a blend's points, the blend is what goes missing. */
            *lacking = cJSON_GetStringValue(
                cJSON_IsString(arg->json) ? arg->json : member(step->args.json, "name"));
            return *lacking ? ANIMA_OK : status;
        }
    }
    return ANIMA_OK;
}

static bool is_section(const anima_section *section, const char *name)
{
    return strcmp(section->name, name) == 0;
}

/* Moves a play on, or runs a timer down. */
static void let_time_pass(const anima_section *section, anima_args *args, double elapsed)
{
    if (is_section(section, "plays") || is_section(section, "default_plays")) {
        anima_arg *time = &args->items[anima_arg_at(args, "time") - args->items];
        time->number += elapsed * anima_number(args, "speed");
    } else if (is_section(section, "mood") || is_section(section, "toggles")) {
        anima_arg *duration = &args->items[anima_arg_at(args, "duration") - args->items];
        duration->number = fmax(0, duration->number - elapsed);
    }
}

/* 0 asks for a new one. */
static uint64_t take_play_id(anima_parser *reading)
{
    const cJSON *id = reading->play_id;
    reading->play_id = id ? id->next : NULL;
    return anima_read_play_id(id);
}

/* Starts the call that an item stands for, and checks the item's form. */
static anima_status open_step(const anima_parser *reading, const anima_kept_item *item,
                              anima_out *unheard, anima_call *step)
{
    const anima_call *call = reading->call;
    *unheard = (anima_out){.failed = true};
    *step =
        (anima_call){.modules = call->modules,
                     .world = call->world,
                     .limits = call->limits,
                     .method = anima_kept_is(item, "copies") ? &copy_method : &default_play_method,
                     .avatar = call->avatar,
                     .arena = call->arena,
                     .tick = call->tick,
                     .out = unheard,
                     .err = call->err};
    if (item->section->method)
        ANIMA_TRY(anima_table_find(call->modules->table, item->section->method, &step->method,
                                   step->err));
    return check_item(step, item->params);
}

/* A channel outlives the clips that carried it, so one that is in use need not have any. */
static anima_status declare_channel(anima_parser *reading, const anima_kept_item *item)
{
    anima_call *call = reading->call;
    const char *name = anima_kept_text(item, "channel");
    const anima_channel *channel;
    if (!name || anima_kept_is(item, "channels") ||
        anima_channel_find(call->avatar, name, &channel, call->err) == ANIMA_OK)
        return ANIMA_OK;
    const char *copy = anima_arena_text(call->arena, name);
    if (!copy || !anima_names_put(&reading->missing, copy, copy))
        return anima_no_memory(call->err);
    return anima_channel_declare(call->avatar, name, call->err);
}

/* Whether the avatar has the item's channel, but with values of another size. */
static bool has_other_channel(const anima_call *step, const anima_kept_item *item)
{
    const char *name = anima_kept_is(item, "props") ? NULL : anima_kept_text(item, "channel");
    const cJSON *key = cJSON_GetArrayItem(member(item->params, "keys"), 0);
    uint32_t width = (uint32_t)cJSON_GetArraySize(member(key, "value"));
    const anima_channel *channel;
    anima_error unknown;
    return name && anima_channel_find(step->avatar, name, &channel, &unknown) == ANIMA_OK &&
           channel->width != (width > 0 ? width : 1);
}

static bool has_prop(const anima_avatar *avatar, const anima_kept_item *item)
{
    for (uint32_t i = 0; i < avatar->props.count; i++)
        if (anima_kept_names(item, "prop", avatar->props.items[i].settings.name))
            return true;
    return false;
}

anima_status anima_try_item(anima_parser *reading, const anima_kept_item *item, anima_item_use use,
                            const cJSON **rest)
{
    anima_out unheard;
    anima_call step;
    ANIMA_TRY(open_step(reading, item, &unheard, &step));
    double now = anima_kept_now(step.world);
    *rest = NULL;
    if (anima_kept_has_run_out(item, now))
        return ANIMA_OK;
    if (use != ANIMA_PROBE_ITEM)
        ANIMA_TRY(declare_channel(reading, item));

    const cJSON *known = item->params;
    ANIMA_TRY(anima_split_item(reading, item->section, &known, rest));
    /* A prop that stands in for the kept one stays where it was left. */
    if (*rest && (!known || (use == ANIMA_RESUME_ITEM && has_prop(step.avatar, item))))
        return ANIMA_OK;
    if (*rest)
        ANIMA_TRY(check_item(&step, known));
    const char *lacking;
    ANIMA_TRY(resolve_item(reading, &step, &lacking));
    if (!lacking && has_other_channel(&step, item))
        lacking = anima_kept_text(item, "channel");
    if (lacking) {
        *rest = item->params;
        return anima_note_missing(reading, lacking);
    }
    let_time_pass(item->section, &step.args, now - item->as_of);
    step.restores = use == ANIMA_RESUME_ITEM;
    step.play = step.restores ? 0 : item->play; /* a kept play's id has had its last event */
    /* Where shapes were told apart or joined, a reload has carried only the first one's state. */
    bool applies = use != ANIMA_PROBE_ITEM || anima_names_shared_shape(step.avatar->model, known);
    if (!applies)
        return ANIMA_OK;
    return anima_kept_is(item, "store") ? import_values(&step) : step.method->run(&step);
}

/* What to do with each item of a body, which is a document or an element of its `kept`. */
typedef anima_status item_reader(anima_parser *reading, anima_kept_item item);

static anima_status use_item(anima_parser *reading, anima_kept_item item, anima_item_use use)
{
    const cJSON *rest;
    ANIMA_TRY(anima_try_item(reading, &item, use, &rest));
    item.params = (cJSON *)rest;
    return rest ? anima_keep_item(reading, item) : ANIMA_OK;
}

static anima_status apply_item(anima_parser *reading, anima_kept_item item)
{
    return use_item(reading, item, ANIMA_APPLY_ITEM);
}

static anima_status probe_item(anima_parser *reading, anima_kept_item item)
{
    return use_item(reading, item, ANIMA_PROBE_ITEM);
}

static anima_status keep_item(anima_parser *reading, anima_kept_item item)
{
    anima_out unheard;
    anima_call step;
    ANIMA_TRY(open_step(reading, &item, &unheard, &step));
    return anima_keep_item(reading, item);
}

static anima_status read_section(anima_parser *reading, const anima_section *section,
                                 const cJSON *body, item_reader *read)
{
    cJSON *json = cJSON_GetObjectItemCaseSensitive(body, section->name);
    anima_kept_item item = {section, json,
                            .as_of = anima_kept_now(reading->call->world) - reading->elapsed};
    if (!json)
        return ANIMA_OK;
    if (!section->is_list)
        return read(reading, item);
    if (!cJSON_IsArray(json))
        return anima_wrong_type(reading->call, json, "an array of objects");
    if (is_section(section, "toggles"))
        item.above = cJSON_GetObjectItemCaseSensitive(body, "above");
    cJSON beneath = {.type = cJSON_Array}; /* the avatar that is probed has the later ones too */
    if (is_section(section, "toggles") && read == probe_item)
        item.above = &beneath;
    unsigned index = 0;
    for (item.params = json->child; item.params; item.params = item.params->next, index++) {
        item.play = is_section(section, "plays") ? take_play_id(reading) : 0;
        if (read(reading, item) != ANIMA_OK)
            return anima_error_within(reading->call->err, "item %u", index);
        if (item.above == &beneath &&
            !anima_append_json(reading->call->arena, &beneath, member(item.params, "expression")))
            return anima_no_memory(reading->call->err);
    }
    return ANIMA_OK;
}

/* Documents ----------------------------------------------------------------------------------- */

/* `others` are the members that may stand beside the sections. */
static anima_status check_members(anima_call *call, const cJSON *body, const char *const *others)
{
    if (!cJSON_IsObject(body))
        return anima_wrong_type(call, body, "an object");
    for (const cJSON *json = body->child; json; json = json->next) {
        const char *const *other = others;
        while (*other && strcmp(*other, json->string) != 0)
            other++;
        if (*other || anima_section_named(json->string))
            continue;
        anima_suggestion suggestion = {.wanted = json->string};
        for (size_t i = 0; i < SECTION_COUNT; i++)
            anima_suggest(&suggestion, anima_sections[i].name);
        return anima_fail_unknown(call->err, ANIMA_UNKNOWN_FIELD, "field", &suggestion);
    }
    return ANIMA_OK;
}

static anima_status read_sections(anima_parser *reading, const cJSON *body, item_reader *read)
{
    for (const anima_section *section = anima_sections; section->name; section++)
        if (read_section(reading, section, body, read) != ANIMA_OK)
            return anima_error_within(reading->call->err, "%s", section->name);
    return ANIMA_OK;
}

static anima_status read_kept_body(anima_parser *reading, const cJSON *body)
{
    static const char *const others[] = {"above", NULL};
    ANIMA_TRY(check_members(reading->call, body, others));
    const cJSON *above = member(body, "above");
    if (above && anima_params_type.check(reading->call, &(anima_arg){above}) != ANIMA_OK)
        return anima_error_within(reading->call->err, "above");
    return read_sections(reading, body, keep_item);
}

anima_status anima_read_kept(anima_parser *reading, const cJSON *document)
{
    const cJSON *kept = member(document, "kept");
    anima_status status = ANIMA_OK;
    if (kept && !cJSON_IsArray(kept))
        status = anima_wrong_type(reading->call, kept, "an array of objects");
    for (const cJSON *body = kept ? kept->child : NULL; body && !status; body = body->next)
        status = read_kept_body(reading, body);
    return status == ANIMA_OK ? ANIMA_OK : anima_error_within(reading->call->err, "kept");
}

anima_status anima_read_document(anima_parser *reading, const cJSON *document)
{
    ANIMA_TRY(check_members(reading->call, document, head_members));
    ANIMA_TRY(read_sections(reading, document, apply_item));
    ANIMA_TRY(anima_read_kept(reading, document));
    return anima_resume_kept(reading);
}

anima_status anima_keep_lost_items(anima_parser *reading, const cJSON *document)
{
    return read_sections(reading, document, probe_item);
}

static anima_status check_format(anima_call *call, const cJSON *document)
{
    const char *format = cJSON_GetStringValue(member(document, "format"));
    double version = cJSON_GetNumberValue(member(document, "version"));
    if (!format || strcmp(format, ANIMA_DOCUMENT_FORMAT) != 0)
        return anima_fail(call->err, ANIMA_BAD_VALUE,
                          "not an exported avatar: its format is not \"%s\"",
                          ANIMA_DOCUMENT_FORMAT);
    if (version > ANIMA_DOCUMENT_VERSION)
        return anima_fail(call->err, ANIMA_BAD_VALUE,
                          "version %g is from a newer Anima; this one reads up to version %d",
                          version, ANIMA_DOCUMENT_VERSION);
    if (version != ANIMA_DOCUMENT_VERSION)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "version: must be %d",
                          ANIMA_DOCUMENT_VERSION);
    return ANIMA_OK;
}

/* Digits in a string, since JSON's numbers do not hold 64 bits. */
static anima_status read_seed(anima_call *call, const cJSON *json, uint64_t *seed)
{
    const char *digits = cJSON_GetStringValue(json);
    errno = 0;
    *seed = digits ? strtoull(digits, NULL, 10) : 0;
    if (!digits || !*digits || digits[strspn(digits, "0123456789")] || errno != 0)
        return anima_fail(call->err, ANIMA_BAD_VALUE,
                          "seed: must be a string of digits, for a number below 2^64");
    return ANIMA_OK;
}

anima_status anima_read_document_head(anima_call *call, const cJSON *document, anima_spawn *spawn)
{
    ANIMA_TRY(check_format(call, document));
    const cJSON *seed = member(document, "seed"), *idle = member(document, "idle");
    *spawn = (anima_spawn){.model = cJSON_GetStringValue(member(document, "model")),
                           .seeded = seed != NULL,
                           .idle = !cJSON_IsFalse(idle),
                           .blink = !cJSON_IsFalse(member(member(document, "blink"), "auto")),
                           .breath = true,
                           .physics = true,
                           .pose = true};
    if (!spawn->model)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "model: must be the name of a model");
    if (idle && !cJSON_IsBool(idle))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "idle: must be true or false");
    return seed ? read_seed(call, seed, &spawn->seed) : ANIMA_OK;
}
