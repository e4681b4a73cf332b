#include "daemon/service/rpc/prepared.h"

#include "core/base/json_fields.h"
#include "daemon/service/base/alloc.h"

#include <string.h>

/* Stands for a motion in the copy of the params. */
typedef struct prepared_motion {
    cJSON json; /* first; of all objects with no members, only these are their own `prev` */
    anima_given_clip *given; /* NULL if it is refused */
    anima_status refusal;
    const char *reason;
    struct prepared_motion *next;
} prepared_motion;

struct anima_prepared {
    uint32_t references;
    const cJSON *params; /* the request's own, and once it is filled the copy */
    anima_model *model;
    atomic_size_t *total;
    size_t limit, bytes; /* `bytes` is its share of *total */
    uint64_t hash;
    anima_arena arena; /* owns the copy */
    prepared_motion *motions;
};

/* Reading one motion -------------------------------------------------------------------------- */

static anima_status read_clip(const cJSON *document, const char *name, anima_given_clip **clip,
                              anima_error *err)
{
    anima_given_clip *given = *clip = anima_given_clip_new();
    if (!given)
        return anima_no_memory(err);
    if (anima_import_motion(document, &given->arena, &given->clip, err) != ANIMA_OK) {
        if (err->code == ANIMA_BAD_FILE)
            err->code = ANIMA_BAD_VALUE;
        return anima_error_within(err, "motion");
    }
    anima_out text = {0};
    anima_out_value(&text, NULL, document);
    given->document = text.failed ? NULL : anima_arena_text(&given->arena, text.bytes);
    anima_out_free(&text);
    given->clip.name = anima_arena_text(&given->arena, name);
    return given->document && given->clip.name ? ANIMA_OK : anima_no_memory(err);
}

anima_status anima_given_clip_of(const anima_call *call, const cJSON *document, const char *name,
                                 anima_given_clip **given)
{
    if (document->child || document->prev != document)
        return read_clip(document, name, given, call->err);
    const prepared_motion *motion = (const prepared_motion *)document;
    *given = motion->given;
    if (!motion->given)
        return anima_fail(call->err, motion->refusal, "%s", motion->reason);
    motion->given->references++;
    return ANIMA_OK;
}

/* Filling -------------------------------------------------------------------------------------- */

static const cJSON *motions_of_import(const cJSON *params)
{
    const cJSON *motions = anima_json_get(anima_json_get(params, "document"), "motions");
    return cJSON_IsArray(motions) && motions->child ? motions : NULL;
}

bool anima_may_bring_motions(const anima_method *method)
{
    return strcmp(method->name, "motion.define") == 0 || strcmp(method->name, "avatar.import") == 0;
}

bool anima_brings_motions(const anima_method *method, const cJSON *params)
{
    return anima_may_bring_motions(method) &&
           (method->creates != ANIMA_CREATES_AVATAR || motions_of_import(params));
}

static anima_status refuse_past_limit(const anima_prepared *prepared, anima_error *err)
{
    if (*prepared->total <= prepared->limit)
        return ANIMA_OK;
    return anima_fail(err, ANIMA_LIMIT,
                      "the motions that wait to be defined are past the limit of %zu bytes",
                      prepared->limit);
}

static anima_status bake(anima_prepared *prepared, const cJSON *document, const char *name,
                         anima_given_clip **given, anima_error *err)
{
    ANIMA_TRY(refuse_past_limit(prepared, err));
    ANIMA_TRY(read_clip(document, name, given, err));
    if (prepared->model) /* if that fails, the request binds it again, and gets the error */
        (void)anima_given_clip_bind(*given, prepared->model, &(anima_error){0});
    size_t bytes = anima_given_clip_bytes(*given);
    prepared->bytes += bytes;
    *prepared->total += bytes;
    return ANIMA_OK;
}

/* A motion that is refused keeps its text too, since a cluster may send its request on. */
static cJSON *prepare_motion(anima_prepared *prepared, const cJSON *document, const char *name)
{
    prepared_motion *motion = ANIMA_NEW(&prepared->arena, prepared_motion, 1);
    if (!motion)
        return NULL;
    *motion =
        (prepared_motion){{.prev = &motion->json, .type = cJSON_Object}, .next = prepared->motions};
    prepared->motions = motion;
    anima_error err;
    motion->refusal = bake(prepared, document, name, &motion->given, &err);
    if (motion->refusal == ANIMA_OK) {
        motion->json.valuestring = (char *)motion->given->document;
        return &motion->json;
    }
    anima_given_clip_release(motion->given);
    motion->given = NULL;
    motion->reason = anima_arena_text(&prepared->arena, err.message);
    anima_out text = {0};
    anima_out_value(&text, NULL, document);
    motion->json.valuestring = text.failed ? NULL : anima_arena_text(&prepared->arena, text.bytes);
    anima_out_free(&text);
    return motion->reason && motion->json.valuestring ? &motion->json : NULL;
}

/* `defines` says that the value is the params of a `motion.define`. So are the items of `motions`.
 * Returns NULL when memory runs out. */
static cJSON *copy(anima_prepared *prepared, const cJSON *value, bool defines, const cJSON *motions)
{
    anima_arena *arena = &prepared->arena;
    cJSON *made = ANIMA_NEW(arena, cJSON, 1);
    if (!made)
        return NULL;
    *made = (cJSON){
        .type = value->type, .valueint = value->valueint, .valuedouble = value->valuedouble};
    if (value->valuestring && !(made->valuestring = anima_arena_text(arena, value->valuestring)))
        return NULL;
    const cJSON *motion = defines ? anima_json_get(value, "motion") : NULL;
    cJSON **link = &made->child;
    for (const cJSON *member = value->child; member; member = member->next) {
        *link = member == motion && cJSON_IsObject(member)
                    ? prepare_motion(prepared, member, anima_json_text(value, "name", ""))
                    : copy(prepared, member, value == motions, motions);
        if (!*link ||
            (member->string && !((*link)->string = anima_arena_text(arena, member->string))))
            return NULL;
        link = &(*link)->next;
    }
    return made;
}

bool anima_prepared_fill(anima_prepared *prepared)
{
    const cJSON *motions = motions_of_import(prepared->params);
    prepared->hash = anima_json_hash(prepared->params);
    prepared->params = copy(prepared, prepared->params, !motions, motions);
    prepared->bytes += prepared->arena.bytes;
    *prepared->total += prepared->arena.bytes;
    return prepared->params != NULL;
}

/* Its life ------------------------------------------------------------------------------------- */

anima_prepared *anima_prepared_new(const cJSON *params, const anima_model *model,
                                   atomic_size_t *total, size_t limit)
{
    anima_prepared *prepared = ANIMA_ALLOC(anima_prepared, 1, params, NULL, total, limit);
    if (prepared && model)
        prepared->model = anima_model_retain((anima_model *)model);
    return prepared;
}

anima_prepared *anima_prepared_retain(anima_prepared *prepared)
{
    if (prepared)
        prepared->references++;
    return prepared;
}

void anima_prepared_release(anima_prepared *prepared)
{
    if (!prepared || --prepared->references > 0)
        return;
    for (const prepared_motion *motion = prepared->motions; motion; motion = motion->next)
        anima_given_clip_release(motion->given);
    *prepared->total -= prepared->bytes;
    anima_model_release(prepared->model);
    anima_arena_free(&prepared->arena);
    free(prepared);
}

const cJSON *anima_prepared_params(const anima_prepared *prepared)
{
    return prepared->params;
}

uint64_t anima_prepared_hash(const anima_prepared *prepared)
{
    return prepared->hash;
}
