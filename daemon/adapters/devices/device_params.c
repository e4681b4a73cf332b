/* Makes a device's params from a command, a stored record or a section of the config file. */
#include "daemon/adapters/devices/device_params.h"

#include "core/base/json_fields.h"
#include "daemon/config/settings.h"
#include "daemon/platform/log.h"

#include <string.h>
#include <strings.h>

enum { RECORD_VERSION = 2, MAX_NESTING = 8 };

static anima_status check(const anima_field *fields, const cJSON *params,
                          anima_device_params *document, anima_error *err)
{
    anima_service_limits limits = ANIMA_DEFAULT_SERVICE_LIMITS;
    anima_call call = {.limits = &limits, .arena = &document->arena, .err = err};
    document->args = ANIMA_NEW(&document->arena, anima_args, 1);
    return document->args ? anima_check_args(&call, fields, params, document->args)
                          : anima_no_memory(err);
}

/* Closes and frees `text`, an open object, and makes the params from it. */
static anima_status parse(const anima_field *fields, anima_out *text, anima_device_params *document,
                          anima_error *err)
{
    const cJSON *params = NULL;
    anima_out_end_object(text);
    anima_status status = text->failed ? anima_no_memory(err)
                                       : anima_read_json(text->bytes, text->size, MAX_NESTING,
                                                         &document->arena, &params, err);
    anima_out_free(text);
    if (status == ANIMA_OK)
        status = check(fields, params, document, err);
    if (status != ANIMA_OK)
        anima_arena_free(&document->arena);
    return status;
}

anima_status anima_device_params_make(const anima_field *fields, const cJSON *base,
                                      const cJSON *changes, anima_device_params *document,
                                      anima_error *err)
{
    *document = (anima_device_params){0};
    anima_out text = {0};
    anima_out_object(&text, NULL);
    for (const cJSON *member = base ? base->child : NULL; member; member = member->next)
        if (!anima_json_get(changes, member->string))
            anima_out_value(&text, member->string, member);
    for (const cJSON *member = changes ? changes->child : NULL; member; member = member->next)
        if (!cJSON_IsNull(member))
            anima_out_value(&text, member->string, member);
    return parse(fields, &text, document, err);
}

anima_status anima_device_params_keep_normalised(const anima_field *fields,
                                                 anima_device_params *document, anima_error *err)
{
    if (!document->is_version_1)
        return ANIMA_OK;
    anima_device_params old = *document;
    cJSON member = {.type = cJSON_True, .string = "normalised"};
    anima_status status = anima_device_params_make(
        fields, old.args->json, &(cJSON){.type = cJSON_Object, .child = &member}, document, err);
    anima_arena_free(&old.arena);
    return status;
}

anima_status anima_device_params_store(anima_call *call, const char *kind, const char *name,
                                       const cJSON *params)
{
    anima_out text = {0};
    anima_out_object(&text, NULL);
    anima_out_integer(&text, "version", RECORD_VERSION);
    anima_out_value(&text, "params", params);
    anima_out_end_object(&text);
    return anima_record_put(call, kind, name, &text);
}

/* From the store ------------------------------------------------------------------------------- */

static anima_status read_record(const anima_field *fields, const char *text,
                                anima_device_params *document, anima_error *err)
{
    const cJSON *json;
    ANIMA_TRY(anima_read_json(text, strlen(text), MAX_NESTING, &document->arena, &json, err));
    double version = cJSON_GetNumberValue(anima_json_get(json, "version"));
    document->is_version_1 = version == 1;
    if (version != RECORD_VERSION && !document->is_version_1)
        return anima_fail(err, ANIMA_BAD_FILE, "it is from a newer version of Anima");
    return check(fields, anima_json_get(json, "params"), document, err);
}

static anima_status on_record(void *context, const anima_record *record, anima_error *err)
{
    const anima_device_loader *reader = context;
    anima_device_params document = {0};
    anima_status status = read_record(reader->fields, record->json, &document, err);
    if (status == ANIMA_OK)
        status = reader->take(reader->context, record->name, &document, false, err);
    else
        anima_arena_free(&document.arena);
    if (status != ANIMA_OK)
        anima_log(ANIMA_LOG_WARNING, "the stored %s \"%s\" is left out: %s", reader->kind,
                  record->name, err->message);
    return status == ANIMA_NO_MEMORY ? status : ANIMA_OK;
}

anima_status anima_devices_read_stored(const anima_device_loader *reader, anima_service *service,
                                       anima_error *err)
{
    return anima_records_read(service, reader->kind, on_record, (void *)reader, err);
}

/* From the config file ------------------------------------------------------------------------- */

static anima_status write_switch(const char *key, const char *value, anima_out *out,
                                 anima_error *err)
{
    bool on;
    const anima_setting setting = {.kind = ANIMA_SETTING_SWITCH};
    ANIMA_TRY(anima_setting_assign(&setting, value, &(anima_assignment){.record = &on}, err));
    anima_out_bool(out, key, on);
    return ANIMA_OK;
}

/* An unknown key goes in as text, for the check to name. */
static anima_status write_key(const anima_field *fields, const anima_device_key *key,
                              anima_arena *arena, anima_out *out, anima_error *err)
{
    const anima_field *field = fields;
    while (field->name && strcasecmp(field->name, key->key) != 0)
        field++;
    if (field->type == &anima_flag_type)
        return write_switch(field->name, key->value, out, err);
    if (field->type != &anima_number_type && field->type != &anima_records_type) {
        anima_out_text(out, field->name ? field->name : key->key, key->value);
        return ANIMA_OK;
    }
    const cJSON *json;
    ANIMA_TRY(anima_read_json(key->value, strlen(key->value), MAX_NESTING, arena, &json, err));
    anima_out_value(out, field->name, json);
    return ANIMA_OK;
}

static anima_status read_section(const anima_field *fields, const anima_declared_device *device,
                                 anima_device_params *document, anima_error *err)
{
    anima_out text = {0};
    anima_out_object(&text, NULL);
    anima_out_text(&text, "name", device->name);
    for (const anima_device_key *key = device->keys; key; key = key->next) {
        if (write_key(fields, key, &document->arena, &text, err) != ANIMA_OK) {
            anima_out_free(&text);
            return anima_error_within(err, "%s", key->key);
        }
    }
    return parse(fields, &text, document, err);
}

anima_status anima_devices_read_declared(const anima_device_loader *reader,
                                         const anima_config *config, anima_error *err)
{
    for (const anima_declared_device *device = config->devices; device; device = device->next) {
        if (strcmp(device->kind, reader->kind) != 0)
            continue;
        anima_device_params document = {0};
        anima_status status = read_section(reader->fields, device, &document, err);
        if (status == ANIMA_OK)
            status = reader->take(reader->context, device->name, &document, true, err);
        else
            anima_arena_free(&document.arena);
        if (status != ANIMA_OK)
            return anima_error_within(err, "%s:%zu: [%s %s]", config->file, device->line,
                                      device->kind, device->name);
    }
    return ANIMA_OK;
}
