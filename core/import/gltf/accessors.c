/* Checks glTF accessors and decodes them to floats, sparse ones included. */
#include "core/import/gltf/accessors.h"

#include "core/base/bytes.h"
#include "core/import/gltf/buffers.h"

#include <inttypes.h>
#include <stdlib.h>

enum { INT8 = 5120, UINT8, INT16, UINT16, UINT32 = 5125, FLOAT };

/* 0 for an unknown type. */
static uint32_t component_size(uint32_t component)
{
    if (component == INT8 || component == UINT8)
        return 1;
    if (component == INT16 || component == UINT16)
        return 2;
    return component == UINT32 || component == FLOAT ? 4 : 0;
}

static uint32_t component_of(const cJSON *json)
{
    float code = anima_gltf_number(anima_json_field(json, "componentType"), 0);
    return code > 0 ? (uint32_t)code : 0;
}

/* 0 for an unknown type. */
static uint32_t width_of(const char *type)
{
    static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"};
    static const uint32_t widths[ANIMA_COUNT(types) + 1] = {1, 2, 3, 4, 4, 9, 16};
    return widths[anima_text_index(types, ANIMA_COUNT(types), type)];
}

/* The bytes from the start of the first element to the end of the last. */
static uint64_t span_of(const anima_gltf_run *run, uint32_t width)
{
    return run->count ? (run->count - 1) * run->stride + width * component_size(run->component) : 0;
}

/* Fills in where a run lies, given its component and count. */
static anima_status check_run(anima_gltf *gltf, const cJSON *json, uint32_t width,
                              anima_gltf_run *run)
{
    ANIMA_TRY(
        anima_gltf_optional_index(json, "bufferView", gltf->view_count, &run->view, gltf->err));
    if (run->view == ANIMA_GLTF_NONE)
        return ANIMA_OK;
    ANIMA_TRY(anima_gltf_size(json, "byteOffset", &run->offset, gltf->err));
    const anima_gltf_view *view = &gltf->views[run->view];
    run->stride = view->stride ? view->stride : width * component_size(run->component);
    uint64_t end = run->offset + span_of(run, width);
    if (end > view->size)
        return anima_fail(gltf->err, ANIMA_BAD_FILE,
                          "out of bounds: it ends at byte %" PRIu64
                          ", and bufferView %u has %" PRIu64,
                          end, run->view, view->size);
    return ANIMA_OK;
}

static anima_status check_accessor(anima_gltf *gltf, const cJSON *json,
                                   anima_gltf_accessor *accessor)
{
    anima_gltf_run *indices = &accessor->sparse_indices, *values = &accessor->sparse_values;
    accessor->base.component = values->component = component_of(json);
    if (component_size(values->component))
        accessor->width = width_of(anima_json_text(json, "type", ""));
    accessor->normalised = cJSON_IsTrue(anima_json_field(json, "normalized"));
    ANIMA_TRY(anima_gltf_size(json, "count", &accessor->base.count, gltf->err));
    ANIMA_TRY(check_run(gltf, json, accessor->width, &accessor->base));

    const cJSON *sparse = anima_gltf_object(json, "sparse");
    ANIMA_TRY(anima_gltf_size(sparse, "count", &values->count, gltf->err));
    indices->count = values->count;
    indices->component = component_of(anima_gltf_object(sparse, "indices"));
    if (values->count == 0)
        return ANIMA_OK;
    if (check_run(gltf, anima_gltf_object(sparse, "indices"), 1, indices) != ANIMA_OK)
        return anima_error_within(gltf->err, "sparse indices");
    if (check_run(gltf, anima_gltf_object(sparse, "values"), accessor->width, values) != ANIMA_OK)
        return anima_error_within(gltf->err, "sparse values");
    return ANIMA_OK;
}

anima_status anima_gltf_check_accessors(anima_gltf *gltf)
{
    const cJSON *accessors = anima_gltf_array(gltf->document, "accessors");
    gltf->accessors = ANIMA_NEW(&gltf->scratch, anima_gltf_accessor, anima_gltf_count(accessors));
    if (!gltf->accessors)
        return anima_no_memory(gltf->err);
    ANIMA_GLTF_COUNT_EACH (json, accessors, gltf->accessor_count)
        if (check_accessor(gltf, json, &gltf->accessors[gltf->accessor_count]) != ANIMA_OK)
            return anima_error_within(gltf->err, "accessor %u", gltf->accessor_count);
    return ANIMA_OK;
}

static float decode(const unsigned char *bytes, uint32_t component, bool normalised)
{
    uint32_t size = component_size(component), bits = (uint32_t)anima_little_endian(bytes, size);
    if (component == FLOAT)
        return anima_float_from(bits);
    bool is_signed = component == INT8 || component == INT16;
    double span = (double)(UINT64_C(1) << (8 * size)), top = (is_signed ? span / 2 : span) - 1;
    double number = bits > top ? bits - span : bits;
    if (normalised)
        number = number < -top ? -1 : number / top;
    return (float)number;
}

/* Free *bytes whatever the outcome. */
static anima_status load_run(anima_gltf *gltf, const anima_gltf_run *run, uint32_t width,
                             unsigned char **bytes)
{
    if (run->view == ANIMA_GLTF_NONE)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "its sparse data has no bufferView");
    if (run->stride < width * component_size(run->component))
        return anima_fail(gltf->err, ANIMA_BAD_FILE,
                          "the byteStride of bufferView %u is less than an element", run->view);
    uint64_t span = span_of(run, width);
    ANIMA_TRY(anima_gltf_charge_bytes(gltf, span));
    *bytes = malloc(span + 1);
    if (!*bytes)
        return anima_no_memory(gltf->err);
    return anima_gltf_read_view(gltf, run->view, run->offset, span, *bytes);
}

/* Decodes a run into `numbers`: in order, or at the places that `indices` give. */
static anima_status place_run(anima_gltf *gltf, const anima_gltf_accessor *accessor,
                              const anima_gltf_run *run, const unsigned char *indices,
                              float *numbers)
{
    unsigned char *bytes = NULL;
    anima_status status = load_run(gltf, run, accessor->width, &bytes);
    const anima_gltf_run *places = &accessor->sparse_indices;
    uint32_t size = component_size(run->component), index_size = component_size(places->component);
    for (uint64_t i = 0; status == ANIMA_OK && i < run->count; i++) {
        uint64_t at = indices ? anima_little_endian(indices + i * places->stride, index_size) : i;
        if (at >= accessor->base.count)
            status = anima_fail(gltf->err, ANIMA_BAD_FILE,
                                "sparse index %" PRIu64 " is out of bounds", at);
        for (uint32_t c = 0; status == ANIMA_OK && c < accessor->width; c++)
            numbers[at * accessor->width + c] =
                decode(bytes + i * run->stride + c * size, run->component, accessor->normalised);
    }
    free(bytes);
    return status;
}

static anima_status apply_sparse(anima_gltf *gltf, const anima_gltf_accessor *accessor,
                                 float *numbers)
{
    uint32_t component = accessor->sparse_indices.component;
    if (component != UINT8 && component != UINT16 && component != UINT32)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "sparse indices must be unsigned integers");
    unsigned char *indices = NULL;
    anima_status status = load_run(gltf, &accessor->sparse_indices, 1, &indices);
    if (status == ANIMA_OK)
        status = place_run(gltf, accessor, &accessor->sparse_values, indices, numbers);
    free(indices);
    return status;
}

static anima_status decode_accessor(anima_gltf *gltf, anima_gltf_accessor *accessor, bool keep)
{
    if (accessor->width == 0)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "its type or componentType is unknown");
    uint64_t count = accessor->base.count * accessor->width;
    ANIMA_TRY(anima_gltf_charge_bytes(gltf, count * sizeof(float)));
    if (accessor->decoded[keep])
        return ANIMA_OK;
    float *numbers = ANIMA_NEW(keep ? &gltf->model->arena : &gltf->scratch, float, count);
    if (!numbers)
        return anima_no_memory(gltf->err);
    accessor->decoded[keep] = numbers;
    if (accessor->base.view != ANIMA_GLTF_NONE)
        ANIMA_TRY(place_run(gltf, accessor, &accessor->base, NULL, numbers));
    return accessor->sparse_values.count ? apply_sparse(gltf, accessor, numbers) : ANIMA_OK;
}

anima_status anima_gltf_read_accessor(anima_gltf *gltf, uint32_t index, bool keep,
                                      const float **numbers)
{
    anima_status status = decode_accessor(gltf, &gltf->accessors[index], keep);
    if (status != ANIMA_OK)
        anima_error_within(gltf->err, "accessor %u", index);
    *numbers = gltf->accessors[index].decoded[keep];
    return status;
}
