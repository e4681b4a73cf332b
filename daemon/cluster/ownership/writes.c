/* Writing a holding: its pages, if it needs any, and then its record. */
#include "daemon/cluster/state.h"
#include "daemon/service/migration.h"
#include "daemon/service/state/commit_queue.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    anima_cluster *cluster;
    anima_owned *holding;
    anima_note note;
    bool may_hand;  /* its commands were held back before the group began, so it has them all */
    bool is_news;   /* its avatar has come, gone or moved */
    size_t sealed;  /* keys in the page that is under way */
    anima_out text; /* all of its records, once its keys are sealed */
    size_t paged;   /* bytes of that which are in pages, or on their way */
    bool has_text;
} writing;

static void go_on(writing *self);

static void finish(writing *self, const char *failure)
{
    anima_commits_end_write(self->cluster, failure);
    anima_out_free(&self->text);
    free(self);
}

static void put_off(writing *self, const char *failure)
{
    anima_owned_mark_dirty(self->holding);
    finish(self, failure);
}

/* False if the writing has ended. */
static bool resume(writing *self, const anima_kv_result *result)
{
    if (!anima_owned_end_io(self->holding)) {
        finish(self, "this node has lost its lease");
        return false;
    }
    if (result->outcome == ANIMA_KV_UNKNOWN) {
        self->holding->unsure = true;
        put_off(self, result->failure);
    }
    return result->outcome != ANIMA_KV_UNKNOWN;
}

/* Should memory run out, the page is only left behind. */
static void discard(anima_owned *holding, uint64_t page)
{
    if (ANIMA_RESERVE(&holding->garbage, 1))
        holding->garbage.items[holding->garbage.count++] = page;
}

static void discard_all(anima_owned *holding, anima_revisions *pages)
{
    while (pages->count > 0)
        discard(holding, pages->items[--pages->count]);
}

static void erase_garbage(anima_owned *holding)
{
    while (holding->garbage.count > 0)
        anima_kv_erase(&holding->cluster->avatar_bucket,
                       holding->garbage.items[--holding->garbage.count]);
}

/* Pages --------------------------------------------------------------------------------------- */

static void write_page(writing *self, anima_revisions *pages, const char *bytes, size_t size,
                       anima_kv_done *done)
{
    anima_cluster *cluster = self->cluster;
    if (!ANIMA_RESERVE(pages, 1)) {
        put_off(self, "out of memory");
        return;
    }
    anima_kv_key key;
    snprintf(key.text, sizeof key.text, "page.%" PRIx64 ".%" PRIu64, cluster->map.self,
             ++cluster->holdings.pages);
    self->holding->busy = true;
    anima_kv_write(&cluster->avatar_bucket,
                   &(anima_kv_change){key.text, ANIMA_ANY_REVISION, NULL, bytes, size}, done, self);
}

static void on_key_page(void *context, const anima_kv_result *result)
{
    writing *self = context;
    if (!resume(self, result))
        return;
    anima_revisions *pages = &self->holding->dossier.key_pages;
    anima_avatar_record_drop(&self->holding->dossier, ANIMA_KEY_RECORD, self->sealed);
    pages->items[pages->count++] = result->entry.revision;
    if (pages->count > ANIMA_MAX_KEY_PAGES) {
        discard(self->holding, pages->items[0]);
        ANIMA_REMOVE(pages, 0);
    }
    go_on(self);
}

/* False if there are too few to seal, or they would not fit, in which case they stay. */
static bool seal_keys(writing *self)
{
    anima_avatar_record *dossier = &self->holding->dossier;
    size_t keys = anima_avatar_record_count(dossier, ANIMA_KEY_RECORD);
    if (keys < ANIMA_KEYS_IN_A_PAGE)
        return false;
    anima_out page = {0};
    size_t room = anima_bucket_room(&self->cluster->avatar_bucket);
    for (self->sealed = keys; self->sealed > 0; self->sealed /= 2) {
        anima_out_clear(&page);
        anima_avatar_record_write_body(dossier, ANIMA_KEY_RECORD, self->sealed, &page);
        if (!page.failed && page.size <= room)
            break;
    }
    bool fits = self->sealed > 0;
    if (fits)
        write_page(self, &dossier->key_pages, page.bytes, page.size, on_key_page);
    anima_out_free(&page);
    return fits;
}

static void on_overflow(void *context, const anima_kv_result *result)
{
    writing *self = context;
    if (!resume(self, result))
        return;
    anima_revisions *pages = &self->holding->dossier.overflow;
    pages->items[pages->count++] = result->entry.revision;
    go_on(self);
}

/* The record ---------------------------------------------------------------------------------- */

/* The listing goes when the watch sees this, so that it cannot be brought back by an older write.
 */
static void end_release(writing *self, uint64_t marker)
{
    anima_owned *holding = self->holding;
    discard_all(holding, &holding->dossier.key_pages);
    discard_all(holding, &holding->dossier.overflow);
    erase_garbage(holding);
    if (marker)
        anima_kv_watch_retire(&self->cluster->avatar_watch, marker);
    anima_owned_drop(holding);
    finish(self, NULL);
}

static void on_written(void *context, const anima_kv_result *result)
{
    writing *self = context;
    if (!resume(self, result))
        return;
    anima_cluster *cluster = self->cluster;
    anima_owned *holding = self->holding;
    anima_note *note = &self->note;
    uint64_t revision = result->entry.revision;
    if (result->outcome == ANIMA_KV_CONFLICT) {
        holding->unsure = true;
        go_on(self);
        return;
    }
    if (holding->releases) {
        end_release(self, revision);
        return;
    }
    holding->recreates = false;
    holding->revision = revision;
    holding->since = note->since = note->since ? note->since : revision;
    holding->born = note->born = note->born ? note->born : revision;
    erase_garbage(holding);
    if (self->is_news && revision > cluster->commits.marks.avatars)
        cluster->commits.marks.avatars = revision;
    anima_ownership_learn(cluster, holding->name, note, revision);
    if (note->handed)
        anima_move_complete(holding);
    finish(self, NULL);
}

static void make_note(writing *self)
{
    anima_cluster *cluster = self->cluster;
    anima_owned *holding = self->holding;
    if (holding->heir && !anima_map_node(&cluster->map, holding->heir))
        anima_move_cancel(holding);
    const char *model = anima_service_model_of(cluster->service, holding->name);
    const anima_listing *listing = anima_map_listing(&cluster->map, holding->name);
    bool hands = self->may_hand && holding->heir;
    self->note = (anima_note){
        .owner = hands ? holding->heir : cluster->map.self,
        .since = hands ? 0 : holding->since,
        .born = holding->born,
        .stored = anima_avatar_record_count(&holding->dossier, ANIMA_AVATAR_RECORD) > 0,
        .handed = hands,
    };
    anima_owned_needed_model(holding, &self->note.model);
    self->note.expected = !model && *self->note.model.text;
    self->is_news |= hands || !listing || strcmp(listing->model, model ? model : "") != 0;
}

static void write_record(writing *self)
{
    anima_owned *holding = self->holding;
    anima_out record = {0};
    anima_note_text note;
    make_note(self);
    anima_avatar_record_write_head(&holding->dossier, &record);
    if (self->text.size > self->paged)
        anima_out_raw(&record, self->text.bytes + self->paged, self->text.size - self->paged);
    if (record.failed || !anima_note_write(&self->note, &note)) {
        put_off(self, "out of memory");
    } else {
        anima_kv_key key = anima_owned_key(self->holding);
        anima_kv_change change = {key.text, holding->revision, note.text,
                                  holding->releases ? NULL : record.bytes, record.size};
        holding->busy = true;
        anima_kv_write(&self->cluster->avatar_bucket, &change, on_written, self);
    }
    anima_out_free(&record);
}

/* A write that was never acknowledged may have been made all the same. */
static void on_read(void *context, const anima_kv_result *result)
{
    writing *self = context;
    if (!resume(self, result))
        return;
    anima_owned *holding = self->holding;
    const anima_kv_entry *entry = &result->entry;
    anima_note note;
    bool exists = entry->exists && anima_note_read(entry->note, entry->revision, &note);
    if (!exists && holding->releases) {
        end_release(self, entry->revision);
    } else if (exists ? note.owner == self->cluster->map.self
                      : holding->recreates && !entry->revision) {
        holding->revision = entry->revision;
        holding->since = exists ? note.since : 0;
        holding->born = exists ? note.born : 0;
        holding->unsure = holding->missed = false;
        go_on(self);
    } else if (entry->revision == 0 && !holding->missed) {
        /* A removal would have left a marker, so this is the only copy. */
        anima_listing *listing = anima_map_listing(&self->cluster->map, holding->name);
        if (listing)
            listing->revision = 0;
        anima_owned_recreate(holding);
        anima_kv_watch_break(&self->cluster->avatar_watch);
        finish(self, "NATS has lost a record");
    } else {
        anima_kv_key name;
        snprintf(name.text, sizeof name.text, "%s", holding->name);
        anima_owned_lose(holding);
        anima_ownership_learn(self->cluster, name.text, exists ? &note : NULL,
                              entry->revision ? entry->revision : self->cluster->avatar_watch.seen);
        finish(self, "this node has lost its lease");
    }
}

static void go_on(writing *self)
{
    anima_owned *holding = self->holding;
    anima_bucket *bucket = &self->cluster->avatar_bucket;
    if (holding->unsure) {
        anima_kv_key key = anima_owned_key(self->holding);
        holding->busy = true;
        anima_kv_read(bucket, key.text, on_read, self);
        return;
    }
    if (!self->has_text && !holding->releases) {
        if (seal_keys(self))
            return;
        self->has_text = true;
        discard_all(holding, &holding->dossier.overflow);
        anima_avatar_record_write_body(&holding->dossier, NULL, SIZE_MAX, &self->text);
    }
    size_t room = anima_bucket_room(bucket);
    if (self->text.failed) {
        put_off(self, "out of memory");
    } else if (self->text.size - self->paged > room) {
        self->paged += room;
        write_page(self, &holding->dossier.overflow, self->text.bytes + self->paged - room, room,
                   on_overflow);
    } else {
        write_record(self);
    }
}

void anima_ownership_write_dirty(anima_cluster *cluster)
{
    anima_owned_list group, *dirty = &cluster->holdings.dirty;
    TAILQ_INIT(&group);
    TAILQ_CONCAT(&group, dirty, dirty_link);
    for (anima_owned *holding; (holding = TAILQ_FIRST(&group));) {
        TAILQ_REMOVE(&group, holding, dirty_link);
        holding->dirty = false;
        if (holding->phase != ANIMA_HELD)
            continue;
        anima_owned_requeue(holding);
        writing *self = malloc(sizeof *self);
        cluster->commits.open++;
        if (self) {
            *self = (writing){cluster, holding, .may_hand = holding->heir != 0};
            go_on(self);
        } else {
            anima_owned_mark_dirty(holding);
            anima_commits_end_write(cluster, "out of memory");
        }
    }
}
