/* FLAC (RFC 9639), for libFLAC. Its packets (which it calls frames) do not give their length, so
 * each ends where the header of the next is found. */
#include "daemon/audio/internal.h"

#include <FLAC/stream_decoder.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_HEADER_BYTES = 4,
    LAST_BLOCK = 0x80,
    MAX_PACKET_BYTES = 9 << 18, /* 65,535 frames of 8 channels and 32 bits, with room to spare */
};

anima_status anima_begin_flac(anima_audio_parser *r, const unsigned char *header)
{
    uint64_t fields = anima_big_endian(header + 18, 8), frames = fields & ((1ULL << 36) - 1);
    r->file.rate = (uint32_t)(fields >> 44);
    r->file.channels = (fields >> 41 & 7) + 1;
    r->file.expected = frames > 0 ? frames : ANIMA_UNKNOWN_LENGTH;
    ANIMA_TRY(anima_append_bytes(r, &r->setup, header, ANIMA_FLAC_HEADER_BYTES));
    r->setup.items[4] = LAST_BLOCK; /* the decoder is given no other */
    return anima_begin_sound(r, ANIMA_FLAC);
}

anima_status anima_read_flac_metadata(anima_audio_parser *r)
{
    r->file.unfinished = true;
    bool is_first = r->offset == r->file.start;
    if (!anima_have(r, is_first ? ANIMA_FLAC_HEADER_BYTES : BLOCK_HEADER_BYTES))
        return ANIMA_OK;
    if (is_first) {
        ANIMA_TRY(anima_begin_flac(r, r->at));
        anima_consume(r, strlen("fLaC"));
    }
    r->skip = BLOCK_HEADER_BYTES + anima_big_endian(r->at + 1, 3);
    if (*r->at & LAST_BLOCK) {
        r->file.section = ANIMA_IN_FLAC_FRAMES;
        r->file.unfinished = r->file.expected != ANIMA_UNKNOWN_LENGTH;
    }
    return ANIMA_OK;
}

/* Packets -------------------------------------------------------------------------------------- */

typedef struct {
    uint64_t number; /* of the packet or, if sizes vary, of its first frame */
    bool sizes_vary;
    unsigned frames;
    unsigned format; /* the codes of its rate and depth */
} flac_header;

/* 0 for bytes that end in their own checksum of this many bits. */
static unsigned crc(const unsigned char *bytes, size_t size, unsigned bits, unsigned polynomial)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++) {
        sum ^= (unsigned)bytes[i] << (bits - 8);
        for (unsigned bit = 0; bit < 8; bit++)
            sum = (sum << 1 ^ (sum >> (bits - 1) ? polynomial : 0)) & ((1U << bits) - 1);
    }
    return sum;
}

static anima_match read_header(const unsigned char *bytes, size_t size, flac_header *h)
{
    enum { NUMBER_AT = 4, CRC_8 = 0x07 };
    if (bytes[0] != 0xFF || (size > 1 && (bytes[1] & 0xFE) != 0xF8))
        return ANIMA_NO_MATCH;
    if (size <= NUMBER_AT)
        return ANIMA_MAY_MATCH;
    unsigned size_code = bytes[2] >> 4, rate_code = bytes[2] & 15, ones = 0;
    while (bytes[NUMBER_AT] << ones & 0x80) /* the number is coded as UTF-8 is */
        ones++;
    unsigned size_at = NUMBER_AT + (ones ? ones : 1);
    unsigned size_bytes = size_code == 6 || size_code == 7 ? size_code - 5 : 0;
    size_t length = size_at + size_bytes + (rate_code == 12 ? 1 : rate_code > 12 ? 2 : 0) + 1;
    if (size < length)
        return ANIMA_MAY_MATCH;
    if (size_code == 0 || ones == 1 || ones == 8 || crc(bytes, length, 8, CRC_8) != 0)
        return ANIMA_NO_MATCH;
    h->number = bytes[NUMBER_AT] & 0x7F >> ones;
    for (unsigned i = NUMBER_AT + 1; i < size_at; i++)
        h->number = h->number << 6 | (bytes[i] & 0x3F);
    h->sizes_vary = bytes[1] & 1;
    h->format = rate_code << 4 | (bytes[3] & 15);
    h->frames = size_bytes       ? (unsigned)anima_big_endian(bytes + size_at, size_bytes) + 1
                : size_code == 1 ? 192
                : size_code < 6  ? 144U << size_code
                                 : 1U << size_code;
    return ANIMA_MATCH;
}

/* A header's checksum is short, so data can pass for one; but hardly for the one that is due. */
static bool follows(const flac_header *next, const flac_header *h)
{
    return next->sizes_vary == h->sizes_vary && next->format == h->format &&
           next->number == h->number + (h->sizes_vary ? h->frames : 1);
}

static bool is_whole(const unsigned char *packet, size_t size)
{
    enum { CRC_16 = 0x8005 };
    return crc(packet, size, 16, CRC_16) == 0;
}

/* The size of the packet that starts here, or 0 if that takes more bytes to tell. After damage,
 * the next header may not be the one that is due: two that follow one another will do. */
static size_t find_end(const anima_audio_parser *r, const flac_header *h)
{
    flac_header next, stray = {0};
    size_t stray_at = 0;
    for (size_t at = 1; at < r->left; at++) {
        if (at == MAX_PACKET_BYTES ||
            anima_match_file(r->at + at, r->left - at, NULL) == ANIMA_MATCH)
            return at;
        if (read_header(r->at + at, r->left - at, &next) != ANIMA_MATCH)
            continue;
        if (follows(&next, h))
            return at;
        if (stray_at > 0 && follows(&next, &stray))
            return stray_at;
        stray = next;
        stray_at = at;
    }
    bool is_final = r->file.position + h->frames == r->file.expected;
    return r->last || (is_final && is_whole(r->at, r->left)) ? r->left : 0;
}

anima_status anima_read_flac_frame(anima_audio_parser *r)
{
    flac_header h;
    anima_match packet = read_header(r->at, r->left, &h);
    anima_match file = anima_match_file(r->at, r->left, NULL);
    if (file == ANIMA_MATCH)
        return anima_end_file(r);
    if (packet == ANIMA_NO_MATCH && file == ANIMA_NO_MATCH)
        return anima_skip_junk(r, 1);
    size_t size = packet == ANIMA_MATCH ? find_end(r, &h) : 0;
    r->starved = size == 0;
    if (r->starved)
        return ANIMA_OK;
    ANIMA_TRY(anima_report_junk(r));
    ANIMA_TRY(anima_decode_packet(r, r->at, size));
    anima_consume(r, size);
    if (r->file.position < r->file.expected)
        return ANIMA_OK;
    r->file.unfinished = false;
    return r->file.position == r->file.expected && r->left == 0 ? anima_end_file(r) : ANIMA_OK;
}

/* The codec ------------------------------------------------------------------------------------ */

typedef struct {
    FLAC__StreamDecoder *stream;
    anima_audio_parser *reader;
    const unsigned char *bytes; /* what the library reads next */
    size_t size, given;
    anima_status status; /* of hearing the packet; ANIMA_BAD_FILE until it has been heard */
    bool damaged;
} flac;

static FLAC__StreamDecoderReadStatus on_read(const FLAC__StreamDecoder *stream, FLAC__byte *to,
                                             size_t *size, void *context)
{
    (void)stream;
    flac *f = context;
    *size = *size < f->size - f->given ? *size : f->size - f->given;
    memcpy(to, f->bytes + f->given, *size);
    f->given += *size;
    return *size > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                     : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static FLAC__StreamDecoderTellStatus on_tell(const FLAC__StreamDecoder *stream,
                                             FLAC__uint64 *offset, void *context)
{
    (void)stream;
    *offset = ((const flac *)context)->given;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
}

static FLAC__StreamDecoderWriteStatus on_write(const FLAC__StreamDecoder *stream,
                                               const FLAC__Frame *packet,
                                               const FLAC__int32 *const channels[], void *context)
{
    (void)stream;
    flac *f = context;
    if (f->damaged || packet->header.channels != f->reader->meter.channels)
        return FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
    float scale = ldexpf(1, 1 - (int)packet->header.bits_per_sample), frame[FLAC__MAX_CHANNELS];
    f->status = ANIMA_OK;
    for (unsigned i = 0; i < packet->header.blocksize && f->status == ANIMA_OK; i++) {
        for (unsigned c = 0; c < packet->header.channels; c++)
            frame[c] = (float)channels[c][i] * scale;
        f->status = anima_measure_frames(f->reader, frame, 1);
    }
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

static void on_error(const FLAC__StreamDecoder *stream, FLAC__StreamDecoderErrorStatus error,
                     void *context)
{
    (void)stream, (void)error;
    ((flac *)context)->damaged = true;
}

static anima_status open_decoder(anima_audio_parser *r)
{
    flac *f = r->decoder = malloc(sizeof *f);
    if (!f)
        return anima_no_memory(r->err);
    *f = (flac){FLAC__stream_decoder_new(), r, r->setup.items, r->setup.count};
    if (!f->stream ||
        FLAC__stream_decoder_init_stream(f->stream, on_read, NULL, on_tell, NULL, NULL, on_write,
                                         NULL, on_error, f) != FLAC__STREAM_DECODER_INIT_STATUS_OK)
        return anima_no_memory(r->err);
    if (!FLAC__stream_decoder_process_until_end_of_metadata(f->stream))
        return anima_fail(r->err, ANIMA_BAD_FILE,
                          "the header of the FLAC at byte %" PRIu64 " is damaged", r->file.start);
    return ANIMA_OK;
}

static void close_decoder(void *decoder)
{
    flac *f = decoder;
    if (f->stream)
        FLAC__stream_decoder_delete(f->stream);
    free(f);
}

static size_t count(void *decoder, const unsigned char *packet, size_t size)
{
    (void)decoder;
    flac_header h;
    return read_header(packet, size, &h) == ANIMA_MATCH ? h.frames : 0;
}

static anima_status decode(anima_audio_parser *r, const unsigned char *packet, size_t size)
{
    enum { ID3V1_BYTES = 128 };
    flac *f = r->decoder;
    *f = (flac){f->stream, r, packet, size, .status = ANIMA_BAD_FILE};
    if (!FLAC__stream_decoder_flush(f->stream))
        return anima_no_memory(r->err);
    FLAC__stream_decoder_process_single(f->stream);
    FLAC__uint64 used = size;
    if (f->status == ANIMA_OK)
        FLAC__stream_decoder_get_decode_position(f->stream, &used);
    if (used >= size || (size - used == ID3V1_BYTES && memcmp(packet + used, "TAG", 3) == 0))
        return f->status;
    r->junk_start = r->offset + used;
    r->junk_bytes = size - used;
    return anima_report_junk(r);
}

const anima_codec anima_flac_codec = {0, open_decoder, close_decoder, NULL, count, decode};
