#include "daemon/service/state/metadata.h"

#include "daemon/platform/activity.h"
#include "daemon/service/base/alloc.h"

/* How many avatars are dealt with as their owner closes, and how many in each tick after that. */
enum { AVATARS_AT_ONCE = 64, AVATARS_PER_TICK = 512 };

typedef struct owner_record {
    uint64_t connection;
    bool closed, has_scheduled;
    TAILQ_HEAD(, owner_link) links; /* oldest first */
} owner_record;

/* Says that an owner may own an avatar, or some of its drives. It is in the lists of both. */
typedef struct owner_link {
    owner_record *owner;
    anima_avatar_meta *meta;
    TAILQ_ENTRY(owner_link) of_owner;
    LIST_ENTRY(owner_link) of_avatar;
} owner_link;

static void free_link(owner_link *link)
{
    TAILQ_REMOVE(&link->owner->links, link, of_owner);
    LIST_REMOVE(link, of_avatar);
    free(link);
}

static void free_owner(owner_record *owner)
{
    for (owner_link *link = TAILQ_FIRST(&owner->links), *next; link; link = next) {
        next = TAILQ_NEXT(link, of_owner);
        free_link(link);
    }
    free(owner);
}

static void free_entry(anima_avatar_meta *meta)
{
    if (!meta)
        return;
    for (owner_link *link = LIST_FIRST(&meta->links), *next; link; link = next) {
        next = LIST_NEXT(link, of_avatar);
        free_link(link);
    }
    anima_charge_release(&meta->charge);
    anima_unresolved_free(&meta->unresolved);
    free(meta);
}

void anima_metadata_free(anima_metadata *metadata)
{
    for (size_t i = 0; i < metadata->by_avatar.capacity; i++)
        free_entry(metadata->by_avatar.cells[i].thing);
    anima_names_free(&metadata->by_avatar);
    anima_metadata_truncate_owners(metadata, 0);
    for (uint32_t i = 0; i < metadata->closed.count; i++)
        free_owner(metadata->closed.items[i]);
    free(metadata->owners.items);
    free(metadata->records.items);
    free(metadata->closed.items);
}

anima_avatar_meta *anima_metadata_find(const anima_metadata *metadata, const char *avatar)
{
    return metadata->by_avatar.count > 0 ? anima_names_find(&metadata->by_avatar, avatar) : NULL;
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

/* Finds or makes an open connection's record. Returns NULL when memory runs out. */
static owner_record *ensure_owner(anima_metadata *metadata, uint64_t connection)
{
    uint32_t index = find_owner(metadata, connection);
    if (index < metadata->owners.count)
        return metadata->records.items[index];
    /* `closed` has room for every open owner, so that closing cannot fail. */
    bool fits = ANIMA_RESERVE(&metadata->owners, 1) && ANIMA_RESERVE(&metadata->records, 1) &&
                ANIMA_RESERVE(&metadata->closed, index + 1);
    owner_record *owner = fits ? ANIMA_ALLOC(owner_record, connection) : NULL;
    if (!owner)
        return NULL;
    TAILQ_INIT(&owner->links);
    metadata->owners.items[metadata->owners.count++] = connection;
    metadata->records.items[metadata->records.count++] = owner;
    return owner;
}

bool anima_metadata_add_owner(anima_metadata *metadata, uint64_t connection)
{
    owner_record *owner = connection ? ensure_owner(metadata, connection) : NULL;
    if (owner)
        owner->has_scheduled = true;
    return owner || connection == 0;
}

static bool is_linked(const anima_avatar_meta *meta, uint64_t connection)
{
    for (const owner_link *link = LIST_FIRST(&meta->links); link; link = LIST_NEXT(link, of_avatar))
        if (link->owner->connection == connection)
            return true;
    return false;
}

anima_avatar_meta *anima_metadata_ensure(anima_metadata *metadata, const char *avatar,
                                         uint64_t owner)
{
    anima_avatar_meta *meta = anima_metadata_find(metadata, avatar);
    owner_link *link = NULL;
    if (owner != 0 && !(meta && is_linked(meta, owner))) {
        owner_record *record = ensure_owner(metadata, owner);
        link = record ? ANIMA_ALLOC(owner_link, record) : NULL;
        if (!link)
            return NULL;
    }
    if (!meta)
        meta = ANIMA_NEW_NAMED(&metadata->by_avatar, anima_avatar_meta, avatar, avatar);
    if (!meta || !link) {
        free(link);
        return meta;
    }
    link->meta = meta;
    TAILQ_INSERT_TAIL(&link->owner->links, link, of_owner);
    LIST_INSERT_HEAD(&meta->links, link, of_avatar);
    return meta;
}

const uint64_t *anima_metadata_owners(const anima_metadata *metadata, size_t *count)
{
    *count = metadata->owners.count;
    return metadata->owners.items;
}

void anima_metadata_truncate_owners(anima_metadata *metadata, size_t count)
{
    while (metadata->records.count > count)
        free_owner(metadata->records.items[--metadata->records.count]);
    metadata->owners.count = metadata->records.count;
}

/* Closed owners ------------------------------------------------------------------------------- */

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

/* Removes the link's avatar or releases its owner's drives there, and frees the link. */
static void settle_link(anima_metadata *metadata, owner_link *link)
{
    const anima_avatar_meta *meta = link->meta;
    uint64_t connection = link->owner->connection;
    anima_avatar *avatar = anima_world_find(metadata->env->world, meta->avatar);
    free_link(link);
    if (meta->owner != connection) {
        release_drives(metadata->journal, avatar, connection);
        return;
    }
    anima_journal_add(metadata->journal, "avatar.remove",
                      (const char *[]){"avatar", meta->avatar, NULL});
    anima_world_remove(metadata->env->world, avatar); /* its event frees `meta` */
}

/* Settles one link of a closed owner. If none is left, it frees that owner and returns false. */
static bool settle_one(anima_metadata *metadata, uint32_t index)
{
    owner_record *owner = metadata->closed.items[index];
    if (!TAILQ_EMPTY(&owner->links)) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a link that was freed has left the list */
        settle_link(metadata, TAILQ_FIRST(&owner->links));
        return true;
    }
    ANIMA_REMOVE(&metadata->closed, index);
    free(owner);
    return false;
}

/* The closed owners take turns, so that one with many avatars does not hold up the others. */
static void settle_in_turns(anima_metadata *metadata, unsigned count)
{
    while (count > 0 && metadata->closed.count > 0) {
        metadata->turn %= metadata->closed.count;
        if (settle_one(metadata, metadata->turn)) {
            metadata->turn++;
            count--;
        }
    }
}

bool anima_metadata_disconnect(anima_metadata *metadata, uint64_t connection)
{
    uint32_t index = find_owner(metadata, connection);
    if (index == metadata->owners.count)
        return false;
    owner_record *owner = metadata->records.items[index];
    bool has_scheduled = owner->has_scheduled;
    ANIMA_REMOVE(&metadata->owners, index);
    ANIMA_REMOVE(&metadata->records, index);
    owner->closed = true;
    index = metadata->closed.count++;
    metadata->closed.items[index] = owner;
    for (unsigned done = 0; done < AVATARS_AT_ONCE && settle_one(metadata, index);)
        done++;
    return has_scheduled;
}

void anima_metadata_step(anima_metadata *metadata)
{
    if (metadata->closed.count == 0)
        return;
    ANIMA_ACTIVITY("a disconnect");
    settle_in_turns(metadata, AVATARS_PER_TICK);
}

static owner_link *link_to_closed(const anima_metadata *metadata, const char *avatar)
{
    const anima_avatar_meta *meta = anima_metadata_find(metadata, avatar);
    owner_link *link = meta ? LIST_FIRST(&meta->links) : NULL;
    while (link && !link->owner->closed)
        link = LIST_NEXT(link, of_avatar);
    return link;
}

void anima_metadata_settle(anima_metadata *metadata, const char *avatar, bool creates)
{
    if (metadata->closed.count == 0)
        return;
    uint32_t before = anima_world_avatar_count(metadata->env->world);
    for (owner_link *link; (link = link_to_closed(metadata, avatar));)
        settle_link(metadata, link);
    if (creates && anima_world_avatar_count(metadata->env->world) == before)
        settle_in_turns(metadata, 1);
}
