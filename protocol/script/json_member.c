/* Scans the text of a JSON object for one member. */
#include "protocol/script/json_member.h"

#include <cjson/cJSON.h>
#include <string.h>

static size_t past_punctuation(const char *text, size_t size, size_t at)
{
    while (at < size && ((unsigned char)text[at] <= ' ' || text[at] == ',' || text[at] == ':'))
        at++;
    return at;
}

/* Moves *at past the value that starts there. */
static cJSON *parse_value(const char *text, size_t size, size_t *at)
{
    const char *end = text + *at;
    cJSON *value = cJSON_ParseWithLengthOpts(text + *at, size - *at, &end, false);
    *at = (size_t)(end - text);
    return value;
}

bool anima_json_find_member(const char *object, size_t size, const char *key,
                            anima_json_member *member)
{
    bool found = false, parsed = true;
    for (size_t at = past_punctuation(object, size, 0) + 1; parsed && !found && at < size;) {
        at = member->key = past_punctuation(object, size, at);
        cJSON *name = parse_value(object, size, &at);
        at = member->value = past_punctuation(object, size, at);
        cJSON *value = name ? parse_value(object, size, &at) : NULL;
        member->end = at;
        parsed = value && cJSON_IsString(name);
        found = parsed && strcmp(name->valuestring, key) == 0;
        cJSON_Delete(name);
        cJSON_Delete(value);
    }
    return found;
}
