/* From decoded samples to levels for the mouth. */
#include "core/base/maths.h"
#include "daemon/audio/internal.h"

#include <inttypes.h>
#include <math.h>

enum { LEVELS_A_SECOND = 50 };

/* As shares of full scale: the mouth is shut below -44 dB, and wide open from -14 dB. */
static const double quiet_rms = 0.006, loud_rms = 0.2;

const char *const anima_audio_names[ANIMA_AUDIO_FORMATS] = {
    [ANIMA_RAW_PCM] = "raw PCM", [ANIMA_WAV] = "WAV",   [ANIMA_MP3] = "MP3",
    [ANIMA_VORBIS] = "Vorbis",   [ANIMA_OPUS] = "Opus", [ANIMA_FLAC] = "FLAC"};

/* A square root is near enough to how loud it sounds, and gives the same bits everywhere. */
anima_status anima_end_level(anima_audio_parser *r)
{
    anima_meter_state *meter = &r->meter;
    if (meter->frames == 0 || r->counting)
        return ANIMA_OK;
    double mean = meter->sum / meter->frames, seconds = (double)meter->frames / meter->rate;
    double rms = sqrt(fmax(meter->sum_of_squares / meter->frames - mean * mean, 0));
    double level = (sqrt(rms) - sqrt(quiet_rms)) / (sqrt(loud_rms) - sqrt(quiet_rms));
    meter->sum = meter->sum_of_squares = meter->frames = 0;
    return anima_voice_add_level(&r->out->voice, anima_clamp((float)level, 0, 1), seconds)
               ? ANIMA_OK
               : anima_no_memory(r->err);
}

anima_status anima_begin_sound(anima_audio_parser *r, anima_audio_format format)
{
    const anima_audio_file *file = &r->file;
    const anima_meter_state *before = &r->meter;
    if (file->channels < 1 || file->channels > ANIMA_MAX_AUDIO_CHANNELS ||
        file->rate < ANIMA_MIN_AUDIO_RATE || file->rate > ANIMA_MAX_AUDIO_RATE)
        return anima_fail(r->err, ANIMA_LIMIT,
                          "it has %u channel(s) at %u Hz; the limits are %d, and %d to %d Hz",
                          file->channels, file->rate, ANIMA_MAX_AUDIO_CHANNELS,
                          ANIMA_MIN_AUDIO_RATE, ANIMA_MAX_AUDIO_RATE);
    if (before->format != ANIMA_NO_AUDIO &&
        (before->format != format || before->rate != file->rate))
        ANIMA_TRY(anima_audio_warn(r, "at byte %" PRIu64 ", %s at %u Hz changes to %s at %u Hz",
                                   file->start, anima_audio_names[before->format], before->rate,
                                   anima_audio_names[format], file->rate));
    ANIMA_TRY(anima_end_level(r));
    r->meter =
        (anima_meter_state){.format = format, .rate = file->rate, .channels = file->channels};
    return ANIMA_OK;
}

anima_status anima_count_frames(anima_audio_parser *r, uint64_t count)
{
    r->seconds += (double)count / r->meter.rate;
    r->samples += count * r->meter.channels;
    if (r->seconds > ANIMA_MAX_AUDIO_SECONDS)
        return anima_fail(r->err, ANIMA_LIMIT, "it is longer than the limit of %d seconds",
                          ANIMA_MAX_AUDIO_SECONDS);
    if (r->samples > r->most_samples)
        return anima_fail(r->err, ANIMA_LIMIT, "it has more than the limit of %u samples",
                          r->most_samples);
    return ANIMA_OK;
}

static anima_status measure_frame(anima_audio_parser *r, const float *samples)
{
    anima_meter_state *meter = &r->meter;
    double mono = 0;
    for (unsigned i = 0; i < meter->channels; i++)
        mono += isnan(samples[i]) ? 0 : anima_clamp(samples[i], -1, 1);
    mono /= meter->channels;
    meter->sum += mono;
    meter->sum_of_squares += mono * mono;
    r->measured++;
    return ++meter->frames >= meter->rate / LEVELS_A_SECOND ? anima_end_level(r) : ANIMA_OK;
}

anima_status anima_measure_frames(anima_audio_parser *r, const float *samples, size_t count)
{
    anima_audio_file *file = &r->file;
    if (r->replaying)
        return ANIMA_OK;
    ANIMA_TRY(anima_count_frames(r, count));
    for (size_t i = 0; i < count; i++, file->position++)
        if (file->position >= file->first && file->position < file->end)
            ANIMA_TRY(measure_frame(r, &samples[i * r->meter.channels]));
    return ANIMA_OK;
}
