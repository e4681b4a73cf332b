#include "daemon/service/document/model_changes.h"

#include "daemon/platform/activity.h"
#include "daemon/service/document/internal.h"
#include "daemon/service/state/commit_queue.h"

/* Work is counted in avatars that are passed over. Moving an ordinary one takes about 20 us, and a
 * large one counts as several. */
enum {
    WORK_PER_MOVE = 64,
    WORK_PER_TICK = 256 * WORK_PER_MOVE,
    MOVES_PER_DEFINITION = 4,
    RECORD_BYTES_PER_MOVE = 2048,
};

/* Appends the avatar's record, and returns the work of moving that avatar. */
static size_t note_avatar(const anima_modules *modules, const anima_avatar *avatar,
                          anima_out *records)
{
    size_t start = records->size;
    anima_write_old_record(modules, avatar, records);
    const anima_unresolved *unresolved = anima_unresolved_of(modules, avatar->name);
    size_t moves = 1 + (records->size - start) / RECORD_BYTES_PER_MOVE +
                   (size_t)MOVES_PER_DEFINITION * avatar->definitions.count +
                   (unresolved ? unresolved->count : 0);
    return moves * WORK_PER_MOVE;
}

/* At once ------------------------------------------------------------------------------------- */

static bool may_change(const anima_modules *modules, const anima_avatar *avatar,
                       const anima_model *model, bool replaces)
{
    for (uint32_t i = 0; replaces && i < modules->registry->features.count; i++) {
        const anima_feature *feature = modules->registry->features.items[i];
        if (feature->may_borrow && feature->may_borrow(avatar))
            return true;
    }
    return anima_unresolved_of(modules, avatar->name) ||
           strcmp(avatar->model->name, model->name) == 0;
}

/* Writes the records of the avatars that the change concerns, and adds to *work. Returns false as
 * soon as that is too much for one tick. */
static bool note_all(const anima_modules *modules, const anima_model *model, bool replaces,
                     size_t *work, anima_out *records)
{
    const anima_world *world = modules->env->world;
    *work += anima_world_avatar_count(world);
    for (const anima_avatar *avatar = anima_world_first_avatar(world);
         avatar && *work <= WORK_PER_TICK; avatar = avatar->next)
        if (may_change(modules, avatar, model, replaces))
            *work += note_avatar(modules, avatar, records);
    return *work <= WORK_PER_TICK;
}

static anima_status apply(anima_world *world, anima_model *model, bool drops, bool lazily,
                          anima_error *err)
{
    if (drops)
        return (lazily ? anima_world_drop_model_lazily : anima_world_drop_model)(world, model->name,
                                                                                 err);
    return (lazily ? anima_world_put_model_lazily : anima_world_put_model)(world, model, err);
}

/* A replay loads each new model when its script first names it. So a new model must not alter the
 * pace of other changes: it neither counts toward their work nor restarts their sweep. */
static anima_status change(anima_model_changes *changes, anima_model *model, bool drops,
                           anima_error *err)
{
    const anima_modules *modules = changes->modules;
    anima_world *world = modules->env->world;
    bool replaces = anima_world_find_model(world, model->name) != NULL;
    size_t own_work = changes->sweeping ? WORK_PER_TICK : 0;
    anima_out records = {0};
    bool lazily =
        !note_all(modules, model, replaces, replaces ? &changes->work : &own_work, &records);
    anima_status status =
        records.failed ? anima_no_memory(err) : apply(world, model, drops, lazily, err);
    if (status == ANIMA_OK && !lazily) {
        anima_reconcile_all(modules, &records);
    } else if (status == ANIMA_OK) {
        changes->sweeps_again = changes->sweeping && !replaces;
        changes->sweeping = true;
        if (!changes->sweeps_again)
            anima_world_start_sweep(world);
    }
    anima_out_free(&records);
    return status;
}

anima_status anima_put_model(anima_model_changes *changes, anima_model *model, anima_error *err)
{
    return change(changes, model, false, err);
}

anima_status anima_drop_model(anima_model_changes *changes, anima_model *model, anima_error *err)
{
    return change(changes, model, true, err);
}

/* The sweep ----------------------------------------------------------------------------------- */

/* Returns the work done. An avatar that cannot be moved is tried again by the next sweep. */
static size_t bring_up_to_date(const anima_modules *modules, anima_avatar *avatar)
{
    bool outdated = anima_avatar_is_outdated(avatar);
    if (!outdated && !anima_unresolved_of(modules, avatar->name))
        return 1;
    anima_out record = {0};
    anima_error err;
    size_t work = note_avatar(modules, avatar, &record);
    anima_status status = record.failed ? anima_no_memory(&err)
                          : outdated    ? anima_avatar_update(avatar, &err)
                                        : ANIMA_OK;
    if (status == ANIMA_OK)
        anima_reconcile_all(modules, &record);
    else
        anima_commit_queue_warn(modules->commits, "avatar \"%s\" was left out of a reload: %s",
                                avatar->name, err.message);
    anima_out_free(&record);
    return work;
}

void anima_model_changes_step(anima_model_changes *changes)
{
    changes->work = 0;
    if (!changes->sweeping)
        return;
    ANIMA_ACTIVITY("a reload of models");
    anima_world *world = changes->modules->env->world;
    for (size_t work = 0; changes->sweeping && work < WORK_PER_TICK;) {
        anima_avatar *avatar = anima_world_sweep(world);
        if (avatar)
            work += bring_up_to_date(changes->modules, avatar);
        else if (changes->sweeps_again)
            anima_world_start_sweep(world);
        else
            changes->sweeping = false;
        changes->sweeps_again &= avatar != NULL;
    }
}
