/* An avatar's lasting state as a JSON document that uses names, never slots. docs/state.md gives
 * the format. Each item of a section is the params of the method that sets it, so the method table
 * checks a document as it checks commands. */
#ifndef ANIMA_DAEMON_SERVICE_DOCUMENT_DOCUMENT_H
#define ANIMA_DAEMON_SERVICE_DOCUMENT_DOCUMENT_H

#include "daemon/service/state/unresolved.h"

#define ANIMA_DOCUMENT_FORMAT "anima-avatar"
enum { ANIMA_DOCUMENT_VERSION = 1 };

/* export.c */

void anima_write_document(const anima_modules *modules, const anima_avatar *avatar, const char *key,
                          anima_out *out);

/* Whether it goes on until something stops it, and so belongs to the lasting state. A default state
 * starts by itself, so its play counts only once its speed has been changed. */
bool anima_play_lasts(const anima_play *play);

/* The member `plays` of a stored record: the id of each play of the document, kept ones last. */
void anima_write_play_ids(const anima_modules *modules, const anima_avatar *avatar, anima_out *out);

/* import.c */

/* A document on its way into the call's avatar. */
typedef struct {
    anima_call *call;
    double elapsed;       /* seconds since it was written */
    const cJSON *play_id; /* for the next of its plays, and `next` for those after; or NULL */
    anima_kept kept;      /* the caller's to free */
    anima_names missing;  /* likewise; its names live in the call's arena */
    bool notes_missing;   /* set for the last try, since an earlier one may lack what comes later */
} anima_parser;

/* In an order in which each needs only those before it. Ends with a zeroed one. */
extern const anima_section anima_sections[];

const anima_section *anima_section_named(const char *name); /* or NULL */

/* The world's `read_clip`. */
anima_status anima_read_given_clip(anima_given_clip *given, anima_error *err);

/* Checks the document's head, and fills in all of `spawn` but its name. */
anima_status anima_read_document_head(anima_call *call, const cJSON *document, anima_spawn *spawn);

/* Gives a draft all that the document holds. */
anima_status anima_read_document(anima_parser *reading, const cJSON *document);

/* For an avatar that has moved to a new model since the document was written: keeps what it lost
 * on the way. What the document had kept already is not read. */
anima_status anima_keep_lost_items(anima_parser *reading, const cJSON *document);

/* Adds the document's `kept` to the reading's, and gives the avatar none of it. */
anima_status anima_read_kept(anima_parser *reading, const cJSON *document);

typedef enum {
    ANIMA_APPLY_ITEM,  /* to a draft */
    ANIMA_PROBE_ITEM,  /* the avatar has all of it that the model allows, so it is not applied */
    ANIMA_RESUME_ITEM, /* it was kept, and outranks what has stood in for it */
} anima_item_use;

/* Gives the avatar as much of an item as its model has. *rest is NULL if that was all, and else the
 * params to keep: the item's own, or some that live in the call's arena. */
anima_status anima_try_item(anima_parser *reading, const anima_kept_item *item, anima_item_use use,
                            const cJSON **rest);

/* resume.c */

/* Adds a copy of the item to the reading's kept ones. */
anima_status anima_keep_item(anima_parser *reading, anima_kept_item item);

/* Gives the avatar whatever of those it can have, and notes what is still missing. It fails only
 * when memory runs out, and has then lost nothing. */
anima_status anima_resume_kept(anima_parser *reading);

/* reload.c */

/* These do the work of anima_service_put_model and anima_service_drop_model. */
anima_status anima_put_model(const anima_modules *modules, anima_model *model, anima_error *err);
anima_status anima_drop_model(const anima_modules *modules, anima_model *model, anima_error *err);

/* For an avatar that has come whole from another node. The first takes what it keeps from its
 * record, and the second gives it the clips that it could not borrow there. */
anima_status anima_inherit_kept(const anima_modules *modules, const char *name, const char *record,
                                anima_error *err);
void anima_reconcile_avatar(const anima_modules *modules, const char *name);

/* lacking.c */

/* Appends a copy of one node, which shares its children. NULL when memory runs out. */
cJSON *anima_append_json(anima_arena *arena, cJSON *parent, const cJSON *node);

/* Takes out of an item what the avatar's model lacks. *rest is NULL if there was nothing, and else
 * the item that would put it back. Both live in the call's arena. *item is NULL if none is left. */
anima_status anima_split_item(anima_parser *reading, const anima_section *section,
                              const cJSON **item, const cJSON **rest);

/* Whether the item names a parameter by other than its id, as it may a shape that shares a name. */
bool anima_names_shared_shape(const anima_model *model, const cJSON *item);

/* Whether `name` means a blend that is only kept, and so not the model's motion of that name. */
bool anima_names_kept_blend(const anima_parser *reading, const char *name, const char *from);

anima_status anima_note_missing(anima_parser *reading, const char *name);

#endif
