/* Uncompressed samples of any depth, which libsndfile turns into floats. */
#include "daemon/audio/internal.h"

#include <sndfile.h>
#include <string.h>
#include <uv.h>

enum { FRAMES_A_READ = 256 };

static const struct {
    unsigned kind, sample_bytes;
    int format; /* libsndfile's */
} encodings[] = {
    {0},
    {ANIMA_PCM_INTEGERS, 1, SF_FORMAT_PCM_U8},
    {ANIMA_PCM_INTEGERS, 2, SF_FORMAT_PCM_16},
    {ANIMA_PCM_INTEGERS, 3, SF_FORMAT_PCM_24},
    {ANIMA_PCM_INTEGERS, 4, SF_FORMAT_PCM_32},
    {ANIMA_PCM_FLOATS, 4, SF_FORMAT_FLOAT},
    {ANIMA_PCM_FLOATS, 8, SF_FORMAT_DOUBLE},
    {ANIMA_PCM_ALAW, 1, SF_FORMAT_ALAW},
    {ANIMA_PCM_ULAW, 1, SF_FORMAT_ULAW},
};

uint32_t anima_pcm_encoding(unsigned kind, unsigned sample_bytes)
{
    for (uint32_t i = 1; i < ANIMA_COUNT(encodings); i++)
        if (encodings[i].kind == kind && encodings[i].sample_bytes == sample_bytes)
            return i;
    return 0;
}

size_t anima_pcm_frame_bytes(const anima_audio_file *file)
{
    return (size_t)encodings[file->encoding].sample_bytes * file->channels;
}

/* Loaded at the first samples, since it brings encoders that an idle daemon should not pay for. */
static struct {
    uv_lib_t library;
    bool loaded;
    uv_mutex_t opening; /* since each open writes to the library's globals */
    SNDFILE *(*open)(SF_VIRTUAL_IO *, int, SF_INFO *, void *);
    sf_count_t (*read)(SNDFILE *, float *, sf_count_t);
    int (*close)(SNDFILE *);
} sndfile;

static void load_library(void)
{
    uv_lib_t *library = &sndfile.library;
    sndfile.loaded = uv_dlopen("libsndfile.so.1", library) == 0 &&
                     uv_dlsym(library, "sf_open_virtual", (void **)&sndfile.open) == 0 &&
                     uv_dlsym(library, "sf_readf_float", (void **)&sndfile.read) == 0 &&
                     uv_dlsym(library, "sf_close", (void **)&sndfile.close) == 0 &&
                     uv_mutex_init(&sndfile.opening) == 0;
}

/* A file in memory ----------------------------------------------------------------------------- */

typedef struct {
    const unsigned char *bytes;
    sf_count_t size, at;
} sample_buffer;

static sf_count_t memory_size(void *context)
{
    return ((const sample_buffer *)context)->size;
}

static sf_count_t memory_tell(void *context)
{
    return ((const sample_buffer *)context)->at;
}

static sf_count_t memory_seek(sf_count_t offset, int whence, void *context)
{
    sample_buffer *file = context;
    sf_count_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->at : file->size;
    file->at = offset < -from ? 0 : offset > file->size - from ? file->size : from + offset;
    return file->at;
}

static sf_count_t memory_read(void *to, sf_count_t count, void *context)
{
    sample_buffer *file = context;
    count = count < 0 ? 0 : count < file->size - file->at ? count : file->size - file->at;
    memcpy(to, file->bytes + file->at, (size_t)count);
    file->at += count;
    return count;
}

static anima_status decode(anima_audio_parser *r, sample_buffer *file)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, load_library);
    if (!sndfile.loaded)
        return anima_fail(r->err, ANIMA_UNAVAILABLE, "cannot load libsndfile: %s",
                          uv_dlerror(&sndfile.library));
    SF_VIRTUAL_IO io = {memory_size, memory_seek, memory_read, NULL, memory_tell};
    SF_INFO info = {.samplerate = (int)r->meter.rate,
                    .channels = (int)r->meter.channels,
                    .format =
                        SF_FORMAT_RAW | SF_ENDIAN_LITTLE | encodings[r->file.encoding].format};
    uv_mutex_lock(&sndfile.opening);
    SNDFILE *sound = sndfile.open(&io, SFM_READ, &info, file);
    uv_mutex_unlock(&sndfile.opening);
    if (!sound)
        return anima_no_memory(r->err);
    anima_status status = ANIMA_OK;
    float samples[FRAMES_A_READ * ANIMA_MAX_AUDIO_CHANNELS];
    sf_count_t count;
    while (status == ANIMA_OK && (count = sndfile.read(sound, samples, FRAMES_A_READ)) > 0)
        status = anima_measure_frames(r, samples, (size_t)count);
    sndfile.close(sound);
    return status;
}

anima_status anima_read_pcm(anima_audio_parser *r, size_t frames)
{
    sample_buffer file = {r->at, (sf_count_t)(frames * anima_pcm_frame_bytes(&r->file))};
    anima_consume(r, (size_t)file.size);
    return r->counting || frames == 0 ? anima_count_frames(r, frames) : decode(r, &file);
}
