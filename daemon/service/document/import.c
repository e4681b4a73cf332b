/* Walks a document, and hands each of its items to replay.c. */
#include "daemon/service/document/internal.h"
#include "daemon/service/state/records.h"

#include <errno.h>
#include <stdlib.h>

/* Each command looks through its avatar's unresolved items, and each save writes those that have a
 * clock. A model can lose only what an avatar had, but a client's document could bring any number.
 * The second limit is for each section that has a clock, unless more toggles are allowed. */
enum { MOST_IMPORTED_UNRESOLVED = 4096, MOST_WITH_A_CLOCK = 256 };

static anima_status check_room_to_keep(const anima_importer *importer, const anima_item *item)
{
    const anima_call *call = importer->call;
    const anima_unresolved *list = &importer->unresolved;
    if (!call->method || call->restores)
        return ANIMA_OK;
    if (list->count >= MOST_IMPORTED_UNRESOLVED)
        return anima_fail(call->err, ANIMA_LIMIT, "the limit of %d kept items is reached",
                          MOST_IMPORTED_UNRESOLVED);
    uint32_t alike = 0, toggles = anima_world_settings(call->world)->limits.toggles;
    uint32_t most = toggles > MOST_WITH_A_CLOCK ? toggles : MOST_WITH_A_CLOCK;
    for (uint32_t i = 0; item->section->clock != ANIMA_TIMELESS && i < list->count; i++)
        alike += list->items[i].section == item->section;
    if (alike >= most)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "the limit of %u kept items of this kind is reached", most);
    return ANIMA_OK;
}

/* If *json refers to a stored part, it becomes that part, parsed into a zeroed arena. Only one part
 * is parsed at a time, since a tree is many times the size of its text. Call close_part whatever
 * the outcome. */
static anima_status open_part(anima_importer *importer, anima_arena *arena, const cJSON **json)
{
    anima_call *call = importer->call;
    if (!call->parts || importer->part_arena || !cJSON_IsString(*json))
        return ANIMA_OK;
    importer->part_arena = arena;
    return anima_parse_part(call->parts, *json, arena, json, call->err);
}

static void close_part(anima_importer *importer, anima_arena *arena)
{
    if (importer->part_arena == arena)
        importer->part_arena = NULL;
    anima_arena_free(arena);
}

/* An item that is to be resumed is only checked here. It waits among the unresolved ones. */
static anima_status read_item(anima_importer *importer, anima_item item, anima_item_use use)
{
    const cJSON *rest = item.params;
    if (use == ANIMA_RESUME_ITEM)
        ANIMA_TRY(anima_check_item(importer, &item, &(anima_out){0}, &(anima_call){0}));
    else
        ANIMA_TRY(anima_replay_item(importer, &item, use, &rest));
    if (!rest)
        return ANIMA_OK;
    item.params = (cJSON *)rest;
    ANIMA_TRY(check_room_to_keep(importer, &item));
    return anima_defer_item(importer, item);
}

static anima_status read_listed_item(anima_importer *importer, anima_item item, anima_item_use use)
{
    anima_arena arena = {0};
    const cJSON *params = item.params;
    anima_status status = open_part(importer, &arena, &params);
    item.params = (cJSON *)params;
    if (status == ANIMA_OK)
        status = read_item(importer, item, use);
    close_part(importer, &arena);
    return status;
}

static anima_status read_section(anima_importer *importer, const anima_document_section *section,
                                 const cJSON *body, anima_item_use use)
{
    anima_call *call = importer->call;
    cJSON *json = cJSON_GetObjectItemCaseSensitive(body, section->name);
    anima_item item = {section, json, .as_of = anima_world_time(call->world) - importer->elapsed};
    if (!json)
        return ANIMA_OK;
    if (!section->is_list)
        return read_item(importer, item, use);
    if (!cJSON_IsArray(json))
        return anima_wrong_type(call, json, "an array of objects");
    /* A probed avatar has the later items too, so its stack cannot tell what lies beneath. */
    cJSON beneath = {.type = cJSON_Array};
    if (section->stacked)
        item.above =
            use == ANIMA_PROBE_ITEM ? &beneath : cJSON_GetObjectItemCaseSensitive(body, "above");
    unsigned index = 0;
    for (item.params = json->child; item.params; item.params = item.params->next, index++) {
        const cJSON *id = section->write_ids ? importer->play_id : NULL;
        item.play = anima_read_play_id(id); /* 0 asks for a new id */
        importer->play_id = id ? id->next : importer->play_id;
        if (read_listed_item(importer, item, use) != ANIMA_OK)
            return anima_error_within(call->err, "item %u", index);
        if (item.above == &beneath &&
            !anima_append_json(call->arena, &beneath, anima_json_get(item.params, section->key)))
            return anima_no_memory(call->err);
    }
    return ANIMA_OK;
}

anima_status anima_read_sections(anima_importer *importer, const cJSON *body, anima_item_use use)
{
    const anima_feature_registry *registry = importer->call->modules->registry;
    for (uint32_t i = 0; i < registry->read.count; i++)
        if (read_section(importer, registry->read.items[i], body, use) != ANIMA_OK)
            return anima_error_within(importer->call->err, "%s", registry->read.items[i]->name);
    return ANIMA_OK;
}

/* `others` are the members that may stand beside the sections. */
static anima_status check_members(anima_call *call, const cJSON *body, const char *const *others)
{
    const anima_feature_registry *registry = call->modules->registry;
    if (!cJSON_IsObject(body))
        return anima_wrong_type(call, body, "an object");
    for (const cJSON *json = body->child; json; json = json->next) {
        bool is_known = false;
        for (const char *const *other = others; !is_known && *other; other++)
            is_known = strcmp(*other, json->string) == 0;
        for (uint32_t i = 0; !is_known && i < registry->read.count; i++)
            is_known = strcmp(registry->read.items[i]->name, json->string) == 0;
        if (is_known)
            continue;
        anima_suggestion suggestion = anima_world_suggestion(call->world, json->string);
        for (uint32_t i = 0; i < registry->read.count; i++)
            anima_suggest(&suggestion, registry->read.items[i]->name);
        return anima_fail_unknown(call->err, ANIMA_UNKNOWN_FIELD, "field", &suggestion);
    }
    return ANIMA_OK;
}

static anima_status read_unresolved_body(anima_importer *importer, const cJSON *body)
{
    static const char *const others[] = {"above", NULL};
    ANIMA_TRY(check_members(importer->call, body, others));
    const cJSON *above = anima_json_get(body, "above");
    if (above && anima_params_type.check(importer->call, &(anima_arg){above}) != ANIMA_OK)
        return anima_error_within(importer->call->err, "above");
    return anima_read_sections(importer, body, ANIMA_RESUME_ITEM);
}

anima_status anima_read_unresolved(anima_importer *importer, const cJSON *document)
{
    const cJSON *kept = anima_json_get(document, "kept");
    anima_status status = ANIMA_OK;
    if (kept && !cJSON_IsArray(kept))
        status = anima_wrong_type(importer->call, kept, "an array of objects");
    for (const cJSON *each = kept ? kept->child : NULL; each && !status; each = each->next) {
        anima_arena arena = {0};
        const cJSON *body = each;
        status = open_part(importer, &arena, &body);
        if (status == ANIMA_OK)
            status = read_unresolved_body(importer, body);
        close_part(importer, &arena);
    }
    return status == ANIMA_OK ? ANIMA_OK : anima_error_within(importer->call->err, "kept");
}

anima_status anima_read_document(anima_importer *importer, const cJSON *document)
{
    static const char *const others[] = {"format", "version", "avatar", "model",
                                         "seed",   "idle",    "kept",   NULL};
    ANIMA_TRY(check_members(importer->call, document, others));
    ANIMA_TRY(anima_read_sections(importer, document, ANIMA_APPLY_ITEM));
    ANIMA_TRY(anima_read_unresolved(importer, document));
    return anima_resume_unresolved(importer);
}

void anima_importer_free(anima_importer *importer)
{
    anima_unresolved_free(&importer->unresolved);
    anima_names_free(&importer->missing);
}

static anima_status check_format(anima_call *call, const cJSON *document)
{
    const char *format = anima_json_text(document, "format", NULL);
    double version = cJSON_GetNumberValue(anima_json_get(document, "version"));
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

/* A seed is a string of digits, since JSON's numbers do not hold 64 bits. */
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
    const cJSON *seed = anima_json_get(document, "seed"), *idle = anima_json_get(document, "idle");
    const cJSON *blinks = anima_json_get(anima_json_get(document, "blink"), "auto");
    *spawn = (anima_spawn){.model = anima_json_text(document, "model", NULL),
                           .seeded = seed != NULL,
                           .idle = !cJSON_IsFalse(idle),
                           .blink = !cJSON_IsFalse(blinks),
                           .breath = true,
                           .physics = true,
                           .pose = true};
    if (!spawn->model)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "model: must be the name of a model");
    if (idle && !cJSON_IsBool(idle))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "idle: must be true or false");
    return seed ? read_seed(call, seed, &spawn->seed) : ANIMA_OK;
}
