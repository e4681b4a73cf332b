/* An avatar's lasting state as a JSON document that uses names, never slots. docs/state.md gives
 * the format. Each item of a section is the params of the method that sets it, so the method table
 * checks a document as it checks commands. */
#ifndef ANIMA_PROTOCOL_DOCUMENT_H
#define ANIMA_PROTOCOL_DOCUMENT_H

#include "protocol/table/method.h"

#define ANIMA_DOCUMENT_FORMAT "anima-avatar"
enum { ANIMA_DOCUMENT_VERSION = 1 };

typedef struct {
    const char *name;
    const char *method; /* that takes its items; NULL for `copies`, which no one method sets */
    bool is_list;
    const char *key; /* the field that tells its items apart, where one may be kept in part */
} anima_section;

/* An item, or the part of one, that names something the model lacks. */
typedef struct {
    const anima_section *section;
    char *json;
} anima_kept_item;

typedef ANIMA_LIST(anima_kept_item) anima_kept;

/* export.c */

void anima_write_document(const anima_service *service, const anima_avatar *avatar, const char *key,
                          anima_out *out);

/* Whether it goes on until something stops it, and so belongs to the lasting state. */
bool anima_play_lasts(const anima_play *play);

/* import.c */

/* A document on its way into the call's avatar. */
typedef struct {
    anima_call *call;
    double elapsed;       /* seconds since it was written */
    const cJSON *play_id; /* for the next of its plays, and `next` for those after; or NULL */
    anima_kept kept;      /* the caller's to free */
    anima_names missing;  /* likewise; its names live as long as the document */
} anima_reading;

const anima_section *anima_section_named(const char *name); /* or NULL */

/* A play's id from a stored record. 0 if `json` is NULL, or no id. */
uint64_t anima_read_play_id(const cJSON *json);

/* The world's `read_clip`. */
anima_status anima_read_given_clip(anima_given_clip *given, anima_error *err);

/* Checks the document's head, and fills in all of `spawn` but its name. */
anima_status anima_read_document_head(anima_call *call, const cJSON *document, anima_spawn *spawn);

/* Gives a draft all that the document holds. */
anima_status anima_read_document(anima_reading *reading, const cJSON *document);

/* For an avatar that has moved to a new model since the document was written: keeps what it lost
 * on the way, and gives it what was kept and can be had again. */
anima_status anima_reconcile_document(anima_reading *reading, const cJSON *document);

/* reload.c */

/* Gives an avatar that has come whole from another node the clips that it could not borrow there.
 */
void anima_reconcile_avatar(anima_service *service, const char *name);

/* kept.c */

/* Takes out of an item the ids that the avatar's model lacks. *rest is NULL if there were none, and
 * else the item that would put them back. Both live in the call's arena. */
anima_status anima_split_item(anima_reading *reading, const anima_section *section,
                              const cJSON **item, const cJSON **rest);

anima_status anima_keep_item(anima_reading *reading, const anima_section *section,
                             const cJSON *item);
anima_status anima_note_missing(anima_reading *reading, const char *name);

/* Whether a command makes any item out of date, and the dropping of those. */
bool anima_kept_is_touched(const anima_kept *kept, const anima_call *call);
void anima_kept_supersede(anima_kept *kept, const anima_call *call);

void anima_kept_free(anima_kept *kept);

#endif
