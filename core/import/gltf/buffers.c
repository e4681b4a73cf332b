/* Finds, checks and reads a glTF file's buffers and views. */
#include "core/import/gltf/buffers.h"

#include "core/import/gltf/meshopt.h"
#include "core/import/gltf/uri.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A buffer with no `bytes`, `path` or `absence` is the binary chunk of the GLB. */
typedef struct anima_gltf_buffer {
    uint64_t size;
    const char *bytes;   /* of a data: URI */
    const char *path;    /* of a file of its own, open only while it is being read */
    const char *absence; /* why it cannot be read, which matters only if a clip needs it */
    bool is_fallback;    /* an uncompressed copy of compressed views, which may be left out */
} anima_gltf_buffer;

static anima_status measure_file(anima_gltf *gltf, const char *uri, anima_gltf_buffer *buffer,
                                 uint64_t *size)
{
    bool inexact = false;
    anima_file file;
    ANIMA_TRY(anima_gltf_find_file(gltf, uri, &buffer->path, &inexact));
    ANIMA_TRY(anima_file_open(gltf->files, buffer->path, &file, gltf->err));
    *size = file.size;
    anima_file_close(&file);
    return inexact ? anima_gltf_warn(gltf, "a buffer's file name has another letter case on disk")
                   : ANIMA_OK;
}

static anima_status find_file(anima_gltf *gltf, const char *uri, anima_gltf_buffer *buffer,
                              uint64_t *size)
{
    anima_status status = measure_file(gltf, uri, buffer, size);
    if (status != ANIMA_IO)
        return status;
    const char *cause = strstr(uri, "://") ? "a URL is never fetched" : gltf->err->message;
    buffer->absence = anima_arena_format(&gltf->scratch, "%s: %s", uri, cause);
    if (!buffer->absence)
        return anima_no_memory(gltf->err);
    return buffer->is_fallback ? ANIMA_OK : anima_gltf_warn(gltf, "buffer %s", buffer->absence);
}

static anima_status check_buffer(anima_gltf *gltf, const cJSON *json, anima_gltf_buffer *buffer)
{
    ANIMA_TRY(anima_gltf_size(json, "byteLength", &buffer->size, gltf->err));
    buffer->is_fallback = cJSON_IsTrue(anima_json_field(anima_meshopt_extension(json), "fallback"));
    char *uri = cJSON_GetStringValue(anima_json_field(json, "uri"));
    uint64_t size = gltf->chunk_size;
    if (uri && anima_uri_is_data(uri)) {
        size_t decoded = 0;
        ANIMA_TRY(anima_uri_decode_data(uri, &decoded, gltf->err));
        buffer->bytes = uri;
        size = decoded;
    } else if (uri && *uri) {
        ANIMA_TRY(find_file(gltf, uri, buffer, &size));
    } else if (buffer != gltf->buffers || gltf->chunk_offset == 0 || buffer->is_fallback) {
        buffer->absence = "it has no uri";
    }
    if (!buffer->absence && size < buffer->size)
        return anima_fail(gltf->err, ANIMA_BAD_FILE,
                          "%s is truncated: it has %" PRIu64 " of its %" PRIu64 " bytes",
                          buffer->path ? uri : "the data", size, buffer->size);
    return ANIMA_OK;
}

static anima_status check_view(anima_gltf *gltf, const cJSON *json, anima_gltf_view *view)
{
    anima_error *err = gltf->err;
    ANIMA_TRY(anima_gltf_index(anima_json_field(json, "buffer"), "buffer", gltf->buffer_count,
                               &view->buffer, err));
    ANIMA_TRY(anima_gltf_size(json, "byteOffset", &view->offset, err));
    ANIMA_TRY(anima_gltf_size(json, "byteLength", &view->size, err));
    ANIMA_TRY(anima_gltf_size(json, "byteStride", &view->stride, err));
    if (view->stride > UINT16_MAX)
        return anima_fail(err, ANIMA_BAD_FILE, "byteStride is out of bounds");
    const anima_gltf_buffer *buffer = &gltf->buffers[view->buffer];
    if (view->offset + view->size > buffer->size)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "out of bounds: it ends at byte %" PRIu64 ", and buffer %u has %" PRIu64,
                          view->offset + view->size, view->buffer, buffer->size);

    /* The view's own buffer holds the same data uncompressed, if the file came with it. */
    if (buffer->absence)
        view->meshopt = anima_meshopt_extension(json);
    return ANIMA_OK;
}

anima_status anima_gltf_check_buffers(anima_gltf *gltf)
{
    const cJSON *buffers = anima_gltf_array(gltf->document, "buffers");
    const cJSON *views = anima_gltf_array(gltf->document, "bufferViews");
    if (anima_gltf_count(buffers) > ANIMA_GLTF_MAX_BUFFERS)
        return anima_fail(gltf->err, ANIMA_LIMIT, "more buffers than the limit of %d",
                          ANIMA_GLTF_MAX_BUFFERS);
    gltf->buffers = ANIMA_NEW(&gltf->scratch, anima_gltf_buffer, anima_gltf_count(buffers));
    gltf->views = ANIMA_NEW(&gltf->scratch, anima_gltf_view, anima_gltf_count(views));
    if (!gltf->buffers || !gltf->views)
        return anima_no_memory(gltf->err);
    ANIMA_GLTF_COUNT_EACH (json, buffers, gltf->buffer_count)
        if (check_buffer(gltf, json, &gltf->buffers[gltf->buffer_count]) != ANIMA_OK)
            return anima_error_within(gltf->err, "buffer %u", gltf->buffer_count);
    ANIMA_GLTF_COUNT_EACH (json, views, gltf->view_count)
        if (check_view(gltf, json, &gltf->views[gltf->view_count]) != ANIMA_OK)
            return anima_error_within(gltf->err, "bufferView %u", gltf->view_count);
    return ANIMA_OK;
}

static anima_status read_buffer(anima_gltf *gltf, const anima_gltf_buffer *buffer, uint64_t offset,
                                size_t size, void *into)
{
    if (buffer->absence)
        return anima_fail(gltf->err, ANIMA_IO, "%s", buffer->absence);
    if (buffer->bytes) {
        memcpy(into, buffer->bytes + offset, size);
        return ANIMA_OK;
    }
    if (!buffer->path)
        return anima_file_read(&gltf->file, gltf->chunk_offset + offset, size, into, gltf->err);
    anima_file file;
    ANIMA_TRY(anima_file_open(gltf->files, buffer->path, &file, gltf->err));
    anima_status status = anima_file_read(&file, offset, size, into, gltf->err);
    anima_file_close(&file);
    return status;
}

static anima_status read_stored(anima_gltf *gltf, const anima_gltf_view *view, uint64_t offset,
                                size_t size, void *into)
{
    const anima_gltf_buffer *buffer = &gltf->buffers[view->buffer];
    if (read_buffer(gltf, buffer, view->offset + offset, size, into) != ANIMA_OK)
        return anima_error_within(gltf->err, "buffer %u", view->buffer);
    return ANIMA_OK;
}

static anima_status decompress(anima_gltf *gltf, anima_gltf_view *view)
{
    anima_meshopt_format format;
    anima_gltf_view source = {0}; /* the extension gives the encoded range in a view's own fields */
    ANIMA_TRY(anima_meshopt_read_format(view->meshopt, view->size, &format, gltf->err));
    ANIMA_TRY(check_view(gltf, view->meshopt, &source));
    ANIMA_TRY(anima_gltf_charge_bytes(gltf, source.size + view->size));

    uint32_t *decoded = ANIMA_NEW(&gltf->scratch, uint32_t, view->size / sizeof *decoded + 1);
    unsigned char *encoded = decoded ? malloc(source.size + 1) : NULL;
    if (!encoded)
        return anima_no_memory(gltf->err);
    anima_status status = read_stored(gltf, &source, 0, source.size, encoded);
    if (status == ANIMA_OK)
        status = anima_meshopt_decode(&format, encoded, source.size, decoded, gltf->err);
    if (status == ANIMA_OK)
        view->decoded = (const char *)decoded;
    free(encoded);
    return status;
}

anima_status anima_gltf_read_view(anima_gltf *gltf, uint32_t view, uint64_t offset, size_t size,
                                  void *into)
{
    anima_gltf_view *at = &gltf->views[view];
    if (!at->meshopt)
        return read_stored(gltf, at, offset, size, into);
    if (!at->decoded && decompress(gltf, at) != ANIMA_OK)
        return anima_error_within(gltf->err, "bufferView %u: %s", view, at->meshopt->string);
    memcpy(into, at->decoded + offset, size);
    return ANIMA_OK;
}
