/* Opus packets, for libopus. The setup is a stream's first header (RFC 7845, section 5.1). */
#include "daemon/audio/internal.h"

#include <inttypes.h>
#include <opus/opus_multistream.h>
#include <stdlib.h>

enum { RATE = 48000, MAX_PACKET_FRAMES = RATE * 120 / 1000 };

typedef struct {
    OpusMSDecoder *streams;
    float samples[]; /* room for the longest packet */
} opus;

static anima_status open_decoder(anima_audio_parser *r)
{
    enum { GAIN_AT = 16, FAMILY_AT = 18, STREAMS_AT, COUPLED_AT, MAPPING_AT };
    static const unsigned char in_order[] = {0, 1};
    const unsigned char *header = r->setup.items;
    int channels = (int)r->meter.channels, failure = OPUS_BAD_ARG;
    opus *o = r->decoder =
        calloc(1, sizeof *o + sizeof *o->samples * MAX_PACKET_FRAMES * r->meter.channels);
    if (!o)
        return anima_no_memory(r->err);
    if (header[FAMILY_AT] == 0 && channels <= 2)
        o->streams =
            opus_multistream_decoder_create(RATE, channels, 1, channels - 1, in_order, &failure);
    else if (r->setup.count >= MAPPING_AT + r->meter.channels)
        o->streams = opus_multistream_decoder_create(
            RATE, channels, header[STREAMS_AT], header[COUPLED_AT], header + MAPPING_AT, &failure);
    if (failure == OPUS_ALLOC_FAIL)
        return anima_no_memory(r->err);
    if (!o->streams)
        return anima_fail(r->err, ANIMA_BAD_FILE,
                          "the header of the Opus at byte %" PRIu64 " is damaged", r->file.start);
    opus_int32 gain = (int16_t)anima_little_endian(header + GAIN_AT, 2);
    opus_multistream_decoder_ctl(o->streams, OPUS_SET_GAIN(gain));
    return ANIMA_OK;
}

static void close_decoder(void *decoder)
{
    opus_multistream_decoder_destroy(((opus *)decoder)->streams);
    free(decoder);
}

static void reset(void *decoder)
{
    opus_multistream_decoder_ctl(((opus *)decoder)->streams, OPUS_RESET_STATE);
}

static size_t count(void *decoder, const unsigned char *packet, size_t size)
{
    (void)decoder;
    int frames = opus_packet_get_nb_samples(packet, (opus_int32)size, RATE);
    return frames > 0 ? (size_t)frames : 0;
}

static anima_status decode(anima_audio_parser *r, const unsigned char *packet, size_t size)
{
    opus *o = r->decoder;
    int frames = opus_multistream_decode_float(o->streams, packet, (opus_int32)size, o->samples,
                                               MAX_PACKET_FRAMES, 0);
    return frames < 0 ? ANIMA_BAD_FILE : anima_measure_frames(r, o->samples, (size_t)frames);
}

/* The RFC asks for 80 ms of preroll. This is 320 ms of the usual packets. */
const anima_codec anima_opus_codec = {16, open_decoder, close_decoder, reset, count, decode};
