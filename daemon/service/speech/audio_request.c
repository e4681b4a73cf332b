#include "daemon/service/speech/audio_request.h"

#include "core/base/digest.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

bool anima_call_has_audio(const anima_call *call)
{
    const anima_args *args = &call->args;
    return anima_given(args, "audio") || anima_given(args, "wav") ||
           anima_given(args, "sample_rate");
}

anima_audio_request anima_audio_request_of(const anima_call *call)
{
    const anima_args *args = &call->args;
    const char *field = anima_given(args, "wav") ? "wav" : "audio", *text = anima_text(args, field);
    unsigned rate = anima_whole(args, "sample_rate");
    return (anima_audio_request){field,
                                 text ? text : "",
                                 {.sample_rate = rate,
                                  .channels = rate ? anima_whole_or(args, "channels", 1) : 0,
                                  .flush = !text,
                                  .last = !anima_flag(args, "more")},
                                 strcmp(call->method->name, "speech.play") == 0};
}

uint64_t anima_audio_request_digest(const anima_audio_request *request)
{
    const anima_audio_piece *piece = &request->piece;
    uint64_t terms = (uint64_t)piece->sample_rate << 32 | piece->channels << 3 | piece->flush << 2 |
                     piece->last << 1 | request->starts;
    return anima_digest(terms, request->base64, strlen(request->base64));
}

anima_status anima_audio_request_decode(const anima_host *host, const anima_audio_request *request,
                                        const anima_audio_state *before,
                                        anima_decoded_audio *decoded, anima_error *err)
{
    if (!host->read_audio)
        return anima_fail(err, ANIMA_UNAVAILABLE, "%s: this host reads no audio", request->field);
    size_t length = strlen(request->base64);
    unsigned char *bytes = malloc(length + 1);
    if (!bytes)
        return anima_no_memory(err);
    anima_audio_piece piece = request->piece;
    piece.bytes = bytes;
    anima_status status =
        sodium_base642bin(bytes, length, request->base64, length, "=\r\n ", &piece.size, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0
            ? host->read_audio(before, &piece, decoded, err)
            : anima_fail(err, ANIMA_BAD_VALUE, "must be base64");
    free(bytes);
    return status == ANIMA_OK ? ANIMA_OK : anima_error_within(err, "%s", request->field);
}

void anima_write_audio_warnings(const anima_decoded_audio *decoded, const char *further,
                                anima_out *out)
{
    if (decoded->warnings.count == 0 && !further)
        return;
    anima_out_array(out, "warnings");
    for (uint32_t i = 0; i < decoded->warnings.count; i++)
        anima_out_text(out, NULL, decoded->warnings.items[i]);
    if (further)
        anima_out_text(out, NULL, further);
    anima_out_end_array(out);
}
