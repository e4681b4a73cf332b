/* Restores the registry of model names at start. */
#include "daemon/models/registry_restore.h"

#include "daemon/models/registry_file.h"
#include "daemon/service/store.h"

#include <stdio.h>

static anima_status expect_stored(void *registry, const anima_record *record, anima_error *err)
{
    anima_arena arena = {0};
    const cJSON *json;
    anima_status status = anima_parse_record(record, &arena, &json, err);
    if (status == ANIMA_OK)
        status = anima_visit_model_names(json, anima_registry_expect, registry, err);
    anima_arena_free(&arena);
    return status;
}

anima_status anima_restore_model_names(anima_library *library, const anima_config *config,
                                       anima_error *err)
{
    anima_registry *registry = &library->registry;
    for (uint32_t i = 0; i < config->avatars.count; i++)
        ANIMA_TRY(anima_registry_expect(registry, config->avatars.items[i].model, err));
    if (!config->state)
        return ANIMA_OK;
    char name[FILENAME_MAX] = "model-names.json";
    if (config->cluster) /* nodes on one machine may share a state folder */
        snprintf(name, sizeof name, "model-names.%s.json", config->node);
    bool existed;
    ANIMA_TRY(
        anima_registry_open(registry, config->state, name, !config->check_config, &existed, err));
    if (existed || library->files.root_count == 0)
        return ANIMA_OK;
    anima_service *service = library->service;
    ANIMA_TRY(anima_records_read(service, ANIMA_AVATAR_RECORD, expect_stored, registry, err));
    ANIMA_TRY(anima_records_read(service, ANIMA_PART_RECORD, expect_stored, registry, err));
    return anima_records_read(service, ANIMA_SCHEDULED_RECORD, expect_stored, registry, err);
}
