/* An avatar's record: everything that is stored under one avatar's name. Its entries are the
 * service's records: the avatar's own, its parts, its scheduled commands and its idempotency keys.
 *
 * NATS has no transactions, so one value decides what the name holds, and each change rewrites that
 * value. To keep it small, entries move out of it into segments. A segment is written once, before
 * the value that names it, in pages: further values that never change. When one of its entries
 * changes, the segment is dissolved: its pages become garbage, and its other entries are stored
 * anew. record_format.h has the bytes. */
#ifndef ANIMA_DAEMON_CLUSTER_STORAGE_AVATAR_RECORD_H
#define ANIMA_DAEMON_CLUSTER_STORAGE_AVATAR_RECORD_H

#include "daemon/service/store.h"

#include <sys/queue.h>

enum {
    /* The value holds up to this many bytes of keys, and as many of other entries, beside the
     * avatar's own entry. */
    ANIMA_INLINE_BYTES = 2 << 10,
    /* A segment of several entries ends once it has this many bytes. */
    ANIMA_SEGMENT_BYTES = 8 << 10,
    /* An entry of this size has a segment to itself, so that no other change rewrites it. */
    ANIMA_LARGE_ENTRY_BYTES = 16 << 10,
    /* At least this many of the newest keys are kept. */
    ANIMA_STORED_KEYS = 1024,
};

typedef ANIMA_LIST(uint64_t) anima_revisions;

typedef struct anima_stored_entry {
    anima_record record; /* its texts lie in this allocation */
    size_t bytes;        /* of those texts */
    struct anima_stored_list *list;
    TAILQ_ENTRY(anima_stored_entry) link;
    char id[]; /* the kind, a slash and the name */
} anima_stored_entry;

typedef struct anima_stored_list {
    TAILQ_HEAD(, anima_stored_entry) entries;
    size_t count, bytes;
} anima_stored_list;

/* A segment of keys holds nothing else. It is never dissolved, so once it is stored its entries are
 * not kept in memory. */
typedef struct anima_record_segment {
    anima_stored_list list; /* first, so that an entry's `list` leads to its segment */
    uint64_t keys;          /* how many it holds; 0 for any other segment */
    uint64_t size;          /* of its pages together, in bytes; 0 if that is not known */
    anima_revisions pages;  /* in the order of their bytes */
    TAILQ_ENTRY(anima_record_segment) link;
} anima_record_segment;

/* It must not move once it is initialized. */
typedef struct {
    anima_names by_id;                  /* every entry that is in memory */
    anima_stored_list own, keys, loose; /* the entries that are in no segment */
    TAILQ_HEAD(anima_segment_list, anima_record_segment) segments; /* oldest first */
    anima_revisions overflow; /* the pages with the start of a value too large for one message */
    anima_revisions garbage;  /* pages that the next value will not name */
} anima_avatar_record;

void anima_avatar_record_init(anima_avatar_record *record);

/* Leaves the record empty, and still initialized. */
void anima_avatar_record_clear(anima_avatar_record *record);

/* Entries ------------------------------------------------------------------------------------- */

/* Puts a copy of an entry in a segment, or with NULL in none. False when memory runs out. */
bool anima_avatar_record_put(anima_avatar_record *record, anima_record_segment *segment,
                             const anima_record *entry);

/* Puts a service record, or deletes it if it has no JSON. False when memory runs out. */
bool anima_avatar_record_apply(anima_avatar_record *record, const anima_record *change);

/* Deletes the entries of a kind that are in memory. */
void anima_avatar_record_drop(anima_avatar_record *record, const char *kind);

/* The JSON of the entry of kind ANIMA_AVATAR_RECORD, or NULL if there is none. */
const char *anima_avatar_record_own_json(const anima_avatar_record *record, const char *name);

typedef ANIMA_LIST(anima_record) anima_record_list;

/* Appends each entry that is in memory, and lends its texts. False when memory runs out. */
bool anima_avatar_record_list(const anima_avatar_record *record, anima_record_list *list);

/* Segments ------------------------------------------------------------------------------------ */

/* Adds an empty segment. NULL when memory runs out. */
anima_record_segment *anima_segment_add(anima_avatar_record *record);

/* Whether the entries that are in no segment are too many for the value. */
bool anima_avatar_record_needs_segment(const anima_avatar_record *record);

/* Moves some of those entries into a new segment. The caller writes its pages, and then seals it or
 * dissolves it. NULL when memory runs out. */
anima_record_segment *anima_segment_fill(anima_avatar_record *record);

/* Call once a segment's pages are stored, or have been read and used. A segment of keys frees its
 * entries, and may replace older ones. */
void anima_segment_seal(anima_avatar_record *record, anima_record_segment *segment);

void anima_segment_dissolve(anima_avatar_record *record, anima_record_segment *segment);

/* The stored size of the segments that hold no keys. */
size_t anima_avatar_record_segment_bytes(const anima_avatar_record *record);

/* Pages --------------------------------------------------------------------------------------- */

/* Empties a list of pages into `garbage`. If memory runs out, they are left to the next sweep. */
void anima_avatar_record_discard(anima_avatar_record *record, anima_revisions *pages);

/* Dissolves every segment, and discards every page. */
void anima_avatar_record_discard_all(anima_avatar_record *record);

bool anima_avatar_record_names_page(const anima_avatar_record *record, uint64_t page);

#endif
