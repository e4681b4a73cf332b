/* Reads one piece of a speech: loads the parser's state, parses the bytes, and saves the state. */
#include "daemon/audio/audio.h"

#include "core/base/archive.h"
#include "daemon/audio/internal.h"

#include <stdlib.h>

/* Raise it with any change to what serialize_state writes. */
enum { STATE_VERSION = 1 };

/* The state ------------------------------------------------------------------------------------ */

static void serialize_bytes(anima_archive *archive, anima_bytes *list)
{
    ANIMA_ARCHIVE_LIST(archive, list);
    if (list->count > 0)
        anima_archive_bytes(archive, list->items, list->count);
}

/* `unread` holds the bytes that were too few to go on with. */
static void serialize_state(anima_archive *archive, anima_audio_parser *r, anima_bytes *unread)
{
    uint32_t version = STATE_VERSION;
    ANIMA_ARCHIVE(archive, version);
    anima_archive_check(archive, version == STATE_VERSION);
    ANIMA_ARCHIVE(archive, r->offset);
    ANIMA_ARCHIVE(archive, r->skip);
    ANIMA_ARCHIVE(archive, r->measured);
    ANIMA_ARCHIVE(archive, r->raw_rate);
    ANIMA_ARCHIVE(archive, r->raw_channels);
    ANIMA_ARCHIVE(archive, r->after_tag);
    ANIMA_ARCHIVE(archive, r->in_junk);
    ANIMA_ARCHIVE(archive, r->file);
    ANIMA_ARCHIVE(archive, r->meter);
    anima_archive_check(archive, r->file.section < ANIMA_AUDIO_SECTIONS &&
                                     r->meter.format < ANIMA_AUDIO_FORMATS &&
                                     r->meter.channels <= ANIMA_MAX_AUDIO_CHANNELS);
    serialize_bytes(archive, &r->setup);
    serialize_bytes(archive, &r->window);
    serialize_bytes(archive, &r->partial);
    serialize_bytes(archive, unread);
}

static anima_status load_state(anima_audio_parser *r, const anima_audio_state *state,
                               anima_bytes *unread)
{
    if (state->count == 0)
        return ANIMA_OK;
    anima_archive archive = anima_archive_reader(state->items, state->count);
    serialize_state(&archive, r, unread);
    return anima_archive_end(&archive, "the state of its decoder", r->err);
}

static anima_status save_state(anima_audio_parser *r)
{
    anima_archive archive = {0};
    serialize_state(&archive, r, &(anima_bytes){(unsigned char *)r->at, (uint32_t)r->left});
    r->out->state =
        (anima_audio_state){archive.written.items, archive.written.count, archive.written.capacity};
    return anima_archive_end(&archive, "the state of its decoder", r->err);
}

/* The bytes ------------------------------------------------------------------------------------ */

static anima_status read_all(anima_audio_parser *r, const atomic_bool *cancelled)
{
    static anima_status (*const readers[ANIMA_AUDIO_SECTIONS])(anima_audio_parser *) = {
        [ANIMA_BETWEEN_FILES] = anima_read_between_files,
        [ANIMA_IN_WAV_HEADER] = anima_read_wav_header,
        [ANIMA_IN_SAMPLES] = anima_read_samples,
        [ANIMA_IN_WAV_TRAILER] = anima_read_wav_trailer,
        [ANIMA_IN_MP3] = anima_read_mp3,
        [ANIMA_IN_OGG] = anima_read_ogg,
        [ANIMA_IN_FLAC_METADATA] = anima_read_flac_metadata,
        [ANIMA_IN_FLAC_FRAMES] = anima_read_flac_frame,
    };
    for (r->starved = false; r->left > 0 && !r->starved;) {
        if (cancelled && atomic_load_explicit(cancelled, memory_order_relaxed))
            return anima_fail(r->err, ANIMA_UNAVAILABLE, "the daemon is stopping");
        size_t skipped = r->skip < r->left ? (size_t)r->skip : r->left;
        r->skip -= skipped;
        anima_consume(r, skipped);
        if (skipped == 0)
            ANIMA_TRY(readers[r->file.section](r));
    }
    if (!r->last)
        return ANIMA_OK;
    r->file.unfinished |= r->left > 0 || r->skip > 0;
    r->skip = 0;
    anima_consume(r, r->left);
    return anima_end_file(r);
}

/* Whether the piece starts afresh, even if the file before it has not come to its end. */
static bool starts_file(const anima_audio_parser *r, const anima_audio_piece *piece)
{
    enum { SURE_PACKETS = 4 };
    if (r->skip > 0) /* a tag may hold anything */
        return false;
    if (anima_match_file(piece->bytes, piece->size, NULL) == ANIMA_MATCH ||
        anima_starts_with_xing(piece->bytes, piece->size))
        return true;
    bool would_be_samples =
        (r->file.section == ANIMA_IN_SAMPLES && r->file.expected == ANIMA_UNKNOWN_LENGTH) ||
        (piece->sample_rate && r->piece_start == 0);
    return would_be_samples &&
           anima_match_mp3(piece->bytes, piece->size, SURE_PACKETS) == ANIMA_MATCH;
}

/* A sender may repeat `sample_rate` with each piece, even of a file that has a header. */
static bool starts_raw(const anima_audio_parser *r, const anima_audio_piece *piece)
{
    return piece->sample_rate &&
           (piece->sample_rate != r->raw_rate || piece->channels != r->raw_channels ||
            (r->file.section == ANIMA_BETWEEN_FILES && r->left == 0 && r->skip == 0));
}

/* On entry the bytes that the piece before left unread are the reader's, and this piece's follow
 * them in memory. */
static anima_status read_piece(anima_audio_parser *r, const anima_audio_piece *piece)
{
    r->piece_start = r->offset + r->left;
    r->most_samples = piece->most_samples ? piece->most_samples : ANIMA_MAX_AUDIO_SAMPLES;
    bool is_file = starts_file(r, piece), is_raw = starts_raw(r, piece);
    r->last = is_file || is_raw;
    if (r->last)
        ANIMA_TRY(read_all(r, piece->cancelled));
    if (is_raw) {
        r->raw_rate = piece->sample_rate;
        r->raw_channels = piece->channels;
        ANIMA_TRY(is_file ? anima_audio_warn(r, "sample_rate is ignored, since this is not raw PCM")
                          : anima_begin_raw(r));
    }
    r->left += piece->size;
    r->last = piece->last;
    ANIMA_TRY(read_all(r, piece->cancelled));
    ANIMA_TRY(anima_report_junk(r));
    return piece->flush || piece->last ? anima_end_level(r) : ANIMA_OK;
}

/* Audio that ends without having given any sound is refused, unless it is a valid empty file. */
static anima_status check_has_sound(const anima_audio_parser *r)
{
    const anima_decoded_audio *out = r->out;
    if (r->measured > 0 || (r->meter.format != ANIMA_NO_AUDIO && out->warnings.count == 0))
        return ANIMA_OK;
    if (out->warnings.count == 0)
        return anima_fail(r->err, ANIMA_BAD_FILE, "it holds no sound");
    return anima_fail(r->err, ANIMA_BAD_FILE, "it holds no sound: %s", out->warnings.items[0]);
}

static anima_status read_from_state(anima_audio_parser *r, const anima_audio_state *before,
                                    const anima_audio_piece *piece, anima_bytes *input)
{
    ANIMA_TRY(load_state(r, before, input));
    r->left = input->count;
    ANIMA_TRY(anima_append_bytes(r, input, piece->bytes, piece->size));
    r->at = input->items ? input->items : (const unsigned char *)"";
    ANIMA_TRY(read_piece(r, piece));
    if (r->counting)
        return ANIMA_OK;
    return piece->last ? check_has_sound(r) : save_state(r);
}

static anima_status run_pass(anima_audio_parser r, const anima_audio_state *before,
                             const anima_audio_piece *piece)
{
    anima_bytes input = {0};
    anima_status status = read_from_state(&r, before, piece, &input);
    anima_close_decoder(&r);
    free(r.setup.items);
    free(r.window.items);
    free(r.partial.items);
    free(input.items);
    return status;
}

/* A few bytes can stand for hours of sound, so a first pass counts it from the packets' headers. */
anima_status anima_read_audio(const anima_audio_state *before, const anima_audio_piece *piece,
                              anima_decoded_audio *decoded, anima_error *err)
{
    ANIMA_TRY(run_pass((anima_audio_parser){.counting = true, .out = decoded, .err = err}, before,
                       piece));
    return run_pass((anima_audio_parser){.out = decoded, .err = err}, before, piece);
}
