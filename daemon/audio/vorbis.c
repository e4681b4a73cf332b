/* Vorbis packets, for libvorbis. The setup is a stream's first header and then its third. */
#include "daemon/audio/internal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <vorbis/codec.h>

enum { FIRST_HEADER_BYTES = 30 };

typedef struct {
    vorbis_info info;
    vorbis_comment comment;
    vorbis_dsp_state dsp;
    vorbis_block block;
} vorbis;

static ogg_packet packet_of(const unsigned char *bytes, size_t size)
{
    return (ogg_packet){(unsigned char *)bytes, (long)size, .b_o_s = 1, .granulepos = -1};
}

static bool read_header(vorbis *v, const unsigned char *bytes, size_t size)
{
    ogg_packet packet = packet_of(bytes, size);
    return vorbis_synthesis_headerin(&v->info, &v->comment, &packet) == 0;
}

static anima_status open_decoder(anima_audio_parser *r)
{
    /* The library insists on the second header: no vendor, no comments, and the closing bit. */
    static const unsigned char no_comments[] = "\3vorbis\0\0\0\0\0\0\0\0\1";
    vorbis *v = r->decoder = calloc(1, sizeof *v);
    if (!v)
        return anima_no_memory(r->err);
    vorbis_info_init(&v->info);
    vorbis_comment_init(&v->comment);
    const anima_bytes *setup = &r->setup;
    if (setup->count <= FIRST_HEADER_BYTES || !read_header(v, setup->items, FIRST_HEADER_BYTES) ||
        !read_header(v, no_comments, sizeof no_comments - 1) ||
        !read_header(v, setup->items + FIRST_HEADER_BYTES, setup->count - FIRST_HEADER_BYTES) ||
        vorbis_synthesis_init(&v->dsp, &v->info) != 0 || vorbis_block_init(&v->dsp, &v->block) != 0)
        return anima_fail(r->err, ANIMA_BAD_FILE,
                          "the headers of the Vorbis at byte %" PRIu64 " are damaged",
                          r->file.start);
    return ANIMA_OK;
}

static void close_decoder(void *decoder)
{
    vorbis *v = decoder;
    vorbis_block_clear(&v->block);
    vorbis_dsp_clear(&v->dsp);
    vorbis_comment_clear(&v->comment);
    vorbis_info_clear(&v->info);
    free(v);
}

static void reset(void *decoder)
{
    vorbis_synthesis_restart(&((vorbis *)decoder)->dsp);
}

/* Blocks overlap by half. */
static size_t count(void *decoder, const unsigned char *bytes, size_t size)
{
    ogg_packet packet = packet_of(bytes, size);
    long block = vorbis_packet_blocksize(&((vorbis *)decoder)->info, &packet);
    return block > 0 ? (size_t)block / 2 : 0;
}

static anima_status decode(anima_audio_parser *r, const unsigned char *bytes, size_t size)
{
    vorbis *v = r->decoder;
    ogg_packet packet = packet_of(bytes, size);
    if (vorbis_synthesis(&v->block, &packet) != 0 ||
        vorbis_synthesis_blockin(&v->dsp, &v->block) != 0)
        return ANIMA_BAD_FILE;
    float **channels, frame[ANIMA_MAX_AUDIO_CHANNELS];
    int frames = vorbis_synthesis_pcmout(&v->dsp, &channels);
    for (int i = 0; i < frames; i++) {
        for (unsigned c = 0; c < r->meter.channels; c++)
            frame[c] = channels[c][i];
        ANIMA_TRY(anima_measure_frames(r, frame, 1));
    }
    vorbis_synthesis_read(&v->dsp, frames);
    return ANIMA_OK;
}

const anima_codec anima_vorbis_codec = {1, open_decoder, close_decoder, reset, count, decode};
