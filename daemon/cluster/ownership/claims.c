/* Claims a name: reads its record and pages, and writes the record back in this node's name at the
 * revision that was read. Only then does the service get the avatar. Also searches for orphans. */
#include "daemon/cluster/ownership/internal.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CLAIMS = 128, CELLS_IN_A_TURN = 4096 };

#define PAUSE_BETWEEN_SEARCHES (100 * ANIMA_MILLISECOND)

typedef struct {
    anima_ownership *ownership;
    anima_owned *owned;
    bool creates; /* a name that proves to be free is reserved */
    anima_note note;
    uint64_t revision;
    anima_out value;    /* the record, as it was read */
    anima_error damage; /* why its pages could not be read */
} pending_claim;

static void free_claim(pending_claim *self)
{
    self->ownership->claims--;
    anima_request_turn(self->ownership->member);
    anima_out_free(&self->value);
    free(self);
}

static void abandon(pending_claim *self)
{
    anima_owned_drop(self->owned);
    anima_orphans_search(self->ownership);
    free_claim(self);
}

/* A record that cannot be read is left as it is, for a node that can. */
static void refuse(pending_claim *self, const anima_error *err)
{
    anima_listing *listing = anima_map_listing(&self->ownership->member->map, self->owned->name);
    anima_log(ANIMA_LOG_ERROR, "cannot take avatar \"%s\": %s", self->owned->name, err->message);
    if (listing && listing->revision == self->revision)
        listing->unreadable = err->code == ANIMA_BAD_FILE;
    abandon(self);
}

static void read_record(pending_claim *self);

static void on_written(void *context, const anima_kv_result *result)
{
    pending_claim *self = context;
    anima_ownership *ownership = self->ownership;
    anima_owned *owned = self->owned;
    uint64_t revision = result->entry.revision;
    if (result->outcome == ANIMA_KV_CONFLICT && self->creates && self->revision == 0) {
        read_record(self); /* the map lacked the name, but NATS has it */
        return;
    }
    const anima_listing *listing = anima_map_listing(&ownership->member->map, owned->name);
    if (result->outcome != ANIMA_KV_DONE || (listing && listing->revision > revision)) {
        abandon(self);
        return;
    }
    owned->revision = owned->since = self->note.since = revision;
    owned->born = self->note.born = self->note.born ? self->note.born : revision;
    anima_ownership_learn(ownership, owned->name, &self->note, revision);
    anima_error err;
    if (anima_service_adopt(ownership->service, owned->name, owned->arriving.items,
                            owned->arriving.count, &err) != ANIMA_OK) {
        refuse(self, &err);
        return;
    }
    anima_owned_activate(owned, "restored");
    const char *model = anima_owned_model(owned);
    /* The note is out of date if it names an avatar that did not last, for example. */
    if (strcmp(model ? model : "", self->note.expected ? "" : self->note.model.text) != 0)
        anima_owned_mark_dirty(owned);
    free_claim(self);
}

static void write_record(pending_claim *self)
{
    anima_note_text note;
    self->note.owner = self->ownership->member->map.self;
    self->note.since = 0;
    self->note.handed = false;
    if (self->value.failed || !anima_note_write(&self->note, &note)) {
        abandon(self);
        return;
    }
    anima_kv_key key = anima_owned_key(self->owned);
    anima_kv_change change = {key.text, self->revision, note.text, self->value.bytes,
                              self->value.size};
    anima_kv_write(&self->ownership->member->avatar_bucket, &change, on_written, self);
}

static void write_reservation(pending_claim *self)
{
    self->note = (anima_note){0};
    anima_out_clear(&self->value);
    anima_record_write_empty(&self->value);
    write_record(self);
}

static void on_baked(void *context)
{
    pending_claim *self = context;
    (self->ownership->member->active ? write_record : abandon)(self);
}

static void on_record_again(void *context, const anima_kv_result *result)
{
    pending_claim *self = context;
    if (result->outcome == ANIMA_KV_DONE && result->entry.revision == self->revision)
        refuse(self, &self->damage);
    else
        abandon(self);
}

/* Another node may have replaced the record and erased its pages meanwhile, which is no damage. */
static void confirm_damage(pending_claim *self, const anima_error *err)
{
    anima_kv_key key = anima_owned_key(self->owned);
    self->damage = *err;
    anima_kv_read(&self->ownership->member->avatar_bucket, key.text, on_record_again, self);
}

static void on_pages(void *context, const anima_error *err)
{
    pending_claim *self = context;
    if (err && err->code != ANIMA_UNAVAILABLE)
        confirm_damage(self, err);
    else if (err ||
             !anima_owned_prepare_arrival(self->owned, self->note.model.text, on_baked, self))
        abandon(self);
}

static void read_pages(pending_claim *self, const anima_kv_entry *entry)
{
    anima_out_clear(&self->value);
    anima_out_raw(&self->value, entry->bytes, entry->size);
    anima_pages_read_record(&self->ownership->member->avatar_bucket, &self->owned->record,
                            (anima_cursor){entry->bytes, entry->size}, on_pages, self);
}

static void on_record(void *context, const anima_kv_result *result)
{
    pending_claim *self = context;
    anima_ownership *ownership = self->ownership;
    const anima_kv_entry *entry = &result->entry;
    self->revision = entry->revision;
    if (result->outcome != ANIMA_KV_DONE || !ownership->member->active) {
        abandon(self);
        return;
    }
    const char *name = self->owned->name;
    if (!entry->exists || !anima_note_read(entry->note, entry->revision, &self->note)) {
        anima_ownership_learn(ownership, name, NULL,
                              entry->revision ? entry->revision
                                              : ownership->member->avatar_watch.seen);
        bool creates = self->creates;
        self->creates = false; /* so that a conflict is final */
        (creates ? write_reservation : abandon)(self);
        return;
    }
    anima_ownership_learn(ownership, name, &self->note, entry->revision);
    anima_node_id owner = self->note.owner;
    if (owner != ownership->member->map.self &&
        (anima_map_node(&ownership->member->map, owner) ||
         anima_now(ownership->member) < ownership->search_after))
        abandon(self);
    else
        read_pages(self, entry);
}

static void read_record(pending_claim *self)
{
    anima_kv_key key = anima_owned_key(self->owned);
    anima_kv_read(&self->ownership->member->avatar_bucket, key.text, on_record, self);
}

void anima_claim(anima_ownership *ownership, const char *name, bool creates)
{
    pending_claim *self = malloc(sizeof *self);
    anima_owned *owned = self ? anima_owned_new(ownership, name, ANIMA_CLAIMING) : NULL;
    if (!owned) {
        free(self);
        return;
    }
    *self = (pending_claim){ownership, owned, creates};
    ownership->claims++;
    if (creates && !anima_map_listing(&ownership->member->map, name))
        write_reservation(self);
    else
        read_record(self);
}

/* Orphans ------------------------------------------------------------------------------------- */

void anima_orphans_search(anima_ownership *ownership)
{
    ownership->searching = ownership->search_again = true;
    anima_request_turn(ownership->member);
}

/* Claims an orphan if it falls to this node. The search goes on while an orphan falls to any node,
 * since that node may fill up first. */
static void consider(anima_ownership *ownership, const anima_listing *listing)
{
    anima_node_id self = ownership->member->map.self;
    if ((listing->owner != self && anima_map_node(&ownership->member->map, listing->owner)) ||
        listing->unreadable || anima_owned_find(ownership, listing->name))
        return;
    if (listing->revision == 0) { /* NATS has lost the record, and its owner has gone */
        anima_kv_key name;
        snprintf(name.text, sizeof name.text, "%s", listing->name);
        anima_ownership_learn(ownership, name.text, NULL, 0);
        return;
    }
    const anima_peer *chosen = anima_failover_owner(ownership, listing, false);
    ownership->search_again |= chosen != NULL;
    ownership->wants_room |= chosen == NULL;
    if (listing->owner == self || (chosen && chosen->node->id == self))
        anima_claim(ownership, listing->name, false);
}

void anima_orphans_turn(anima_ownership *ownership, uint64_t now)
{
    const anima_names *listings = &ownership->member->map.listings;
    if (!ownership->searching || now < ownership->next_search || now < ownership->search_after)
        return;
    if (ownership->cursor == 0)
        ownership->search_again = ownership->wants_room = false;
    for (unsigned looks = 0; ownership->cursor < listings->capacity; looks++) {
        if (ownership->claims >= MOST_CLAIMS)
            return;
        if (looks == CELLS_IN_A_TURN) {
            anima_request_turn(ownership->member);
            return;
        }
        const anima_listing *listing = listings->cells[ownership->cursor++].thing;
        if (listing)
            consider(ownership, listing);
    }
    ownership->cursor = 0;
    ownership->searching = ownership->search_again;
    if (ownership->searching || ownership->wants_room)
        ownership->next_search = now + PAUSE_BETWEEN_SEARCHES;
}
