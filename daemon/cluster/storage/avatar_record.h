/* All that is stored under one avatar's name, and its form in the bucket. docs/cluster.md gives it.
 *
 * One write must hold the avatar together with its scheduled commands and keys, since NATS has no
 * transactions. What is too much for that goes first, in pages that never change and that the write
 * names by revision: older keys, and the start of whatever is larger than a message. */
#ifndef ANIMA_DAEMON_CLUSTER_STORAGE_AVATAR_RECORD_H
#define ANIMA_DAEMON_CLUSTER_STORAGE_AVATAR_RECORD_H

#include "daemon/cluster/membership/map.h"
#include "daemon/cluster/nats/keys.h"
#include "daemon/service/state/records.h"

enum {
    ANIMA_AVATAR_RECORD_VERSION = 1,
    ANIMA_KEYS_IN_A_PAGE = 32,
    ANIMA_MAX_KEY_PAGES = 32,
};

typedef ANIMA_LIST(uint64_t) anima_revisions;

/* A zeroed one is empty. */
typedef struct {
    ANIMA_LIST(anima_record) records; /* each is one allocation, which starts at its `kind` */
    anima_names commands; /* scheduled ones that were applied, which may be very many: their JSON */
    anima_revisions key_pages; /* oldest first */
    anima_revisions overflow;  /* pages that come before the rest of the records */
} anima_avatar_record;

void anima_avatar_record_free(anima_avatar_record *dossier);

/* Puts or deletes a record. False when memory runs out. */
bool anima_avatar_record_apply(anima_avatar_record *dossier, const anima_record *change);

size_t anima_avatar_record_count(const anima_avatar_record *dossier, const char *kind);

/* This and the count leave out `commands`.
 * Drops the first `count` records of a kind. */
void anima_avatar_record_drop(anima_avatar_record *dossier, const char *kind, size_t count);

/* Writes the first `count` records of a kind, or with NULL and SIZE_MAX all. */
void anima_avatar_record_write_body(const anima_avatar_record *dossier, const char *kind,
                                    size_t count, anima_out *out);
anima_status anima_avatar_record_read_body(anima_avatar_record *dossier, const char *bytes,
                                           size_t size, anima_error *err);

/* The head names the pages. Reading it leaves `bytes` and `size` at what follows it. */
void anima_avatar_record_write_head(const anima_avatar_record *dossier, anima_out *out);
anima_status anima_avatar_record_read_head(anima_avatar_record *dossier, const char **bytes,
                                           size_t *size, anima_error *err);

/* What every node follows, without the rest. */
typedef struct {
    anima_node_id owner;
    uint64_t since, born; /* as in a listing; written as 0 where it is this write's revision */
    bool stored, handed;  /* if handed, a parcel is on its way to the owner */
    bool expected;        /* the name is vacant, and the model is that of a scheduled spawn */
    anima_kv_key model;
} anima_note;

typedef struct {
    char text[ANIMA_KEY_BYTES + 128];
} anima_note_text;

/* False if the model's name is too long. */
bool anima_note_write(const anima_note *note, anima_note_text *text);

/* False if it is NULL, or no note. */
bool anima_note_read(const char *text, uint64_t revision, anima_note *note);

#endif
