/* Taking a name: read its record and its pages, and write it back as this node's, at the revision
 * that was read. Only then does the service get the avatar. */
#include "daemon/cluster/state.h"
#include "daemon/service/migration.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CLAIMS = 128, CELLS_IN_A_TURN = 4096 };

#define PAUSE_BETWEEN_SEARCHES (100 * ANIMA_MILLISECOND)

typedef struct {
    anima_cluster *cluster;
    anima_owned *holding;
    bool creates;
    anima_note note;
    uint64_t revision;
    anima_out record;        /* as it was read */
    size_t head_size;        /* of that */
    uint32_t pages_read;     /* those of keys first */
    anima_out overflow;      /* and then all of the records */
    anima_avatar_record all; /* with the keys of the pages */
} claim;

static void free_claim(claim *self)
{
    self->cluster->holdings.claims--;
    anima_cluster_stir(self->cluster);
    anima_out_free(&self->record);
    anima_out_free(&self->overflow);
    anima_avatar_record_free(&self->all);
    free(self);
}

static void abandon(claim *self)
{
    anima_owned_drop(self->holding);
    anima_orphans_search(self->cluster);
    free_claim(self);
}

/* A record that cannot be read is left as it is, for a node that can. */
static void refuse(claim *self, const anima_error *err)
{
    anima_listing *listing = anima_map_listing(&self->cluster->map, self->holding->name);
    anima_log(ANIMA_LOG_ERROR, "cannot take avatar \"%s\": %s", self->holding->name, err->message);
    if (listing && listing->revision == self->revision)
        listing->unreadable = err->code == ANIMA_BAD_FILE;
    abandon(self);
}

static void read_record(claim *self);

static void on_written(void *context, const anima_kv_result *result)
{
    claim *self = context;
    anima_cluster *cluster = self->cluster;
    anima_owned *holding = self->holding;
    uint64_t revision = result->entry.revision;
    if (result->outcome == ANIMA_KV_CONFLICT && self->creates && self->revision == 0) {
        read_record(self); /* it was only guessed to be free */
        return;
    }
    const anima_listing *listing = anima_map_listing(&cluster->map, holding->name);
    if (result->outcome != ANIMA_KV_DONE || (listing && listing->revision > revision)) {
        abandon(self);
        return;
    }
    holding->revision = holding->since = self->note.since = revision;
    holding->born = self->note.born = self->note.born ? self->note.born : revision;
    anima_ownership_learn(cluster, holding->name, &self->note, revision);
    anima_error err;
    if (anima_service_adopt(cluster->service, holding->name, self->all.entries.items,
                            self->all.entries.count, &err) != ANIMA_OK) {
        refuse(self, &err);
        return;
    }
    anima_owned_activate(holding, "restored");
    const char *model = anima_service_model_of(cluster->service, holding->name);
    if (strcmp(model ? model : "", self->note.expected ? "" : self->note.model.text) !=
        0) /* such as one that did not last */
        anima_owned_mark_dirty(holding);
    free_claim(self);
}

static void write_record(claim *self)
{
    anima_note_text note;
    self->note.owner = self->cluster->map.self;
    self->note.since = 0;
    self->note.handed = false;
    if (self->record.failed || !anima_note_write(&self->note, &note)) {
        abandon(self);
        return;
    }
    anima_kv_key key = anima_owned_key(self->holding);
    anima_kv_change change = {key.text, self->revision, note.text, self->record.bytes,
                              self->record.size};
    anima_kv_write(&self->cluster->avatar_bucket, &change, on_written, self);
}

static void write_vacant(claim *self)
{
    self->note = (anima_note){0};
    anima_out_clear(&self->record);
    anima_avatar_record_write_head(&self->holding->dossier, &self->record);
    write_record(self);
}

/* Pages --------------------------------------------------------------------------------------- */

static anima_status read_records(claim *self, anima_error *err)
{
    anima_out *text = &self->overflow;
    anima_out_raw(text, self->record.bytes + self->head_size, self->record.size - self->head_size);
    if (text->failed)
        return anima_no_memory(err);
    ANIMA_TRY(anima_avatar_record_read_body(&self->holding->dossier, text->bytes, text->size, err));
    return anima_avatar_record_read_body(&self->all, text->bytes, text->size, err);
}

static void on_page(void *context, const anima_kv_result *result);

static void read_next_page(claim *self)
{
    const anima_avatar_record *dossier = &self->holding->dossier;
    uint32_t next = self->pages_read, keys = dossier->key_pages.count;
    anima_error err;
    if (next < keys + dossier->overflow.count)
        anima_kv_read_revision(&self->cluster->avatar_bucket,
                               next < keys ? dossier->key_pages.items[next]
                                           : dossier->overflow.items[next - keys],
                               on_page, self);
    else if (read_records(self, &err) == ANIMA_OK)
        write_record(self);
    else
        refuse(self, &err);
}

static void on_page(void *context, const anima_kv_result *result)
{
    claim *self = context;
    const anima_kv_entry *page = &result->entry;
    if (result->outcome != ANIMA_KV_DONE) {
        abandon(self);
        return;
    }
    anima_error err = {ANIMA_OK};
    if (self->pages_read++ < self->holding->dossier.key_pages.count)
        (void)anima_avatar_record_read_body(&self->all, page->bytes, page->size, &err);
    else if (page->exists)
        anima_out_raw(&self->overflow, page->bytes, page->size);
    else
        anima_error_set(&err, ANIMA_BAD_FILE, "a page of its record is missing");
    if (err.code == ANIMA_OK)
        read_next_page(self);
    else
        refuse(self, &err);
}

/* The record ---------------------------------------------------------------------------------- */

static anima_status keep_record(claim *self, const anima_kv_entry *entry, anima_error *err)
{
    const char *rest = entry->bytes;
    size_t size = entry->size;
    ANIMA_TRY(anima_avatar_record_read_head(&self->holding->dossier, &rest, &size, err));
    self->head_size = entry->size - size;
    anima_out_clear(&self->record);
    anima_out_raw(&self->record, entry->bytes, entry->size);
    return self->record.failed ? anima_no_memory(err) : ANIMA_OK;
}

static void on_record(void *context, const anima_kv_result *result)
{
    claim *self = context;
    anima_cluster *cluster = self->cluster;
    const anima_kv_entry *entry = &result->entry;
    self->revision = entry->revision;
    if (result->outcome != ANIMA_KV_DONE || !cluster->standing) {
        abandon(self);
        return;
    }
    const char *name = self->holding->name;
    if (!entry->exists || !anima_note_read(entry->note, entry->revision, &self->note)) {
        anima_ownership_learn(cluster, name, NULL,
                              entry->revision ? entry->revision : cluster->avatar_watch.seen);
        bool creates = self->creates;
        self->creates = false; /* so that a conflict is final */
        (creates ? write_vacant : abandon)(self);
        return;
    }
    anima_ownership_learn(cluster, name, &self->note, entry->revision);
    anima_error err;
    anima_node_id owner = self->note.owner;
    if (owner != cluster->map.self &&
        (anima_map_node(&cluster->map, owner) || uv_hrtime() < cluster->holdings.search_after))
        abandon(self);
    else if (keep_record(self, entry, &err) == ANIMA_OK)
        read_next_page(self);
    else
        refuse(self, &err);
}

static void read_record(claim *self)
{
    anima_kv_key key = anima_owned_key(self->holding);
    anima_kv_read(&self->cluster->avatar_bucket, key.text, on_record, self);
}

void anima_claim(anima_cluster *cluster, const char *name, bool creates)
{
    claim *self = malloc(sizeof *self);
    anima_owned *holding = self ? anima_owned_new(cluster, name, ANIMA_CLAIMING) : NULL;
    if (!holding) {
        free(self);
        return;
    }
    *self = (claim){cluster, holding, creates};
    cluster->holdings.claims++;
    if (creates && !anima_map_listing(&cluster->map, name))
        write_vacant(self);
    else
        read_record(self);
}

/* Orphans ------------------------------------------------------------------------------------- */

void anima_orphans_search(anima_cluster *cluster)
{
    cluster->holdings.searching = cluster->holdings.found = true;
    anima_cluster_stir(cluster);
}

/* It stays worth another look while anyone is to take it, since that node may fill up first. */
static void consider(anima_cluster *cluster, const anima_listing *listing)
{
    anima_node_id self = cluster->map.self;
    if ((listing->owner != self && anima_map_node(&cluster->map, listing->owner)) ||
        listing->unreadable || anima_owned_find(cluster, listing->name))
        return;
    if (listing->revision == 0) { /* NATS has lost it, and its owner will not put it back */
        anima_kv_key name;
        snprintf(name.text, sizeof name.text, "%s", listing->name);
        anima_ownership_learn(cluster, name.text, NULL, 0);
        return;
    }
    const anima_peer *guardian = anima_failover_owner(cluster, listing, false);
    cluster->holdings.found |= guardian != NULL;
    cluster->holdings.wants_room |= guardian == NULL;
    if (listing->owner == self || (guardian && guardian->node->id == self))
        anima_claim(cluster, listing->name, false);
}

void anima_orphans_go_on(anima_cluster *cluster, uint64_t now)
{
    anima_ownership *holdings = &cluster->holdings;
    const anima_names *listings = &cluster->map.listings;
    if (!holdings->searching || now < holdings->next_search || now < holdings->search_after)
        return;
    if (holdings->cursor == 0)
        holdings->found = holdings->wants_room = false;
    for (unsigned looks = 0; holdings->cursor < listings->capacity; looks++) {
        if (holdings->claims >= MOST_CLAIMS)
            return;
        if (looks == CELLS_IN_A_TURN) {
            anima_cluster_stir(cluster);
            return;
        }
        const anima_listing *listing = listings->cells[holdings->cursor++].thing;
        if (listing)
            consider(cluster, listing);
    }
    holdings->cursor = 0;
    holdings->searching = holdings->found;
    if (holdings->searching || holdings->wants_room)
        holdings->next_search = now + PAUSE_BETWEEN_SEARCHES;
}
