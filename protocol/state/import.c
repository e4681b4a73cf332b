/* From a document to an avatar. */
#include "protocol/rpc/state.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* In an order in which each needs only those before it. */
static const anima_section sections[] = {
    {"store", "param.set"},
    {"copies", NULL, true, "name"},
    {"motions", "motion.define", true},
    {"blends", "blend.define", true},
    {"blend_positions", "blend.set", true},
    {"channels", "channel.define", true},
    {"layers", "layer.set", true, "layer"},
    {"default_states", "layer.set", true, "layer"},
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
};

static const char *const head_members[] = {"format", "version", "avatar", "model",
                                           "seed",   "idle",    "kept",   NULL};

static const cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

const anima_section *anima_section_named(const char *name)
{
    for (size_t i = 0; i < ANIMA_COUNT(sections); i++)
        if (strcmp(sections[i].name, name) == 0)
            return &sections[i];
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

/* Copies -------------------------------------------------------------------------------------- */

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
static anima_status resolve_item(anima_call *step, const char **lacking)
{
    *lacking = NULL;
    for (anima_arg *arg = step->args.items; step->args.fields[arg - step->args.items].name; arg++) {
        if (!arg->json || cJSON_IsNull(arg->json) || !arg->field->type->resolve)
            continue;
        anima_status status = arg->field->type->resolve(step, arg);
        if (status == ANIMA_NO_MEMORY || status == ANIMA_LIMIT)
            return status;
        if (status != ANIMA_OK) {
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

/* Moves a play on, or runs a timer down. False if the item's time has run out. */
static bool let_time_pass(const anima_section *section, anima_args *args, double elapsed)
{
    if (is_section(section, "plays")) {
        anima_arg *time = &args->items[anima_arg_at(args, "time") - args->items];
        time->number += elapsed * anima_number(args, "speed");
    } else if (is_section(section, "mood") || is_section(section, "toggles")) {
        anima_arg *duration = &args->items[anima_arg_at(args, "duration") - args->items];
        if (duration->number > 0 && duration->number <= elapsed)
            return false;
        duration->number = fmax(0, duration->number - elapsed);
    }
    return true;
}

uint64_t anima_read_play_id(const cJSON *json)
{
    double id = cJSON_GetNumberValue(json);
    return id >= 1 && id <= ANIMA_MAX_INTEGER ? (uint64_t)id : 0;
}

/* 0 asks for a new one. */
static uint64_t take_play_id(anima_reading *reading)
{
    const cJSON *id = reading->play_id;
    reading->play_id = id ? id->next : NULL;
    return anima_read_play_id(id);
}

/* Unless it `applies`, it only keeps what the model lacks. */
static anima_status read_item(anima_reading *reading, const anima_section *section,
                              const cJSON *item, bool applies)
{
    const anima_call *call = reading->call;
    anima_out unheard = {.failed = true};
    anima_call step = {.service = call->service,
                       .world = call->world,
                       .limits = call->limits,
                       .method = &copy_method,
                       .avatar = call->avatar,
                       .arena = call->arena,
                       .tick = call->tick,
                       .play = is_section(section, "plays") ? take_play_id(reading) : 0,
                       .out = &unheard,
                       .err = call->err};
    if (section->method)
        ANIMA_TRY(anima_table_find(&call->service->table, section->method, &step.method, step.err));
    ANIMA_TRY(check_item(&step, item));

    const cJSON *known = item, *rest;
    ANIMA_TRY(anima_split_item(reading, section, &known, &rest));
    if (rest)
        ANIMA_TRY(check_item(&step, known));
    if (!let_time_pass(section, &step.args, reading->elapsed))
        return ANIMA_OK;
    const char *lacking;
    ANIMA_TRY(resolve_item(&step, &lacking));
    if (lacking) {
        ANIMA_TRY(anima_note_missing(reading, lacking));
        /* One with a timer would have gone by the time that it could be had. */
        return member(item, "duration") ? ANIMA_OK : anima_keep_item(reading, section, item);
    }
    if (applies)
        ANIMA_TRY(step.method->run(&step));
    return rest ? anima_keep_item(reading, section, rest) : ANIMA_OK;
}

static anima_status read_section(anima_reading *reading, const anima_section *section,
                                 const cJSON *json, bool applies)
{
    if (!section->is_list)
        return read_item(reading, section, json, applies);
    if (!cJSON_IsArray(json))
        return anima_wrong_type(reading->call, json, "an array of objects");
    unsigned index = 0;
    for (const cJSON *item = json->child; item; item = item->next, index++)
        if (read_item(reading, section, item, applies) != ANIMA_OK)
            return anima_error_within(reading->call->err, "item %u", index);
    return ANIMA_OK;
}

/* Documents ----------------------------------------------------------------------------------- */

/* `others` are the members that may stand beside the sections. */
static anima_status find_sections(anima_call *call, const cJSON *body, const char *const *others,
                                  const cJSON **found)
{
    if (!cJSON_IsObject(body))
        return anima_wrong_type(call, body, "an object");
    for (const cJSON *json = body->child; json; json = json->next) {
        size_t index = 0;
        while (index < ANIMA_COUNT(sections) && !is_section(&sections[index], json->string))
            index++;
        const char *const *other = others;
        while (*other && strcmp(*other, json->string) != 0)
            other++;
        if (index < ANIMA_COUNT(sections)) {
            found[index] = json;
        } else if (!*other) {
            anima_suggestion suggestion = {.wanted = json->string};
            for (size_t i = 0; i < ANIMA_COUNT(sections); i++)
                anima_suggest(&suggestion, sections[i].name);
            return anima_fail_unknown(call->err, ANIMA_UNKNOWN_FIELD, "field", &suggestion);
        }
    }
    return ANIMA_OK;
}

static anima_status read_body(anima_reading *reading, const cJSON *body, const char *const *others,
                              bool applies)
{
    const cJSON *found[ANIMA_COUNT(sections)] = {0};
    ANIMA_TRY(find_sections(reading->call, body, others, found));
    for (size_t i = 0; i < ANIMA_COUNT(sections); i++)
        if (found[i] && read_section(reading, &sections[i], found[i], applies) != ANIMA_OK)
            return anima_error_within(reading->call->err, "%s", sections[i].name);
    return ANIMA_OK;
}

static anima_status read_kept(anima_reading *reading, const cJSON *document)
{
    static const char *const no_others[] = {NULL};
    const cJSON *kept = member(document, "kept");
    anima_status status = ANIMA_OK;
    if (kept && !cJSON_IsArray(kept))
        status = anima_wrong_type(reading->call, kept, "an array of objects");
    for (const cJSON *body = kept ? kept->child : NULL; body && !status; body = body->next)
        status = read_body(reading, body, no_others, true);
    return status == ANIMA_OK ? ANIMA_OK : anima_error_within(reading->call->err, "kept");
}

anima_status anima_read_document(anima_reading *reading, const cJSON *document)
{
    ANIMA_TRY(read_body(reading, document, head_members, true));
    return read_kept(reading, document);
}

anima_status anima_reconcile_document(anima_reading *reading, const cJSON *document)
{
    ANIMA_TRY(read_body(reading, document, head_members, false));
    return read_kept(reading, document);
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
