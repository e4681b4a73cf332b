/* Decodes packets with a decoder that is made anew for each piece.
 *
 * A lossy packet depends on those before it, so the newest are kept in a window, and a new decoder
 * runs through them first. When the window is full it is cut back to the codec's preroll, and the
 * decoder starts again from there. That happens at the same packets wherever the pieces were cut,
 * so the cuts cannot change a level. */
#include "daemon/audio/internal.h"

#include <inttypes.h>
#include <string.h>

/* More would cost each small piece more, and fewer would cost a long one more. */
enum { PACKETS_PAST_PREROLL = 64 };

static const anima_codec *codec_of(const anima_audio_parser *r)
{
    static const anima_codec *const codecs[ANIMA_AUDIO_FORMATS] = {
        [ANIMA_MP3] = &anima_mp3_codec,
        [ANIMA_VORBIS] = &anima_vorbis_codec,
        [ANIMA_OPUS] = &anima_opus_codec,
        [ANIMA_FLAC] = &anima_flac_codec};
    return codecs[r->meter.format];
}

/* The window holds each packet after its size. Gives the one at *at, and moves on; or NULL. */
static const unsigned char *next_packet(const anima_bytes *window, uint32_t *at, uint32_t *size)
{
    if (window->count - *at < sizeof *size)
        return NULL;
    memcpy(size, window->items + *at, sizeof *size);
    uint32_t start = *at + (uint32_t)sizeof *size;
    if (*size > window->count - start)
        return NULL;
    *at = start + *size;
    return window->items + start;
}

static anima_status replay_window(anima_audio_parser *r)
{
    anima_status status = ANIMA_OK;
    const unsigned char *packet;
    r->replaying = true;
    r->window_packets = 0;
    for (uint32_t at = 0, size; (packet = next_packet(&r->window, &at, &size));) {
        r->window_packets++;
        if (codec_of(r)->decode(r, packet, size) == ANIMA_NO_MEMORY)
            status = ANIMA_NO_MEMORY;
    }
    r->replaying = false;
    return status;
}

static anima_status keep_packet(anima_audio_parser *r, const unsigned char *packet, uint32_t size)
{
    ANIMA_TRY(anima_append_bytes(r, &r->window, &size, sizeof size));
    ANIMA_TRY(anima_append_bytes(r, &r->window, packet, size));
    if (++r->window_packets < codec_of(r)->preroll + PACKETS_PAST_PREROLL)
        return ANIMA_OK;
    uint32_t at = 0;
    for (unsigned i = 0; i < PACKETS_PAST_PREROLL; i++)
        next_packet(&r->window, &at, &size);
    r->window.count -= at;
    memmove(r->window.items, r->window.items + at, r->window.count);
    codec_of(r)->reset(r->decoder);
    return replay_window(r);
}

/* Silence stands in for what a damaged packet lacks, so that the rest stays in time. */
static anima_status replace_damaged(anima_audio_parser *r, uint64_t end)
{
    static const float silence[ANIMA_MAX_AUDIO_CHANNELS];
    ANIMA_TRY(anima_audio_warn(r,
                               "the %s is damaged near byte %" PRIu64 ", and sound is lost there",
                               anima_audio_names[r->meter.format], r->offset));
    while (r->file.position < end)
        ANIMA_TRY(anima_measure_frames(r, silence, 1));
    return ANIMA_OK;
}

anima_status anima_decode_packet(anima_audio_parser *r, const unsigned char *packet, size_t size)
{
    const anima_codec *codec = codec_of(r);
    if (!r->decoder) {
        ANIMA_TRY(codec->open(r));
        if (!r->counting)
            ANIMA_TRY(replay_window(r));
    }
    size_t frames = codec->count(r->decoder, packet, size);
    uint64_t end = r->file.position + frames;
    if (r->counting) {
        r->file.position = end;
        return anima_count_frames(r, frames);
    }
    anima_status status = codec->decode(r, packet, size);
    ANIMA_TRY(status == ANIMA_BAD_FILE ? replace_damaged(r, end) : status);
    return codec->preroll > 0 ? keep_packet(r, packet, (uint32_t)size) : ANIMA_OK;
}

void anima_close_decoder(anima_audio_parser *r)
{
    if (r->decoder)
        codec_of(r)->close(r->decoder);
    r->decoder = NULL;
}
