#include "daemon/service/internal.h"
#include "daemon/service/state/journal.h"

#include <stdlib.h>
#include <string.h>

/* Its index, or the count if it is none. */
static uint32_t find_holder(const anima_metadata *holds, uint64_t connection)
{
    uint32_t i = 0;
    while (i < holds->holders.count && holds->holders.items[i] != connection)
        i++;
    return i;
}

bool anima_metadata_add_owner(anima_metadata *holds, uint64_t connection)
{
    if (connection == 0 || find_holder(holds, connection) < holds->holders.count)
        return true;
    if (!ANIMA_RESERVE(&holds->holders, 1))
        return false;
    holds->holders.items[holds->holders.count++] = connection;
    return true;
}

anima_avatar_meta *anima_metadata_ensure(anima_metadata *holds, const char *avatar, uint64_t holder)
{
    if (!anima_metadata_add_owner(holds, holder))
        return NULL;
    anima_avatar_meta *tenancy = anima_names_find(&holds->tenancies, avatar);
    if (tenancy)
        return tenancy;
    size_t size = strlen(avatar) + 1;
    tenancy = calloc(1, sizeof *tenancy + size);
    if (!tenancy)
        return NULL;
    memcpy(tenancy->avatar, avatar, size);
    if (anima_names_put(&holds->tenancies, tenancy->avatar, tenancy))
        return tenancy;
    free(tenancy);
    return NULL;
}

static void free_tenancy(anima_avatar_meta *tenancy)
{
    if (tenancy)
        anima_kept_free(&tenancy->kept);
    free(tenancy);
}

void anima_metadata_forget(anima_metadata *holds, const char *avatar)
{
    anima_avatar_meta *tenancy = anima_names_find(&holds->tenancies, avatar);
    anima_names_remove(&holds->tenancies, avatar);
    free_tenancy(tenancy);
}

static void release_drives(anima_service *service, anima_avatar *avatar, uint64_t connection)
{
    /* Backward and bounded afresh, since a release may free drives that have faded out. */
    for (uint32_t i = avatar->drives.count; i-- > 0;) {
        if (i >= avatar->drives.count || avatar->drives.items[i].settings.owner != connection)
            continue;
        const char *source = avatar->drives.items[i].source;
        anima_journal_note(service, "param.release",
                           (const char *[]){"avatar", avatar->name, "source", source, NULL});
        anima_drive_release(avatar, source, NULL, ANIMA_UNSET);
    }
}

bool anima_metadata_disconnect(anima_service *service, uint64_t connection)
{
    anima_metadata *holds = &service->holds;
    anima_world *world = service->world;
    uint32_t holder = find_holder(holds, connection);
    if (holder == holds->holders.count)
        return false;
    ANIMA_REMOVE(&holds->holders, holder);

    for (size_t i = 0; i < holds->tenancies.capacity;) {
        const anima_avatar_meta *tenancy = holds->tenancies.cells[i].thing;
        if (tenancy && tenancy->owner == connection) {
            anima_journal_note(service, "avatar.remove",
                               (const char *[]){"avatar", tenancy->avatar, NULL});
            /* Its event forgets the tenancy, and another may move into this cell. */
            anima_world_remove(world, anima_world_find(world, tenancy->avatar));
            continue;
        }
        if (tenancy && tenancy->driven)
            release_drives(service, anima_world_find(world, tenancy->avatar), connection);
        i++;
    }
    return true;
}

void anima_metadata_free(anima_metadata *holds)
{
    for (size_t i = 0; i < holds->tenancies.capacity; i++)
        free_tenancy(holds->tenancies.cells[i].thing);
    anima_names_free(&holds->tenancies);
    free(holds->holders.items);
}
