/* Takes snapshots of the world's avatars for the readers that ask. */
#include "daemon/service/snapshot/capturer.h"

#include "daemon/service/base/alloc.h"
#include "daemon/service/snapshot/describe.h"

#include <string.h>

struct anima_capturer {
    const anima_directory *directory;
    anima_names captures[2];   /* without and with local joints */
    uint64_t stepped_revision; /* the world's revision at its last step */
    uint64_t snapshots;
    anima_description_bases bases;
};

/* The source for one name. */
typedef struct {
    anima_source source;
    anima_capturer *capturer;
    uint32_t users;
    bool local_joints;
    const anima_avatar *avatar; /* as of `world_revision`; NULL if there was none */
    uint64_t world_revision;
    uint64_t description_hash;
    uint64_t taken_id; /* of the avatar in the pool's newest snapshot */
    anima_snapshot_pool pool;
    char name[];
} avatar_capture;

static const anima_world *world_of(const anima_capturer *capturer)
{
    return capturer->directory->world;
}

static const anima_avatar *find_avatar(avatar_capture *capture)
{
    const anima_world *world = world_of(capture->capturer);
    uint64_t revision = anima_world_revision(world);
    if (capture->world_revision != revision) {
        capture->avatar = anima_world_find(world, capture->name);
        capture->world_revision = revision;
    }
    return capture->avatar;
}

uint64_t anima_captured_avatar_id(anima_source *source)
{
    const anima_avatar *avatar = find_avatar((avatar_capture *)source);
    return avatar ? avatar->id : 0;
}

static bool refresh(anima_source *source)
{
    avatar_capture *capture = (avatar_capture *)source;
    anima_snapshot_pool *pool = &capture->pool;
    const anima_avatar *avatar = find_avatar(capture);
    source->shared = NULL;
    if (!avatar)
        return true;
    /* A description retains its model, so no later model can have the same address. */
    uint64_t hash = anima_description_hash(avatar);
    if (!pool->shared || pool->shared->model != avatar->model ||
        capture->description_hash != hash) {
        anima_snapshot_pool_reset(pool, anima_describe_avatar(avatar, &capture->capturer->bases));
        capture->description_hash = hash;
        if (pool->shared && capture->local_joints)
            pool->shared->extra_width = avatar->model->rig.joint_count * ANIMA_TRANSFORM_WIDTH;
    }
    source->shared = pool->shared;
    source->tick = anima_frame_tick(world_of(capture->capturer));
    return source->shared;
}

static anima_snapshot *take(anima_source *source)
{
    avatar_capture *capture = (avatar_capture *)source;
    anima_snapshot_pool *pool = &capture->pool;
    const anima_avatar *avatar = capture->avatar;
    if (pool->newest && pool->newest->tick == source->tick && capture->taken_id == avatar->id)
        return pool->newest;
    const anima_directory *directory = capture->capturer->directory;
    float *row = anima_snapshot_pool_add(pool, source->tick,
                                         directory->ops->revision_of(directory, capture->name));
    if (!row)
        return NULL;
    anima_copy_row(avatar, row);
    if (pool->shared->extra_width > 0)
        memcpy(row + pool->shared->width, avatar->local_joints,
               pool->shared->extra_width * sizeof *row);
    capture->taken_id = avatar->id;
    capture->capturer->snapshots++;
    return pool->newest;
}

static void close_capture(anima_source *source)
{
    avatar_capture *capture = (avatar_capture *)source;
    if (--capture->users > 0)
        return;
    anima_names_remove(&capture->capturer->captures[capture->local_joints], capture->name);
    anima_snapshot_pool_reset(&capture->pool, NULL);
    free(capture);
}

anima_source *anima_capturer_open(anima_capturer *capturer, const char *name, bool local_joints)
{
    static const anima_source_ops ops = {take, close_capture, refresh};
    anima_names *captures = &capturer->captures[local_joints];
    avatar_capture *capture = anima_names_find(captures, name);
    if (!capture && !(capture = ANIMA_NEW_NAMED(captures, avatar_capture, name, name)))
        return NULL;
    capture->source.ops = &ops;
    capture->capturer = capturer;
    capture->local_joints = local_joints;
    capture->users++;
    return &capture->source;
}

anima_tick anima_capturer_tick(const anima_capturer *capturer)
{
    return anima_world_tick(world_of(capturer)) - 1;
}

static anima_tick newest_tick(void *capturer)
{
    return anima_capturer_tick(capturer);
}

static bool is_stepped(void *context)
{
    const anima_capturer *capturer = context;
    return capturer->stepped_revision == anima_world_revision(world_of(capturer));
}

anima_frame_clock anima_capturer_clock(anima_capturer *capturer)
{
    return (anima_frame_clock){capturer, newest_tick, is_stepped};
}

static bool has_avatar(void *capturer, const char *name)
{
    return anima_world_find(world_of(capturer), name);
}

static bool list_avatars(void *capturer, const anima_selection *selection,
                         anima_avatar_names *names)
{
    for (const anima_avatar *a = anima_world_first_avatar(world_of(capturer)); a; a = a->next)
        if (anima_selection_match(selection, a->name) && !ANIMA_APPEND(names, a->name))
            return false;
    return true;
}

static anima_source *open_for_streams(void *capturer, const char *name, anima_watched *watched)
{
    (void)watched;
    return anima_capturer_open(capturer, name, false);
}

anima_provider anima_capturer_provider(anima_capturer *capturer)
{
    return (anima_provider){capturer, has_avatar, list_avatars, open_for_streams};
}

anima_capturer *anima_capturer_new(const anima_directory *directory)
{
    return ANIMA_ALLOC(anima_capturer, directory);
}

void anima_capturer_free(anima_capturer *capturer)
{
    if (!capturer)
        return;
    for (size_t i = 0; i < ANIMA_COUNT(capturer->captures); i++)
        anima_names_free(&capturer->captures[i]);
    anima_description_bases_sweep(&capturer->bases);
    free(capturer->bases.items);
    free(capturer);
}

void anima_capturer_step(anima_capturer *capturer)
{
    capturer->stepped_revision = anima_world_revision(world_of(capturer));
    anima_description_bases_sweep(&capturer->bases);
}

anima_capturer_counts anima_capturer_count(const anima_capturer *capturer)
{
    const anima_world *world = world_of(capturer);
    return (anima_capturer_counts){anima_world_avatar_count(world), anima_world_revision(world),
                                   capturer->snapshots};
}

anima_event_head anima_event_head_of(const anima_event *event)
{
    anima_event_head head = {event->avatar->name, event->avatar->id, event->tick};
    if (event->kind == ANIMA_AVATAR_SPAWNED)
        head.effect = ANIMA_EFFECT_SPAWNED;
    else if (event->kind == ANIMA_AVATAR_REMOVED)
        head.effect = ANIMA_EFFECT_REMOVED;
    return head;
}
