/* Decodes data: URIs, and finds the files that other URIs name and lists them as the model's
 * assets. */
#include "core/import/gltf/uri.h"

#include "core/import/assets.h"

#include <ctype.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Turns each %XX into its byte, in place, and returns the new length. Any other % stays. */
static size_t unescape(char *text)
{
    size_t length = 0;
    for (const char *c = text; *c; c++) {
        if (c[0] == '%' && isxdigit((unsigned char)c[1]) && isxdigit((unsigned char)c[2])) {
            text[length++] = (char)strtol((char[]){c[1], c[2], '\0'}, NULL, 16);
            c += 2;
        } else {
            text[length++] = *c;
        }
    }
    text[length] = '\0';
    return length;
}

bool anima_uri_is_data(const char *uri)
{
    return strncasecmp(uri, "data:", strlen("data:")) == 0;
}

/* A character's value in the standard or the URL-safe alphabet, or -1 if it is in neither. */
static int base64_digit(char c)
{
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (c >= '0' && c <= '9')
        return c - '0' + 52;
    if (c == '+' || c == '-')
        return 62;
    return c == '/' || c == '_' ? 63 : -1;
}

anima_status anima_uri_decode_data(char *uri, size_t *size, anima_error *err)
{
    static const char marker[] = ";base64";
    char *comma = strchr(uri, ',');
    if (!comma)
        return anima_fail(err, ANIMA_BAD_FILE, "its data: URI has no comma");
    char *data = comma + 1;
    size_t length = unescape(data), marker_length = sizeof marker - 1;
    if ((size_t)(comma - uri) < marker_length ||
        strncasecmp(comma - marker_length, marker, marker_length) != 0) {
        memmove(uri, data, length);
        *size = length;
        return ANIMA_OK;
    }
    uint32_t bits = 0, held = 0;
    size_t written = 0;
    for (size_t i = 0; i < length && data[i] != '='; i++) {
        int digit = base64_digit(data[i]);
        if (digit < 0 && isspace((unsigned char)data[i]))
            continue;
        if (digit < 0)
            return anima_fail(err, ANIMA_BAD_FILE, "character %zu of its data is not base64", i);
        bits = bits << 6 | (uint32_t)digit;
        held += 6;
        if (held >= 8) {
            held -= 8;
            uri[written++] = (char)(bits >> held);
        }
    }
    *size = written;
    return ANIMA_OK;
}

anima_status anima_gltf_find_file(anima_gltf *gltf, const char *uri, const char **path,
                                  bool *inexact)
{
    char *unescaped = anima_arena_text(&gltf->scratch, uri);
    if (!unescaped)
        return anima_no_memory(gltf->err);
    size_t length = unescape(unescaped);
    bool escaped = length < strlen(uri) && length == strlen(unescaped);
    anima_status status = escaped ? anima_files_resolve(gltf->files, gltf->path, unescaped,
                                                        &gltf->scratch, path, inexact, gltf->err)
                                  : ANIMA_IO;
    if (status == ANIMA_IO) /* some tools write a % in a file's name as it is */
        status = anima_files_resolve(gltf->files, gltf->path, uri, &gltf->scratch, path, inexact,
                                     gltf->err);
    ANIMA_TRY(status);
    return anima_assets_add(gltf->model, escaped ? unescaped : uri, *path, gltf->err);
}

anima_status anima_gltf_find_images(anima_gltf *gltf)
{
    uint32_t count = 0;
    ANIMA_GLTF_EACH (image, anima_gltf_array(gltf->document, "images")) {
        const char *uri = anima_json_text(image, "uri", ""), *path;
        bool inexact;
        if (!*uri || anima_uri_is_data(uri))
            continue;
        if (++count > ANIMA_MAX_ASSETS)
            break;
        if (anima_gltf_find_file(gltf, uri, &path, &inexact) == ANIMA_NO_MEMORY)
            return ANIMA_NO_MEMORY;
    }
    return ANIMA_OK;
}
