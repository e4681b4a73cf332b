/* Erases the pages that no record names.
 *
 * An owner erases the pages that it has replaced once its record no longer names them. A crash or a
 * lost answer can leave some behind, so after either a node sweeps: it lists all pages, whose notes
 * name their avatars. Two rules make that safe while other nodes write:
 *
 * - Only an avatar's owner judges its pages, and it erases one only after it has written a later
 *   record that does not name it. Every record after that builds on this one.
 * - A page is written only while its record exists. So a page whose record is found to be absent
 *   afterward belongs to an avatar that has gone. */
#include "daemon/cluster/ownership/internal.h"
#include "daemon/service/base/alloc.h"

#include <string.h>

/* A sweep begins this long after its cause, so that it follows a whole takeover. */
#define DELAY (2 * ANIMA_SECOND)

/* Sweeps also recur, for the pages that were dropped for lack of memory. */
#define PERIOD (3600 * ANIMA_SECOND)

/* The pause after a sweep is at least this many times its length. */
enum { REST_FACTOR = 10 };

/* It also fails if another node erased the page first, which costs only a needless sweep. */
static void on_erased(void *ownership, const anima_kv_result *result)
{
    if (result->outcome != ANIMA_KV_DONE)
        anima_sweep_request(ownership);
}

static void erase(anima_ownership *ownership, uint64_t page)
{
    anima_kv_erase(&ownership->member->avatar_bucket, page, on_erased, ownership);
}

/* A sweep may see a page before NATS has acknowledged it to its writer, so what a sweep added to
 * the garbage may have been named since. */
void anima_owned_erase_garbage(anima_owned *owned, uint64_t revision)
{
    anima_revisions *garbage = &owned->record.garbage;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < garbage->count && !owned->lost_pages; i++) {
        uint64_t page = garbage->items[i];
        if (page >= revision)
            garbage->items[kept++] = page;
        else if (!owned->swept || !anima_avatar_record_names_page(&owned->record, page))
            erase(owned->ownership, page);
    }
    garbage->count = kept;
    owned->swept &= kept > 0;
    if (kept > 0)
        anima_sweep_request(owned->ownership);
}

/* A page whose name has no listing, while NATS is asked for the record. */
typedef struct {
    anima_ownership *ownership;
    uint64_t page;
    uint32_t round; /* of the avatar watch; in another, the revision may mean another value */
} unlisted_page;

static void on_record(void *context, const anima_kv_result *result)
{
    unlisted_page *self = context;
    const anima_member *member = self->ownership->member;
    if (result->outcome == ANIMA_KV_DONE && !result->entry.exists && member->active &&
        member->avatar_watch.round == self->round)
        erase(self->ownership, self->page);
    else
        anima_sweep_request(self->ownership);
    free(self);
}

static void judge_unlisted(anima_ownership *ownership, const char *name, uint64_t page)
{
    anima_member *member = ownership->member;
    anima_kv_key key;
    if (!anima_kv_key_make(&key, ANIMA_AVATAR_PREFIX, name))
        return;
    unlisted_page *self = ANIMA_ALLOC(unlisted_page, ownership, page, member->avatar_watch.round);
    if (self)
        anima_kv_read(&member->avatar_bucket, key.text, on_record, self);
}

static void judge_owned(anima_owned *owned, uint64_t page)
{
    if (owned->phase != ANIMA_HELD || anima_avatar_record_names_page(&owned->record, page) ||
        !ANIMA_APPEND(&owned->record.garbage, page))
        return;
    owned->swept = true;
    anima_owned_mark_dirty(owned);
}

/* A page of version 1 has no note, and only its record's owner erases it. */
static void on_page(void *context, const anima_kv_entry *entry)
{
    anima_ownership *ownership = context;
    anima_kv_key name;
    if (!ownership->member->active || !entry->note || !anima_kv_key_read(entry->note, "", &name))
        return;
    anima_owned *owned = anima_owned_find(ownership, name.text);
    if (owned)
        judge_owned(owned, entry->revision);
    else if (!anima_map_listing(&ownership->member->map, name.text))
        judge_unlisted(ownership, name.text, entry->revision);
}

static void on_round(void *context, bool lost)
{
    (void)context, (void)lost;
}

static void end_sweep(void *context, bool after_round)
{
    (void)after_round;
    anima_ownership *ownership = context;
    anima_page_sweep *sweep = &ownership->sweep;
    uint64_t now = anima_now(ownership->member);
    anima_kv_watch_rewind(&sweep->watch, 0);
    if (sweep->began)
        sweep->rests_until = now + REST_FACTOR * (now - sweep->began);
    sweep->began = 0;
}

void anima_sweep_init(anima_ownership *ownership)
{
    ownership->sweep.watch = (anima_kv_watch){&ownership->member->avatar_bucket,
                                              true,
                                              ownership,
                                              on_round,
                                              on_page,
                                              end_sweep,
                                              ANIMA_PAGE_PREFIX};
    ownership->sweep.due = UINT64_MAX;
}

void anima_sweep_request(anima_ownership *ownership)
{
    uint64_t due = anima_now(ownership->member) + DELAY;
    if (due < ownership->sweep.due)
        ownership->sweep.due = due;
}

void anima_sweep_notice(anima_ownership *ownership, const anima_kv_entry *entry)
{
    size_t prefix = strlen(ANIMA_PAGE_PREFIX);
    anima_kv_key name;
    if (strncmp(entry->key, ANIMA_PAGE_PREFIX, prefix) != 0 || !entry->note ||
        !anima_kv_key_read(entry->note, "", &name))
        return;
    const anima_listing *listing = anima_map_listing(&ownership->member->map, name.text);
    if (!listing || listing->owner != strtoull(entry->key + prefix, NULL, 16))
        anima_sweep_request(ownership);
}

void anima_sweep_turn(anima_ownership *ownership, uint64_t now)
{
    anima_page_sweep *sweep = &ownership->sweep;
    if (!ownership->member->active) { /* another sweep follows when it is active again */
        anima_kv_watch_rewind(&sweep->watch, 0);
        sweep->began = 0;
        return;
    }
    if (!sweep->began && now >= sweep->due && now >= sweep->rests_until) {
        sweep->began = now;
        sweep->due = now + PERIOD;
    }
    if (sweep->began)
        anima_kv_watch_poll(&sweep->watch, now);
}
