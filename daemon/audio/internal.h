/* The audio parser's state, which the files of this folder share.
 *
 * A speech's bytes arrive in pieces, and hold any number of files end to end. The parser finds
 * where each file and each of its packets ends, and libraries decode the packets. No library's
 * state outlives a piece, since it could neither be undone if the piece is refused nor move to
 * another node. packets.c explains how decoding resumes. */
#ifndef ANIMA_DAEMON_AUDIO_INTERNAL_H
#define ANIMA_DAEMON_AUDIO_INTERNAL_H

#include "core/base/bytes.h"
#include "daemon/service/base/audio.h"

#define ANIMA_UNKNOWN_LENGTH UINT64_MAX

/* What the next byte belongs to. */
typedef enum {
    ANIMA_BETWEEN_FILES,
    ANIMA_IN_WAV_HEADER,
    ANIMA_IN_SAMPLES, /* of a WAV, or raw ones */
    ANIMA_IN_WAV_TRAILER,
    ANIMA_IN_MP3,
    ANIMA_IN_OGG,
    ANIMA_IN_FLAC_METADATA,
    ANIMA_IN_FLAC_FRAMES,
    ANIMA_AUDIO_SECTIONS,
} anima_audio_section;

typedef enum {
    ANIMA_NO_AUDIO,
    ANIMA_RAW_PCM,
    ANIMA_WAV,
    ANIMA_MP3,
    ANIMA_VORBIS,
    ANIMA_OPUS,
    ANIMA_FLAC,
    ANIMA_AUDIO_FORMATS,
} anima_audio_format;

/* The file that is being read. A frame is one sample of each channel. This struct has no padding,
 * because it is serialized byte for byte. */
typedef struct {
    uint64_t start;      /* its offset in the speech's bytes */
    uint64_t position;   /* frames decoded */
    uint64_t first, end; /* the frames outside these are an encoder's padding */
    uint64_t expected;   /* by its header: bytes left of a WAV's samples, packets left of an MP3,
                            or all frames of a FLAC; or ANIMA_UNKNOWN_LENGTH */
    uint64_t riff_end;   /* the offset at which a WAV says that it ends */
    uint32_t section;    /* anima_audio_section */
    uint32_t unfinished; /* 1 if ending here would cut the file short */
    uint32_t rate, channels;
    uint32_t encoding;     /* of samples, see pcm.c; of an MP3, its layer */
    uint32_t serial, page; /* an Ogg stream's number, and that of its next page */
    uint32_t packets;      /* how many an Ogg stream has had, counted only through its headers */
} anima_audio_file;

/* The loudness meter: the current format, and the frames that do not yet make a whole level. This
 * struct has no padding either. */
typedef struct {
    double sum, sum_of_squares;
    uint32_t frames;
    uint32_t format; /* anima_audio_format */
    uint32_t rate, channels;
} anima_meter_state;

typedef ANIMA_LIST(unsigned char) anima_bytes;

typedef struct {
    /* These are saved from piece to piece, along with the bytes that are left unread. */
    uint64_t offset;                 /* of `at` in the speech's bytes */
    uint64_t skip;                   /* bytes still to pass over, of a tag or the like */
    uint64_t measured;               /* frames measured in the whole speech */
    uint32_t raw_rate, raw_channels; /* the last that a piece gave for raw PCM */
    bool after_tag, in_junk;
    anima_audio_file file;
    anima_meter_state meter;
    anima_bytes setup;   /* the headers that the codec is opened with */
    anima_bytes window;  /* the newest packets, which a new decoder runs through first */
    anima_bytes partial; /* an Ogg packet that goes on in the next page */

    const unsigned char *at;
    size_t left;
    uint64_t piece_start; /* the offset of this piece in the speech's bytes */
    bool last;            /* no bytes will follow those that are left */
    bool starved;         /* more bytes are needed to go on */
    bool counting;        /* this pass only counts the sound, and decodes none */
    double seconds;       /* of sound in this piece so far */
    uint64_t samples;
    unsigned most_samples;           /* the limit on those */
    uint64_t junk_start, junk_bytes; /* the skipped bytes that no warning has reported yet */
    void *decoder;                   /* the codec's, or NULL */
    uint32_t window_packets;         /* valid while there is a decoder */
    bool replaying; /* the window is being decoded, whose sound is already measured */
    anima_decoded_audio *out;
    anima_error *err;
} anima_audio_parser;

/* parser.c ------------------------------------------------------------------------------------ */

static inline void anima_consume(anima_audio_parser *r, size_t size)
{
    r->at += size;
    r->left -= size;
    r->offset += size;
}

/* Whether this many bytes are left. If not, marks the parser as starved, to wait for the next
 * piece. */
static inline bool anima_have(anima_audio_parser *r, size_t size)
{
    r->starved = r->left < size;
    return !r->starved;
}

anima_status anima_append_bytes(anima_audio_parser *r, anima_bytes *list, const void *bytes,
                                size_t size);

anima_status anima_audio_warn(anima_audio_parser *r, const char *format, ...) ANIMA_PRINTF(2);

/* Passes over bytes that cannot be read. A run of them makes one warning, when it is reported. */
anima_status anima_skip_junk(anima_audio_parser *r, size_t size);
anima_status anima_report_junk(anima_audio_parser *r);

/* These two end the current file, with a warning if it is unfinished. */
anima_status anima_begin_file(anima_audio_parser *r, anima_audio_section section);
anima_status anima_end_file(anima_audio_parser *r);

/* signatures.c --------------------------------------------------------------------------------- */

typedef enum { ANIMA_NO_MATCH, ANIMA_MAY_MATCH /* if more bytes come */, ANIMA_MATCH } anima_match;

/* Whether a file starts here, by a signature too long to turn up in sound by chance. An MP3 has one
 * only if it starts with a tag. `section` may be NULL. */
anima_match anima_match_file(const unsigned char *bytes, size_t size, anima_audio_section *section);

/* How many of the first `limit` bytes come before a file starts, or may start. */
size_t anima_find_file(const anima_audio_parser *r, size_t limit, anima_match *found);

anima_status anima_read_between_files(anima_audio_parser *r);

/* loudness.c ----------------------------------------------------------------------------------- */

extern const char *const anima_audio_names[ANIMA_AUDIO_FORMATS]; /* for messages */

/* Checks the file's rate and channels, and sets the meter up for its frames. */
anima_status anima_begin_sound(anima_audio_parser *r, anima_audio_format format);

/* Adds frames to the piece's length, or refuses them as too many. */
anima_status anima_count_frames(anima_audio_parser *r, uint64_t count);

/* Counts and measures frames, whose channels are interleaved. Full scale is 1. */
anima_status anima_measure_frames(anima_audio_parser *r, const float *samples, size_t count);
anima_status anima_end_level(anima_audio_parser *r);

/* pcm.c ---------------------------------------------------------------------------------------- */

/* The kinds of sample, as a WAV numbers them. */
enum { ANIMA_PCM_INTEGERS = 1, ANIMA_PCM_FLOATS = 3, ANIMA_PCM_ALAW = 6, ANIMA_PCM_ULAW = 7 };

/* A file's `encoding` for samples of this kind and size, or 0 if there is none. */
uint32_t anima_pcm_encoding(unsigned kind, unsigned sample_bytes);
size_t anima_pcm_frame_bytes(const anima_audio_file *file);

/* Measures and consumes this many frames of uncompressed samples. */
anima_status anima_read_pcm(anima_audio_parser *r, size_t frames);

/* packets.c, and the codecs that it drives ----------------------------------------------------- */

typedef struct {
    unsigned preroll; /* packets that a new decoder needs before its sound is right */
    /* Sets the parser's `decoder`, from its `file` and `setup`. `close` is called even if this
     * fails. */
    anima_status (*open)(anima_audio_parser *r);
    void (*close)(void *decoder);
    /* Forgets the packets so far. Needed only with a preroll. */
    void (*reset)(void *decoder);
    /* About how many frames a packet holds, without decoding it. */
    size_t (*count)(void *decoder, const unsigned char *packet, size_t size);
    /* Gives the frames to anima_measure_frames. ANIMA_BAD_FILE, with no message, if the packet is
     * damaged. */
    anima_status (*decode)(anima_audio_parser *r, const unsigned char *packet, size_t size);
} anima_codec;

extern const anima_codec anima_mp3_codec, anima_vorbis_codec, anima_opus_codec, anima_flac_codec;

anima_status anima_decode_packet(anima_audio_parser *r, const unsigned char *packet, size_t size);
void anima_close_decoder(anima_audio_parser *r);

/* The formats. Each anima_read_ function consumes bytes, changes the section, or is starved. --- */

anima_status anima_begin_raw(anima_audio_parser *r);
anima_status anima_read_wav_header(anima_audio_parser *r);
anima_status anima_read_samples(anima_audio_parser *r);
anima_status anima_read_wav_trailer(anima_audio_parser *r);

/* Whether this many MP3 packets follow one another from here. */
anima_match anima_match_mp3(const unsigned char *bytes, size_t size, unsigned packets);
bool anima_starts_with_xing(const unsigned char *bytes, size_t size);
anima_status anima_read_mp3(anima_audio_parser *r);

anima_status anima_read_ogg(anima_audio_parser *r);

/* Begins the sound from "fLaC" and the block that follows it, which take this many bytes. */
enum { ANIMA_FLAC_HEADER_BYTES = 42 };
anima_status anima_begin_flac(anima_audio_parser *r, const unsigned char *header);
anima_status anima_read_flac_metadata(anima_audio_parser *r);
anima_status anima_read_flac_frame(anima_audio_parser *r);

#endif
