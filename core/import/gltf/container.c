/* Finds the JSON of a .gltf or GLB file, and the place of a GLB's binary chunk. */
#include "core/base/bytes.h"
#include "core/import/gltf/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_HEADER = 12, CHUNK_HEADER = 8 };

/* Gives the size of the chunk at `offset`, or 0 if there is none of this type. */
static anima_status find_chunk(anima_gltf *gltf, uint64_t offset, const char type[4],
                               uint64_t *size)
{
    *size = 0;
    unsigned char header[CHUNK_HEADER];
    if (offset + CHUNK_HEADER > gltf->file.size)
        return ANIMA_OK;
    ANIMA_TRY(anima_file_read(&gltf->file, offset, sizeof header, header, gltf->err));
    if (memcmp(header + 4, type, 4) != 0)
        return ANIMA_OK;
    *size = anima_little_endian(header, 4);
    uint64_t left = gltf->file.size - offset - CHUNK_HEADER;
    if (*size > left)
        return anima_fail(gltf->err, ANIMA_BAD_FILE,
                          "the %s is truncated: it has %" PRIu64 " of its %" PRIu64 " bytes",
                          type[0] == 'J' ? "JSON chunk" : "binary buffer", left, *size);
    return ANIMA_OK;
}

static anima_status parse_chunk(anima_gltf *gltf, uint64_t size)
{
    if (size > ANIMA_GLTF_MAX_JSON_BYTES)
        return anima_fail(gltf->err, ANIMA_LIMIT,
                          "the JSON chunk is larger than the limit of %d MiB",
                          ANIMA_GLTF_MAX_JSON_BYTES >> 20);
    char *text = malloc(size);
    if (!text)
        return anima_no_memory(gltf->err);
    anima_status status =
        anima_file_read(&gltf->file, FILE_HEADER + CHUNK_HEADER, size, text, gltf->err);
    if (status == ANIMA_OK) /* some tools pad with zeros in place of spaces */
        status = anima_json_parse(text, strnlen(text, size), &gltf->document, gltf->err);
    free(text);
    return status;
}

static anima_status open_glb(anima_gltf *gltf)
{
    unsigned char header[FILE_HEADER + CHUNK_HEADER];
    ANIMA_TRY(anima_file_read(&gltf->file, 0, sizeof header, header, gltf->err));
    uint32_t version = (uint32_t)anima_little_endian(header + 4, 4);
    if (version != 2)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "not a glTF 2 file: its GLB version is %u",
                          version);
    uint64_t json_size;
    ANIMA_TRY(find_chunk(gltf, FILE_HEADER, "JSON", &json_size));
    if (json_size == 0)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "its first chunk holds no JSON");
    uint64_t next = sizeof header + json_size;
    ANIMA_TRY(find_chunk(gltf, next, "BIN", &gltf->chunk_size));
    gltf->chunk_offset = next + CHUNK_HEADER;
    return parse_chunk(gltf, json_size);
}

anima_status anima_gltf_open_container(anima_gltf *gltf)
{
    ANIMA_TRY(anima_file_open(gltf->files, gltf->path, &gltf->file, gltf->err));
    char magic[4] = {0};
    if (gltf->file.size >= sizeof magic)
        ANIMA_TRY(anima_file_read(&gltf->file, 0, sizeof magic, magic, gltf->err));
    if (memcmp(magic, "glTF", sizeof magic) == 0)
        return open_glb(gltf);
    if (anima_json_read(&gltf->file, ANIMA_GLTF_MAX_JSON_BYTES, &gltf->document, gltf->err) ==
        ANIMA_OK)
        return ANIMA_OK;
    if (memcmp(magic, "vers", sizeof magic) == 0)
        return anima_error_within(gltf->err, "it looks like a Git LFS pointer, not the model");
    return gltf->err->code;
}
