/* The ids and ranges in a .moc3. Its meshes, which are nearly all of it, are never read. */
#include "core/import/live2d/readers.h"

#include "core/base/bytes.h"
#include "core/base/maths.h"
#include "core/base/utf8.h"

#include <math.h>
#include <string.h>

enum { VERSION_AT = 4, BYTE_ORDER_AT = 5, TABLE_AT = 64, NEWEST_VERSION = 6 };
enum { WORD_BYTES = 4, ID_BYTES = 64 };

/* Slots of the table, each holding the offset of an array. */
enum {
    COUNTS = 0,
    PART_IDS = 3,
    PART_VISIBILITY = 7,
    PARAM_IDS = 50,
    MAXIMA = 51,
    MINIMA = 52,
    DEFAULTS = 53,
    REPEAT_FLAGS = 54,
    HEADER_BYTES = TABLE_AT + WORD_BYTES * (REPEAT_FLAGS + 1),
    COMMON_SLOTS = 101, /* the table's length in version 1, which later ones add to */
};

/* Entries of the array of counts. */
enum { PART_COUNT = 0, PARAM_COUNT = 5, COUNT_ENTRIES = 6 };

typedef struct {
    const anima_parser *in;
    const anima_file *file;
    unsigned char header[HEADER_BYTES];
    anima_arena scratch; /* the arrays, as they lie in the file */
} moc_file;

static uint32_t word_at(const unsigned char *words, size_t index)
{
    return (uint32_t)anima_little_endian(words + WORD_BYTES * index, WORD_BYTES);
}

static float float_at(const unsigned char *words, size_t index)
{
    return anima_float_from(word_at(words, index));
}

static anima_status read_header(moc_file *moc)
{
    anima_error *err = moc->in->err;
    size_t size = moc->file->size < HEADER_BYTES ? (size_t)moc->file->size : HEADER_BYTES;
    ANIMA_TRY(anima_file_read(moc->file, 0, size, moc->header, err));
    if (memcmp(moc->header, "MOC3", size < 4 ? size : 4) != 0)
        return anima_fail(err, ANIMA_BAD_FILE, "not a .moc3 file: it does not start with MOC3");
    if (size < HEADER_BYTES)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "the file is truncated: it has %zu bytes, and its header needs %d", size,
                          HEADER_BYTES);
    if (moc->header[VERSION_AT] == 0)
        return anima_fail(err, ANIMA_BAD_FILE, "its version is 0");
    if (moc->header[BYTE_ORDER_AT] != 0)
        return anima_fail(err, ANIMA_BAD_FILE, "it is not little-endian");
    if (moc->header[VERSION_AT] <= NEWEST_VERSION)
        return ANIMA_OK;
    return anima_parser_warn(moc->in, "version %d is newer than any known; read as version %d",
                             moc->header[VERSION_AT], NEWEST_VERSION);
}

static anima_status read_array(moc_file *moc, unsigned slot, uint32_t count, size_t item_bytes,
                               unsigned char **array)
{
    anima_error *err = moc->in->err;
    uint32_t offset = word_at(moc->header + TABLE_AT, slot);
    if (offset < HEADER_BYTES)
        return anima_fail(err, ANIMA_BAD_FILE, "section %u starts inside the header", slot);
    *array = ANIMA_NEW(&moc->scratch, unsigned char, count *item_bytes);
    if (!*array)
        return anima_no_memory(err);
    return anima_file_read(moc->file, offset, count * item_bytes, *array, err);
}

static anima_status copy_id(const anima_parser *in, const unsigned char *ids, uint32_t index,
                            const char **id)
{
    const char *text = (const char *)ids + (size_t)index * ID_BYTES;
    if (!memchr(text, '\0', ID_BYTES))
        return anima_fail(in->err, ANIMA_BAD_FILE, "an id does not end within %d bytes", ID_BYTES);
    *id = anima_utf8_copy(in->arena, text);
    return *id ? ANIMA_OK : anima_no_memory(in->err);
}

static anima_status read_parts(moc_file *moc, anima_part *parts, uint32_t count)
{
    unsigned char *ids, *visibility;
    ANIMA_TRY(read_array(moc, PART_IDS, count, ID_BYTES, &ids));
    ANIMA_TRY(read_array(moc, PART_VISIBILITY, count, WORD_BYTES, &visibility));
    for (uint32_t i = 0; i < count; i++) {
        ANIMA_TRY(copy_id(moc->in, ids, i, &parts[i].id));
        parts[i].initial = word_at(visibility, i) ? 1 : 0;
    }
    return ANIMA_OK;
}

static anima_status set_range(anima_param *param, float min, float max, float initial,
                              anima_error *err)
{
    const float bound = (float)ANIMA_MAX_VALUE;
    if (!isfinite(min) || !isfinite(max) || !isfinite(initial))
        return anima_fail(err, ANIMA_BAD_FILE, "parameter \"%s\" has a number that is not finite",
                          param->id);
    if (min > max)
        return anima_fail(err, ANIMA_BAD_FILE, "parameter \"%s\" has its minimum above its maximum",
                          param->id);
    param->min = anima_clamp(min, -bound, bound);
    param->max = anima_clamp(max, -bound, bound);
    param->initial = anima_clamp(initial, param->min, param->max);
    return ANIMA_OK;
}

static anima_status read_params(moc_file *moc, anima_param *params, uint32_t count)
{
    unsigned char *ids, *maxima, *minima, *defaults, *repeats;
    ANIMA_TRY(read_array(moc, PARAM_IDS, count, ID_BYTES, &ids));
    ANIMA_TRY(read_array(moc, MAXIMA, count, WORD_BYTES, &maxima));
    ANIMA_TRY(read_array(moc, MINIMA, count, WORD_BYTES, &minima));
    ANIMA_TRY(read_array(moc, DEFAULTS, count, WORD_BYTES, &defaults));
    ANIMA_TRY(read_array(moc, REPEAT_FLAGS, count, WORD_BYTES, &repeats));
    for (uint32_t i = 0; i < count; i++) {
        ANIMA_TRY(copy_id(moc->in, ids, i, &params[i].id));
        ANIMA_TRY(set_range(&params[i], float_at(minima, i), float_at(maxima, i),
                            float_at(defaults, i), moc->in->err));
        params[i].repeats = word_at(repeats, i) != 0;
    }
    return ANIMA_OK;
}

/* A file cut short among its meshes still has its ids, but no renderer could draw it. */
static anima_status check_later_sections(const moc_file *moc)
{
    unsigned char table[WORD_BYTES * COMMON_SLOTS];
    uint64_t end = TABLE_AT + sizeof table;
    for (unsigned slot = 0; slot <= REPEAT_FLAGS; slot++) {
        uint32_t offset = word_at(moc->header + TABLE_AT, slot);
        if (offset >= HEADER_BYTES && offset < end)
            end = offset;
    }
    ANIMA_TRY(anima_file_read(moc->file, TABLE_AT, end - TABLE_AT, table, moc->in->err));
    for (unsigned slot = 0; slot < (end - TABLE_AT) / WORD_BYTES; slot++)
        if (word_at(table, slot) > moc->file->size)
            return anima_fail(
                moc->in->err, ANIMA_BAD_FILE,
                "the file is truncated: it has %zu bytes, and section %u starts at %u",
                (size_t)moc->file->size, slot, word_at(table, slot));
    return ANIMA_OK;
}

static anima_status read_tables(moc_file *moc)
{
    const anima_parser *in = moc->in;
    unsigned char *counts;
    ANIMA_TRY(read_header(moc));
    ANIMA_TRY(read_array(moc, COUNTS, COUNT_ENTRIES, WORD_BYTES, &counts));
    uint32_t part_count = word_at(counts, PART_COUNT), param_count = word_at(counts, PARAM_COUNT);
    if (param_count > ANIMA_MAX_PARAMS || part_count > ANIMA_MAX_PARTS)
        return anima_fail(in->err, ANIMA_LIMIT,
                          "it claims %u parameters and %u parts, and the limits are %d and %d",
                          param_count, part_count, ANIMA_MAX_PARAMS, ANIMA_MAX_PARTS);
    anima_part *parts = ANIMA_NEW(in->arena, anima_part, part_count);
    anima_param *params = ANIMA_NEW(in->arena, anima_param, param_count);
    if (!parts || !params)
        return anima_no_memory(in->err);
    ANIMA_TRY(read_parts(moc, parts, part_count));
    ANIMA_TRY(read_params(moc, params, param_count));
    ANIMA_TRY(check_later_sections(moc));
    in->model->parts = parts;
    in->model->part_count = part_count;
    in->model->params = params;
    in->model->param_count = param_count;
    return ANIMA_OK;
}

anima_status anima_moc3_read(const anima_parser *in, const anima_file *file)
{
    moc_file moc = {.in = in, .file = file};
    anima_status status = read_tables(&moc);
    anima_arena_free(&moc.scratch);
    return status;
}
