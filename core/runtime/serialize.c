/* Serializes an avatar's whole state, for another world that has the same model. */
#include "core/runtime/serialize.h"

void anima_archive_own_text(anima_archive *archive, char **text, bool optional)
{
    const char *seen = *text;
    anima_archive_text(archive, &seen);
    if (anima_archive_check(archive, seen || optional) && archive->reading && seen)
        anima_archive_check_alloc(archive, (*text = strdup(seen)) != NULL);
}

void anima_archive_array(anima_archive *archive, void *items_pointer, uint32_t *count, size_t size)
{
    uint32_t capacity = 0;
    if (archive->reading)
        anima_archive_check_alloc(archive, anima_list_reserve(items_pointer, &capacity, 1, size));
    anima_archive_list(archive, items_pointer, count, &capacity, size);
}

void anima_archive_slots(anima_archive *archive, anima_slots *slots, uint32_t end)
{
    if (!anima_archive_bool(archive, slots->slots != NULL))
        return;
    ANIMA_ARCHIVE_ARRAY(archive, slots->slots, slots->count);
    for (uint32_t i = 0; i < slots->count; i++)
        ANIMA_ARCHIVE_BELOW(archive, slots->slots[i], end);
}

ANIMA_ASSERT_SERIALIZED(anima_transition, 16);
void anima_archive_transition(anima_archive *archive, anima_transition *transition)
{
    ANIMA_ARCHIVE(archive, transition->duration);
    ANIMA_ARCHIVE_BELOW(archive, transition->easing, ANIMA_EASE_IN_OUT + 1);
}

ANIMA_ASSERT_SERIALIZED(anima_move, 64);
static void serialize_move(anima_archive *archive, anima_move *move)
{
    ANIMA_ARCHIVE(archive, move->placed);
    ANIMA_ARCHIVE(archive, move->from);
    ANIMA_ARCHIVE(archive, move->to);
    ANIMA_ARCHIVE(archive, move->start);
    anima_archive_transition(archive, &move->transition);
}

static void serialize_plain_state(anima_archive *archive, anima_avatar *avatar,
                                  const anima_stage *stage)
{
    const char *bytes = anima_stage_state(avatar, stage);
    uint32_t size = (uint32_t)stage->state_size;
    anima_archive_span(archive, &bytes, &size);
    if (anima_archive_check(archive, size == stage->state_size) && archive->reading)
        memcpy(anima_edit_stage_state(avatar, stage), bytes, size);
}

/* Plain states come last, each under its stage's name, and one that is all zeros is left out. So a
 * world that lacks a stage refuses just the avatars that use it. */
static void write_plain_states(anima_archive *archive, anima_avatar *avatar)
{
    for (const anima_stage *const *stage = avatar->world->stages; *stage; stage++) {
        bool is_used = false;
        for (size_t i = 0; i < (*stage)->state_size; i++)
            is_used |= ((const char *)anima_stage_state(avatar, *stage))[i] != 0;
        if (is_used) {
            anima_archive_text(archive, &(const char *){(*stage)->name});
            serialize_plain_state(archive, avatar, *stage);
        }
    }
}

static void read_plain_states(anima_archive *archive, anima_avatar *avatar)
{
    while (archive->status == ANIMA_OK && archive->left > 0) {
        const char *name = NULL;
        anima_archive_text(archive, &name);
        const anima_stage *const *stage = avatar->world->stages;
        while (*stage && !(name && (*stage)->state_size && strcmp((*stage)->name, name) == 0))
            stage++;
        if (anima_archive_check(archive, *stage != NULL))
            serialize_plain_state(archive, avatar, *stage);
    }
}

/* An avatar's alignment could hide a new member from a check of its size, so this checks an
 * offset. */
_Static_assert(sizeof(void *) != 8 || offsetof(anima_avatar, posture) == 1088,
               "keep each member of anima_avatar serialized, and raise ANIMA_SERIAL_VERSION");
static void serialize_avatar(anima_archive *archive, anima_avatar *avatar)
{
    ANIMA_ARCHIVE(archive, avatar->seed);
    ANIMA_ARCHIVE(archive, avatar->spawn_tick);
    ANIMA_ARCHIVE(archive, avatar->random);
    serialize_move(archive, &avatar->move);
    for (const anima_stage *const *stage = avatar->world->stages;
         *stage && archive->status == ANIMA_OK; stage++)
        if ((*stage)->serialize)
            (*stage)->serialize(archive, avatar);
    (archive->reading ? read_plain_states : write_plain_states)(archive, avatar);
}

/* What both worlds must agree on. */
typedef struct {
    uint32_t version;
    double rate;
    const char *model;
    uint64_t digest;
} state_header;

static void serialize_header(anima_archive *archive, state_header *t)
{
    ANIMA_ARCHIVE(archive, t->version);
    ANIMA_ARCHIVE(archive, t->rate);
    anima_archive_text(archive, &t->model);
    ANIMA_ARCHIVE(archive, t->digest);
}

void anima_avatar_serialize(const anima_avatar *avatar, anima_archive *archive)
{
    serialize_header(archive, &(state_header){ANIMA_SERIAL_VERSION, avatar->world->config.rate,
                                              avatar->model->name, avatar->model->digest});
    serialize_avatar(archive, (anima_avatar *)avatar); /* writing does not change it */
}

static anima_status find_pool(const anima_world *world, anima_archive *archive,
                              anima_avatar_pool **pool, anima_error *err)
{
    state_header t = {0};
    serialize_header(archive, &t);
    if (t.version != ANIMA_SERIAL_VERSION || t.rate != world->config.rate || !t.model)
        return anima_fail(err, ANIMA_BAD_VALUE, "it comes from another version, or another rate");
    *pool = anima_names_find(&world->pool_names, t.model);
    if (!*pool || (*pool)->model->digest != t.digest || (*pool)->model->format == ANIMA_CLIP_FILE)
        return anima_fail(err, ANIMA_BAD_VALUE, "its copy of the model is not the one here");
    return ANIMA_OK;
}

anima_status anima_avatar_deserialize(anima_world *world, const char *name, anima_archive *archive,
                                      anima_error *err)
{
    anima_avatar_pool *pool;
    ANIMA_TRY(find_pool(world, archive, &pool, err));
    ANIMA_TRY(anima_check_limit(anima_world_avatar_count(world), world->config.limits.avatars,
                                "avatars", err));
    anima_avatar *avatar = anima_pool_alloc_avatar(world, pool);
    if (!avatar)
        return anima_no_memory(err);
    avatar->name = strdup(name);
    if (anima_archive_check_alloc(archive, avatar->name != NULL))
        serialize_avatar(archive, avatar);
    if (anima_archive_check(archive, archive->left == 0) &&
        anima_archive_check_alloc(archive, anima_world_register(avatar, NULL))) {
        avatar->id = ++world->last_avatar_id;
        return ANIMA_OK;
    }
    anima_pool_free_avatar(avatar);
    if (archive->status == ANIMA_NO_MEMORY)
        return anima_no_memory(err);
    return anima_fail(err, ANIMA_BAD_VALUE,
                      "its state is damaged, passes a limit, or borrows from a model that differs");
}
