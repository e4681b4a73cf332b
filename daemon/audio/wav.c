/* WAV files, and raw PCM, which is read as the samples of a WAV of unknown length. */
#include "daemon/audio/internal.h"

#include <inttypes.h>
#include <string.h>

enum { RIFF_BYTES = 12, CHUNK_HEADER_BYTES = 8, FORMAT_BYTES = 16, EXTENSIBLE_FORMAT_BYTES = 40 };

/* A program that writes to a pipe puts 0 for the length, or a number near 2^31 or 2^32. */
#define LEAST_PLACEHOLDER 0x7F000000U

anima_status anima_begin_raw(anima_audio_parser *r)
{
    ANIMA_TRY(anima_begin_file(r, ANIMA_IN_SAMPLES));
    r->file.rate = r->raw_rate;
    r->file.channels = r->raw_channels;
    r->file.encoding = anima_pcm_encoding(ANIMA_PCM_INTEGERS, 2);
    return anima_begin_sound(r, ANIMA_RAW_PCM);
}

static anima_status read_format(anima_audio_parser *r, const unsigned char *format, size_t size)
{
    enum { EXTENSIBLE = 0xFFFE };
    if (size < FORMAT_BYTES)
        return anima_fail(r->err, ANIMA_BAD_FILE, "the WAV's format at byte %" PRIu64 " is damaged",
                          r->offset);
    unsigned kind = (unsigned)anima_little_endian(format, 2);
    unsigned bits = (unsigned)anima_little_endian(format + 14, 2);
    if (kind == EXTENSIBLE && size == EXTENSIBLE_FORMAT_BYTES)
        kind = (unsigned)anima_little_endian(format + 24, 2);
    r->file.channels = (uint32_t)anima_little_endian(format + 2, 2);
    r->file.rate = (uint32_t)anima_little_endian(format + 4, 4);
    r->file.encoding = anima_pcm_encoding(kind, (bits + 7) / 8);
    if (r->file.encoding == 0)
        return anima_fail(
            r->err, ANIMA_BAD_FILE,
            "its samples must be PCM, floats, A-law or u-law, not format %u of %u bits", kind,
            bits);
    return ANIMA_OK;
}

static anima_status begin_samples(anima_audio_parser *r, uint64_t size)
{
    if (r->file.encoding == 0)
        return anima_fail(r->err, ANIMA_BAD_FILE,
                          "the WAV at byte %" PRIu64 " gives no format before its samples",
                          r->file.start);
    r->file.unfinished = size > 0 && size < LEAST_PLACEHOLDER;
    r->file.expected = r->file.unfinished ? size : ANIMA_UNKNOWN_LENGTH;
    r->file.section = ANIMA_IN_SAMPLES;
    anima_consume(r, CHUNK_HEADER_BYTES);
    return anima_begin_sound(r, ANIMA_WAV);
}

anima_status anima_read_wav_header(anima_audio_parser *r)
{
    r->file.unfinished = true;
    if (!anima_have(r, CHUNK_HEADER_BYTES))
        return ANIMA_OK;
    uint64_t size = anima_little_endian(r->at + 4, 4);
    if (r->offset == r->file.start) {
        r->file.riff_end = r->offset + CHUNK_HEADER_BYTES + size;
        r->skip = RIFF_BYTES;
        return ANIMA_OK;
    }
    if (memcmp(r->at, "data", 4) == 0)
        return begin_samples(r, size);
    if (memcmp(r->at, "fmt ", 4) == 0) {
        size_t needed = size < EXTENSIBLE_FORMAT_BYTES ? (size_t)size : EXTENSIBLE_FORMAT_BYTES;
        if (!anima_have(r, CHUNK_HEADER_BYTES + needed))
            return ANIMA_OK;
        ANIMA_TRY(read_format(r, r->at + CHUNK_HEADER_BYTES, needed));
    }
    r->skip = CHUNK_HEADER_BYTES + size + size % 2; /* chunks start at even offsets */
    return ANIMA_OK;
}

/* Since the length may be wrong or unknown, the samples also end where another file starts. */
anima_status anima_read_samples(anima_audio_parser *r)
{
    anima_audio_file *file = &r->file;
    bool ends_here = file->expected <= r->left;
    anima_match next;
    size_t size = anima_find_file(r, ends_here ? (size_t)file->expected : r->left, &next);
    size_t frame_bytes = anima_pcm_frame_bytes(file), rest = size % frame_bytes;
    ANIMA_TRY(anima_read_pcm(r, size / frame_bytes));
    if (file->expected != ANIMA_UNKNOWN_LENGTH)
        file->expected -= size - rest;
    r->starved = next == ANIMA_MAY_MATCH || (next == ANIMA_NO_MATCH && !ends_here);
    if (r->starved)
        return ANIMA_OK;
    anima_consume(r, rest);
    file->unfinished = rest > 0 || (next == ANIMA_MATCH && file->unfinished);
    if (next == ANIMA_MATCH)
        return anima_end_file(r);
    file->section = ANIMA_IN_WAV_TRAILER;
    return r->left > 0 || r->offset < file->riff_end ? ANIMA_OK : anima_end_file(r);
}

static bool is_chunk_name(const unsigned char *name)
{
    for (unsigned i = 0; i < 4; i++)
        if (name[i] < ' ' || name[i] > '~')
            return false;
    return memcmp(name, "data", 4) != 0 && memcmp(name, "RIFF", 4) != 0;
}

/* Passes over the tags and markers that follow the samples. */
anima_status anima_read_wav_trailer(anima_audio_parser *r)
{
    if ((r->offset - r->file.start) % 2 == 1 && *r->at == 0) {
        anima_consume(r, 1);
        return ANIMA_OK;
    }
    if (r->offset >= r->file.riff_end)
        return anima_end_file(r);
    if (!r->last && !anima_have(r, CHUNK_HEADER_BYTES))
        return ANIMA_OK;
    if (r->left < CHUNK_HEADER_BYTES || !is_chunk_name(r->at))
        return anima_end_file(r);
    uint64_t size = CHUNK_HEADER_BYTES + anima_little_endian(r->at + 4, 4);
    if (r->offset + size > r->file.riff_end)
        return anima_end_file(r);
    r->skip = size;
    return ANIMA_OK;
}
