/* Clips in compressed views, which libmeshoptimizer's own encoders make. */
#include "tests/support/close.h"
#include "tests/support/gltf_file.h"
#include "tests/support/quotes.h"

#include <meshoptimizer.h>
#include <stdio.h>
#include <string.h>

/* Four shapes, with three times in accessor 0 and their weights in accessor 1. */
#define SHAPES                                                                                     \
    "'nodes':[{'mesh':0}],'meshes':[{'primitives':[{'targets':[{},{},{},{}]}],"                    \
    "'extras':{'targetNames':['x','y','z','w']}}]"
#define CLIP                                                                                       \
    SHAPES ",'animations':[{'samplers':[{'input':0,'output':1}],"                                  \
           "'channels':[{'sampler':0,'target':{'node':0,'path':'weights'}}]}]"
#define AS_FLOATS "'mode':'ATTRIBUTES','count':3,'byteStride':16"
#define FLOAT "5126"
#define SIGNED_BYTE "5120,'normalized':true"
#define SIGNED_SHORT "5122,'normalized':true"

enum { KEYS = 3, SHAPE_COUNT = 4, WEIGHTS = KEYS * SHAPE_COUNT };

/* Each key is a unit vector with a w of 0, so that every filter can hold it. */
static const float weights[WEIGHTS] = {0.6F, 0.8F, 0, 0, 0, -0.6F, 0.8F, 0, 0.28F, 0, 0.96F, 0};

typedef struct {
    unsigned char bytes[256];
    size_t size, decoded_size;
    const char *format, *component; /* JSON, for the extension and for the accessor */
    const char *extension;          /* NULL for EXT_meshopt_compression */
    const char *fallback;           /* more members of the view's own buffer; may be NULL */
    anima_error err;
} packed_view;

static packed_view pack(const void *elements, size_t stride, const char *format,
                        const char *component)
{
    packed_view view = {.decoded_size = KEYS * stride, .format = format, .component = component};
    view.size = meshopt_encodeVertexBuffer(view.bytes, sizeof view.bytes, elements, KEYS, stride);
    assert_true(view.size > 0);
    return view;
}

static packed_view pack_floats(void)
{
    return pack(weights, sizeof weights / KEYS, AS_FLOATS, FLOAT);
}

/* "plain.bin" holds the weights uncompressed. NULL if the file is refused. */
static anima_model *try_load(packed_view *view, const char *members)
{
    static const float times[KEYS] = {0, 1, 2};
    const char *extension = view->extension ? view->extension : "EXT_meshopt_compression";
    char json[GLTF_TEXT_BYTES];
    snprintf(json, sizeof json,
             "{%s,'asset':{'version':'2.0'},'extensionsRequired':['%s'],'buffers':["
             "{'uri':'times.bin','byteLength':12},{'uri':'packed.bin','byteLength':%zu},"
             "{%s'byteLength':%zu,'extensions':{'%s':{'fallback':true}}}],"
             "'bufferViews':[{'buffer':0,'byteLength':12},{'buffer':2,'byteLength':%zu,"
             "'extensions':{'%s':{%s,'buffer':1,'byteLength':%zu}}}],'accessors':["
             "{'bufferView':0,'type':'SCALAR','count':3,'componentType':5126},"
             "{'bufferView':1,'type':'SCALAR','count':12,'componentType':%s}]}",
             members, extension, view->size, view->fallback ? view->fallback : "",
             view->decoded_size, extension, view->decoded_size, extension, view->format, view->size,
             view->component);
    double_the_quotes(json);
    anima_memory_file contents[] = {{"a.gltf", (const unsigned char *)json, strlen(json)},
                                    {"times.bin", (const unsigned char *)times, sizeof times},
                                    {"plain.bin", (const unsigned char *)weights, sizeof weights},
                                    {"packed.bin", view->bytes, view->size}};
    anima_files files = {.memory = contents, .memory_count = ANIMA_COUNT(contents)};
    anima_model *model;
    anima_status status = anima_import_gltf(&files, "a.gltf", "a", &model, &view->err);
    return status == ANIMA_OK ? model : NULL;
}

static void assert_weights(packed_view view, const float expected[WEIGHTS], double tolerance)
{
    static const char *const shapes[SHAPE_COUNT] = {"x", "y", "z", "w"};
    anima_model *model = try_load(&view, CLIP);
    if (!model)
        fail_msg("%s", view.err.message);
    for (int key = 0; key < KEYS; key++)
        for (int shape = 0; shape < SHAPE_COUNT; shape++)
            assert_close(gltf_curve_at(model, shapes[shape], key),
                         expected[key * SHAPE_COUNT + shape], tolerance);
    for (uint32_t i = 0; i < model->warnings.count; i++)
        assert_null(strstr(model->warnings.items[i].text, "buffer"));
    anima_model_release(model);
}

/* The fault must matter only to a clip, since meshes are never read. */
static void assert_refused(packed_view view, const char *words)
{
    assert_null(try_load(&view, CLIP));
    if (!strstr(view.err.message, words) || !strstr(view.err.message, "bufferView 1: "))
        fail_msg("\"%s\" lacks \"%s\" or its place", view.err.message, words);
    anima_model *model = try_load(&view, SHAPES);
    assert_non_null(model);
    anima_model_release(model);
}

static void attributes_are_decoded_under_either_name(void **state)
{
    (void)state;
    packed_view view = pack_floats();
    assert_weights(view, weights, 0);
    view.extension = "KHR_meshopt_compression";
    view.format = AS_FLOATS ",'filter':'NONE'";
    assert_weights(view, weights, 0);
}

static void every_filter_gives_back_what_was_encoded(void **state)
{
    (void)state;
    static const struct {
        void (*encode)(void *, size_t, size_t, int, const float *);
        const char *filter, *component;
        size_t stride;
        int bits;
        double tolerance; /* two steps of that many bits */
    } cases[] = {
        {meshopt_encodeFilterOct, "OCTAHEDRAL", SIGNED_BYTE, 4, 8, 0x1p-6},
        {meshopt_encodeFilterOct, "OCTAHEDRAL", SIGNED_SHORT, 8, 16, 0x1p-14},
        {meshopt_encodeFilterQuat, "QUATERNION", SIGNED_SHORT, 8, 12, 0x1p-10},
        {meshopt_encodeFilterExp, "EXPONENTIAL", FLOAT, 16, 20, 0x1p-18},
    };
    for (size_t i = 0; i < ANIMA_COUNT(cases); i++) {
        uint32_t filtered[WEIGHTS];
        char format[128];
        cases[i].encode(filtered, KEYS, cases[i].stride, cases[i].bits, weights);
        snprintf(format, sizeof format,
                 "'mode':'ATTRIBUTES','count':3,'byteStride':%zu,'filter':'%s'", cases[i].stride,
                 cases[i].filter);
        assert_weights(pack(filtered, cases[i].stride, format, cases[i].component), weights,
                       cases[i].tolerance);
    }
}

static void triangles_and_index_sequences_are_decoded(void **state)
{
    (void)state;
    static const unsigned indices[WEIGHTS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    const float *expected = FLOATS(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
    packed_view view = {.decoded_size = sizeof(uint16_t[WEIGHTS]), .component = "5123"};
    view.format = "'mode':'TRIANGLES','count':12,'byteStride':2";
    view.size = meshopt_encodeIndexBuffer(view.bytes, sizeof view.bytes, indices, WEIGHTS);
    assert_weights(view, expected, 0);

    view = (packed_view){.decoded_size = sizeof indices, .component = "5125"};
    view.format = "'mode':'INDICES','count':12,'byteStride':4";
    view.size = meshopt_encodeIndexSequence(view.bytes, sizeof view.bytes, indices, WEIGHTS);
    assert_weights(view, expected, 0);
}

static void a_fallback_may_be_missing_and_serves_for_a_newer_version(void **state)
{
    (void)state;
    packed_view view = pack_floats();
    view.fallback = "'uri':'gone.bin',";
    assert_weights(view, weights, 0);
    view.bytes[0] = 0xAF;
    assert_refused(view, "version 15 is newer than this system's libmeshoptimizer reads");
    view.fallback = "'uri':'plain.bin',";
    assert_weights(view, weights, 0);
}

static void a_layout_that_the_extension_forbids_is_refused(void **state)
{
    (void)state;
    /* cJSON takes the first of two members with one name, so these override. */
    static const char *const cases[][2] = {
        {"'mode':'attributes'", "the mode \"attributes\" is not supported"},
        {"'filter':'COLOR'," AS_FLOATS, "the filter \"COLOR\" is not supported"},
        {"'mode':'ATTRIBUTES','count':3", "byteStride is 0"},
        {"'count':8,'byteStride':6," AS_FLOATS, "ATTRIBUTES needs a multiple of 4 up to 256"},
        {"'byteStride':260," AS_FLOATS, "byteStride is 260"},
        {"'mode':'INDICES','count':6,'byteStride':8", "INDICES needs a multiple of 2 up to 4"},
        {"'mode':'TRIANGLES','count':16,'byteStride':3", "TRIANGLES needs a multiple of 2 up to 4"},
        {"'mode':'TRIANGLES','count':11,'byteStride':4", "TRIANGLES needs a multiple of 3"},
        {"'mode':'INDICES','count':12,'byteStride':4,'filter':'EXPONENTIAL'", "takes no filter"},
        {"'filter':'OCTAHEDRAL'," AS_FLOATS, "OCTAHEDRAL needs a multiple of 4 up to 8"},
        {"'filter':'QUATERNION','count':12,'byteStride':4," AS_FLOATS, "a multiple of 8 up to 8"},
        {"'count':4," AS_FLOATS, "make 64 bytes, and the view has 48"},
        {"'count':2," AS_FLOATS, "make 32 bytes, and the view has 48"},
        {"'count':-3," AS_FLOATS, "count"},
        {"'byteOffset':1," AS_FLOATS, "out of bounds"},
        {"'buffer':3," AS_FLOATS, "buffer"},
        {"'buffer':2,'byteLength':48," AS_FLOATS, "buffer 2: it has no uri"},
    };
    packed_view view = pack_floats();
    for (size_t i = 0; i < ANIMA_COUNT(cases); i++) {
        view.format = cases[i][0];
        assert_refused(view, cases[i][1]);
    }
}

static void data_that_is_cut_short_or_of_another_mode_is_refused(void **state)
{
    (void)state;
    packed_view view = pack_floats();
    while (view.size-- > 0)
        assert_refused(view, "EXT_meshopt_compression: the compressed data is damaged");
    view = pack_floats();
    view.format = "'mode':'INDICES','count':12,'byteStride':4";
    assert_refused(view, "the compressed data is damaged");
}

static void the_decoded_size_counts_toward_the_limit(void **state)
{
    (void)state;
    packed_view view = pack_floats();
    view.format = "'count':1073741824," AS_FLOATS;
    view.decoded_size = (size_t)16 << 30;
    assert_refused(view, "more animation data than the limit of 256 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_are_decoded_under_either_name),
        cmocka_unit_test(every_filter_gives_back_what_was_encoded),
        cmocka_unit_test(triangles_and_index_sequences_are_decoded),
        cmocka_unit_test(a_fallback_may_be_missing_and_serves_for_a_newer_version),
        cmocka_unit_test(a_layout_that_the_extension_forbids_is_refused),
        cmocka_unit_test(data_that_is_cut_short_or_of_another_mode_is_refused),
        cmocka_unit_test(the_decoded_size_counts_toward_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
