/* Unresolved items: what an avatar was asked for and its model cannot give, held until it can.
 * Users know them as the member `kept` of an exported document.
 *
 * Later commands and passing time change the items just as they would change the state that the
 * items stand for. So when the model gets back what it lacked, the avatar is as if the model had
 * never lacked it. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_UNRESOLVED_H
#define ANIMA_DAEMON_SERVICE_STATE_UNRESOLVED_H

#include "core/base/list.h"

#include <cjson/cJSON.h>

typedef struct anima_document_section anima_document_section; /* see document/feature.h */

/* An item of a document's section, or a part of one. */
typedef struct {
    const anima_document_section *section;
    cJSON *params;
    cJSON *above;  /* in a stacked section: an array of the keys of the items beneath this one */
    double as_of;  /* the world time, in seconds, at which its `time` or `duration` was true */
    uint64_t play; /* in the section of plays: the id that the play had, or 0 */
    /* Given when the item is stored. Whoever changes `params` sets it to 0. */
    uint64_t stamp;
} anima_item;

/* The list owns the JSON of its items. Of two items for one thing, the later wins. */
typedef ANIMA_LIST(anima_item) anima_unresolved;

/* Appends a copy of the item. Returns false when memory runs out. */
bool anima_unresolved_add(anima_unresolved *list, anima_item item);
void anima_unresolved_drop(anima_unresolved *list, uint32_t index);
void anima_unresolved_free(anima_unresolved *list);

/* Returns the first item of a section that has this name in that field, or NULL. */
anima_item *anima_unresolved_find(const anima_unresolved *list,
                                  const anima_document_section *section, const char *field,
                                  const char *name);

/* These return a field of an item. If the field is left out, they return NULL and `otherwise`. */
const char *anima_item_text(const anima_item *item, const char *field);
double anima_item_number(const anima_item *item, const char *field, double otherwise);

/* Whether the item has this name in that field, in either Unicode form. */
bool anima_item_names(const anima_item *item, const char *field, const char *name);

#endif
