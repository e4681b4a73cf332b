/* An avatar's record: everything that is stored under one avatar's name, and its form in the
 * avatar bucket. docs/cluster.md gives the bytes.
 *
 * NATS has no transactions, so one value holds all of the service's records for that name: the
 * avatar's own, its scheduled commands and its idempotency keys. What does not fit is written
 * first, in pages: further values that never change. The record's head lists the revisions of its
 * pages, and its body holds the service's records. A key page holds older idempotency keys.
 * Overflow pages hold the start of a body that is larger than one message. */
#ifndef ANIMA_DAEMON_CLUSTER_STORAGE_AVATAR_RECORD_H
#define ANIMA_DAEMON_CLUSTER_STORAGE_AVATAR_RECORD_H

#include "daemon/cluster/membership/map.h"
#include "daemon/cluster/nats/keys.h"
#include "daemon/service/store.h"

enum {
    ANIMA_AVATAR_RECORD_VERSION = 1,
    ANIMA_KEYS_IN_A_PAGE = 32,
    ANIMA_MAX_KEY_PAGES = 32,
};

typedef ANIMA_LIST(uint64_t) anima_revisions;

/* A zeroed record is empty. */
typedef struct {
    ANIMA_LIST(anima_record) entries; /* each is one allocation, which starts at its `kind` */
    /* The JSON of scheduled commands that came through anima_avatar_record_apply, by name. They are
     * kept in a table because there may be very many. */
    anima_names commands;
    anima_revisions key_pages; /* oldest first */
    anima_revisions overflow;  /* in the order of their bytes */
} anima_avatar_record;

void anima_avatar_record_free(anima_avatar_record *record);

/* Puts a service record, or deletes it if it has no JSON. False when memory runs out. */
bool anima_avatar_record_apply(anima_avatar_record *record, const anima_record *change);

/* Counts the `entries` of a kind. */
size_t anima_avatar_record_count(const anima_avatar_record *record, const char *kind);

/* Drops the oldest `count` of the `entries` of a kind, or with NULL of any kind. */
void anima_avatar_record_drop(anima_avatar_record *record, const char *kind, size_t count);

/* Writes the oldest `count` entries of a kind. With NULL and SIZE_MAX it writes the whole body. */
void anima_avatar_record_write_body(const anima_avatar_record *record, const char *kind,
                                    size_t count, anima_out *out);

/* Appends what it reads to `entries`. */
anima_status anima_avatar_record_read_body(anima_avatar_record *record, const char *bytes,
                                           size_t size, anima_error *err);

/* The head is the version and the two lists of pages. Reading it moves `bytes` and `size` on to the
 * body. */
void anima_avatar_record_write_head(const anima_avatar_record *record, anima_out *out);
anima_status anima_avatar_record_read_head(anima_avatar_record *record, const char **bytes,
                                           size_t *size, anima_error *err);

/* A summary of a record, sent in its Anima-Note header. Every node watches the notes of all
 * avatars, and so knows their owners without receiving their records. */
typedef struct {
    anima_node_id owner;
    /* The revisions at which the owner took the name, and at which the name was first taken. A
     * writer cannot know the revision of its own write, so 0 stands for that. */
    uint64_t since, born;
    bool stored;   /* the record holds an avatar that can be restored */
    bool handed;   /* the previous owner wrote this, and is sending a migration snapshot */
    bool expected; /* there is no avatar yet, and `model` is that of a scheduled spawn */
    anima_kv_key model;
} anima_note;

typedef struct {
    char text[ANIMA_KEY_BYTES + 128];
} anima_note_text;

/* False if the model's name is too long. */
bool anima_note_write(const anima_note *note, anima_note_text *text);

/* `revision` is that of the write that carried the note. False if `text` is NULL or malformed. */
bool anima_note_read(const char *text, uint64_t revision, anima_note *note);

#endif
