/* A note is a summary of an avatar's record, sent in its Anima-Note header. Every node watches the
 * notes of all avatars, and so knows their owners without receiving their records. */
#ifndef ANIMA_DAEMON_CLUSTER_STORAGE_NOTE_H
#define ANIMA_DAEMON_CLUSTER_STORAGE_NOTE_H

#include "daemon/cluster/nats/bus.h"
#include "daemon/cluster/nats/keys.h"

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
