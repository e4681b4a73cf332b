/* Reads and bakes the motions among an arriving avatar's parts, in a job. */
#include "core/base/json_fields.h"
#include "daemon/service/base/alloc.h"
#include "daemon/service/internal.h"
#include "daemon/service/migration.h"
#include "daemon/service/rpc/prepared.h"

#include <string.h>

/* Parts of fewer bytes together are quicker to read where they are needed. */
enum { FEWEST_BYTES = 16 << 10 };

/* After this many bytes the job is queued again, so that other jobs get their turn. */
enum { BYTES_IN_A_TURN = 1 << 20 };

typedef struct {
    anima_record *record;
    cJSON params; /* the root of the record's tree, while `prepared` is being filled */
    anima_prepared *prepared;
} motion_part;

struct anima_part_baker {
    anima_job job;
    anima_service *service;
    void (*done)(void *context);
    void *context;
    atomic_size_t baked_bytes;
    uint32_t next, count;
    motion_part parts[];
};

/* An item of the document's `motions` is written with its name first. */
static bool may_be_motion(const anima_record *record)
{
    static const char start[] = "{\"name\":";
    return strcmp(record->kind, ANIMA_PART_RECORD) == 0 &&
           strncmp(record->json, start, strlen(start)) == 0;
}

/* A part that fails here gets no tree. It is read again when it is needed, which gives the error.
 */
static void bake(motion_part *part)
{
    anima_arena arena = {0};
    const cJSON *tree;
    if (anima_part_is_intact(part->record) &&
        anima_parse_record(part->record, &arena, &tree, &(anima_error){0}) == ANIMA_OK &&
        cJSON_IsObject(anima_json_get(tree, "motion"))) {
        part->params = *tree;
        if (anima_prepared_fill(part->prepared))
            part->record->tree = anima_prepared_params(part->prepared);
    }
    anima_arena_free(&arena);
}

static void run(anima_job *job, const atomic_bool *cancelled)
{
    anima_part_baker *baker = ANIMA_CONTAINER(job, anima_part_baker, job);
    if (*cancelled)
        baker->next = baker->count;
    for (size_t bytes = 0; baker->next < baker->count && bytes < BYTES_IN_A_TURN;) {
        motion_part *part = &baker->parts[baker->next++];
        bytes += strlen(part->record->json);
        bake(part);
    }
}

static void finish(anima_job *job)
{
    anima_part_baker *baker = ANIMA_CONTAINER(job, anima_part_baker, job);
    if (baker->next < baker->count)
        anima_jobs_add(&baker->service->jobs, job, BYTES_IN_A_TURN);
    else
        baker->done(baker->context);
}

anima_part_baker *anima_service_bake_parts(anima_service *service, const char *model,
                                           anima_record *records, size_t count,
                                           void (*done)(void *context), void *context)
{
    size_t motions = 0, bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (may_be_motion(&records[i])) {
            motions++;
            bytes += strnlen(records[i].json, BYTES_IN_A_TURN);
        }
    }
    if (bytes < FEWEST_BYTES || !anima_jobs_are_on(&service->jobs))
        return NULL;
    anima_part_baker *baker = malloc(sizeof *baker + motions * sizeof *baker->parts);
    if (!baker)
        return NULL;
    *baker = (anima_part_baker){{run, finish}, service, done, context};
    const anima_model *expected = anima_world_find_model(service->env.world, model);
    for (size_t i = 0; i < count; i++) {
        if (!may_be_motion(&records[i]))
            continue;
        motion_part *part = &baker->parts[baker->count];
        part->record = &records[i];
        part->prepared = anima_prepared_new(&part->params, expected, &baker->baked_bytes, SIZE_MAX);
        baker->count += part->prepared != NULL;
    }
    anima_jobs_add(&service->jobs, &baker->job, bytes < BYTES_IN_A_TURN ? bytes : BYTES_IN_A_TURN);
    return baker;
}

void anima_part_baker_free(anima_part_baker *baker)
{
    for (uint32_t i = 0; baker && i < baker->count; i++)
        anima_prepared_release(baker->parts[i].prepared);
    free(baker);
}
