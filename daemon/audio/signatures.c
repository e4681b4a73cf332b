/* Tells from its first bytes what a file is, and passes over the tags between files. */
#include "daemon/audio/internal.h"

/* A question mark stands for any byte. */
typedef struct {
    const char *bytes;
    size_t size;
} signature;

/* clang-format off */
#define SIGNATURE(text) {(text), sizeof(text) - 1}
/* clang-format on */

enum { ID3V1_BYTES = 128, ID3V2_HEADER_BYTES = 10, APE_HEADER_BYTES = 32 };

static const struct {
    signature signature;
    anima_audio_section section;
} files[] = {
    {SIGNATURE("RIFF????WAVE"), ANIMA_IN_WAV_HEADER},
    {SIGNATURE("RF64????WAVE"), ANIMA_IN_WAV_HEADER},
    {SIGNATURE("OggS\0\2"), ANIMA_IN_OGG},
    {SIGNATURE("fLaC?\0\0\x22"), ANIMA_IN_FLAC_METADATA},
    {SIGNATURE("ID3\3\0\0"), ANIMA_BETWEEN_FILES},
    {SIGNATURE("ID3\4\0\0"), ANIMA_BETWEEN_FILES},
};

static const signature id3v1 = SIGNATURE("TAG"), ape = SIGNATURE("APETAGEX");
static const signature id3v2[] = {SIGNATURE("ID3\2"), SIGNATURE("ID3\3"), SIGNATURE("ID3\4")};

/* What else a speech service may send. */
static const struct {
    signature signature;
    const char *name;
} unsupported[] = {
    {SIGNATURE("\x1A\x45\xDF\xA3"), "WebM or Matroska"},
    {SIGNATURE("????ftyp"), "MP4 or M4A (AAC)"},
    {SIGNATURE("\xFF\xF1"), "AAC"},
    {SIGNATURE("\xFF\xF9"), "AAC"},
    {SIGNATURE("ADIF"), "AAC"},
    {SIGNATURE("FORM????AIF"), "AIFF"},
    {SIGNATURE("caff"), "CAF"},
    {SIGNATURE(".snd"), "Sun AU"},
    {SIGNATURE("#!AMR"), "AMR"},
    {SIGNATURE("\x30\x26\xB2\x75"), "WMA"},
    {SIGNATURE("RIFX"), "a big-endian WAV"},
    {SIGNATURE("OggS"), "Ogg without its first page"},
    {SIGNATURE("{\""), "JSON text"},
    {SIGNATURE("<!"), "HTML text"},
};

static anima_match match(signature wanted, const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < wanted.size && i < size; i++)
        if (wanted.bytes[i] != '?' && (unsigned char)wanted.bytes[i] != bytes[i])
            return ANIMA_NO_MATCH;
    return size < wanted.size ? ANIMA_MAY_MATCH : ANIMA_MATCH;
}

anima_match anima_match_file(const unsigned char *bytes, size_t size, anima_audio_section *section)
{
    for (size_t i = 0; i < ANIMA_COUNT(files); i++) {
        anima_match found = match(files[i].signature, bytes, size);
        if (found != ANIMA_NO_MATCH && section)
            *section = files[i].section;
        if (found != ANIMA_NO_MATCH)
            return found;
    }
    return ANIMA_NO_MATCH;
}

size_t anima_find_file(const anima_audio_parser *r, size_t limit, anima_match *found)
{
    for (size_t i = 0; i < limit; i++) {
        *found = anima_match_file(r->at + i, r->left - i, NULL);
        if (*found == ANIMA_MATCH || (*found == ANIMA_MAY_MATCH && !r->last))
            return i;
    }
    *found = ANIMA_NO_MATCH;
    return limit;
}

static bool is_at(const anima_audio_parser *r, signature wanted)
{
    return match(wanted, r->at, r->left) == ANIMA_MATCH;
}

/* The size of the tag that starts here, or 0. */
static uint64_t tag_bytes(const anima_audio_parser *r)
{
    enum { ID3V2_HAS_FOOTER = 0x10, APE_IS_HEADER = 0x20 };
    const unsigned char *at = r->at;
    for (size_t i = 0; i < ANIMA_COUNT(id3v2) && r->left >= ID3V2_HEADER_BYTES; i++)
        if (is_at(r, id3v2[i]) && (at[6] | at[7] | at[8] | at[9]) < 0x80) /* 7 bits in each */
            return (at[5] & ID3V2_HAS_FOOTER ? 2 : 1) * ID3V2_HEADER_BYTES +
                   (at[6] << 21 | at[7] << 14 | at[8] << 7 | at[9]);
    if (r->in_junk) /* where the short signatures would turn up by chance */
        return 0;
    if (is_at(r, ape) && r->left >= APE_HEADER_BYTES)
        return APE_HEADER_BYTES + (at[23] & APE_IS_HEADER ? anima_little_endian(at + 12, 4) : 0);
    return is_at(r, id3v1) ? ID3V1_BYTES : 0;
}

/* A speech or a piece that starts with something else is refused. Further on, that is skipped. */
static anima_status read_unknown(anima_audio_parser *r)
{
    bool is_first = r->meter.format == ANIMA_NO_AUDIO || r->offset == r->piece_start;
    for (size_t i = 0; i < ANIMA_COUNT(unsupported) && is_first && !r->in_junk; i++)
        if (is_at(r, unsupported[i].signature))
            return anima_fail(r->err, ANIMA_BAD_FILE,
                              "it is %s, which cannot be read; send WAV, MP3, Ogg Vorbis, Ogg "
                              "Opus, FLAC or raw PCM",
                              unsupported[i].name);
    if (r->offset == 0)
        return anima_fail(r->err, ANIMA_BAD_FILE,
                          "it does not start with the header of a WAV, MP3, Ogg or FLAC file; for "
                          "raw PCM, give sample_rate");
    if (!r->after_tag || *r->at != 0)
        return anima_skip_junk(r, 1);
    anima_consume(r, 1); /* taggers leave zeros as room to grow */
    return ANIMA_OK;
}

anima_status anima_read_between_files(anima_audio_parser *r)
{
    if (!r->last && !anima_have(r, APE_HEADER_BYTES)) /* the longest that is looked at */
        return ANIMA_OK;
    r->skip = tag_bytes(r);
    if (r->skip > 0) {
        r->after_tag = true;
        r->in_junk = false;
        r->file.start = r->offset;
        return ANIMA_OK;
    }
    anima_audio_section section;
    if (anima_match_file(r->at, r->left, &section) == ANIMA_MATCH && section != ANIMA_BETWEEN_FILES)
        return anima_begin_file(r, section);
    /* One packet's header is too short to be trusted. */
    anima_match mp3 = anima_match_mp3(r->at, r->left, r->in_junk ? 3 : 2);
    if (mp3 == ANIMA_MAY_MATCH && !r->last) {
        r->starved = true;
        return ANIMA_OK;
    }
    if (mp3 != ANIMA_NO_MATCH && anima_match_mp3(r->at, r->left, 1) == ANIMA_MATCH)
        return anima_begin_file(r, ANIMA_IN_MP3);
    return read_unknown(r);
}
