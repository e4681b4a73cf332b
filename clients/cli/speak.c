#include "clients/cli/speak.h"

#include "clients/c/rpc.h"
#include "protocol/json_out.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

/* A pipe's pieces are small, so that a voice which is still being made starts soon. */
enum { FILE_PIECE_BYTES = 192 << 10, PIPE_PIECE_BYTES = 8 << 10 };

typedef struct {
    anima_client *client;
    const cli_line *line;
    bool begun;
    double speech; /* its number, or 0 while that is not known */
} sending;

static char *fail(anima_client_error *err, const char *path, int cause)
{
    snprintf(err->code, sizeof err->code, "io");
    snprintf(err->message, sizeof err->message, "cannot send %s: %s", path, strerror(cause));
    return NULL;
}

static char *send_piece(sending *s, const char *base64, bool more, anima_client_error *err)
{
    anima_out params = {0};
    anima_out_object(&params, NULL);
    anima_out_text(&params, "avatar", anima_reply_text(s->line->params, "avatar", ""));
    anima_out_text(&params, "wav", base64);
    anima_out_bool(&params, "more", more);
    if (!s->begun)
        anima_out_double(&params, "delay", anima_reply_number(s->line->params, "delay", 0));
    if (s->speech > 0)
        anima_out_double(&params, "speech", s->speech);
    anima_out_end_object(&params);
    const char *method = s->begun ? "speech.append" : "speech.play";
    double at = anima_reply_number(s->line->globals, "at", -1);
    char *result = params.failed ? fail(err, "a piece", ENOMEM)
                   : at < 0
                       ? anima_client_call(s->client, method, params.bytes, err)
                       : anima_client_call_at(s->client, (int64_t)at, method, params.bytes, err);
    anima_out_free(&params);
    cJSON *parsed = cJSON_Parse(result);
    s->speech = parsed ? anima_reply_number(parsed, "speech", 0) : 0;
    s->begun = true;
    cJSON_Delete(parsed);
    return result;
}

char *speak(anima_client *client, const cli_line *line, anima_client_error *err)
{
    static unsigned char bytes[FILE_PIECE_BYTES];
    static char base64[sodium_base64_ENCODED_LEN(sizeof bytes, sodium_base64_VARIANT_ORIGINAL)];
    const char *path = anima_reply_text(line->params, "file", "");
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!file)
        return fail(err, path, errno);
    size_t wanted = ftell(file) < 0 ? PIPE_PIECE_BYTES : FILE_PIECE_BYTES, size;
    sending s = {client, line};
    char *result = NULL;
    do {
        anima_client_free(result);
        size = fread(bytes, 1, wanted, file);
        sodium_bin2base64(base64, sizeof base64, bytes, size, sodium_base64_VARIANT_ORIGINAL);
        result =
            ferror(file) ? fail(err, path, errno) : send_piece(&s, base64, size == wanted, err);
    } while (result && size == wanted);
    if (file != stdin)
        fclose(file);
    return result;
}
