/* `animactl speak`: sends audio of any length, in pieces. */
#include "clients/cli/actions.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_BYTES = 192 << 10 };

typedef struct {
    anima_client *client;
    const cli_line *line;
    bool begun;
    double speech;   /* its number, or 0 while that is not known */
    cJSON *warnings; /* of all pieces so far */
} sending;

static bool fail(anima_client_error *err, const char *path, int cause)
{
    return anima_failure(err, "io", "cannot send %s: %s", path, strerror(cause));
}

static void write_params(const sending *s, const char *base64, bool more, anima_out *params)
{
    static const char *const first_only[] = {"delay", "sample_rate", "channels"};
    anima_out_object(params, NULL);
    anima_out_text(params, "avatar", anima_json_text(s->line->params, "avatar", ""));
    anima_out_text(params, "audio", base64);
    anima_out_bool(params, "more", more);
    for (size_t i = 0; i < sizeof first_only / sizeof *first_only && !s->begun; i++)
        if (cJSON_HasObjectItem(s->line->params, first_only[i]))
            anima_out_double(params, first_only[i],
                             anima_rpc_number(s->line->params, first_only[i], 0));
    if (s->speech > 0)
        anima_out_double(params, "speech", s->speech);
    anima_out_end_object(params);
}

/* Returns the piece's result, or NULL on failure. Its warnings are moved to s->warnings. */
static cJSON *send_piece(sending *s, const char *base64, bool more, anima_client_error *err)
{
    anima_out params = {0};
    write_params(s, base64, more, &params);
    const char *method = s->begun ? "speech.append" : "speech.play";
    double at = anima_rpc_number(s->line->globals, "at", AT_ONCE);
    cJSON *result = fetch_result(s->client, at, method, &params, err);
    anima_out_free(&params);
    s->speech = anima_rpc_number(result, "speech", 0);
    s->begun = true;
    cJSON *warnings = cJSON_DetachItemFromObject(result, "warnings");
    while (warnings && warnings->child)
        cJSON_AddItemToArray(s->warnings, cJSON_DetachItemFromArray(warnings, 0));
    cJSON_Delete(warnings);
    return result;
}

/* A pipe's bytes are sent as they come, so that a voice which is still being made starts soon. */
static cJSON *send_file(sending *s, int file, const char *path, anima_client_error *err)
{
    static unsigned char bytes[PIECE_BYTES];
    static char base64[sodium_base64_ENCODED_LEN(sizeof bytes, sodium_base64_VARIANT_ORIGINAL)];
    bool is_pipe = lseek(file, 0, SEEK_CUR) < 0;
    for (;;) {
        ssize_t size = read(file, bytes, sizeof bytes);
        if (size < 0) {
            fail(err, path, errno);
            return NULL;
        }
        bool more = is_pipe ? size > 0 : size == PIECE_BYTES;
        sodium_bin2base64(base64, sizeof base64, bytes, (size_t)size,
                          sodium_base64_VARIANT_ORIGINAL);
        cJSON *result = send_piece(s, base64, more, err);
        if (!result || !more)
            return result;
        cJSON_Delete(result);
    }
}

bool run_speak(anima_client *client, const cli_line *line, const char *params,
               anima_client_error *err)
{
    (void)params;
    const char *path = anima_json_text(line->params, "file", "");
    int file = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY);
    if (file < 0)
        return fail(err, path, errno);
    sending s = {client, line, .warnings = cJSON_CreateArray()};
    cJSON *result = s.warnings ? send_file(&s, file, path, err) : NULL;
    if (file != STDIN_FILENO)
        close(file);
    if (result && s.warnings->child)
        cJSON_AddItemReferenceToObject(result, "warnings", s.warnings);
    char *text = result ? cJSON_PrintUnformatted(result) : NULL;
    if (!text && (result || !s.warnings))
        fail(err, path, ENOMEM);
    cJSON_Delete(result);
    cJSON_Delete(s.warnings);
    return show_result(line, text, err);
}
