/* Builds glTF files in memory for cmocka tests. JSON is written with ' in place of ". */
#ifndef ANIMA_TESTS_SUPPORT_GLTF_FILE_H
#define ANIMA_TESTS_SUPPORT_GLTF_FILE_H

#include "core/import/gltf/gltf.h"

enum { GLTF_TEXT_BYTES = 4096 };

/* A zeroed file is empty. Views and accessors are numbered in the order they are added. */
typedef struct {
    char views[GLTF_TEXT_BYTES], accessors[GLTF_TEXT_BYTES];
    unsigned char bytes[GLTF_TEXT_BYTES];
    size_t size;
    unsigned view_count;
    const char *buffer; /* members of the buffer, in place of the usual; may be NULL */
    size_t cut;         /* bytes to lose from the end of the binary data */
    anima_error err;    /* of the last load */
} gltf_file;

/* `members` is more JSON for the view, starting with a comma, or "". */
void gltf_view(gltf_file *file, const void *bytes, size_t size, const char *members);
void gltf_accessor(gltf_file *file, const char *members);

/* Adds a view and an accessor whose elements have `width` floats. */
void gltf_floats(gltf_file *file, unsigned width, const float *numbers, size_t count);
#define GLTF_FLOATS(file, width, ...)                                                              \
    gltf_floats((file), (width), (const float[]){__VA_ARGS__},                                     \
                sizeof((const float[]){__VA_ARGS__}) / sizeof(float))

/* Loads the file with these further members of the document. A path ending in .gltf has its data
 * beside it in "my data.bin"; any other is a GLB. NULL if it is refused. */
anima_model *gltf_try(gltf_file *file, const char *path, const char *members);

/* These fail the test unless it loads, or is refused with a message that holds `words`. */
anima_model *gltf_load(gltf_file *file, const char *path, const char *members);
void gltf_refuse(gltf_file *file, const char *path, const char *members, const char *words);

void gltf_assert_warning(const anima_model *model, const char *words);

/* The value of the curve with this id in the model's first clip. */
double gltf_curve_at(const anima_model *model, const char *id, double time);

#endif
