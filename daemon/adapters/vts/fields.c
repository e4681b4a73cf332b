/* Reads lenient JSON values, and makes ids. */
#include "daemon/adapters/vts/fields.h"

#include "core/import/path.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

double anima_vts_number(const cJSON *object, const char *key, double if_absent)
{
    const cJSON *member = anima_json_field(object, key);
    return !member ? if_absent : cJSON_IsNumber(member) ? member->valuedouble : NAN;
}

bool anima_vts_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(anima_json_field(object, key)) || anima_vts_number(object, key, 0) == 1 ||
           anima_same_but_case(anima_vts_text(object, key), "true");
}

bool anima_vts_gives(const cJSON *object, const char *key)
{
    const cJSON *member = anima_json_field(object, key);
    return member && (!cJSON_IsString(member) || *member->valuestring);
}

size_t anima_vts_length(const char *text)
{
    size_t characters = 0;
    for (; *text; text++)
        characters += ((unsigned char)*text & 0xC0) != 0x80;
    return characters;
}

void anima_vts_make_id(const char *kind, const char *name, char id[VTS_ID_BYTES])
{
    unsigned char hash[VTS_ID_BYTES / 2];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    crypto_generichash_update(&state, (const unsigned char *)kind, strlen(kind) + 1);
    crypto_generichash_update(&state, (const unsigned char *)name, strlen(name));
    crypto_generichash_final(&state, hash, sizeof hash);
    sodium_bin2hex(id, VTS_ID_BYTES, hash, sizeof hash);
}

bool anima_vts_is_id(const char *text)
{
    return strlen(text) == VTS_ID_BYTES - 1 &&
           strspn(text, "0123456789abcdefABCDEF") == VTS_ID_BYTES - 1;
}
