/* Reads and checks the binary format's numbers, texts, descriptions and poses. */
#include "protocol/codec/reader.h"

#include "core/base/utf8.h"

#include <math.h>
#include <string.h>

/* Keeps the width of a row within 32 bits. */
enum { MAX_COUNT = 1 << 24 };

bool anima_read_expect(anima_reader *reader, bool holds, const char *fault)
{
    if (!holds && reader->status == ANIMA_OK)
        reader->status = anima_fail(reader->err, ANIMA_BAD_MESSAGE,
                                    "damaged stream message at byte %zu: %s", reader->at, fault);
    return reader->status == ANIMA_OK;
}

bool anima_read_allocated(anima_reader *reader, bool allocated)
{
    if (!allocated && reader->status == ANIMA_OK)
        reader->status = anima_no_memory(reader->err);
    return allocated && reader->status == ANIMA_OK;
}

static bool has_bytes(anima_reader *reader, uint64_t count)
{
    return anima_read_expect(reader, count <= reader->size - reader->at, "it ends early");
}

static uint8_t read_byte(anima_reader *reader)
{
    return has_bytes(reader, 1) ? reader->bytes[reader->at++] : 0;
}

static uint8_t read_flags(anima_reader *reader, unsigned known)
{
    uint8_t flags = read_byte(reader);
    return anima_read_expect(reader, (flags & ~known) == 0, "an unknown flag") ? flags : 0;
}

static uint64_t read_little_endian(anima_reader *reader, size_t size)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (uint64_t)read_byte(reader) << (8 * i);
    return bits;
}

static float read_float(anima_reader *reader)
{
    float value;
    uint32_t bits = (uint32_t)read_little_endian(reader, sizeof value);
    memcpy(&value, &bits, sizeof value);
    return value;
}

double anima_read_double(anima_reader *reader)
{
    double value;
    uint64_t bits = read_little_endian(reader, sizeof value);
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint64_t anima_read_uint(anima_reader *reader)
{
    uint64_t number = 0;
    uint8_t byte = 0x80;
    for (unsigned shift = 0; shift < 56 && byte >= 0x80; shift += 7) {
        byte = read_byte(reader);
        number |= (uint64_t)(byte & 0x7F) << shift;
    }
    bool fits = byte < 0x80 && number >> 53 == 0;
    return anima_read_expect(reader, fits, "a number is too large") ? number : 0;
}

uint32_t anima_read_count(anima_reader *reader)
{
    uint64_t count = anima_read_uint(reader);
    anima_read_expect(reader, count <= MAX_COUNT, "a list is too long");
    return has_bytes(reader, count) ? (uint32_t)count : 0;
}

anima_reader anima_read_span(anima_reader *reader)
{
    uint64_t size = anima_read_uint(reader);
    anima_reader span = *reader;
    if (has_bytes(reader, size))
        reader->at += size;
    span.size = reader->at;
    span.status = reader->status;
    return span;
}

const char *anima_read_text(anima_reader *reader, anima_arena *arena)
{
    uint64_t size = anima_read_uint(reader);
    if (!has_bytes(reader, size))
        return "";
    const char *text = (const char *)reader->bytes + reader->at;
    if (!anima_read_expect(reader, !memchr(text, 0, size) && anima_utf8_valid(text, size),
                           "text that is not UTF-8"))
        return "";
    char *copy = ANIMA_NEW(arena, char, size + 1);
    if (!anima_read_allocated(reader, copy))
        return "";
    reader->at += size;
    return memcpy(copy, text, size);
}

unsigned anima_read_head(anima_reader *reader, anima_message_head *head)
{
    *head = (anima_message_head){0};
    bool known = read_byte(reader) == ANIMA_FORMAT_MARK + ANIMA_FORMAT_VERSION;
    anima_read_expect(reader, known, "it is not version 1 of the binary format");
    unsigned flags = read_flags(reader, ANIMA_MESSAGE_FLAGS);
    if (flags & ANIMA_HAS_ID) {
        uint64_t id = anima_read_uint(reader);
        head->has_id = anima_read_expect(reader, id <= UINT32_MAX, "its id is too large");
        head->id = (uint32_t)id;
    }
    head->seq = anima_read_uint(reader);
    head->tick = (int64_t)anima_read_uint(reader);
    if (flags & ANIMA_HAS_START) {
        head->stream = anima_read_uint(reader);
        head->epoch = anima_read_uint(reader);
        head->tick_rate = anima_read_double(reader);
        anima_read_expect(reader, isfinite(head->tick_rate) && head->tick_rate > 0,
                          "its tick rate is not above 0");
        anima_read_expect(reader, !(flags & ANIMA_HAS_BASE), "it has two bases");
    } else {
        head->base = flags & ANIMA_HAS_BASE ? anima_read_uint(reader) : head->seq - 1;
        anima_read_expect(reader, head->base > 0, "it has no base");
    }
    anima_read_expect(reader, head->base < head->seq, "its base is not an earlier message");
    return flags;
}

static int8_t read_shift(anima_reader *reader)
{
    int8_t shift = (int8_t)read_byte(reader);
    anima_read_expect(reader, shift >= ANIMA_MIN_SHIFT && shift <= 0, "a shift is out of range");
    return shift;
}

/* Reads a list's length and makes room for its items. */
static void *start_list(anima_reader *reader, anima_arena *arena, size_t size, uint32_t *count)
{
    *count = anima_read_count(reader);
    void *items = anima_arena_take(arena, *count, size, _Alignof(max_align_t));
    if (!anima_read_allocated(reader, items))
        *count = 0;
    return items;
}

static const char **read_texts(anima_reader *reader, anima_arena *arena, uint32_t *count)
{
    const char **texts = start_list(reader, arena, sizeof *texts, count);
    for (uint32_t i = 0; i < *count; i++)
        texts[i] = anima_read_text(reader, arena);
    return texts;
}

static void read_param(anima_reader *reader, anima_arena *arena, anima_described_param *param)
{
    param->id = anima_read_text(reader, arena);
    unsigned flags = read_flags(reader, ANIMA_PARAM_FLAGS);
    param->only_steps = flags & ANIMA_PARAM_ONLY_STEPS;
    param->repeats = flags & ANIMA_PARAM_REPEATS;
    param->bounded = flags & ANIMA_PARAM_BOUNDED;
    param->shift = read_shift(reader);
    if (!param->bounded)
        return;
    param->min = read_float(reader);
    param->max = read_float(reader);
    anima_read_expect(reader,
                      isfinite(param->min) && isfinite(param->max) && param->min <= param->max,
                      "a parameter's bounds are not a range");
}

static void read_channel(anima_reader *reader, anima_arena *arena, anima_described_channel *channel)
{
    channel->name = anima_read_text(reader, arena);
    channel->width = read_byte(reader);
    anima_read_expect(reader, channel->width >= 1 && channel->width <= ANIMA_MAX_CHANNEL_WIDTH,
                      "a channel's width is not from 1 to 4");
    channel->boolean = read_flags(reader, 1);
}

static void read_joint(anima_reader *reader, anima_arena *arena, uint32_t index,
                       anima_described_joint *joint)
{
    joint->name = anima_read_text(reader, arena);
    joint->bone = anima_read_text(reader, arena);
    uint64_t parent = anima_read_uint(reader);
    if (anima_read_expect(reader, parent <= index, "a joint's parent is not an earlier joint"))
        joint->parent = (int32_t)parent - 1;
}

void anima_read_description(anima_reader *reader, anima_arena *arena,
                            anima_description *description)
{
    anima_description d = {0};
    d.avatar = anima_read_text(reader, arena);
    d.model = anima_read_text(reader, arena);
    d.placed = read_flags(reader, 1);
    d.translation_shift = read_shift(reader);

    d.params = start_list(reader, arena, sizeof *d.params, &d.param_count);
    for (uint32_t i = 0; i < d.param_count; i++)
        read_param(reader, arena, &d.params[i]);
    d.parts = read_texts(reader, arena, &d.part_count);
    d.channels = start_list(reader, arena, sizeof *d.channels, &d.channel_count);
    for (uint32_t i = 0; i < d.channel_count; i++)
        read_channel(reader, arena, &d.channels[i]);
    d.joints = start_list(reader, arena, sizeof *d.joints, &d.joint_count);
    for (uint32_t i = 0; i < d.joint_count; i++)
        read_joint(reader, arena, i, &d.joints[i]);
    d.props = read_texts(reader, arena, &d.prop_count);
    *description = d;
}

typedef struct {
    anima_reader *reader;
    uint64_t waiting; /* its lowest `waiting_bits` are read next */
    unsigned waiting_bits;
} bit_reader;

static uint64_t read_bits(bit_reader *bits, unsigned count)
{
    for (; bits->waiting_bits < count; bits->waiting_bits += 8)
        bits->waiting = bits->waiting << 8 | read_byte(bits->reader);
    bits->waiting_bits -= count;
    return bits->waiting >> bits->waiting_bits & ((UINT64_C(1) << count) - 1);
}

static uint64_t read_code(bit_reader *bits, unsigned order)
{
    unsigned zeros = 0;
    while (read_bits(bits, 1) == 0) {
        zeros++;
        if (!anima_read_expect(bits->reader, order + zeros <= ANIMA_MAX_CODE_WIDTH + 3,
                               "a code is too long"))
            return 0;
    }
    if (zeros < ANIMA_RICE_ZEROS)
        return (uint64_t)zeros << order | read_bits(bits, order);
    unsigned width = order + zeros - 3;
    return (UINT64_C(2) << order) + (UINT64_C(1) << width) + read_bits(bits, width);
}

static int64_t read_number(bit_reader *bits, int64_t expected, unsigned order)
{
    int64_t folded = (int64_t)read_code(bits, order);
    int64_t number = expected + (folded % 2 ? -(folded + 1) / 2 : folded / 2);
    anima_read_expect(bits->reader, llabs(number) <= ANIMA_MAX_STEPS, "a value is too large");
    return number;
}

void anima_read_numbers(anima_reader *reader, anima_history *history, unsigned depth)
{
    int64_t *row = history->rows[0];
    anima_past past = anima_history_past(history, depth);
    bit_reader bits = {.reader = reader};

    for (uint32_t i = 0; i < history->width; i++) {
        if (anima_is_quiet(&past, i))
            continue;
        anima_prediction prediction = anima_predict(&past, i);
        row[i] = read_number(&bits, prediction.value, prediction.order);
    }

    uint64_t run = read_code(&bits, ANIMA_RUN_ORDER);
    for (uint32_t i = 0; i < history->width; i++) {
        if (!anima_is_quiet(&past, i))
            continue;
        row[i] = anima_quiet_value(&past, i);
        if (run > 0) {
            run--;
        } else {
            row[i] = read_number(&bits, row[i], ANIMA_QUIET_ORDER);
            run = read_code(&bits, ANIMA_RUN_ORDER);
        }
    }
    anima_read_expect(reader, run == 0, "a run goes past the end of its pose");
}
