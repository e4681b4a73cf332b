/* What the readers of all formats share: warnings, and the start and end of a file. */
#include "daemon/audio/internal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

anima_status anima_append_bytes(anima_audio_parser *r, anima_bytes *list, const void *bytes,
                                size_t size)
{
    if (size == 0)
        return ANIMA_OK;
    if (!ANIMA_RESERVE(list, size))
        return anima_no_memory(r->err);
    memcpy(list->items + list->count, bytes, size);
    list->count += (uint32_t)size;
    return ANIMA_OK;
}

anima_status anima_audio_warn(anima_audio_parser *r, const char *format, ...)
{
    anima_decoded_audio *out = r->out;
    if (r->counting || out->warnings.count == ANIMA_MAX_AUDIO_WARNINGS)
        return ANIMA_OK;
    char text[ANIMA_ERROR_BYTES] = "this piece has further faults, which are not listed";
    va_list arguments;
    va_start(arguments, format);
    if (out->warnings.count + 1 < ANIMA_MAX_AUDIO_WARNINGS)
        vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *copy = ANIMA_RESERVE(&out->warnings, 1) ? strdup(text) : NULL;
    if (!copy)
        return anima_no_memory(r->err);
    out->warnings.items[out->warnings.count++] = copy;
    return ANIMA_OK;
}

anima_status anima_report_junk(anima_audio_parser *r)
{
    uint64_t size = r->junk_bytes;
    r->junk_bytes = 0;
    if (size == 0)
        return ANIMA_OK;
    return anima_audio_warn(
        r, "%" PRIu64 " byte(s) from byte %" PRIu64 " are damaged or not audio, and were skipped",
        size, r->junk_start);
}

anima_status anima_skip_junk(anima_audio_parser *r, size_t size)
{
    if (r->junk_start + r->junk_bytes != r->offset) {
        ANIMA_TRY(anima_report_junk(r));
        r->junk_start = r->offset;
    }
    r->junk_bytes += size;
    r->in_junk = true;
    anima_consume(r, size);
    return ANIMA_OK;
}

anima_status anima_begin_file(anima_audio_parser *r, anima_audio_section section)
{
    ANIMA_TRY(anima_report_junk(r));
    if (r->file.unfinished)
        ANIMA_TRY(anima_audio_warn(
            r, "the audio that starts at byte %" PRIu64 " is cut short at byte %" PRIu64,
            r->file.start, r->offset));
    anima_close_decoder(r);
    r->setup.count = r->window.count = r->partial.count = 0;
    r->after_tag = r->in_junk = false;
    r->file = (anima_audio_file){.start = r->offset,
                                 .end = ANIMA_UNKNOWN_LENGTH,
                                 .expected = ANIMA_UNKNOWN_LENGTH,
                                 .section = section};
    return ANIMA_OK;
}

anima_status anima_end_file(anima_audio_parser *r)
{
    return anima_begin_file(r, ANIMA_BETWEEN_FILES);
}
