/* Reads and checks the typed fields of a glTF document. */
#include "core/import/gltf/fields.h"

#include "core/import/gltf/gltf.h"

#include <math.h>
#include <string.h>

const cJSON *anima_gltf_array(const cJSON *object, const char *key)
{
    const cJSON *field = anima_json_field(object, key);
    return cJSON_IsArray(field) ? field : NULL;
}

const cJSON *anima_gltf_object(const cJSON *object, const char *key)
{
    const cJSON *field = anima_json_field(object, key);
    return cJSON_IsObject(field) ? field : NULL;
}

const cJSON *anima_gltf_extension(const cJSON *object, const char *name)
{
    return anima_gltf_object(anima_gltf_object(object, "extensions"), name);
}

const char *anima_gltf_as_name(const char *text)
{
    size_t length = text ? strnlen(text, ANIMA_GLTF_MAX_NAME_BYTES + 1) : 0;
    return length > 0 && length <= ANIMA_GLTF_MAX_NAME_BYTES ? text : NULL;
}

bool anima_gltf_is_numbered(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) != 0)
        return false;
    size_t digits = strspn(name + length, "0123456789");
    return digits > 0 && name[length + digits] == '\0';
}

uint32_t anima_gltf_count(const cJSON *parent)
{
    return (uint32_t)cJSON_GetArraySize(parent);
}

float anima_gltf_number(const cJSON *item, float fallback)
{
    double number = cJSON_GetNumberValue(item);
    return fabs(number) <= ANIMA_MAX_VALUE ? (float)number : fallback;
}

static bool is_whole(double number)
{
    return number >= 0 && number == floor(number);
}

anima_status anima_gltf_index(const cJSON *item, const char *what, uint32_t count, uint32_t *index,
                              anima_error *err)
{
    double number = cJSON_GetNumberValue(item);
    if (!is_whole(number))
        return anima_fail(err, ANIMA_BAD_FILE, "the %s index is missing or not a whole number",
                          what);
    if (number >= count)
        return anima_fail(err, ANIMA_BAD_FILE, "%s %.15g is out of bounds: there are %u", what,
                          number, count);
    *index = (uint32_t)number;
    return ANIMA_OK;
}

anima_status anima_gltf_optional_index(const cJSON *object, const char *key, uint32_t count,
                                       uint32_t *index, anima_error *err)
{
    const cJSON *item = anima_json_field(object, key);
    *index = ANIMA_GLTF_NONE;
    if (!item || cJSON_GetNumberValue(item) == -1)
        return ANIMA_OK;
    return anima_gltf_index(item, key, count, index, err);
}

anima_status anima_gltf_size(const cJSON *object, const char *key, uint64_t *size, anima_error *err)
{
    const cJSON *field = anima_json_field(object, key);
    double number = field ? cJSON_GetNumberValue(field) : 0;
    if (!is_whole(number) || number >= 0x1p40)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "%s is out of bounds: it must be a whole number from 0 to 2^40", key);
    *size = (uint64_t)number;
    return ANIMA_OK;
}

anima_status anima_gltf_numbers(const cJSON *object, const char *key, uint32_t count,
                                float *numbers, anima_error *err)
{
    const cJSON *field = anima_json_field(object, key);
    if (!field)
        return ANIMA_OK;
    if (!cJSON_IsArray(field) || anima_gltf_count(field) != count)
        return anima_fail(err, ANIMA_BAD_FILE, "%s must be a list of %u numbers", key, count);
    ANIMA_GLTF_EACH (item, field) {
        *numbers = anima_gltf_number(item, NAN);
        if (isnan(*numbers++))
            return anima_fail(err, ANIMA_BAD_FILE, "%s must hold numbers no larger than %g", key,
                              ANIMA_MAX_VALUE);
    }
    return ANIMA_OK;
}
