/* Adds and checks the version of each record. */
#include "daemon/adapters/vts/records.h"

#include "daemon/adapters/vts/fields.h"
#include "protocol/json_in.h"

#include <string.h>

enum { RECORD_VERSION = 1, MAX_NESTING = 32 };

anima_status anima_vts_store_record(anima_service *service, anima_call *call, anima_record record,
                                    anima_out *json, anima_error *err)
{
    anima_out_integer(json, "version", RECORD_VERSION);
    anima_out_end_object(json);
    return call ? anima_record_put(call, record.kind, record.name, json)
                : anima_commit_queue_add_json(anima_service_commits(service), record, json, err);
}

typedef struct {
    vts_record_loader *load;
    void *context;
} record_callback;

static anima_status on_record(void *context, const anima_record *record, anima_error *err)
{
    const record_callback *to = context;
    anima_arena arena = {0};
    const cJSON *json;
    anima_status status =
        anima_read_json(record->json, strlen(record->json), MAX_NESTING, &arena, &json, err);
    if (status != ANIMA_OK)
        anima_error_within(err, "%s \"%s\"", record->kind, record->name);
    else if (anima_vts_number(json, "version", 0) != RECORD_VERSION)
        status = anima_fail(err, ANIMA_BAD_FILE, "%s \"%s\" was stored by another version",
                            record->kind, record->name);
    else if (!to->load(to->context, record->name, json))
        status = anima_no_memory(err);
    anima_arena_free(&arena);
    return status;
}

anima_status anima_vts_load_records(anima_service *service, const char *kind,
                                    vts_record_loader *load, void *context, anima_error *err)
{
    return anima_records_read(service, kind, on_record, &(record_callback){load, context}, err);
}
