/* What the files of this folder share. */
#ifndef ANIMA_DAEMON_SERVICE_DOCUMENT_INTERNAL_H
#define ANIMA_DAEMON_SERVICE_DOCUMENT_INTERNAL_H

#include "daemon/service/document/document.h"
#include "daemon/service/state/metadata.h"

#include <math.h>
#include <string.h>

#define ANIMA_DOCUMENT_FORMAT "anima-avatar"
enum { ANIMA_DOCUMENT_VERSION = 1 };

/* The member of a stored record that has an id for each item in the section of the same name. */
#define ANIMA_PLAYS_MEMBER "plays"

/* A split document lists the `kept` items of sections with a clock here, so that passing time does
 * not change the part that holds the others. */
#define ANIMA_TIMED_KEPT_MEMBER "timed_kept"

/* Returns the avatar's unresolved items, or NULL if it has none. */
anima_unresolved *anima_unresolved_of(const anima_modules *modules, const char *avatar);

/* Reads the sections of a body, which is a document or an element of its `kept`. Whatever the model
 * lacks is added to the importer's unresolved items. */
anima_status anima_read_sections(anima_importer *importer, const cJSON *body, anima_item_use use);

/* Adds the document's `kept` to the importer's unresolved items, and applies none of it. */
anima_status anima_read_unresolved(anima_importer *importer, const cJSON *document);

/* Adds a copy of the item to the importer's unresolved items. */
anima_status anima_defer_item(anima_importer *importer, anima_item item);

/* Starts the call that an item stands for, and checks the item's form. The call's result goes to
 * `discarded`. */
anima_status anima_check_item(const anima_importer *importer, const anima_item *item,
                              anima_out *discarded, anima_call *replay);

/* Gives the avatar as much of an item as its model has. *rest is NULL if that was all. Otherwise it
 * is the params that stay unresolved: the item's own, or some that live in the call's arena. */
anima_status anima_replay_item(anima_importer *importer, const anima_item *item, anima_item_use use,
                               const cJSON **rest);

/* Divides an item by its section's `lists`. The halves start as the whole item and NULL. */
anima_status anima_split_item(anima_importer *importer, const anima_item *item,
                              anima_item_halves *halves);

/* Whether the item names a parameter by an alias, as it may for shapes that share a name. */
bool anima_item_uses_alias(const anima_model *model, const anima_document_section *section,
                           const cJSON *params);

/* reload.c ------------------------------------------------------------------------------------ */

/* Appends a record of the avatar as it is before a reload, and a NUL to end that record. */
void anima_write_old_record(const anima_modules *modules, const anima_avatar *avatar,
                            anima_out *out);

/* Compares each avatar with such a record. What it has lost becomes unresolved, and what was
 * unresolved is resumed if it can be. */
void anima_reconcile_all(const anima_modules *modules, const anima_out *old_records);

#endif
