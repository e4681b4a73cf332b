/* Reads the typed fields of one Live2D JSON document, and turns its faults into warnings. A field
 * that is null counts as absent, and so does any field of a value that is not an object. */
#ifndef ANIMA_CORE_IMPORT_LIVE2D_PARSER_H
#define ANIMA_CORE_IMPORT_LIVE2D_PARSER_H

#include "core/base/json_fields.h"
#include "core/import/live2d/live2d.h"

typedef struct {
    anima_model *model; /* receives the warnings; if NULL, every fault is an error */
    anima_arena *arena; /* owns what is read */
    const char *file;   /* relative to the model, for warnings */
    anima_error *err;
} anima_parser;

/* If `outcome` is a failure, adds the warning "<file>: <cause>; <remedy>" and returns ANIMA_OK.
 * Running out of memory stays an error. */
anima_status anima_parser_recover(const anima_parser *in, anima_status outcome, const char *remedy);

/* As anima_parser_recover, with the remedy "skipped". The format names the item that was read. */
anima_status anima_parser_skip_bad(const anima_parser *in, anima_status outcome, const char *format,
                                   ...) ANIMA_PRINTF(3);

/* Adds the warning "<file>: <text>", for something that needs no remedy. */
anima_status anima_parser_warn(const anima_parser *in, const char *format, ...) ANIMA_PRINTF(2);

/* The member's text, which lives as long as the document. NULL if it is absent, empty or not
 * text. */
const char *anima_member_text(const cJSON *object, const char *key);

/* Copies `text` into the arena. Leaves *copy alone if `text` is NULL. */
anima_status anima_parser_copy(const anima_parser *in, const char *text, const char **copy);

/* Required fields. These fail if the field is absent or wrong. */
anima_status anima_need_name(const anima_parser *in, const cJSON *object, const char *key,
                             const char **name);
anima_status anima_need_number(const anima_parser *in, const cJSON *object, const char *key,
                               double low, double high, double *number);
anima_status anima_need_float(const anima_parser *in, const cJSON *object, const char *key,
                              double bound, float *number); /* within +-bound */

/* Optional fields. These leave the value alone if the field is absent or wrong, and warn of a wrong
 * one through anima_parser_recover. */
anima_status anima_optional_number(const anima_parser *in, const cJSON *object, const char *key,
                                   double low, double high, double *number);
anima_status anima_optional_flag(const anima_parser *in, const cJSON *object, const char *key,
                                 bool *flag);

/* Reads the optional FadeInTime and FadeOutTime. A negative time becomes ANIMA_UNSET. */
anima_status anima_optional_fades(const anima_parser *in, const cJSON *object, double *fade_in,
                                  double *fade_out);

typedef struct {
    const cJSON *first;
    uint32_t count;
    uint32_t index; /* of the item that ANIMA_EACH_ITEM is at */
} anima_items;

/* Goes through an anima_items once. */
#define ANIMA_EACH_ITEM(item, items)                                                               \
    for (const cJSON *(item) = (items).first; (item); (item) = (item)->next, (items).index++)

/* These give the items of a list. An absent list has none, and more than `limit` is an error. */
anima_status anima_list_items(const anima_parser *in, const cJSON *list, const char *label,
                              uint32_t limit, anima_items *items);
anima_status anima_member_items(const anima_parser *in, const cJSON *object, const char *key,
                                uint32_t limit, anima_items *items);

/* As anima_member_items, but a wrong list gives a warning and no items. */
anima_status anima_optional_items(const anima_parser *in, const cJSON *object, const char *key,
                                  anima_items *items);

/* These look up the id in a JSON string, and give the parameter's slot or the part's index. */
anima_status anima_need_param(const anima_parser *in, const cJSON *id, uint32_t *slot);
anima_status anima_need_part(const anima_parser *in, const cJSON *id, uint32_t *part);

#endif
