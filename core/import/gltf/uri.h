/* The URIs of a glTF document, which either hold data or name a file. */
#ifndef ANIMA_IMPORT_GLTF_URI_H
#define ANIMA_IMPORT_GLTF_URI_H

#include "core/import/gltf/reader.h"

bool anima_uri_is_data(const char *uri);

/* Decodes a data: URI over itself, so that its *size bytes start at `uri`. */
anima_status anima_uri_decode_data(char *uri, size_t *size, anima_error *err);

/* Finds the file that a URI means, as anima_files_resolve does, and adds it to the assets. */
anima_status anima_gltf_find_file(anima_gltf *gltf, const char *uri, const char **path,
                                  bool *inexact);

#endif
