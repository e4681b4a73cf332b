/* The two encodings of a glTF URI. Both decode in place. */
#ifndef ANIMA_IMPORT_GLTF_URI_H
#define ANIMA_IMPORT_GLTF_URI_H

#include "core/base/error.h"

#include <stdbool.h>

/* Turns each %XX into its byte and returns the new length. Any other % stays. */
size_t anima_uri_unescape(char *text);

bool anima_uri_is_data(const char *uri);

/* Decodes a data: URI over itself, so that its *size bytes start at `uri`. */
anima_status anima_uri_decode_data(char *uri, size_t *size, anima_error *err);

#endif
