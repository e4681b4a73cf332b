/* Records hold whatever must outlive a restart. Each maps a kind and a name to JSON text.
 *
 * The owner of a kind reads its records once, at start, and keeps its own copy in memory. Changes
 * are committed in groups, each whole or not at all, in the order that they were made. With the
 * state off there are no records, and every change succeeds and is dropped. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_RECORDS_H
#define ANIMA_DAEMON_SERVICE_STATE_RECORDS_H

#include "daemon/service/table/method.h"

/* The service's own kinds. ANIMA_TOKEN_RECORD is another. */
#define ANIMA_AVATAR_RECORD "avatar"
#define ANIMA_KEY_RECORD "key"
#define ANIMA_PART_RECORD "part" /* see parts.h */
#define ANIMA_SCHEDULED_RECORD "scheduled"

typedef struct {
    const char *kind, *name;
    const char *json;   /* in a change, NULL deletes the record */
    const char *avatar; /* the avatar that it belongs to, or NULL; a store need not keep this */
    const cJSON *tree;  /* of a part's `json`, if that has been checked and read ahead; else NULL */
} anima_record;

typedef struct {
    const anima_record *items;
    size_t count;
} anima_records;

/* The record is valid only during the call. A failure ends the reading. */
typedef anima_status anima_record_reader(void *context, const anima_record *record,
                                         anima_error *err);

/* Passes one record to `read`, or does nothing if there is no such record. */
typedef anima_status anima_record_getter(void *context, const char *kind, const char *name,
                                         anima_record_reader *read, void *reader_context,
                                         anima_error *err);

/* Where the host keeps records. These functions must not call the service, except for a reader. */
typedef struct {
    void *context;
    /* Reads every record of a kind, in the order that they were first put. */
    anima_status (*read)(void *context, const char *kind, anima_record_reader *read,
                         void *reader_context, anima_error *err);
    void (*wake)(void *context);  /* there is something to commit */
    double (*now)(void *context); /* seconds, on a clock that keeps running between starts */
    void (*warn)(void *context, const char *message);
    anima_record_getter *get; /* needed if `read` gives avatars, whose readers call it */
} anima_store;

/* The copy is one allocation: free its `kind`. Returns false when memory runs out. */
bool anima_record_copy(const anima_record *record, anima_record *copy);

/* Parses a record's JSON, which must be an object. A part may also be an array. */
anima_status anima_parse_record(const anima_record *record, anima_arena *arena, const cJSON **json,
                                anima_error *err);

static inline anima_status anima_fail_damaged(const anima_record *record, anima_error *err)
{
    return anima_fail(err, ANIMA_BAD_FILE, "the record of %s \"%s\" is damaged", record->kind,
                      record->name);
}

/* Reads a play's id from a record. Returns 0 if `json` is NULL or is not an id. */
uint64_t anima_read_play_id(const cJSON *json);

/* For a handler. The reply then waits for the commit, and is `not_durable` if the commit fails.
 * While the store is failing, these refuse with that code. If the handler goes on to fail they are
 * rolled back, so call them before changing anything else. They copy their arguments, and
 * anima_record_put frees `json` whatever the outcome. */
anima_status anima_record_put(anima_call *call, const char *kind, const char *name,
                              anima_out *json);
anima_status anima_record_delete(anima_call *call, const char *kind, const char *name);

#endif
