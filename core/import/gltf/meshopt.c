/* Checks and decodes compressed buffer views, through libmeshoptimizer. */
#include "core/import/gltf/meshopt.h"

#include "core/base/list.h"

#include <inttypes.h>
#include <meshoptimizer.h>
#include <string.h>

enum {
    MAX_STRIDE = 256,
    HEADER_VERSION = 0x0F, /* the bits of a stream's first byte that hold its version */
    UNKNOWN_HEADER = -1,   /* what each decoder returns for a first byte that it does not know */
};

/* The strides allowed: the multiples of `step` up to `max`, in bytes. */
typedef struct {
    uint64_t step, max;
} stride_rule;

typedef struct anima_meshopt_mode {
    const char *name;
    stride_rule strides;
    uint64_t count_step;
    unsigned char header; /* the first byte of a stream of version 0 */
    bool takes_filter;
    int (*decode)(void *into, size_t count, size_t stride, const unsigned char *bytes, size_t size);
} meshopt_mode;

typedef struct anima_meshopt_filter {
    const char *name;
    stride_rule strides;
    void (*decode)(void *in_place, size_t count, size_t stride);
} meshopt_filter;

static const meshopt_mode modes[] = {
    {"ATTRIBUTES", {4, MAX_STRIDE}, 1, 0xA0, true, meshopt_decodeVertexBuffer},
    {"TRIANGLES", {2, 4}, 3, 0xE0, false, meshopt_decodeIndexBuffer},
    {"INDICES", {2, 4}, 1, 0xD0, false, meshopt_decodeIndexSequence},
};

static const meshopt_filter filters[] = {
    {"NONE", {1, MAX_STRIDE}, NULL},
    {"OCTAHEDRAL", {4, 8}, meshopt_decodeFilterOct},
    {"QUATERNION", {8, 8}, meshopt_decodeFilterQuat},
    {"EXPONENTIAL", {4, MAX_STRIDE}, meshopt_decodeFilterExp},
};

const cJSON *anima_meshopt_extension(const cJSON *json)
{
    const cJSON *extension = anima_gltf_extension(json, "EXT_meshopt_compression");
    return extension ? extension : anima_gltf_extension(json, "KHR_meshopt_compression");
}

static anima_status find_mode(const char *name, const meshopt_mode **mode, anima_error *err)
{
    for (*mode = modes; *mode < modes + ANIMA_COUNT(modes); ++*mode)
        if (strcmp((*mode)->name, name) == 0)
            return ANIMA_OK;
    return anima_fail(err, ANIMA_BAD_FILE, "the mode \"%s\" is not supported", name);
}

static anima_status find_filter(const char *name, const meshopt_filter **filter, anima_error *err)
{
    for (*filter = filters; *filter < filters + ANIMA_COUNT(filters); ++*filter)
        if (!*name || strcmp((*filter)->name, name) == 0)
            return ANIMA_OK;
    return anima_fail(err, ANIMA_BAD_FILE, "the filter \"%s\" is not supported", name);
}

static anima_status check_stride(uint64_t stride, stride_rule rule, const char *name,
                                 anima_error *err)
{
    if (stride == 0 || stride % rule.step != 0 || stride > rule.max)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "byteStride is %" PRIu64 ", and %s needs a multiple of %" PRIu64
                          " up to %" PRIu64,
                          stride, name, rule.step, rule.max);
    return ANIMA_OK;
}

static anima_status check_layout(const anima_meshopt_format *format, uint64_t view_size,
                                 anima_error *err)
{
    const meshopt_mode *mode = format->mode;
    const meshopt_filter *filter = format->filter;
    if (filter->decode && !mode->takes_filter)
        return anima_fail(err, ANIMA_BAD_FILE, "%s takes no filter", mode->name);
    ANIMA_TRY(check_stride(format->stride, mode->strides, mode->name, err));
    ANIMA_TRY(check_stride(format->stride, filter->strides, filter->name, err));
    if (format->count % mode->count_step != 0)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "count is %" PRIu64 ", and %s needs a multiple of %" PRIu64,
                          format->count, mode->name, mode->count_step);
    if (format->count * format->stride != view_size)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "count and byteStride make %" PRIu64 " bytes, and the view has %" PRIu64,
                          format->count * format->stride, view_size);
    return ANIMA_OK;
}

anima_status anima_meshopt_read_format(const cJSON *extension, uint64_t view_size,
                                       anima_meshopt_format *format, anima_error *err)
{
    ANIMA_TRY(find_mode(anima_json_text(extension, "mode", ""), &format->mode, err));
    ANIMA_TRY(find_filter(anima_json_text(extension, "filter", ""), &format->filter, err));
    ANIMA_TRY(anima_gltf_size(extension, "count", &format->count, err));
    ANIMA_TRY(anima_gltf_size(extension, "byteStride", &format->stride, err));
    return check_layout(format, view_size, err);
}

anima_status anima_meshopt_decode(const anima_meshopt_format *format, const unsigned char *encoded,
                                  size_t encoded_size, void *decoded, anima_error *err)
{
    const meshopt_mode *mode = format->mode;
    int result = mode->decode(decoded, format->count, format->stride, encoded, encoded_size);
    if (result == UNKNOWN_HEADER && (encoded[0] & ~HEADER_VERSION) == mode->header)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "version %d is newer than this system's libmeshoptimizer reads; pack "
                          "the model with gltfpack -cc, without -cz or -ce khr",
                          encoded[0] & HEADER_VERSION);
    if (result != 0)
        return anima_fail(err, ANIMA_BAD_FILE, "the compressed data is damaged");
    if (format->filter->decode)
        format->filter->decode(decoded, format->count, format->stride);
    return ANIMA_OK;
}
