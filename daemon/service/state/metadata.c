#include "daemon/service/state/metadata.h"

#include "daemon/service/base/alloc.h"

static void free_entry(anima_avatar_meta *meta)
{
    if (!meta)
        return;
    anima_charge_release(&meta->charge);
    anima_unresolved_free(&meta->unresolved);
    free(meta);
}

void anima_metadata_free(anima_metadata *metadata)
{
    for (size_t i = 0; i < metadata->by_avatar.capacity; i++)
        free_entry(metadata->by_avatar.cells[i].thing);
    anima_names_free(&metadata->by_avatar);
    free(metadata->owners.items);
}

anima_avatar_meta *anima_metadata_find(const anima_metadata *metadata, const char *avatar)
{
    return metadata->by_avatar.count > 0 ? anima_names_find(&metadata->by_avatar, avatar) : NULL;
}

anima_avatar_meta *anima_metadata_ensure(anima_metadata *metadata, const char *avatar,
                                         uint64_t owner)
{
    if (!anima_metadata_add_owner(metadata, owner))
        return NULL;
    anima_avatar_meta *meta = anima_metadata_find(metadata, avatar);
    return meta ? meta : ANIMA_NEW_NAMED(&metadata->by_avatar, anima_avatar_meta, avatar, avatar);
}

anima_avatar_meta *anima_metadata_detach(anima_metadata *metadata, const char *avatar)
{
    anima_avatar_meta *meta = anima_metadata_find(metadata, avatar);
    anima_names_remove(&metadata->by_avatar, avatar);
    return meta;
}

void anima_metadata_attach(anima_metadata *metadata, anima_avatar_meta *meta)
{
    anima_names_put(&metadata->by_avatar, meta->avatar, meta);
}

void anima_metadata_forget(anima_metadata *metadata, const char *avatar)
{
    free_entry(anima_metadata_detach(metadata, avatar));
}

bool anima_avatar_lasts(const anima_metadata *metadata, const char *avatar)
{
    const anima_avatar_meta *meta = anima_metadata_find(metadata, avatar);
    return !meta || !meta->ephemeral;
}

/* Owners -------------------------------------------------------------------------------------- */

/* Returns the connection's index among the owners, or their count if it is not one. */
static uint32_t find_owner(const anima_metadata *metadata, uint64_t connection)
{
    uint32_t i = 0;
    while (i < metadata->owners.count && metadata->owners.items[i] != connection)
        i++;
    return i;
}

bool anima_metadata_add_owner(anima_metadata *metadata, uint64_t connection)
{
    return connection == 0 || find_owner(metadata, connection) < metadata->owners.count ||
           ANIMA_APPEND(&metadata->owners, connection);
}

const uint64_t *anima_metadata_owners(const anima_metadata *metadata, size_t *count)
{
    *count = metadata->owners.count;
    return metadata->owners.items;
}

void anima_metadata_truncate_owners(anima_metadata *metadata, size_t count)
{
    metadata->owners.count = (uint32_t)count;
}

static void release_drives(anima_journal *journal, anima_avatar *avatar, uint64_t connection)
{
    /* A release may also free drives that have faded out, so the count is checked on every pass. */
    for (uint32_t i = avatar->drives.count; i-- > 0;) {
        if (i >= avatar->drives.count || avatar->drives.items[i].settings.owner != connection)
            continue;
        const char *source = avatar->drives.items[i].source;
        anima_journal_add(journal, "param.release",
                          (const char *[]){"avatar", avatar->name, "source", source, NULL});
        anima_drive_release(avatar, source, NULL, ANIMA_UNSET);
    }
}

bool anima_metadata_disconnect(anima_metadata *metadata, uint64_t connection)
{
    anima_world *world = metadata->env->world;
    uint32_t index = find_owner(metadata, connection);
    if (index == metadata->owners.count)
        return false;
    ANIMA_REMOVE(&metadata->owners, index);

    for (size_t i = 0; i < metadata->by_avatar.capacity;) {
        const anima_avatar_meta *meta = metadata->by_avatar.cells[i].thing;
        if (meta && meta->owner == connection) {
            anima_journal_add(metadata->journal, "avatar.remove",
                              (const char *[]){"avatar", meta->avatar, NULL});
            /* The removal's event frees this entry, and another entry may move into its cell. */
            anima_world_remove(world, anima_world_find(world, meta->avatar));
            continue;
        }
        if (meta && meta->driven)
            release_drives(metadata->journal, anima_world_find(world, meta->avatar), connection);
        i++;
    }
    return true;
}
