/* The reading of one JSON document: its typed fields, and what becomes of a fault in it.
 * A field that is null counts as absent, and so does any field of what is not an object. */
#ifndef ANIMA_CORE_IMPORT_LIVE2D_PARSER_H
#define ANIMA_CORE_IMPORT_LIVE2D_PARSER_H

#include "core/base/json_fields.h"
#include "core/import/live2d/limits.h"
#include "core/model/model.h"

#include <cjson/cJSON.h>

typedef struct {
    anima_model *model; /* takes the warnings; if NULL, every fault is an error instead */
    anima_arena *arena; /* takes what is read */
    const char *file;   /* relative to the model, for warnings */
    anima_error *err;
} anima_parser;

/* Turns a fault into the warning "<file>: <cause>; <remedy>" and ANIMA_OK. Running out of memory
 * stays an error. */
anima_status anima_parser_recover(const anima_parser *in, anima_status outcome, const char *remedy);

/* Likewise for the outcome of reading one item, which the format names and a fault skips. */
anima_status anima_parser_skip_bad(const anima_parser *in, anima_status outcome, const char *format,
                                   ...) ANIMA_PRINTF(3);

/* Warns of something that costs nothing. */
anima_status anima_parser_warn(const anima_parser *in, const char *format, ...) ANIMA_PRINTF(2);

/* NULL unless it is text, and not empty. It lives as long as the document. */
const char *anima_member_text(const cJSON *object, const char *key);

/* Fields that an item cannot do without. These fail if the field is absent or wrong. */
anima_status anima_need_name(const anima_parser *in, const cJSON *object, const char *key,
                             const char **name);
anima_status anima_need_number(const anima_parser *in, const cJSON *object, const char *key,
                               double low, double high, double *number);
anima_status anima_need_float(const anima_parser *in, const cJSON *object, const char *key,
                              double bound, float *number); /* within +-bound */

/* Optional fields. These leave the value alone if the field is absent, and settle a wrong one. */
anima_status anima_optional_number(const anima_parser *in, const cJSON *object, const char *key,
                                   double low, double high, double *number);
anima_status anima_optional_flag(const anima_parser *in, const cJSON *object, const char *key,
                                 bool *flag);

/* FadeInTime and FadeOutTime. A negative one comes out as ANIMA_UNSET. */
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

/* The items of a list, of which an absent one has none. Fails if there are more than `limit`. */
anima_status anima_list_items(const anima_parser *in, const cJSON *list, const char *label,
                              uint32_t limit, anima_items *items);
anima_status anima_member_items(const anima_parser *in, const cJSON *object, const char *key,
                                uint32_t limit, anima_items *items);

/* As anima_member_items, for a list that can be done without: a wrong one is settled. */
anima_status anima_optional_items(const anima_parser *in, const cJSON *object, const char *key,
                                  anima_items *items);

/* The slot of the parameter, or the index of the part, whose id this value is. */
anima_status anima_need_param(const anima_parser *in, const cJSON *id, uint32_t *slot);
anima_status anima_need_part(const anima_parser *in, const cJSON *id, uint32_t *part);

#endif
