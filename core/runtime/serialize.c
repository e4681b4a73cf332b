/* An avatar's whole state as bytes, for a world that has the same model. */
#include "core/runtime/serialize.h"

#include <stdlib.h>

void anima_archive_own_text(anima_archive *wire, char **text, bool optional)
{
    const char *seen = *text;
    anima_archive_text(wire, &seen);
    if (anima_archive_check(wire, seen || optional) && wire->reading && seen)
        anima_archive_check_alloc(wire, (*text = strdup(seen)) != NULL);
}

void anima_archive_array(anima_archive *wire, void *items_pointer, uint32_t *count, size_t size)
{
    uint32_t capacity = 0;
    if (wire->reading)
        anima_archive_check_alloc(wire, anima_list_reserve(items_pointer, &capacity, 1, size));
    anima_archive_list(wire, items_pointer, count, &capacity, size);
}

void anima_archive_slots(anima_archive *wire, anima_slots *slots, uint32_t end)
{
    if (!anima_archive_bool(wire, slots->slots != NULL))
        return;
    ANIMA_ARCHIVE_ARRAY(wire, slots->slots, slots->count);
    for (uint32_t i = 0; i < slots->count; i++)
        ANIMA_ARCHIVE_BELOW(wire, slots->slots[i], end);
}

ANIMA_ASSERT_SERIALIZED(anima_transition, 16);
void anima_archive_transition(anima_archive *wire, anima_transition *transition)
{
    ANIMA_ARCHIVE(wire, transition->duration);
    ANIMA_ARCHIVE_BELOW(wire, transition->easing, ANIMA_EASE_IN_OUT + 1);
}

ANIMA_ASSERT_SERIALIZED(anima_move, 64);
static void wire_move(anima_archive *wire, anima_move *move)
{
    ANIMA_ARCHIVE(wire, move->placed);
    ANIMA_ARCHIVE(wire, move->from);
    ANIMA_ARCHIVE(wire, move->to);
    ANIMA_ARCHIVE(wire, move->start);
    anima_archive_transition(wire, &move->transition);
}

/* Its alignment would hide a new member from its size. */
_Static_assert(sizeof(void *) != 8 || offsetof(anima_avatar, physics_tuning) == 1008,
               "make each member of anima_avatar travel, and raise ANIMA_SERIAL_VERSION");
static void wire_avatar(anima_archive *wire, anima_avatar *avatar)
{
    ANIMA_ARCHIVE(wire, avatar->seed);
    ANIMA_ARCHIVE(wire, avatar->spawn_tick);
    ANIMA_ARCHIVE(wire, avatar->random);
    wire_move(wire, &avatar->move);
    for (size_t i = 0; i < anima_stage_count && wire->status == ANIMA_OK; i++)
        if (anima_stages[i]->travel)
            anima_stages[i]->travel(wire, avatar);
}

/* What both worlds must agree on. */
typedef struct {
    uint32_t version;
    double rate;
    const char *model;
    uint64_t digest;
} terms;

static void wire_terms(anima_archive *wire, terms *t)
{
    ANIMA_ARCHIVE(wire, t->version);
    ANIMA_ARCHIVE(wire, t->rate);
    anima_archive_text(wire, &t->model);
    ANIMA_ARCHIVE(wire, t->digest);
}

void anima_avatar_serialize(const anima_avatar *avatar, anima_archive *wire)
{
    wire_terms(wire, &(terms){ANIMA_SERIAL_VERSION, avatar->world->config.rate, avatar->model->name,
                              avatar->model->digest});
    wire_avatar(wire, (anima_avatar *)avatar); /* which writing leaves alone */
}

static anima_status find_crowd(const anima_world *world, anima_archive *wire,
                               anima_avatar_pool **crowd, anima_error *err)
{
    terms t = {0};
    wire_terms(wire, &t);
    if (t.version != ANIMA_SERIAL_VERSION || t.rate != world->config.rate || !t.model)
        return anima_fail(err, ANIMA_BAD_VALUE, "it comes from another version, or another rate");
    *crowd = anima_names_find(&world->crowd_names, t.model);
    if (!*crowd || (*crowd)->model->digest != t.digest ||
        (*crowd)->model->format == ANIMA_CLIP_FILE)
        return anima_fail(err, ANIMA_BAD_VALUE, "its copy of the model is not the one here");
    return ANIMA_OK;
}

anima_status anima_avatar_deserialize(anima_world *world, const char *name, anima_archive *wire,
                                      anima_error *err)
{
    anima_avatar_pool *crowd;
    ANIMA_TRY(find_crowd(world, wire, &crowd, err));
    ANIMA_TRY(anima_check_limit(anima_world_avatar_count(world), world->config.limits.avatars,
                                "avatars", err));
    anima_avatar *avatar = anima_pool_alloc_avatar(world, crowd);
    if (!avatar)
        return anima_no_memory(err);
    avatar->name = strdup(name);
    if (anima_archive_check_alloc(wire, avatar->name != NULL))
        wire_avatar(wire, avatar);
    if (anima_archive_check(wire, wire->left == 0) &&
        anima_archive_check_alloc(wire, anima_world_register(avatar, NULL))) {
        avatar->id = ++world->last_avatar_id;
        return ANIMA_OK;
    }
    anima_pool_free_avatar(avatar);
    if (wire->status == ANIMA_NO_MEMORY)
        return anima_no_memory(err);
    return anima_fail(err, ANIMA_BAD_VALUE,
                      "its state is damaged, passes a limit, or borrows from a model that differs");
}
