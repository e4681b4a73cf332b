/* An avatar's defined motions, each with the older versions that plays still use. */
#include "core/model/playlists.h"
#include "core/model/unicode.h"
#include "core/runtime/serialize.h"
#include "core/runtime/stages/channels_internal.h"

#include <stdlib.h>

anima_given_clip *anima_given_clip_new(void)
{
    anima_given_clip *given = calloc(1, sizeof *given);
    if (given)
        given->references = 1;
    return given;
}

static void unbind(anima_given_clip *given)
{
    if (given->bound)
        anima_arena_free(&given->bound->arena);
    free(given->bound);
    given->bound = NULL;
}

void anima_given_clip_release(anima_given_clip *given)
{
    if (!given || --given->references > 0)
        return;
    if (given->on_free)
        given->on_free(given->context);
    unbind(given);
    anima_arena_free(&given->arena);
    free(given);
}

anima_status anima_given_clip_bind(anima_given_clip *given, const anima_model *model,
                                   anima_error *err)
{
    if (given->bound && given->bound_to == model)
        return ANIMA_OK;
    unbind(given);
    anima_defined_motion *version = given->bound = calloc(1, sizeof *version);
    if (!version)
        return anima_no_memory(err);
    version->given = given;
    given->bound_to = model;
    uint32_t span_budget = ANIMA_COMMAND_SPAN_BUDGET;
    anima_status status = anima_motion_bind(model, &given->clip, &version->arena, &span_budget,
                                            &version->motion, err);
    if (status != ANIMA_OK)
        unbind(given);
    return status;
}

static size_t bytes_of(const anima_defined_motion *version)
{
    return version->given->arena.bytes + version->arena.bytes;
}

size_t anima_given_clip_bytes(const anima_given_clip *given)
{
    return given->bound ? bytes_of(given->bound) : given->arena.bytes;
}

size_t anima_avatar_defined_bytes(const anima_avatar *avatar)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < avatar->definitions.count; i++) {
        const anima_definition *definition = avatar->definitions.items[i];
        bytes += ANIMA_DEFINITION_BYTES;
        for (const anima_defined_motion *v = definition->motion; v; v = v->older)
            bytes += bytes_of(v);
    }
    return bytes;
}

size_t anima_world_defined_bytes(const anima_world *world)
{
    return world->defined_bytes;
}

static void free_version(anima_world *world, anima_defined_motion *version)
{
    world->defined_bytes -= bytes_of(version);
    anima_given_clip_release(version->given);
    anima_arena_free(&version->arena);
    free(version);
}

static void free_definition(anima_world *world, anima_definition *definition)
{
    world->defined_bytes -= ANIMA_DEFINITION_BYTES;
    for (anima_defined_motion *version = definition->motion, *older; version; version = older) {
        older = version->older;
        free_version(world, version);
    }
    free(definition->blend.points);
    free(definition->blend.leaves);
    free((char *)definition->playlist.name);
    free(definition);
}

anima_definition *anima_definition_find(const anima_avatar *avatar, const char *name)
{
    for (uint32_t i = 0; i < avatar->definitions.count; i++)
        if (anima_same_name(avatar->definitions.items[i]->playlist.name, name))
            return avatar->definitions.items[i];
    return NULL;
}

anima_status anima_definition_open(anima_avatar *avatar, const char *name,
                                   anima_definition **definition, anima_error *err)
{
    anima_definitions *all = &avatar->definitions;
    *definition = anima_definition_find(avatar, name);
    if (*definition)
        return ANIMA_OK;
    ANIMA_TRY(anima_check_limit(all->count, avatar->world->config.limits.definitions,
                                "defined motions and blends", err));
    anima_definition *made = calloc(1, sizeof *made);
    char *copy = strdup(name);
    if (!made || !copy || !ANIMA_RESERVE(all, 1)) {
        free(made);
        free(copy);
        return anima_no_memory(err);
    }
    made->entry = (anima_entry){.name = copy, .fade_in = ANIMA_UNSET, .fade_out = ANIMA_UNSET};
    made->playlist = (anima_playlist){.name = copy, .entries = &made->entry, .count = 1};
    *definition = all->items[all->count++] = made;
    avatar->world->defined_bytes += ANIMA_DEFINITION_BYTES;
    return ANIMA_OK;
}

void anima_definition_drop(anima_avatar *avatar, anima_definition *definition)
{
    uint32_t index = 0;
    while (avatar->definitions.items[index] != definition)
        index++;
    ANIMA_REMOVE(&avatar->definitions, index);
    free_definition(avatar->world, definition);
}

static anima_status unknown_motion(const anima_avatar *avatar, const char *name, anima_error *err)
{
    anima_suggestion suggestion = anima_world_suggestion(avatar->world, name);
    for (uint32_t i = 0; i < avatar->definitions.count; i++)
        anima_suggest(&suggestion, avatar->definitions.items[i]->playlist.name);
    return anima_refuse_motion(avatar->model, suggestion, err);
}

anima_status anima_avatar_variant(anima_avatar *avatar, const char *name, const char *from,
                                  anima_variant variant, const anima_playlist **playlist,
                                  anima_error *err)
{
    const anima_definition *definition = from ? NULL : anima_definition_find(avatar, name);
    if (definition && variant.mirror)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "\"%s\" is a defined %s, and only a model's clips can be mirrored", name,
                          definition->motion ? "motion" : "blend");
    if (definition) {
        *playlist = &definition->playlist;
        return ANIMA_OK;
    }
    anima_model *source = NULL;
    if (from)
        ANIMA_TRY(anima_world_model(avatar->world, from, &source, err));
    bool is_own = !source || strcmp(source->name, avatar->model->name) == 0;
    *playlist = anima_names_find(&(is_own ? avatar->model : source)->playlists, name);
    if (!*playlist)
        return source
                   ? anima_refuse_motion(source, anima_world_suggestion(avatar->world, name), err)
                   : unknown_motion(avatar, name, err);
    if (is_own)
        variant.retarget = ANIMA_RETARGET_IF_NEEDED;
    if (is_own && !variant.mirror)
        return ANIMA_OK;
    return anima_pool_borrow(avatar->block->pool, is_own ? NULL : source, *playlist, variant,
                             playlist, err);
}

anima_status anima_avatar_playlist(anima_avatar *avatar, const char *name, const char *from,
                                   const anima_playlist **playlist, anima_error *err)
{
    return anima_avatar_variant(avatar, name, from, (anima_variant){0}, playlist, err);
}

static bool is_playing(const anima_avatar *avatar, const anima_motion *motion)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        if (avatar->plays.items[i].motion == motion)
            return true;
    return false;
}

size_t anima_replaced_bytes(const anima_avatar *avatar, const char *name)
{
    const anima_definition *definition = anima_definition_find(avatar, name);
    size_t bytes = definition ? ANIMA_DEFINITION_BYTES : 0;
    for (const anima_defined_motion *v = definition ? definition->motion : NULL; v; v = v->older)
        bytes += is_playing(avatar, &v->motion) ? 0 : bytes_of(v);
    return bytes;
}

static void drop_unused_versions(anima_avatar *avatar, anima_definition *definition)
{
    for (anima_defined_motion **link = &definition->motion->older; *link;) {
        anima_defined_motion *version = *link;
        if (is_playing(avatar, &version->motion)) {
            link = &version->older;
        } else {
            *link = version->older;
            anima_triggers_invalidate(avatar);
            free_version(avatar->world, version);
        }
    }
}

static anima_status add_version(anima_avatar *avatar, anima_definition *definition,
                                anima_given_clip *given, anima_error *err)
{
    ANIMA_TRY(anima_given_clip_bind(given, avatar->model, err));
    anima_defined_motion *version = given->bound;
    given->bound = NULL;
    given->references++;
    if (!given->stamp)
        given->stamp = anima_new_stamp(avatar);
    avatar->world->defined_bytes += bytes_of(version);
    anima_status status = anima_channels_admit(avatar, &version->motion, err);
    if (status != ANIMA_OK) {
        free_version(avatar->world, version);
        return status;
    }
    version->older = definition->motion;
    definition->motion = version;
    definition->entry.motion = &version->motion;
    return ANIMA_OK;
}

/* Plays may move to the version that was just added, so it goes again if they would cost too much.
 * The avatar had `channel_count` channels before it. */
static anima_status check_newest_version(anima_avatar *avatar, anima_definition *definition,
                                         uint32_t channel_count, anima_error *err)
{
    if (anima_check_curves(avatar, NULL, 0, err) == ANIMA_OK)
        return ANIMA_OK;
    anima_defined_motion *newest = definition->motion;
    definition->motion = newest->older;
    definition->entry.motion = newest->older ? &newest->older->motion : NULL;
    free_version(avatar->world, newest);
    anima_channels_roll_back(avatar, channel_count);
    return err->code;
}

anima_status anima_define_motion(anima_avatar *avatar, const char *name, anima_given_clip *given,
                                 const anima_motion **motion, anima_error *err)
{
    anima_definition *definition;
    ANIMA_TRY(anima_definition_open(avatar, name, &definition, err));
    if (definition->entry.blend)
        return anima_fail(err, ANIMA_EXISTS, "\"%s\" is a blend; undefine it first", name);
    uint32_t channel_count = avatar->channels.all.count;
    anima_status status = add_version(avatar, definition, given, err);
    if (status == ANIMA_OK)
        status = check_newest_version(avatar, definition, channel_count, err);
    if (status != ANIMA_OK) {
        if (!definition->motion)
            anima_definition_drop(avatar, definition);
        return status;
    }
    anima_plays_follow_definitions(avatar);
    anima_blends_refresh(avatar);
    drop_unused_versions(avatar, definition);
    *motion = definition->entry.motion;
    return ANIMA_OK;
}

/* Says what uses the playlist, in words for an error message. NULL if nothing does. */
static const char *user_of(const anima_avatar *avatar, const anima_playlist *playlist)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        if (avatar->plays.items[i].playlist == playlist)
            return "playing";
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++)
        if (avatar->plays.layers.items[i].idle == playlist)
            return "a layer's default state";
    for (uint32_t i = 0; i < avatar->definitions.count; i++) {
        const anima_blend *blend = &avatar->definitions.items[i]->blend;
        for (uint32_t k = 0; k < blend->point_count; k++)
            if (blend->points[k].playlist == playlist)
                return "part of a blend";
    }
    return NULL;
}

anima_status anima_undefine(anima_avatar *avatar, const char *name, anima_error *err)
{
    anima_definition *definition = anima_definition_find(avatar, name);
    if (!definition) {
        anima_suggestion suggestion = anima_world_suggestion(avatar->world, name);
        for (uint32_t i = 0; i < avatar->definitions.count; i++)
            anima_suggest(&suggestion, avatar->definitions.items[i]->playlist.name);
        return anima_fail_unknown(err, ANIMA_UNKNOWN_MOTION, "defined motion", &suggestion);
    }
    const char *user = user_of(avatar, &definition->playlist);
    if (user)
        return anima_fail(err, ANIMA_BAD_VALUE, "\"%s\" is still %s", name, user);
    anima_channels_forget(avatar, &definition->playlist);
    anima_definition_drop(avatar, definition);
    return ANIMA_OK;
}

anima_status anima_playlist_rebind(const anima_rebind *rebind, const anima_playlist *from,
                                   const anima_playlist **to, anima_error *err)
{
    const anima_definition *definition = anima_definition_find(rebind->from, from->name);
    if (definition && &definition->playlist == from) {
        definition = anima_definition_find(rebind->to, from->name);
        *to = definition ? &definition->playlist : NULL;
        return ANIMA_OK;
    }
    const char *source = from->from ? from->from : rebind->to->model->name;
    anima_status status =
        anima_avatar_variant(rebind->to, from->name, source, from->variant, to, err);
    if (status != ANIMA_OK)
        *to = NULL;
    return status == ANIMA_NO_MEMORY ? status : ANIMA_OK;
}

const anima_motion *anima_rebound_version(const anima_avatar *to, const anima_play *play)
{
    const anima_definition *definition = anima_definition_find(to, play->playlist->name);
    for (const anima_defined_motion *version = definition ? definition->motion : NULL; version;
         version = version->older)
        if (version->motion.clip == play->motion->clip)
            return &version->motion;
    return NULL;
}

/* Oldest first, so that the newest ends up as the one that plays next. */
static anima_status rebind_versions(anima_avatar *to, anima_definition *definition,
                                    const anima_defined_motion *version, anima_error *err)
{
    if (!version)
        return ANIMA_OK;
    ANIMA_TRY(rebind_versions(to, definition, version->older, err));
    return add_version(to, definition, version->given, err);
}

anima_status anima_definitions_rebind(const anima_rebind *rebind, anima_error *err)
{
    for (uint32_t i = 0; i < rebind->from->definitions.count; i++) {
        const anima_definition *from = rebind->from->definitions.items[i];
        anima_definition *definition;
        ANIMA_TRY(anima_definition_open(rebind->to, from->playlist.name, &definition, err));
        ANIMA_TRY(rebind_versions(rebind->to, definition, from->motion, err));
    }
    return anima_blends_rebind(rebind, err);
}

/* The model that a playlist belongs to, or NULL for one of the avatar's definitions. */
static const anima_model *source_of(const anima_avatar *avatar, const anima_playlist *playlist)
{
    const anima_avatar_pool *pool = avatar->block->pool;
    for (uint32_t i = 0; playlist->from && i < pool->borrowed.count; i++)
        if (&pool->borrowed.items[i]->playlist == playlist)
            return pool->borrowed.items[i]->source;
    const anima_definition *definition = anima_definition_find(avatar, playlist->name);
    return definition && &definition->playlist == playlist ? NULL : avatar->model;
}

void anima_archive_playlist(anima_archive *archive, anima_avatar *avatar,
                            const anima_playlist **playlist, bool optional)
{
    if (optional && !anima_archive_bool(archive, *playlist != NULL))
        return;
    const anima_playlist *given = *playlist; /* NULL while reading */
    const anima_model *source = given ? source_of(avatar, given) : NULL;
    const char *name = given ? given->name : NULL;
    const char *from = source ? source->name : NULL;
    uint64_t digest = source ? source->digest : 0;
    anima_archive_text(archive, &name);
    anima_archive_text(archive, &from);
    ANIMA_ARCHIVE(archive, digest);
    anima_variant variant = given ? given->variant : (anima_variant){0};
    variant.mirror = anima_archive_bool(archive, variant.mirror);
    ANIMA_ARCHIVE(archive, variant.retarget);
    anima_error err;
    if (!anima_archive_check(archive, name != NULL && variant.retarget <= ANIMA_RETARGET_NEVER) ||
        !archive->reading ||
        !anima_archive_try(archive,
                           anima_avatar_variant(avatar, name, from, variant, playlist, &err)))
        return;
    source = source_of(avatar, *playlist);
    anima_archive_check(archive, digest == (source ? source->digest : 0));
}

static anima_status read_version(anima_avatar *avatar, anima_definition *definition,
                                 const char *document, anima_error *err)
{
    anima_given_clip *given = anima_given_clip_new();
    if (!given)
        return anima_no_memory(err);
    given->document = anima_arena_text(&given->arena, document);
    anima_status status =
        given->document ? avatar->world->config.read_clip(given, err) : anima_no_memory(err);
    given->clip.name = anima_arena_text(&given->arena, definition->playlist.name);
    if (status == ANIMA_OK)
        status =
            given->clip.name ? add_version(avatar, definition, given, err) : anima_no_memory(err);
    anima_given_clip_release(given);
    return status;
}

static anima_status find_version(anima_avatar *avatar, anima_definition *definition,
                                 anima_clip_references *references, const char *reference,
                                 anima_error *err)
{
    anima_given_clip *given = NULL;
    anima_status status = references->find(references, reference, &given, err);
    if (status == ANIMA_OK)
        status = add_version(avatar, definition, given, err);
    anima_given_clip_release(given);
    return status;
}

static const char *text_for(anima_clip_references *references, const anima_definition *definition,
                            const anima_given_clip *given)
{
    const char *reference =
        references ? references->refer_to(references, definition->playlist.name, given) : NULL;
    return reference ? reference : given->document;
}

/* Versions are serialized as their source documents or as references, oldest first. */
ANIMA_ASSERT_SERIALIZED(anima_defined_motion, 248);
static void serialize_versions(anima_archive *archive, anima_avatar *avatar,
                               anima_definition *definition)
{
    for (const anima_defined_motion *done = NULL;
         anima_archive_bool(archive, done != definition->motion);) {
        const anima_defined_motion *version = archive->reading ? NULL : definition->motion;
        while (version && version->older != done)
            version = version->older;
        const char *document =
            version ? text_for(archive->context, definition, version->given) : NULL;
        anima_archive_text(archive, &document);
        done = version;
        anima_error err;
        if (archive->reading && archive->context && document && *document != '{')
            anima_archive_try(archive,
                              find_version(avatar, definition, archive->context, document, &err));
        else if (archive->reading &&
                 anima_archive_check(archive, document && avatar->world->config.read_clip))
            anima_archive_try(archive, read_version(avatar, definition, document, &err));
    }
}

ANIMA_ASSERT_SERIALIZED(anima_definition, 136);
void anima_definitions_serialize(anima_archive *archive, anima_avatar *avatar)
{
    anima_definitions *all = &avatar->definitions;
    for (uint32_t i = 0; anima_archive_bool(archive, i < all->count); i++) {
        anima_definition *definition = archive->reading ? NULL : all->items[i];
        const char *name = definition ? definition->playlist.name : NULL;
        anima_archive_text(archive, &name);
        anima_error err;
        if (!anima_archive_check(archive, name != NULL) ||
            !anima_archive_try(archive, anima_definition_open(avatar, name, &definition, &err)))
            return;
        serialize_versions(archive, avatar, definition);
    }
    anima_blends_serialize(archive, avatar);
}

void anima_definitions_release(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->definitions.count; i++)
        free_definition(avatar->world, avatar->definitions.items[i]);
    free(avatar->definitions.items);
}
