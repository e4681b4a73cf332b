#include "tests/support/gltf_file.h"

#include "core/import/path.h"
#include "tests/support/close.h"
#include "tests/support/quotes.h"

#include <stdio.h>
#include <string.h>

static void append_object(char list[GLTF_TEXT_BYTES], const char *members, const char *more)
{
    size_t used = strlen(list), room = GLTF_TEXT_BYTES - used;
    int length = snprintf(list + used, room, "%s{%s%s}", used ? "," : "", members, more);
    assert_in_range(length, 0, room - 1);
}

void gltf_view(gltf_file *file, const void *bytes, size_t size, const char *members)
{
    char place[128];
    snprintf(place, sizeof place, "'buffer':0,'byteOffset':%zu,'byteLength':%zu", file->size, size);
    append_object(file->views, place, members);
    assert_true(file->size + size <= sizeof file->bytes);
    memcpy(file->bytes + file->size, bytes, size);
    file->size += (size + 3) / 4 * 4;
    file->view_count++;
}

void gltf_accessor(gltf_file *file, const char *members)
{
    append_object(file->accessors, members, "");
}

void gltf_floats(gltf_file *file, unsigned width, const float *numbers, size_t count)
{
    static const char *const types[] = {"", "SCALAR", "VEC2", "VEC3", "VEC4"};
    char members[128];
    snprintf(members, sizeof members,
             "'bufferView':%u,'componentType':5126,'type':'%s','count':%zu", file->view_count,
             types[width], count / width);
    gltf_view(file, numbers, count * sizeof *numbers, "");
    gltf_accessor(file, members);
}

static unsigned char *put_word(unsigned char *at, size_t word)
{
    for (int i = 0; i < 4; i++)
        *at++ = (unsigned char)(word >> (8 * i));
    return at;
}

static anima_memory_file pack_glb(const gltf_file *file, const char *path, const char *json,
                                  anima_arena *arena)
{
    enum { GLTF = 0x46546C67, JSON = 0x4E4F534A, BIN = 0x4E4942, HEADERS = 28 };
    size_t length = strlen(json), padded = (length + 4) / 4 * 4;
    size_t size = HEADERS + padded + file->size;
    unsigned char *glb = ANIMA_NEW(arena, unsigned char, size);
    assert_non_null(glb);
    unsigned char *at = put_word(put_word(put_word(glb, GLTF), 2), size);
    at = put_word(put_word(at, padded), JSON);
    memcpy(at, json, length + 1);
    memcpy(put_word(put_word(at + padded, file->size), BIN), file->bytes, file->size);
    return (anima_memory_file){path, glb, size - file->cut};
}

anima_model *gltf_try(gltf_file *file, const char *path, const char *members)
{
    anima_arena arena = {0};
    bool is_text = anima_path_ends_with(path, ".gltf");
    const char *usual = is_text ? "'uri':'my%20data.bin'" : "'name':'chunk'";
    char *json = anima_arena_format(&arena,
                                    "{%s%s'asset':{'version':'2.0'},'accessors':[%s],"
                                    "'bufferViews':[%s],'buffers':[{%s,'byteLength':%zu}]}",
                                    members, *members ? "," : "", file->accessors, file->views,
                                    file->buffer ? file->buffer : usual, file->size);
    assert_non_null(json);
    double_the_quotes(json);
    anima_memory_file contents[] = {
        is_text ? (anima_memory_file){path, (unsigned char *)json, strlen(json)}
                : pack_glb(file, path, json, &arena),
        {"my data.bin", file->bytes, file->size - file->cut}};
    anima_files files = {.memory = contents, .memory_count = ANIMA_COUNT(contents)};
    anima_model *model;
    anima_status status = anima_import_gltf(&files, path, "model", &model, &file->err);
    assert_int_equal(status == ANIMA_OK, model != NULL);
    anima_arena_free(&arena);
    return model;
}

anima_model *gltf_load(gltf_file *file, const char *path, const char *members)
{
    anima_model *model = gltf_try(file, path, members);
    if (!model)
        fail_msg("%s", file->err.message);
    return model;
}

void gltf_refuse(gltf_file *file, const char *path, const char *members, const char *words)
{
    if (gltf_try(file, path, members))
        fail_msg("loaded, in spite of: %s", words);
    if (!strstr(file->err.message, words))
        fail_msg("\"%s\" lacks \"%s\"", file->err.message, words);
}

void gltf_assert_warning(const anima_model *model, const char *words)
{
    for (uint32_t i = 0; i < model->warnings.count; i++)
        if (strstr(model->warnings.items[i].text, words))
            return;
    fail_msg("no warning has \"%s\"", words);
}

double gltf_curve_at(const anima_model *model, const char *id, double time)
{
    const anima_clip *clip = &model->clips[0];
    for (uint32_t i = 0; i < clip->curve_count; i++)
        if (strcmp(clip->curves[i].id, id) == 0)
            return anima_curve_value(&clip->curves[i], time, 0);
    fail_msg("no curve for %s", id);
    return 0;
}
