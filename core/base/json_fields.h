/* Looks up the members of a parsed JSON object. Keys match in exact case. `object` may be NULL or
 * any other value, and then has no members. Results point into the document. */
#ifndef ANIMA_BASE_JSON_FIELDS_H
#define ANIMA_BASE_JSON_FIELDS_H

#include <cjson/cJSON.h>

/* The member, or NULL if there is none. */
static inline const cJSON *anima_json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

/* As anima_json_get, but a member whose value is null counts as absent. */
static inline const cJSON *anima_json_field(const cJSON *object, const char *key)
{
    const cJSON *member = anima_json_get(object, key);
    return cJSON_IsNull(member) ? NULL : member;
}

/* The member's text, or `fallback` if the member is absent or not a string. */
static inline const char *anima_json_text(const cJSON *object, const char *key,
                                          const char *fallback)
{
    const char *text = cJSON_GetStringValue(anima_json_get(object, key));
    return text ? text : fallback;
}

#endif
