/* Writes an owned name's record as part of a group: first any new pages, and then the record at the
 * revision that this node last saw. If that revision is in doubt, the record is read first. */
#include "daemon/cluster/ownership/internal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* No further write starts while this many are under way, or while they have this much to store. */
enum { MOST_WRITES = 256, MOST_WRITE_BYTES = 2 << 20 };

typedef struct {
    anima_ownership *ownership;
    anima_owned *owned;
    size_t bytes;                  /* its share of the ownership's `write_bytes` */
    bool must_announce;            /* the avatar has come, gone or moved */
    bool reserves;                 /* an empty record is being written, so that pages may follow */
    anima_record_segment *segment; /* that `text` holds, or NULL */
    bool has_body;                 /* `text` holds the record's body */
    anima_out text;
    size_t paged; /* bytes of `text` that are in pages, or on their way */
    anima_note note;
} record_write;

static void next_step(record_write *self);

static void finish(record_write *self, const char *failure)
{
    self->ownership->writes--;
    self->ownership->write_bytes -= self->bytes;
    anima_commits_end_write(self->ownership->commits, failure);
    anima_out_free(&self->text);
    free(self);
}

static anima_owned *take_from_group(anima_ownership *ownership)
{
    anima_owned *owned = TAILQ_FIRST(&ownership->group);
    if (owned) {
        TAILQ_REMOVE(&ownership->group, owned, group_link);
        owned->in_group = false;
    }
    return owned;
}

/* Fails this group, and leaves the record to the next. So too those that have not been started,
 * each of which might wait as long for a server that is silent. */
static void postpone(record_write *self, const char *failure)
{
    for (anima_owned *waiting; (waiting = take_from_group(self->ownership));)
        anima_owned_mark_dirty(waiting);
    if (self->segment)
        anima_segment_dissolve(&self->owned->record, self->segment);
    anima_sweep_request(self->ownership);
    anima_owned_mark_dirty(self->owned);
    finish(self, failure);
}

/* Call first with each answer from NATS. False if the write has ended, and `self` is freed. */
static bool resume(record_write *self, const anima_kv_result *result)
{
    if (!anima_owned_end_io(self->owned)) {
        finish(self, "this node has lost its lease");
        return false;
    }
    if (result->outcome == ANIMA_KV_UNKNOWN) {
        self->owned->unsure = true;
        postpone(self, result->failure);
    }
    return result->outcome != ANIMA_KV_UNKNOWN;
}

/* Pages --------------------------------------------------------------------------------------- */

static anima_revisions *pages_of(const record_write *self)
{
    return self->segment ? &self->segment->pages : &self->owned->record.overflow;
}

static void on_page(void *context, const anima_kv_result *result)
{
    record_write *self = context;
    if (!resume(self, result))
        return;
    if (result->outcome != ANIMA_KV_DONE) {
        postpone(self, result->failure);
        return;
    }
    anima_revisions *pages = pages_of(self);
    pages->items[pages->count++] = result->entry.revision;
    if (self->segment && self->paged == self->text.size) {
        self->segment->size = self->text.size;
        anima_segment_seal(&self->owned->record, self->segment);
        self->segment = NULL;
    }
    next_step(self);
}

/* Writes the next bytes of `text`. The page's note names its avatar, for page_sweep.c. */
static void write_page(record_write *self, size_t size)
{
    anima_ownership *ownership = self->ownership;
    if (!ANIMA_RESERVE(pages_of(self), 1)) {
        postpone(self, "out of memory");
        return;
    }
    anima_kv_key key, note;
    snprintf(key.text, sizeof key.text, ANIMA_PAGE_PREFIX "%" PRIx64 ".%" PRIu64,
             ownership->member->map.self, ++ownership->pages);
    anima_kv_key_make(&note, "", self->owned->name);
    anima_kv_change page = {key.text, ANIMA_ANY_REVISION, note.text, self->text.bytes + self->paged,
                            size};
    self->paged += size;
    self->owned->busy = true;
    anima_kv_write(&ownership->member->avatar_bucket, &page, on_page, self);
}

/* Puts the next thing to store in `text`: a new segment while one is needed, and then the body. */
static void make_text(record_write *self)
{
    anima_avatar_record *record = &self->owned->record;
    anima_out_clear(&self->text);
    self->paged = 0;
    if (!anima_avatar_record_needs_segment(record)) {
        self->has_body = true;
        anima_avatar_record_discard(record, &record->overflow);
        anima_record_write_body(record, &self->text);
    } else if ((self->segment = anima_segment_fill(record))) {
        anima_record_write_segment(self->segment, &self->text);
    } else {
        self->text.failed = true;
    }
}

/* Starts afresh from the entries that are in memory. */
static void forget_pages(record_write *self)
{
    anima_avatar_record_discard_all(&self->owned->record);
    self->owned->record.garbage.count = 0;
    self->owned->lost_pages = self->has_body = false;
    self->segment = NULL;
}

/* The record ---------------------------------------------------------------------------------- */

/* The listing stays until the watch delivers the deletion. Otherwise an older write that the watch
 * has yet to deliver would bring it back. */
static void end_release(record_write *self, uint64_t marker)
{
    anima_owned *owned = self->owned;
    anima_avatar_record_discard_all(&owned->record);
    anima_owned_erase_garbage(owned, marker);
    if (marker)
        anima_kv_watch_erase_later(&self->ownership->member->avatar_watch, marker);
    anima_owned_drop(owned);
    finish(self, NULL);
}

static void on_written(void *context, const anima_kv_result *result)
{
    record_write *self = context;
    if (!resume(self, result))
        return;
    anima_ownership *ownership = self->ownership;
    anima_owned *owned = self->owned;
    anima_note *note = &self->note;
    uint64_t revision = result->entry.revision;
    if (result->outcome == ANIMA_KV_CONFLICT) {
        owned->unsure = true;
        next_step(self);
        return;
    }
    if (owned->releases) {
        end_release(self, revision);
        return;
    }
    owned->recreates = false;
    owned->revision = revision;
    owned->since = note->since = note->since ? note->since : revision;
    owned->born = note->born = note->born ? note->born : revision;
    anima_owned_erase_garbage(owned, revision);
    if (self->must_announce)
        anima_commits_announce(ownership->commits, revision);
    anima_ownership_learn(ownership, owned->name, note, revision);
    if (self->reserves) {
        next_step(self);
        return;
    }
    if (note->handed)
        anima_move_complete(owned);
    finish(self, NULL);
}

static void make_note(record_write *self)
{
    anima_ownership *ownership = self->ownership;
    anima_owned *owned = self->owned;
    if (owned->target && !anima_map_node(&ownership->member->map, owned->target))
        anima_move_cancel(owned);
    const char *model = anima_owned_model(owned);
    const anima_listing *listing = anima_map_listing(&ownership->member->map, owned->name);
    bool hands = owned->may_hand && owned->target && !self->reserves;
    self->note = (anima_note){
        .owner = hands ? owned->target : ownership->member->map.self,
        .since = hands ? 0 : owned->since,
        .born = owned->born,
        .stored = !self->reserves && anima_avatar_record_own_json(&owned->record, owned->name),
        .handed = hands,
    };
    anima_owned_needed_model(owned, &self->note.model);
    self->note.expected = !model && *self->note.model.text;
    self->must_announce |= hands || !listing || strcmp(listing->model, model ? model : "") != 0;
}

static void write_record(record_write *self)
{
    anima_owned *owned = self->owned;
    anima_out value = {0};
    anima_note_text note;
    make_note(self);
    if (self->reserves) {
        anima_record_write_empty(&value);
    } else if (self->has_body) {
        anima_record_write_head(&owned->record, &value);
        anima_out_raw(&value, self->text.bytes + self->paged, self->text.size - self->paged);
    }
    if (value.failed || !anima_note_write(&self->note, &note)) {
        postpone(self, "out of memory");
    } else {
        anima_kv_key key = anima_owned_key(self->owned);
        anima_kv_change change = {key.text, owned->revision, note.text,
                                  owned->releases ? NULL : value.bytes, value.size};
        owned->busy = true;
        anima_kv_write(&self->ownership->member->avatar_bucket, &change, on_written, self);
    }
    anima_out_free(&value);
}

/* Learns who owns a record whose revision was in doubt: a write that was never acknowledged may
 * have been made all the same. */
static void on_read(void *context, const anima_kv_result *result)
{
    record_write *self = context;
    if (!resume(self, result))
        return;
    anima_owned *owned = self->owned;
    const anima_kv_entry *entry = &result->entry;
    anima_note note;
    bool exists = entry->exists && anima_note_read(entry->note, entry->revision, &note);
    /* Another node may have taken the avatar, changed it, and handed it back. */
    bool handed_back = exists && note.handed && entry->revision != owned->revision;
    if (!exists && owned->releases) {
        end_release(self, entry->revision);
    } else if (exists ? note.owner == self->ownership->member->map.self && !handed_back
                      : owned->recreates && !entry->revision) {
        owned->revision = entry->revision;
        owned->since = exists ? note.since : 0;
        owned->born = exists ? note.born : 0;
        owned->unsure = owned->missed = false;
        next_step(self);
    } else if (entry->revision == 0 && !owned->missed) {
        /* A deletion would have left a marker, so NATS lost the record. This is the only copy. */
        anima_listing *listing = anima_map_listing(&self->ownership->member->map, owned->name);
        if (listing)
            listing->revision = 0;
        anima_owned_recreate(owned);
        anima_kv_watch_restart(&self->ownership->member->avatar_watch);
        postpone(self, "NATS has lost a record");
    } else {
        anima_kv_key name;
        snprintf(name.text, sizeof name.text, "%s", owned->name);
        anima_owned_lose(owned);
        anima_ownership_learn(self->ownership, name.text, exists ? &note : NULL,
                              entry->revision ? entry->revision
                                              : self->ownership->member->avatar_watch.seen);
        finish(self, "this node has lost its lease");
    }
}

static void next_step(record_write *self)
{
    anima_owned *owned = self->owned;
    anima_bucket *bucket = &self->ownership->member->avatar_bucket;
    self->reserves = false;
    if (owned->lost_pages)
        forget_pages(self);
    if (owned->unsure) {
        anima_kv_key key = anima_owned_key(self->owned);
        owned->busy = true;
        anima_kv_read(bucket, key.text, on_read, self);
        return;
    }
    if (!self->segment && !self->has_body && !owned->releases)
        make_text(self);
    size_t room = anima_bucket_room(bucket), left = self->text.size - self->paged;
    bool needs_page =
        self->segment || (left > 0 && anima_record_most_head_bytes(&owned->record) + left > room);
    self->reserves = needs_page && owned->revision == 0;
    if (self->text.failed)
        postpone(self, "out of memory");
    else if (needs_page && !self->reserves)
        write_page(self, left < room ? left : room);
    else
        write_record(self);
}

/* Groups -------------------------------------------------------------------------------------- */

void anima_ownership_begin_group(void *context)
{
    anima_ownership *ownership = context;
    for (anima_owned *owned; (owned = TAILQ_FIRST(&ownership->dirty));) {
        TAILQ_REMOVE(&ownership->dirty, owned, dirty_link);
        owned->dirty = false;
        owned->may_hand = owned->target != 0;
        owned->in_group = owned->phase == ANIMA_HELD;
        if (owned->in_group)
            TAILQ_INSERT_TAIL(&ownership->group, owned, group_link);
    }
}

static void start_write(anima_owned *owned)
{
    anima_ownership *ownership = owned->ownership;
    const anima_avatar_record *record = &owned->record;
    anima_owned_requeue(owned);
    record_write *self = malloc(sizeof *self);
    anima_commits_begin_write(ownership->commits);
    if (!self) {
        anima_owned_mark_dirty(owned);
        anima_commits_end_write(ownership->commits, "out of memory");
        return;
    }
    *self = (record_write){ownership, owned,
                           record->own.bytes + record->keys.bytes + record->loose.bytes};
    if (owned->lost_pages) /* its segments are written too */
        self->bytes += anima_avatar_record_segment_bytes(record);
    ownership->writes++;
    ownership->write_bytes += self->bytes;
    next_step(self);
}

bool anima_ownership_write_some(void *context)
{
    anima_ownership *ownership = context;
    for (anima_owned *owned; ownership->writes < MOST_WRITES &&
                             ownership->write_bytes < MOST_WRITE_BYTES &&
                             (owned = take_from_group(ownership));)
        start_write(owned);
    return !TAILQ_EMPTY(&ownership->group);
}
