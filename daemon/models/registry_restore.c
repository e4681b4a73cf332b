#include "daemon/models/registry_restore.h"

#include "daemon/models/registry_file.h"
#include "daemon/service/state/commit_queue.h"

#include <stdio.h>
#include <string.h>

static anima_status expect_mentioned(anima_registry *registry, const cJSON *item, anima_error *err)
{
    if (cJSON_IsString(item) && item->string &&
        (strcmp(item->string, "model") == 0 || strcmp(item->string, "from") == 0))
        return anima_registry_expect(registry, item->valuestring, err);
    for (const cJSON *child = item->child; child; child = child->next)
        ANIMA_TRY(expect_mentioned(registry, child, err));
    return ANIMA_OK;
}

static anima_status expect_stored(void *registry, const anima_record *record, anima_error *err)
{
    anima_arena arena = {0};
    const cJSON *json;
    anima_status status = anima_parse_record(record, &arena, &json, err);
    if (status == ANIMA_OK)
        status = expect_mentioned(registry, json, err);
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
    return anima_records_read(service, ANIMA_SCHEDULED_RECORD, expect_stored, registry, err);
}
