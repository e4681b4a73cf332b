/* MPEG audio of layers 2 and 3: packets (which MPEG calls frames) end to end, for libmpg123. */
#include "daemon/audio/internal.h"

#include <mpg123.h>
#include <string.h>

enum {
    HEADER_BYTES = 4,
    MAX_PACKET_FRAMES = 1152,
    DECODER_DELAY = 529, /* frames by which every decoder's sound lags */
};

typedef struct {
    unsigned layer, rate, channels, frames;
    size_t size;
    size_t side_bytes; /* between the header and the data */
} mp3_header;

static bool read_header(const unsigned char *bytes, mp3_header *h)
{
    enum { MPEG_2_5, RESERVED, MPEG_2, MPEG_1, MONO = 3 };
    static const unsigned rates[] = {44100, 48000, 32000};
    static const unsigned kilobits[][15] = {
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},      /* after MPEG-1 */
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384}, /* layer 2 */
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},  /* layer 3 */
    };
    unsigned version = bytes[1] >> 3 & 3, layer = 4 - (bytes[1] >> 1 & 3);
    unsigned speed = bytes[2] >> 4, rate = bytes[2] >> 2 & 3, padding = bytes[2] >> 1 & 1;
    if (bytes[0] != 0xFF || bytes[1] < 0xE0 || version == RESERVED || layer < 2 || layer > 3 ||
        speed == 0 || speed == 15 || rate == 3)
        return false;
    h->layer = layer;
    h->rate = rates[rate] / (version == MPEG_1 ? 1 : version == MPEG_2 ? 2 : 4);
    h->channels = bytes[3] >> 6 == MONO ? 1 : 2;
    h->frames = version == MPEG_1 || layer == 2 ? MAX_PACKET_FRAMES : MAX_PACKET_FRAMES / 2;
    unsigned bits_a_second = 1000 * kilobits[version == MPEG_1 ? layer - 1 : 0][speed];
    h->size = h->frames / 8 * bits_a_second / h->rate + padding;
    h->side_bytes = version == MPEG_1 ? (h->channels == 1 ? 17 : 32) : (h->channels == 1 ? 9 : 17);
    return true;
}

anima_match anima_match_mp3(const unsigned char *bytes, size_t size, unsigned packets)
{
    mp3_header h;
    for (size_t at = 0; packets > 0; packets--, at += h.size) {
        if (at + HEADER_BYTES > size)
            return ANIMA_MAY_MATCH;
        if (!read_header(bytes + at, &h))
            return ANIMA_NO_MATCH;
    }
    return ANIMA_MATCH;
}

/* An encoder may start a file with a silent packet that describes it. Gives where that text is. */
static const unsigned char *find_xing(const unsigned char *packet, const mp3_header *h)
{
    enum { LEAST_XING_BYTES = 12 };
    if (h->layer != 3 || h->size < HEADER_BYTES + h->side_bytes + LEAST_XING_BYTES)
        return NULL;
    const unsigned char *xing = packet + HEADER_BYTES + h->side_bytes;
    bool named = memcmp(xing, "Xing", 4) == 0 || memcmp(xing, "Info", 4) == 0;
    return named && anima_big_endian(xing + 4, 3) == 0 ? xing : NULL;
}

bool anima_starts_with_xing(const unsigned char *bytes, size_t size)
{
    mp3_header h;
    return size >= HEADER_BYTES && read_header(bytes, &h) && size >= h.size && find_xing(bytes, &h);
}

/* Takes the count of packets, and the padding at both ends that players leave out. */
static void read_xing(anima_audio_file *file, const mp3_header *h, const unsigned char *xing,
                      const unsigned char *end)
{
    enum { HAS_COUNT = 1, PADDING_AT = 21 };
    static const unsigned field_bytes[] = {4, 4, 100, 4}; /* each is there if its flag is set */
    unsigned flags = xing[7];
    uint64_t packets = flags & HAS_COUNT ? anima_big_endian(xing + 8, 4) : 0;
    if (packets > 0)
        file->expected = packets;
    size_t encoder = 8; /* where its name is, in the extension that LAME brought in */
    for (unsigned i = 0; i < ANIMA_COUNT(field_bytes); i++)
        encoder += flags >> i & 1 ? field_bytes[i] : 0;
    if (encoder + PADDING_AT + 3 > (size_t)(end - xing) || xing[encoder] == 0)
        return;
    uint64_t paddings = anima_big_endian(xing + encoder + PADDING_AT, 3); /* 12 bits each */
    file->first = (paddings >> 12) + DECODER_DELAY;
    if (packets * h->frames > (paddings & 0xFFF))
        file->end = packets * h->frames - (paddings & 0xFFF) + DECODER_DELAY;
}

anima_status anima_read_mp3(anima_audio_parser *r)
{
    anima_audio_file *file = &r->file;
    mp3_header h;
    if (!anima_have(r, HEADER_BYTES))
        return ANIMA_OK;
    if (!read_header(r->at, &h))
        return anima_end_file(r);
    if (!anima_have(r, h.size))
        return ANIMA_OK;
    const unsigned char *xing = find_xing(r->at, &h);
    if (xing || file->expected == 0 || h.layer != file->encoding || h.rate != file->rate ||
        h.channels != file->channels) {
        ANIMA_TRY(anima_begin_file(r, ANIMA_IN_MP3));
        file->encoding = h.layer;
        file->rate = h.rate;
        file->channels = h.channels;
        ANIMA_TRY(anima_begin_sound(r, ANIMA_MP3));
    }
    if (xing)
        read_xing(file, &h, xing, r->at + h.size);
    else
        ANIMA_TRY(anima_decode_packet(r, r->at, h.size));
    if (file->expected != ANIMA_UNKNOWN_LENGTH) {
        file->expected -= !xing;
        file->unfinished = file->expected > 0;
    }
    anima_consume(r, h.size);
    return ANIMA_OK;
}

/* The codec ------------------------------------------------------------------------------------ */

static anima_status open_decoder(anima_audio_parser *r)
{
    /* The plain C decoder gives the same bits on every processor, but not every build has it. */
    mpg123_handle *decoder = mpg123_new("generic", NULL);
    r->decoder = decoder = decoder ? decoder : mpg123_new(NULL, NULL);
    const long flags = MPG123_QUIET | MPG123_NO_READAHEAD | MPG123_IGNORE_INFOFRAME;
    if (!decoder || mpg123_param(decoder, MPG123_FLAGS, flags, 0) != MPG123_OK ||
        mpg123_format_none(decoder) != MPG123_OK ||
        mpg123_format(decoder, r->meter.rate, r->meter.channels == 1 ? MPG123_MONO : MPG123_STEREO,
                      MPG123_ENC_FLOAT_32) != MPG123_OK ||
        mpg123_open_feed(decoder) != MPG123_OK)
        return anima_fail(r->err, ANIMA_UNAVAILABLE, "cannot start libmpg123");
    return ANIMA_OK;
}

static void close_decoder(void *decoder)
{
    mpg123_delete(decoder);
}

static void reset(void *decoder)
{
    mpg123_open_feed(decoder);
}

static size_t count(void *decoder, const unsigned char *packet, size_t size)
{
    (void)decoder;
    mp3_header h;
    return size >= HEADER_BYTES && read_header(packet, &h) ? h.frames : 0;
}

static anima_status decode(anima_audio_parser *r, const unsigned char *packet, size_t size)
{
    float samples[2 * MAX_PACKET_FRAMES];
    size_t bytes = 0;
    if (mpg123_decode(r->decoder, packet, size, samples, sizeof samples, &bytes) ==
        MPG123_NEW_FORMAT)
        mpg123_decode(r->decoder, NULL, 0, samples, sizeof samples, &bytes);
    size_t frames = bytes / sizeof *samples / r->meter.channels;
    return frames == count(NULL, packet, size) ? anima_measure_frames(r, samples, frames)
                                               : ANIMA_BAD_FILE;
}

/* A packet's data may start 255 bytes before it, which at the lowest bit rate is 24 packets. */
const anima_codec anima_mp3_codec = {28, open_decoder, close_decoder, reset, count, decode};
