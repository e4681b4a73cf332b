/* libsndfile reads a header for its format, and then the samples as raw ones. So a length that is
 * wrong, as in any WAV that was written to a pipe, does no harm, and pieces may be cut anywhere. */
#include "daemon/speech/loudness.h"

#include "core/base/maths.h"

#include <math.h>
#include <sndfile.h>
#include <string.h>
#include <uv.h>

enum { LEVELS_A_SECOND = 50, FRAMES_A_READ = 256, RIFF_BYTES = 12 };

/* As shares of full scale: the mouth is shut below -44 dB, and wide open from -14 dB. */
static const double quiet_rms = 0.006, loud_rms = 0.2;

/* Loaded at the first WAV, since it brings six codecs that an idle daemon should not pay for. */
static struct {
    uv_lib_t library;
    SNDFILE *(*open)(SF_VIRTUAL_IO *, int, SF_INFO *, void *);
    sf_count_t (*read)(SNDFILE *, float *, sf_count_t);
    const char *(*explain)(SNDFILE *);
    int (*close)(SNDFILE *);
} sndfile;

static anima_status load_library(anima_error *err)
{
    uv_lib_t *library = &sndfile.library;
    if (sndfile.close || (uv_dlopen("libsndfile.so.1", library) == 0 &&
                          uv_dlsym(library, "sf_open_virtual", (void **)&sndfile.open) == 0 &&
                          uv_dlsym(library, "sf_readf_float", (void **)&sndfile.read) == 0 &&
                          uv_dlsym(library, "sf_strerror", (void **)&sndfile.explain) == 0 &&
                          uv_dlsym(library, "sf_close", (void **)&sndfile.close) == 0))
        return ANIMA_OK;
    anima_error_set(err, ANIMA_UNAVAILABLE, "cannot load libsndfile: %s", uv_dlerror(library));
    uv_dlclose(library);
    return err->code;
}

/* A file in memory ----------------------------------------------------------------------------- */

typedef struct {
    const unsigned char *bytes;
    sf_count_t size, at;
} memory;

static sf_count_t memory_size(void *context)
{
    return ((const memory *)context)->size;
}

static sf_count_t memory_tell(void *context)
{
    return ((const memory *)context)->at;
}

static sf_count_t memory_seek(sf_count_t offset, int whence, void *context)
{
    memory *file = context;
    sf_count_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->at : file->size;
    file->at = offset < -from ? 0 : offset > file->size - from ? file->size : from + offset;
    return file->at;
}

static sf_count_t memory_read(void *to, sf_count_t count, void *context)
{
    memory *file = context;
    count = count < 0 ? 0 : count < file->size - file->at ? count : file->size - file->at;
    memcpy(to, file->bytes + file->at, (size_t)count);
    file->at += count;
    return count;
}

static anima_status open_memory(memory *file, SF_INFO *info, SNDFILE **sound, anima_error *err)
{
    SF_VIRTUAL_IO io = {memory_size, memory_seek, memory_read, NULL, memory_tell};
    ANIMA_TRY(load_library(err));
    *sound = sndfile.open(&io, SFM_READ, info, file);
    return *sound ? ANIMA_OK : anima_fail(err, ANIMA_BAD_FILE, "%s", sndfile.explain(NULL));
}

/* The header ----------------------------------------------------------------------------------- */

static unsigned sample_bytes(int encoding)
{
    switch (encoding) {
    case SF_FORMAT_PCM_U8:
    case SF_FORMAT_ULAW:
    case SF_FORMAT_ALAW:
        return 1;
    case SF_FORMAT_PCM_16:
        return 2;
    case SF_FORMAT_PCM_24:
        return 3;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_FLOAT:
        return 4;
    default:
        return encoding == SF_FORMAT_DOUBLE ? 8 : 0;
    }
}

static bool starts_wav(const unsigned char *bytes, size_t size)
{
    return size >= RIFF_BYTES && memcmp(bytes, "RIFF", 4) == 0 && memcmp(bytes + 8, "WAVE", 4) == 0;
}

/* Leaves the file at its first sample. */
static anima_status read_header(anima_wav *wav, memory *file, anima_error *err)
{
    SF_INFO info = {0};
    SNDFILE *sound;
    ANIMA_TRY(open_memory(file, &info, &sound, err));
    sf_count_t start = file->at;
    sndfile.close(sound);
    file->at = start;
    int encoding = info.format & SF_FORMAT_SUBMASK;
    if (sample_bytes(encoding) == 0 || start < RIFF_BYTES)
        return anima_fail(err, ANIMA_BAD_FILE, "its samples must be PCM, floats, A-law or u-law");
    if (info.channels > ANIMA_MAX_WAV_CHANNELS || info.samplerate < ANIMA_MIN_WAV_RATE ||
        info.samplerate > ANIMA_MAX_WAV_RATE)
        return anima_fail(err, ANIMA_LIMIT,
                          "it has %d channel(s) at %d Hz; the limits are %d, and %d to %d Hz",
                          info.channels, info.samplerate, ANIMA_MAX_WAV_CHANNELS,
                          ANIMA_MIN_WAV_RATE, ANIMA_MAX_WAV_RATE);
    uint64_t declared = 0; /* libsndfile would cut it to this piece */
    for (int i = 1; i <= 4; i++)
        declared = declared << 8 | file->bytes[start - i];
    *wav = (anima_wav){.rate = info.samplerate,
                       .channels = info.channels,
                       .format = SF_FORMAT_RAW | SF_ENDIAN_LITTLE | encoding,
                       .frame_bytes = sample_bytes(encoding) * (unsigned)info.channels,
                       .bytes_left = declared ? declared : UINT64_MAX};
    return ANIMA_OK;
}

/* The samples ---------------------------------------------------------------------------------- */

/* A square root is near enough to how loud it sounds, and gives the same bits everywhere. */
static anima_status end_level(anima_wav *wav, anima_voice *voice, anima_error *err)
{
    if (wav->frames == 0)
        return ANIMA_OK;
    double mean = wav->sum / wav->frames, seconds = (double)wav->frames / wav->rate;
    double rms = sqrt(fmax(wav->sum_of_squares / wav->frames - mean * mean, 0));
    double level = (sqrt(rms) - sqrt(quiet_rms)) / (sqrt(loud_rms) - sqrt(quiet_rms));
    wav->sum = wav->sum_of_squares = wav->frames = 0;
    return anima_voice_add_level(voice, anima_clamp((float)level, 0, 1), seconds)
               ? ANIMA_OK
               : anima_no_memory(err);
}

static anima_status take_frame(anima_wav *wav, const float *samples, anima_voice *voice,
                               anima_error *err)
{
    double mono = 0;
    for (int i = 0; i < wav->channels; i++)
        mono += isnan(samples[i]) ? 0 : anima_clamp(samples[i], -1, 1);
    mono /= wav->channels;
    wav->sum += mono;
    wav->sum_of_squares += mono * mono;
    bool full = ++wav->frames == (unsigned)wav->rate / LEVELS_A_SECOND;
    return full ? end_level(wav, voice, err) : ANIMA_OK;
}

static anima_status read_frames(anima_wav *wav, const unsigned char *bytes, size_t size,
                                anima_voice *voice, anima_error *err)
{
    if (size == 0)
        return ANIMA_OK;
    memory file = {bytes, (sf_count_t)size};
    SF_INFO info = {.samplerate = wav->rate, .channels = wav->channels, .format = wav->format};
    SNDFILE *sound;
    ANIMA_TRY(open_memory(&file, &info, &sound, err));
    anima_status status = ANIMA_OK;
    float samples[FRAMES_A_READ * ANIMA_MAX_WAV_CHANNELS];
    sf_count_t count;
    while (status == ANIMA_OK && (count = sndfile.read(sound, samples, FRAMES_A_READ)) > 0)
        for (sf_count_t i = 0; status == ANIMA_OK && i < count; i++)
            status = take_frame(wav, &samples[i * wav->channels], voice, err);
    sndfile.close(sound);
    return status;
}

static anima_status read_samples(anima_wav *wav, const unsigned char *bytes, size_t size,
                                 anima_voice *voice, anima_error *err)
{
    size = size < wav->bytes_left ? size : (size_t)wav->bytes_left;
    wav->bytes_left -= size;
    for (; wav->cut_bytes > 0 && size > 0; size--) {
        wav->cut_frame[wav->cut_bytes] = *bytes++;
        wav->cut_bytes = (wav->cut_bytes + 1) % wav->frame_bytes;
        if (wav->cut_bytes == 0)
            ANIMA_TRY(read_frames(wav, wav->cut_frame, wav->frame_bytes, voice, err));
    }
    if (size == 0)
        return ANIMA_OK;
    wav->cut_bytes = (unsigned)(size % wav->frame_bytes);
    memcpy(wav->cut_frame, bytes + size - wav->cut_bytes, wav->cut_bytes);
    return read_frames(wav, bytes, size - wav->cut_bytes, voice, err);
}

anima_status anima_read_loudness(anima_wav *wav, const unsigned char *bytes, size_t size, bool last,
                                 anima_voice *voice, anima_error *err)
{
    memory file = {bytes, (sf_count_t)size};
    if (starts_wav(bytes, size)) {
        ANIMA_TRY(end_level(wav, voice, err));
        ANIMA_TRY(read_header(wav, &file, err));
    }
    if (wav->rate == 0)
        return anima_fail(err, ANIMA_BAD_FILE, "it does not start with the header of a WAV");
    if (file.at < file.size)
        ANIMA_TRY(read_samples(wav, bytes + file.at, size - (size_t)file.at, voice, err));
    return last ? end_level(wav, voice, err) : ANIMA_OK;
}
