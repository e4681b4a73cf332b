/* Typed fields of a glTF document. Every object and array passed here may be NULL. */
#ifndef ANIMA_IMPORT_GLTF_FIELDS_H
#define ANIMA_IMPORT_GLTF_FIELDS_H

#include "core/base/json_fields.h"
#include "core/import/json.h"

#define ANIMA_GLTF_NONE UINT32_MAX

/* Visits the items of an array or the members of an object. */
#define ANIMA_GLTF_EACH(item, parent)                                                              \
    for (const cJSON *(item) = anima_gltf_first(parent); (item); (item) = (item)->next)

/* As ANIMA_GLTF_EACH, but adds 1 to `count` after each item. */
#define ANIMA_GLTF_COUNT_EACH(item, parent, count)                                                 \
    for (const cJSON *(item) = anima_gltf_first(parent); (item); (item) = (item)->next, (count)++)

static inline const cJSON *anima_gltf_first(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}

/* These give NULL for a field that is absent or of another type. */
const cJSON *anima_gltf_array(const cJSON *object, const char *key);
const cJSON *anima_gltf_object(const cJSON *object, const char *key);
const cJSON *anima_gltf_extension(const cJSON *object, const char *name);

/* Returns `text`, or NULL if it is NULL, empty or too long for a name. */
const char *anima_gltf_as_name(const char *text);

/* Whether the name is `prefix` and digits: the form that we give to things with no name. */
bool anima_gltf_is_numbered(const char *name, const char *prefix);

uint32_t anima_gltf_count(const cJSON *parent);

/* Returns the item's number, or `fallback` if it is not a number or is beyond ANIMA_MAX_VALUE. */
float anima_gltf_number(const cJSON *item, float fallback);

/* Reads an index into `count` things of the kind `what`. */
anima_status anima_gltf_index(const cJSON *item, const char *what, uint32_t count, uint32_t *index,
                              anima_error *err);

/* As anima_gltf_index, for the field `key`, which names the kind too. Gives ANIMA_GLTF_NONE for an
 * absent field, and for the null or -1 that some tools write. */
anima_status anima_gltf_optional_index(const cJSON *object, const char *key, uint32_t count,
                                       uint32_t *index, anima_error *err);

/* Reads a count of bytes or elements, below 2^40 so that sums and products cannot wrap. An absent
 * field gives 0. */
anima_status anima_gltf_size(const cJSON *object, const char *key, uint64_t *size,
                             anima_error *err);

/* Reads a list of exactly `count` numbers. Leaves `numbers` alone if the field is absent. */
anima_status anima_gltf_numbers(const cJSON *object, const char *key, uint32_t count,
                                float *numbers, anima_error *err);

#endif
