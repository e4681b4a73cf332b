/* Finds a member in the text of a JSON object, for passing text on without printing it again. */
#ifndef ANIMA_PROTOCOL_JSON_MEMBER_H
#define ANIMA_PROTOCOL_JSON_MEMBER_H

#include <stdbool.h>
#include <stddef.h>

/* Byte offsets in the text: of the key's opening quote, of the value, and just past the value. */
typedef struct {
    size_t key, value, end;
} anima_json_member;

/* `object` must be valid JSON. False if it has no such member, or memory runs out. */
bool anima_json_find_member(const char *object, size_t size, const char *key,
                            anima_json_member *member);

#endif
